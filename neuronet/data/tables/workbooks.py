"""Turn a workbook's sheet into tab-separated text, so that one reader serves both kinds of file."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from neuronet.data.tables.names import listed, name_finder
from neuronet.data.tables.options import MAX_BYTES, MAX_SHEET_CELLS, option
from neuronet.errors import DataError, LimitError, NeuronetError, shown


def sheet_text(content: bytes, wanted: str | int | None, decimal: str | None) -> tuple[str, list[str]]:
    """The text of the sheet that holds the table, and a note if there was a choice."""
    import openpyxl

    try:
        _check_unpacked_size(content)
        with warnings.catch_warnings(action="ignore"):  # about styles and charts that it cannot keep
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
            sheets = {sheet.title: sheet for sheet in book.worksheets}
            title, notes = _choose(sheets) if wanted is None else (_find(list(sheets), wanted), [])
            text = io.StringIO()
            rows = ([_text(value, decimal) for value in row] for row in _rows(sheets[title]))
            csv.writer(text, delimiter="\t", lineterminator="\n").writerows(_evened(list(rows)))
            return text.getvalue(), notes
    except NeuronetError:
        raise
    except Exception as error:  # a damaged workbook raises whatever its zip and XML readers raise
        raise DataError(
            f"It is a zip archive, but not a readable xlsx workbook ({shown(error)}). Save the table as xlsx or CSV."
        ) from error


def _check_unpacked_size(content: bytes) -> None:
    size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
    if size > MAX_BYTES:
        raise LimitError(f"It unpacks to {size >> 20:,} MB; the limit is {MAX_BYTES >> 20:,} MB. Save it as CSV.")


def _rows(sheet: Any) -> Iterator[list[Any]]:
    """Each row, without its empty cells at the end."""
    sheet.reset_dimensions()  # what a file says of its own size is often wrong
    cells = 0
    for values in sheet.iter_rows(values_only=True):
        cells += max(len(values), 1)
        _check_cells(cells)
        row = list(values)
        while row and row[-1] is None:
            row.pop()
        yield row


def _evened(rows: list[list[str]]) -> Iterator[list[str]]:
    width = max(map(len, rows), default=0)
    _check_cells(width * sum(map(bool, rows)))
    return (row + [""] * (width - len(row)) if row else row for row in rows)


def _check_cells(cells: int) -> None:
    if cells > MAX_SHEET_CELLS:
        raise LimitError(f"The sheet spans more than the limit of {MAX_SHEET_CELLS:,} cells. Save it as CSV.")


def _text(value: Any, decimal: str | None) -> str:
    if isinstance(value, float):
        text = repr(value)  # a zero is added to 1.234, so that nothing takes it for 1234
        return (text + "0" * (text[-4:-3] == "." and "e" not in text)).replace(".", decimal or ".")
    return "" if value is None else str(value).removesuffix(" 00:00:00").replace("\r", "")


def _choose(sheets: dict[str, Any]) -> tuple[str, list[str]]:
    """The visible sheet with by far the most in it, judged by the first thousand rows."""
    sizes = {
        title: sum(value is not None for row in islice(_rows(sheet), 1000) for value in row)
        for title, sheet in sheets.items()
        if sheet.sheet_state == "visible"
    }
    tables = [title for title, size in sizes.items() if 2 * size > max(sizes.values())]
    if not tables:
        raise DataError("The workbook is empty. Check that it is the right file.")
    if len(tables) > 1:
        raise DataError(f"The sheets {listed(tables)} each hold a table. Choose one: {option('sheet', tables[0])}.")
    others = [title for title, size in sizes.items() if size and title != tables[0]]
    return tables[0], [f"Read the sheet {shown(tables[0])}, and not {listed(others)}."] if others else []


def _find(titles: list[str], wanted: str | int) -> str:
    numbered = {str(number): title for number, title in enumerate(titles, start=1)}
    if title := name_finder(titles)(wanted) or numbered.get(str(wanted)):
        return title
    raise DataError(f"There is no sheet {shown(wanted)}. Give a number from 1, or one of: {listed(titles)}.")
