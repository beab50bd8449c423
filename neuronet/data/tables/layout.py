"""Find a table's header and its first row of data, below any title and above any totals."""

import re
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from neuronet.data.tables.cells import NO_NUMBER, UNIT, clean, is_blank, read_number
from neuronet.data.tables.dialects import usual_width

_TOTAL = re.compile(r"(?:grand |sub)?(?:totals?|sum|summe|gesamt) ?(?:\(.*\))?:?", re.IGNORECASE)
_MEAN = re.compile(r"(?:mean|average|avg):?", re.IGNORECASE)
_YEAR = re.compile(r"(?:19|20)[0-9]{2}")
_UNDER_HEADER = re.compile(rf"[(\[].*[)\]]|:?[-=]+:?|units?|(?:{UNIT}|[A-Z]|deg\w*)(?:/\S+)?|EUR|USD")


@dataclass
class Layout:
    """Rows count from 0 here. A column without a name has ""."""

    width: int
    start: int
    names: list[str] | None = None
    skipped: list[int] = field(default_factory=list)


class _Row(NamedTuple):
    """A row, with how many numbers and words it has in the columns that hold numbers lower down."""

    place: int
    cells: list[str]
    filled: int
    numbers: int
    words: int


def find_layout(sample: list[list[str]], header: bool | None, skip_rows: int | None) -> Layout:
    """`sample` is the file's first rows. If `skip_rows` is given, the table starts right there."""
    places = [i for i in range(skip_rows or 0, len(sample)) if not is_blank(sample[i])]
    width = usual_width([sample[i] for i in places])
    body = [sample[i] for i in places[len(places) // 2 :] if len(sample[i]) == width][-20:]
    numeric = [column for column, cells in enumerate(zip(*body, strict=True)) if _are_numbers(cells)]
    used = sum(not is_blank(cells) for cells in zip(*body, strict=True))
    rows = [_describe(i, sample[i], numeric, width) for i in places[:60]]

    top = rows[0] if skip_rows is not None else _top_row(rows, width, used, len(numeric))
    if header is None:
        header = _is_header(top, rows, body, numeric)
    skipped = [row.place for row in rows if row.place < top.place]
    if not header:
        return Layout(width, top.place, None, skipped)
    below = (row for row in rows if row.place > top.place)
    asides = [row.place for row in takewhile(lambda row: _is_units(row) or _is_prose(row, width), below)]
    return Layout(width, max([top.place, *asides]) + 1, _names(top.cells, width, body), skipped + asides)


def is_footer(row: list[str], width: int, earlier_text: str) -> bool:
    """A line of totals, or a remark, below the data."""
    filled = [cell.strip() for cell in row if cell.strip()]
    # "Average" may also be a category, so it counts only in a row with gaps.
    is_total = width > 1 and bool(_TOTAL.fullmatch(filled[0]) or (_MEAN.fullmatch(filled[0]) and len(filled) < width))
    is_remark = len(filled) == 1 and (len(row) < width or width > 2) and len(filled[0].split()) > 1
    return (is_total or (is_remark and not read_number(filled[0]))) and filled[0] not in earlier_text


def _are_numbers(cells: tuple[str, ...]) -> bool:
    present = [cell for cell in cells if cell.strip().lower() not in NO_NUMBER]
    return bool(present) and 2 * sum(read_number(cell) is not None for cell in present) >= len(present)


def _describe(place: int, row: list[str], numeric: list[int], width: int) -> _Row:
    cells = [clean(cell) for cell in row]
    if cells[0] == "#" and len(cells) > width:  # "# x y", as NumPy writes it
        cells = cells[1:]
    present = [cells[i] for i in numeric if i < len(cells) and cells[i].lower() not in NO_NUMBER]
    numbers = sum(read_number(cell) is not None for cell in present)
    words = sum(not re.match(r"[-+]?[0-9.]", cell) and not read_number(cell) for cell in present)
    return _Row(place, cells, sum(map(bool, cells)), numbers, words)


def _top_row(rows: list[_Row], width: int, used: int, numeric_columns: int) -> _Row:
    """The header, or else the first row of data."""
    full = [row for row in rows if 2 * row.filled > used or (row.filled and not row.cells[0] and used == 2)]
    data = next((row for row in full if row.numbers and not row.words and len(row.cells) >= width), None)
    above = [row for row in rows if data is None or row.place < data.place]
    headers = [row for row in above if row in full and row.words > row.numbers and _fits(row, width)]
    if data and headers:
        # The row with the most names. With one column of numbers, a later equal could be mistyped data.
        order = 1 if numeric_columns > 1 or width == 1 else -1
        return max(headers, key=lambda row: _header_rank(row, width, order))
    sparse = (row for row in above if len(row.cells) == width and _is_sparse_data(row))
    whole = (row for row in full if len(row.cells) == width or (not data and _fits(row, width)))
    return min([next(sparse, rows[-1]), next(whole, rows[0])], key=lambda row: row.place)


def _header_rank(row: _Row, width: int, order: int) -> tuple[bool, int, int]:
    names = len(set(row.cells[:width]) - {""})
    return not _is_units(row), names, order * row.place


def _fits(row: _Row, width: int) -> bool:
    """R leaves out the name of its row names, so a header may be one cell short."""
    return len(row.cells) >= max(width - 1, min(width, 2)) and is_blank(row.cells[width:])


def _is_sparse_data(row: _Row) -> bool:
    return row.numbers > 0 and not row.words and (not row.cells[0] or bool(read_number(row.cells[0])))


def _is_units(row: _Row) -> bool:
    """A row such as "kg, m/s, (°C)", or a rule of dashes. "x, y" and "m, g" could be names, too."""
    filled = [cell for cell in row.cells if cell]
    marked = [cell for cell in filled if _UNDER_HEADER.fullmatch(cell.replace("µ", "μ"))]
    could_be_data = row.numbers > 0 or (not row.words and not all(set(cell) <= set("-=:") for cell in filled))
    return not could_be_data and 2 * len(marked) > len(filled)


def _is_prose(row: _Row, width: int) -> bool:
    return len(row.cells) != width and row.words > 0 and not any(map(read_number, row.cells))


def _is_header(top: _Row, rows: list[_Row], body: list[list[str]], numeric: list[int]) -> bool:
    if not numeric:  # all text: a name does not come again in its own column
        others = [row.cells for row in rows if row.place > top.place]
        repeats = sum(any(row[i : i + 1] == [cell] for row in others) for i, cell in enumerate(top.cells))
        return 2 * repeats < len(top.cells)
    return top.words > top.numbers or _counts_columns(top, body, numeric)


def _counts_columns(top: _Row, body: list[list[str]], numeric: list[int]) -> bool:
    """Names such as 0, 1, 2 above numbers that are not whole, or 2023, 2024 above numbers that are not years."""
    counting = [i for i in numeric if i < len(top.cells) and re.fullmatch("[0-9]{1,6}", top.cells[i])]
    if len(counting) < max(2, top.numbers) or (np.diff([int(top.cells[i]) for i in counting]) != 1).any():
        return False
    if _YEAR.fullmatch(top.cells[counting[0]]):
        return not any(_YEAR.match(row[i].strip()) for row in body for i in counting)
    return len(counting) > 2 and all(any(not row[i].strip().isdigit() for row in body) for i in counting)


def _names(cells: list[str], width: int, body: list[list[str]]) -> list[str]:
    names = [" ".join(cell.splitlines()) for cell in cells]
    names[0] = re.sub(r"^#\s*(?!of )(?=\S)", "", names[0])
    if len(names) == width - 1 and any(row[-1].strip() for row in body):
        return ["", *names]
    return names
