"""Decide whether a column holds numbers or text, and report a cell that does not belong."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np

from neuronet.core.arrays import counted
from neuronet.data.tables.cells import MISSING, NO_NUMBER, Number, clean, decimal_mark, read_number
from neuronet.data.tables.options import option
from neuronet.errors import DataError, shown

if TYPE_CHECKING:
    import pandas as pd

_PROBE = 2000  # so many different values show whether a column is text


class ColumnReader:
    """Types a table's columns. A column's index holds the row numbers that messages quote."""

    def __init__(self, *, decimal: str | None = None, likely_decimal: str | None = None) -> None:
        self.decimal, self.likely_decimal = decimal, likely_decimal
        self.notes: list[str] = []

    def read(self, column: pd.Series, *, as_text: bool = False) -> pd.Series:
        import pandas as pd

        if column.dtype.kind in "iuf" and not as_text:
            return _checked(column)
        try:
            codes, distinct = pd.factorize(column)
        except TypeError as error:
            raise DataError(f"The cells of {shown(column.name)} must be numbers or text ({error}). Drop it.") from None
        cells = [clean(str(cell)) for cell in distinct]
        values = None if as_text else self._numbers(column, codes, cells)
        if values is not None:
            return _checked(pd.Series(np.append(values, np.nan)[codes], column.index, name=column.name))
        texts = np.array([*(np.nan if cell.lower() in MISSING else cell for cell in cells), np.nan], object)
        return pd.Series(texts[codes], column.index, name=column.name)

    def _numbers(self, column: pd.Series, codes: np.ndarray, cells: list[str]) -> np.ndarray | None:
        """The value of each different cell, or None for a column of text."""
        if len(cells) > _PROBE and sum(read_number(cell) is not None for cell in cells[:_PROBE]) < _PROBE / 10:
            return None
        present = np.array([cell.lower() not in NO_NUMBER for cell in cells], dtype=bool)
        counts = np.bincount(codes[codes >= 0], minlength=len(cells)) * present
        numbers = [read_number(cell) for cell in cells]
        mark = self.decimal or decimal_mark(numbers) or self.likely_decimal
        unit = _usual_unit(numbers, counts)
        values = np.array([_value(number, mark or ".", unit) for number in numbers])
        wrong = present & np.isnan(values)
        if wrong.any() and _is_text(counts, wrong):
            return None
        if wrong.any():
            raise _mistyped(column, np.isin(codes, np.flatnonzero(wrong)), mark)
        if mark is None:
            _refuse_ambiguous_commas(column, codes, cells)
        if unit:
            self.notes.append(f"Read {shown(column.name)} as numbers, without the unit {shown(unit)}.")
        return values


def tidy_frame(table: pd.DataFrame, *, text_columns: Collection[str] = ()) -> pd.DataFrame:
    """A caller's DataFrame with its columns named and typed as `read_table` would have them."""
    import pandas as pd

    reader = ColumnReader(likely_decimal=".")
    numbered = table.set_axis(range(len(table))).set_axis(distinct_names([str(n) for n in table.columns]), axis=1)
    columns = {
        name: column if _is_typed(column) else reader.read(column, as_text=name in text_columns)
        for name, column in numbered.items()
    }
    tidy = pd.DataFrame(columns, index=numbered.index, copy=False)
    tidy.attrs["notes"] = [*table.attrs.get("notes", []), *reader.notes]
    return tidy


def distinct_names(names: list[str]) -> list[str]:
    """A column without a name is called after its place, and a repeated name gets its place added."""
    taken: dict[str, None] = {}
    for place, name in enumerate(names, start=1):
        name = name.strip() or f"column{place}"
        while name in taken:
            name = f"{name} ({place})"
        taken[name] = None
    return list(taken)


def _is_typed(column: pd.Series) -> bool:
    """Truth values, dates and declared categories stay as they are."""
    return column.dtype.kind in "bM" or column.dtype.name == "category"


def _checked(column: pd.Series) -> pd.Series:
    """Finite numbers, as integers if all of them are whole."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iu":
        return column
    column = column.astype(float)
    values = column.to_numpy()
    if np.isinf(values).any():
        raise _mistyped(column, np.isinf(values), None)
    is_whole = all((part == np.round(part)).all() for part in (values[:100], values)) and (np.abs(values) < 2**53).all()
    return column.astype(np.int64) if is_whole else column


def _usual_unit(numbers: list[Number | None], counts: np.ndarray) -> str:
    units: Counter[str] = Counter()
    for number, count in zip(numbers, counts.tolist(), strict=True):
        if number:
            units[number.unit] += count
    return units.most_common(1)[0][0] if units else ""


def _value(number: Number | None, mark: str, unit: str) -> float:
    return number.values.get(mark, np.nan) if number and number.unit in ("", unit) else np.nan


def _is_text(counts: np.ndarray, wrong: np.ndarray) -> bool:
    """Text that has some numbers in it, as opposed to numbers with some slips in them."""
    words, numbers = counts[wrong], counts[~wrong & (counts > 0)]
    are_categories = len(numbers) <= 20 and words.max() >= 3 and words.sum() >= 0.02 * counts.sum()  # 1, 2, 3+
    are_codes = len(words) >= 10 and words.sum() >= 0.1 * counts.sum()  # 17599, PC 17601, A/5 21171
    return bool(words.sum() > numbers.sum() or are_categories or are_codes)


def _mistyped(column: pd.Series, wrong: np.ndarray, mark: str | None) -> DataError:
    first = int(wrong.argmax())
    cell, others = column.iloc[first], int(wrong.sum()) - 1
    number = read_number(str(cell))
    style = f" with {mark!r} as the decimal mark" if mark and number and mark not in number.values else ""
    also = f" ({counted(others, 'more cell')} of this column too)" if others else ""
    above = " If the table starts lower down or this row is its header, give --skip-rows or --header."
    return DataError(
        f"Row {column.index[first]}, column {shown(column.name)} holds {shown(cell)}, but the column holds "
        f"finite numbers{style}{also}. Correct the cell or leave it empty; if the column is text, give "
        f"{option('text_columns', [str(column.name)[:100]])}.{above if first == 0 else ''}"
    )


def _refuse_ambiguous_commas(column: pd.Series, codes: np.ndarray, cells: list[str]) -> None:
    for code, cell in enumerate(cells):
        if "," in cell and (number := read_number(cell)):
            row = column.index[(codes == code).argmax()]
            raise ambiguous(f"Row {row}, column {shown(column.name)}", cell, number)


def ambiguous(place: str, cell: str, number: Number) -> DataError:
    return DataError(
        f"{place} holds {shown(cell)}, which could be {number.values[',']:g} or {number.values['.']:g}. "
        f"For the first give {option('decimal', ',')}; for the second, {option('decimal', '.')}."
    )
