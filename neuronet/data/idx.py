"""The IDX format, in which MNIST and its relatives are stored."""

import gzip
import math
import os
import zlib
from pathlib import Path
from typing import IO

import numpy as np

from neuronet.errors import DataError, FileError, LimitError, shown

MAX_BYTES = 2**31
MAX_DIMENSIONS = 32

_TYPES = {0x08: ">u1", 0x09: ">i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_GZIP_MARK = b"\x1f\x8b"
_CHUNK = 2**22


def read_idx(path: str | os.PathLike[str]) -> np.ndarray:
    """The array in an IDX file, gzipped or not, with the file's own shape and type."""
    name = shown(os.fspath(path), 200)
    try:
        with Path(path).open("rb") as file:
            is_gzipped = file.peek(2).startswith(_GZIP_MARK)
            return _read_array(gzip.GzipFile(fileobj=file) if is_gzipped else file, name)
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise DataError(f"{name} is a damaged gzip file ({error}). Download it again.") from error
    except OSError as error:
        raise FileError(f"Cannot read {name}: {error.strerror}. Check the path.") from error


def _read_array(file: IO[bytes] | gzip.GzipFile, name: str) -> np.ndarray:
    mark = file.read(4)
    if len(mark) < 4 or mark[:2] != b"\0\0" or mark[2] not in _TYPES:
        raise DataError(
            f"{name} starts with the bytes [{mark.hex(' ')}], but an IDX file starts with two zeros and a "
            "type code, as in [00 00 08 03]. For a CSV file, use read_table."
        )
    dtype = np.dtype(_TYPES[mark[2]])
    shape = np.frombuffer(_read_exactly(file, 4 * mark[3], name), ">u4").tolist()
    if len(shape) > MAX_DIMENSIONS or math.prod(max(n, 1) for n in shape) * dtype.itemsize > MAX_BYTES:
        raise LimitError(
            f"{name} declares the shape {shown(shape)}; the limit is {MAX_BYTES // 2**30} GiB in "
            f"{MAX_DIMENSIONS} dimensions. If the file is not damaged, split it."
        )
    values = np.frombuffer(_read_exactly(file, math.prod(shape) * dtype.itemsize, name), dtype)
    if file.read(1):
        raise DataError(f"{name} holds more than its declared shape, {shape}. Download it again.")
    return values.reshape(shape).astype(dtype.newbyteorder("="), copy=False)


def _read_exactly(file: IO[bytes] | gzip.GzipFile, size: int, name: str) -> bytearray:
    """Grows with what the file really holds, so a false header allocates nothing."""
    content = bytearray()
    while len(content) < size:
        chunk = file.read(min(_CHUNK, size - len(content)))
        if not chunk:
            raise DataError(f"{name} is cut off: it lacks {size - len(content):,} bytes. Download it again.")
        content += chunk
    return content
