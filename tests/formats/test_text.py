import bz2
import gzip
import lzma

import pytest

from rbig_ilp.formats import read
from rbig_ilp.model import limits

TABLE = b"left,right,weight\na,b,2\n"


@pytest.mark.parametrize(("suffix", "library"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files_are_read_unless_damaged(
    write_input, get_weights, get_error_message, monkeypatch, suffix, library
):
    compressed = library.compress(TABLE)
    name = f"pairs.csv.{suffix}"
    assert get_weights(read(write_input(compressed, name))) == {"a b": 2}
    for corrupted in (compressed[:-9], compressed[:12] + bytes(30), TABLE):
        assert "cannot decompress" in get_error_message(corrupted, name)
    monkeypatch.setattr(limits, "MAX_DECOMPRESSED_BYTES", 10)
    assert "limit" in get_error_message(compressed, name)
