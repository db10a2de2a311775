import pytest

from rbig_ilp.errors import InputError
from rbig_ilp.formats import read


@pytest.fixture
def write_input(tmp_path):
    """Write text or bytes to a file, by default one whose name says nothing about its format."""

    def write_input(content, name="input"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_input


@pytest.fixture
def get_weights():
    """An instance's pairs as {"a b": weight}, with the two ids in alphabetical order."""

    def get_weights(instance):
        pairs = zip(instance.u, instance.v, instance.w.tolist(), strict=True)
        return {" ".join(sorted([instance.nodes[u], instance.nodes[v]])): w for u, v, w in pairs}

    return get_weights


@pytest.fixture
def get_error_message(write_input):
    """The message with which reading `content` is refused; it names the file and a remedy."""

    def get_error_message(content, name="input", **options):
        with pytest.raises(InputError) as caught:
            read(write_input(content, name), **options)
        assert caught.value.hint
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return get_error_message
