"""Read a table from a file, or from the bytes of an upload."""

from __future__ import annotations

import io
import os
from typing import TYPE_CHECKING, Unpack

from neuronet.data.tables.options import DATE_ORDERS, MAX_BYTES, ReadOptions, option
from neuronet.data.tables.parsing import TableText
from neuronet.data.tables.workbooks import sheet_text
from neuronet.errors import DataError, LimitError, SettingError, choose, shown, whole_number
from neuronet.storage.files import read_limited

if TYPE_CHECKING:
    import pandas as pd

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".xlsx", ".xlsm")

# A table has too few words to tell code pages apart: offered a second one, a detector takes "Höhe" for Russian.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


def read_table(path: str | os.PathLike[str], **options: Unpack[ReadOptions]) -> pd.DataFrame:
    """Read a CSV, TSV, whitespace-separated or xlsx file. Its form is worked out unless it is given:

    separator     one character, "tab" or "whitespace"
    decimal       "." or ","
    date_order    "dmy", "mdy" or "ymd"; with it, dates are read as datetimes instead of text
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
        # Editors and loggers leave these marks around the cells.
        content = text.lstrip("\ufeff").rstrip("\x1a").replace("\0", "").encode(errors="replace")
        del text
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
    if (date_order := options.get("date_order")) is not None:
        choose("date_order", date_order, DATE_ORDERS)
    if not isinstance(options.get("header"), bool | None):
        raise SettingError(f"header must be True or False, but it is {shown(options['header'])}.")
    if options.get("skip_rows") is not None:
        whole_number("skip_rows", options["skip_rows"], least=0)
    columns = options.get("text_columns") or ()
    options["text_columns"] = [columns] if isinstance(columns, str | int) else columns


def _decode(content: bytes, given: str | None) -> tuple[str, list[str]]:
    """The text with "\\n" ending its lines, and a note if its encoding is uncertain."""
    import chardet

    encoding = given or chardet.detect(content, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)["encoding"]
    not_text = DataError(
        f"It is not text in {given or 'a usual encoding'}, nor an xlsx workbook without a password. Save it as "
        f"CSV or xlsx, or name its encoding, as in {option('encoding', 'shift_jis')}."
    )
    if encoding is None:
        raise not_text
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except (LookupError, TypeError):
        raise SettingError(f"Unknown encoding {shown(given)}. Give one such as utf-8 or cp1252.") from None
    except UnicodeError:
        raise not_text from None
    if given or text.isascii() or "utf" in encoding.lower():
        return text, []
    return text, [f"Read the text as {encoding}; if its letters look wrong, give --encoding, such as cp1251."]
