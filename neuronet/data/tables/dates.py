"""Dates as people write them. Where day and month could be swapped, the user says which comes first."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from neuronet.data.tables.options import DATE_ORDERS, option
from neuronet.errors import DataError, choose, shown

if TYPE_CHECKING:
    import pandas as pd

_TIME = r"(?:,?[ T]+(\d\d?:\d\d.*))?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_HAS_YEAR = r"(?=\d{4}|\d+.\d+.\d\d)"  # 1.2.3 is a version.
_THREE_NUMBERS = rf"{_HAS_YEAR}(\d{{4}}|\d\d?)[-/.](\d\d?)[-/.](\d{{4}}|\d\d?){_TIME}"
# 5 Jan 2024, 05-Jan-24, Jan 5, 2024, January 2024 and 2024-01
_MONTH_IS_CLEAR = (
    rf"(?i:\d\d?[-/. ]+{_MONTH}[-/., ]+(?:\d\d){{1,2}}|{_MONTH}(?: \d\d?,?)?[- ]\d{{4}}|\d{{4}}-[01]\d){_TIME}"
)
_DATE = re.compile(f"{_THREE_NUMBERS}|{_MONTH_IS_CLEAR}")


def is_date(cell: object) -> bool:
    return bool(_DATE.fullmatch(str(cell)))


def holds_dates(cells: pd.Series) -> bool:
    """Judged by the first different values, of which a few may be slips."""
    if cells.dtype.kind != "O":
        return cells.dtype.kind == "M"
    first = cells.dropna().iloc[:10_000].unique()[:50]
    return sum(map(is_date, first)) > 0.75 * len(first)


def read_dates(cells: pd.Series, order: str | None = None) -> pd.Series:
    """The column as datetimes; those with a time zone in UTC. Without `order`, the dates must show theirs."""
    import pandas as pd

    if cells.dtype.kind == "M":
        return pd.to_datetime(cells, utc=True).dt.tz_localize(None)
    text = cells.astype("string").reset_index(drop=True)
    readings = _readings(text, DATE_ORDERS if order is None else [choose("date_order", order, DATE_ORDERS)])
    best = max(readings, key=lambda name: readings[name].count())
    dates = readings[best]
    if (wrong := dates.isna() & text.notna()).any():
        raise DataError(
            f"{_cell(cells, wrong)}, but the column holds dates. Write it as in 2024-12-31, or leave it empty."
        )
    for rival, others in readings.items():
        if others.count() == dates.count() and (differs := (others != dates) & text.notna()).any():
            raise DataError(
                f"{_cell(cells, differs)}, which could be {dates[differs].iloc[0]:%d %B %Y} or "
                f"{others[differs].iloc[0]:%d %B %Y}. For the first give {option('date_order', best)}; for the "
                f"second, {option('date_order', rival)}. Or write the dates as 2024-12-31."
            )
    return dates.set_axis(cells.index).rename(cells.name)


def with_dates(table: pd.DataFrame, order: str | None, *, text_columns: Collection[str] = ()) -> pd.DataFrame:
    """If an order is given, the table with its columns of dates read in that order."""
    if order is None:
        return table
    table = table.copy(deep=False)
    for place, (name, cells) in enumerate(table.items()):
        if name not in text_columns and holds_dates(cells):
            table.isetitem(place, read_dates(cells, order))
    return table


def _readings(text: pd.Series, orders: Sequence[str]) -> dict[str, pd.Series]:
    """The dates under each order, with NaT where a cell makes no sense in it."""
    import pandas as pd

    def parsed(cells: pd.Series, form: str) -> pd.Series:
        return pd.to_datetime(cells, format=form, errors="coerce", utc=True).dt.tz_localize(None).dt.as_unit("us")

    parts = text.str.extract(f"^{_THREE_NUMBERS}$")
    numbers = parts[0] + "-" + parts[1] + "-" + parts[2]
    time = parsed("1970-01-01 " + parts[3].fillna("00:00"), "mixed") - pd.Timestamp("1970-01-01")
    clear = parsed(text.where(text.str.fullmatch(_MONTH_IS_CLEAR)), "mixed").fillna(parsed(numbers, "%Y-%m-%d") + time)
    readings = {}
    for order in orders:
        form = "-".join(f"%{letter}" for letter in order)
        days = parsed(numbers, form.replace("y", "Y")).fillna(parsed(numbers, form))
        readings[order] = clear.fillna(days + time)
    return readings


def _cell(cells: pd.Series, chosen: pd.Series) -> str:
    """The first chosen cell. Where rows were left out, the index still counts them."""
    first = int(chosen.argmax())
    row = cells.index[first] if cells.index.dtype.kind == "i" else first
    return f"Row {row + 1} of the data, column {shown(cells.name)} holds {shown(cells.iloc[first])}"
