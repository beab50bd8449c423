"""Find a model's input columns in whatever the user hands over."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np

from neuronet.core.arrays import counted
from neuronet.data.tables import ReadOptions, read_table, tidy_frame
from neuronet.data.tables.dates import read_dates, with_dates
from neuronet.data.tables.names import listed, name_finder
from neuronet.errors import DataError, SettingError, shown
from neuronet.modeling.columns import CategoryColumn, NumberColumn, days_since

Inputs = Sequence[NumberColumn | CategoryColumn]
_FRAME_OPTIONS = ("text_columns", "date_order")


def is_table(data: Any) -> bool:
    """Whether the data has named columns: a path, a DataFrame, a dict, a list of dicts or one named row."""
    if isinstance(data, list | tuple):
        return bool(data) and isinstance(data[0], Mapping)
    return isinstance(data, str | os.PathLike | Mapping) or hasattr(data, "columns") or _is_named_row(data)


def as_frame(data: Any, **options: Unpack[ReadOptions]) -> Any:
    """A DataFrame from a path, a DataFrame, a dict of columns or of single values, or rows."""
    import pandas as pd

    if isinstance(data, str | os.PathLike):
        return read_table(data, **options)
    if given := [name for name, value in options.items() if value is not None and name not in _FRAME_OPTIONS]:
        raise SettingError(f"{', '.join(given)} says how to read a file, but the table is not one. Leave it out.")
    if hasattr(data, "read"):
        raise DataError("Expected a path or a DataFrame, but got an open file. Give its path.")
    if _is_named_row(data) or (isinstance(data, Mapping) and all(np.isscalar(v) or v is None for v in data.values())):
        data = [dict(data)]
    try:
        table = data if isinstance(data, pd.DataFrame) else pd.DataFrame(data)
    except (TypeError, ValueError) as error:
        raise DataError(f"Expected a path, a DataFrame, a dict of columns or rows, but got {shown(data)}.") from error
    return with_dates(table, options.get("date_order"))


def matched_columns(data: Any, inputs: Inputs, targets: list[str], table_columns: list[str]) -> list[Any]:
    """One pandas column for each input: by name or, in a table without names, by position."""
    if is_table(data):
        table = as_frame(data, text_columns=not_numbers(inputs, targets, table_columns))
    else:
        table = as_frame(_as_rows(data, len(inputs)))
    places = _places(table, [column.name for column in inputs], targets, table_columns)
    chosen = table.iloc[:, places].set_axis([column.name for column in inputs], axis=1)
    chosen = tidy_frame(chosen, text_columns=[c.name for c in inputs if isinstance(c, CategoryColumn)])
    return [
        _as_numbers(column, cells, is_table(data)) if isinstance(column, NumberColumn) else cells
        for column, (_, cells) in zip(inputs, chosen.items(), strict=True)
    ]


def _as_numbers(column: NumberColumn, cells: Any, is_in_table: bool) -> Any:
    """Bare numbers may stand for dates, as days. In a table they would be a spreadsheet's own count of days."""
    are_numbers = cells.dtype.kind in "iufb"
    if column.first_date and (is_in_table or not are_numbers):
        return days_since(column.first_date, read_dates(cells))
    if are_numbers:
        return cells
    raise DataError(
        f"The model takes numbers in the column {shown(column.name)}, but it holds "
        f"{listed(cells.dropna().unique(), 3)}. Correct the cells, or leave them empty."
    )


def not_numbers(inputs: Inputs, targets: list[str], table_columns: list[str]) -> Any:
    """For `text_columns`: a test for the columns of the model's table that it did not read as numbers."""
    numbers = {*targets, *(column.name for column in inputs if isinstance(column, NumberColumn))}
    find = name_finder([] if _are_unnamed(table_columns) else [name for name in table_columns if name not in numbers])
    return lambda name: find(name) is not None


def named_like(table: Any, inputs: list[str], targets: list[str], table_columns: list[str]) -> list[str]:
    """The table's column names; where it has none that mean anything, those of the model's own table."""
    names = [str(name) for name in table.columns]
    find = name_finder(names)
    model_has_no_names = not table_columns and not any(map(find, inputs))
    if not (_are_unnamed(names) or model_has_no_names):
        return names
    whole = table_columns or [*inputs, *targets]
    for layout in (whole, inputs, [name for name in whole if name not in targets]):
        if len(layout) == len(names):
            return layout
    raise DataError(
        f"The table has {counted(len(names), 'column')}, without the model's names for them. Give it a header, or "
        f"just these {len(inputs)} in this order: {listed(inputs, 30)}."
    )


def _places(table: Any, inputs: list[str], targets: list[str], table_columns: list[str]) -> list[int]:
    names = named_like(table, inputs, targets, table_columns)
    find, places = name_finder(names), {name: place for place, name in enumerate(names)}
    if missing := [name for name in inputs if find(name) is None]:
        raise DataError(
            f"The table lacks {counted(len(missing), 'column')} that the model needs: {listed(missing)}. "
            f"It has {listed(names, 30)}. Add or rename the column; its cells may be empty."
        )
    if len(places) < len(names) and (repeated := [name for name in inputs if names.count(str(find(name))) > 1]):
        raise DataError(f"The table has more than one column called {listed(repeated)}. Keep one.")
    return [places[str(find(name))] for name in inputs]


def _are_unnamed(names: Sequence[str]) -> bool:
    return all(name in (f"column{place + 1}", str(place)) for place, name in enumerate(names))


def _is_named_row(data: Any) -> bool:
    """A pandas Series such as `table.iloc[0]`."""
    return hasattr(data, "iloc") and data.ndim == 1 and len(data) > 1 and all(isinstance(n, str) for n in data.index)


def _as_rows(data: Any, width: int) -> Any:
    rows = np.atleast_1d(data if isinstance(data, np.ndarray) else np.array(data, dtype=object))
    return rows if rows.ndim > 1 else rows.reshape((-1, 1) if width == 1 else (1, -1))
