import errno
import os
import stat

import pytest

from rbig_ilp.errors import InputError
from rbig_ilp.runtime.atomic_write import atomic_write, check_writable

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")


@pytest.fixture
def default_umask():
    previous_umask = os.umask(0o022)
    yield
    os.umask(previous_umask)


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_failed_write_keeps_the_old_file(tmp_path, failure):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(type(failure)), atomic_write(path) as temporary_path:
        temporary_path.write_text("partial")
        raise failure
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"
    assert getattr(failure, "filename", str(path)) == str(path)


def test_symlink_is_preserved_and_the_longest_name_works(tmp_path):
    target = tmp_path / f"{'n' * 250}.csv"
    link = tmp_path / "link.csv"
    link.symlink_to(target)
    for path in (link, target):
        with atomic_write(path) as temporary_path:
            temporary_path.write_text(path.name)
        assert link.is_symlink()
        assert target.read_text() == path.name


def test_missing_parent_and_trailing_slash_are_refused(tmp_path):
    link = tmp_path / "link.csv"
    link.symlink_to(tmp_path / "missing" / "out.csv")
    for path in (link, f"{tmp_path}/results/"):
        with pytest.raises(InputError, match="directory"):
            check_writable(path)


@posix_only
@pytest.mark.usefixtures("default_umask")
@pytest.mark.parametrize("recreate", [False, True])
def test_replacement_of_a_private_file_is_never_readable_by_others(tmp_path, recreate):
    path = tmp_path / "out.csv"
    path.touch(0o600)
    with atomic_write(path) as temporary_path:
        assert get_mode(temporary_path) == 0o600
        if recreate:
            temporary_path.unlink()
        temporary_path.write_text("private")
        assert get_mode(temporary_path.parent) & 0o077 == 0
    assert get_mode(path) == 0o600
    assert path.read_text() == "private"


@posix_only
@pytest.mark.usefixtures("default_umask")
def test_new_file_gets_the_umask_mode_and_replaced_file_keeps_its_mode(tmp_path):
    path = tmp_path / "out.csv"
    for expected_mode in (0o644, 0o664):
        with atomic_write(path) as temporary_path:
            temporary_path.write_text("new")
        assert get_mode(path) == expected_mode
        path.chmod(0o664)
