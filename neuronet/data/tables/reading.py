"""Read a table from a file, or from the bytes of an upload."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Unpack

from neuronet.data.tables.options import MAX_BYTES, ReadOptions, option
from neuronet.data.tables.parsing import TableText
from neuronet.data.tables.workbooks import sheet_text
from neuronet.errors import DataError, LimitError, SettingError, choose, shown, whole_number
from neuronet.storage.files import read_limited

if TYPE_CHECKING:
    import pandas as pd

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".xlsx", ".xlsm")

# A table has too few words to tell more code pages apart: given them all, a detector takes "°C" for Chinese.
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_ENCODINGS = [*_UNICODE, "cp1252", "cp1251", "mac_roman"]
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook",
    b"\x1f\x8b": "packed with gzip",
    b"PAR1": "a Parquet file",
    b"%PDF": "a PDF document",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"\x93NUMPY": "a NumPy array",
}


def read_table(path: str | os.PathLike[str], **options: Unpack[ReadOptions]) -> pd.DataFrame:
    """Read a CSV, TSV, whitespace-separated or xlsx file. Its form is worked out unless it is given:

    separator     one character, "tab" or "whitespace"
    decimal       "." or ","
    encoding      such as "cp1251" or "shift_jis"
    header        whether the table's first row holds names
    skip_rows     how many rows stand above the table
    sheet         a workbook sheet's name, or its number from 1
    text_columns  columns to keep as text even if they look like numbers: a list, or a test on the name

    Each column is either numbers or text, with NaN for a missing cell. `attrs["notes"]` of the
    result says what was skipped or assumed.
    """
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"Expected the path of a table, but received a {type(path).__name__}.")
    return read_table_bytes(read_limited(path, MAX_BYTES), os.fspath(path), **options)


def read_table_bytes(content: bytes, name: str, **options: Unpack[ReadOptions]) -> pd.DataFrame:
    """Like `read_table`, for a file's content. `name` is for messages."""
    _check_options(options)
    try:
        if len(content) > MAX_BYTES:
            raise LimitError(f"It is larger than the limit of {MAX_BYTES >> 20:,} MB. Use a part of it.")
        if content.startswith(b"PK\x03\x04"):
            text, notes = sheet_text(content, options.get("sheet"), options.get("decimal"))
            options["separator"] = "\t"
        else:
            text, notes = _decode(content, options.get("encoding"))
        content = text.lstrip("\ufeff").encode(errors="replace")
        del text
        if b"\r" in content:
            content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        content = content.replace(b"\0", b"").rstrip(b"\x1a")
        table = TableText(content, options).frame()
    except (DataError, LimitError) as error:
        raise type(error)(f"Cannot read {shown(name, 200)}. {error}") from error.__cause__
    table.attrs["notes"] = notes + table.attrs["notes"]
    return table


def _check_options(options: ReadOptions) -> None:
    for name in options:
        choose("option", name, ReadOptions.__annotations__)
    if options.get("decimal") not in (None, ".", ","):
        raise SettingError(f"decimal must be '.' or ',', but it is {shown(options['decimal'])}.")
    if not isinstance(options.get("header"), bool | None):
        raise SettingError(f"header must be True or False, but it is {shown(options['header'])}.")
    if options.get("skip_rows") is not None:
        whole_number("skip_rows", options["skip_rows"], least=0)
    columns = options.get("text_columns") or ()
    options["text_columns"] = [columns] if isinstance(columns, str | int) else columns


def _decode(content: bytes, given: str | None) -> tuple[str, list[str]]:
    import chardet

    for mark, kind in _OTHER_FORMATS.items():
        if content.startswith(mark):
            raise DataError(f"It is {kind}. Save the table as plain CSV or as xlsx.")
    encoding = given or chardet.detect(content, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)["encoding"]
    try:
        text = content.decode(encoding or "utf-8")
    except LookupError:
        raise SettingError(f"Unknown encoding {shown(given)}. Give one such as utf-8 or cp1252.") from None
    except UnicodeError:
        raise DataError(
            f"It is not text in {given or 'a usual encoding'}. Save it as UTF-8, or name its "
            f"encoding, as in {option('encoding', 'shift_jis')}."
        ) from None
    is_guess = not given and not text.isascii() and "utf" not in (encoding or "utf").lower()
    return text, [f"Read the text as {encoding}; if its letters look wrong, give --encoding."] * is_guess
