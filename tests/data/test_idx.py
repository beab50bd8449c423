import contextlib
import gzip
import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuronet.data.datasets import read_idx
from neuronet.errors import DataError, FileError, LimitError, NeuronetError


def header(code, *shape):
    return struct.pack(f">HBB{len(shape)}I", 0, code, len(shape), *shape)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("idx") / "file"

    def read_bytes(content):
        path.write_bytes(content)
        return read_idx(path)

    return read_bytes


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(("code", "letter"), [(8, "B"), (9, "b"), (11, "h"), (12, "i"), (13, "f"), (14, "d")])
def test_every_type_is_read(read, code, letter, pack):
    array = read(pack(header(code, 2, 3) + struct.pack(f">6{letter}", 1, 2, 3, 4, 5, 100)))
    assert array.tolist() == [[1, 2, 3], [4, 5, 100]]
    assert array.dtype == np.dtype(letter)


@pytest.mark.parametrize(
    ("content", "error", "cause"),
    [
        (b"", DataError, "two zeros"),
        (b"x,y\n1,2\n", DataError, "read_table"),
        (header(8, 10) + bytes(7), DataError, "lacks 3 bytes"),
        (gzip.compress(header(8, 10) + bytes(10))[:-9], DataError, "damaged gzip"),
        (header(8, 2**31, 2**31), LimitError, "2 GiB"),
        (header(14, 0, 2**31, 2**31), LimitError, "2 GiB"),
        (header(8, *[1] * 200), LimitError, "32 dimensions"),
    ],
)
def test_damage_is_named(read, content, error, cause):
    with pytest.raises(error, match=cause):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileError, match="absent"):
        read_idx(tmp_path / "absent")


def test_false_headers_and_gzip_bombs_allocate_little(read):
    bomb = gzip.compress(header(8, 4) + bytes(50_000_000), compresslevel=1)
    tracemalloc.start()
    for content in (bomb, header(8, 2_000_000_000)):
        with pytest.raises(DataError):
            read(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000


@settings(max_examples=400)
@given(
    pack=st.sampled_from([bytes, lambda content: gzip.compress(content, mtime=0)]),
    changes=st.dictionaries(st.integers(0, 23), st.integers(0, 255), max_size=3),
    length=st.integers(0, 60),
)
def test_any_bytes_give_an_array_or_a_neuronet_error(read, pack, changes, length):
    content = bytearray(pack(header(11, 2, 3) + bytes(range(12))))
    for place, value in changes.items():
        content[place] = value
    with contextlib.suppress(NeuronetError):
        assert read(content[:length]).nbytes <= 20
