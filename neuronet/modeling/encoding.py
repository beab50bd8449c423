"""Between the user's units and labels and the network's numbers. Learned from the training rows only."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar, Unpack

import numpy as np
from msgspec.structs import replace

from neuronet.core.arrays import Array, as_numbers, counted
from neuronet.data.tables import ReadOptions
from neuronet.data.tables.dates import is_date
from neuronet.data.tables.names import listed
from neuronet.errors import DataError, LimitError, shown
from neuronet.modeling.columns import UNSEEN, CategoryColumn, Classes, NumberColumn
from neuronet.modeling.matching import as_frame, is_table, matched_columns, not_numbers
from neuronet.storage.model_file import Record

__all__ = ["CategoryColumn", "Classes", "Encoding", "NumberColumn"]

MAX_ENCODED_VALUES = 500_000_000

Column = TypeVar("Column", bound=NumberColumn | CategoryColumn | Classes)


class Encoding(Record):
    """`table_columns` lists every column of the table that the model came from, used or not."""

    inputs: list[NumberColumn | CategoryColumn]
    targets: list[NumberColumn | Classes]
    table_columns: list[str] = []  # noqa: RUF012 (msgspec copies it)

    @property
    def classes(self) -> Classes | None:
        """The labels, for a classifier with one target."""
        first = self.targets[0]
        return first if isinstance(first, Classes) and len(self.targets) == 1 else None

    @property
    def task(self) -> str:
        kinds = {"classification" if isinstance(target, Classes) else "regression" for target in self.targets}
        return " and ".join(sorted(kinds))

    @property
    def input_names(self) -> list[str]:
        """One per input neuron."""
        return [name for column in self.inputs for name in column.neuron_names]

    @property
    def output_names(self) -> list[str]:
        """One per output neuron."""
        if self.classes:
            return list(map(str, self.classes.labels))
        return [name for target in self.targets for name in target.neuron_names]

    @property
    def input_neurons(self) -> list[NumberColumn]:
        """Each input neuron's scaling and range. That of a category is 0 or 1, unscaled."""
        return _scalings(self.inputs)

    @property
    def output_neurons(self) -> list[NumberColumn]:
        return _scalings(self.targets)

    @property
    def is_curve(self) -> bool:
        """One number in and one number out."""
        columns = [*self.inputs, *self.targets]
        return len(columns) == 2 and all(isinstance(c, NumberColumn) and not c.marks_missing for c in columns)

    def read(self, table: Any, **reading: Unpack[ReadOptions]) -> Any:
        """A table as a DataFrame. The columns that were not numbers to the model need not be numbers now."""
        as_text = not_numbers(self.inputs, [target.name for target in self.targets], self.table_columns)
        return as_frame(table, **(reading | {"text_columns": reading.get("text_columns") or as_text}))

    def encode_inputs(self, data: Any, *, allow_unseen: bool = False) -> Array:
        """A table, or rows of values in the order of `inputs`, as the network's (samples, inputs)."""
        if self._needs_table(data):
            return self.encode_values(self.input_values(data, allow_unseen=allow_unseen))
        mean, scale = np.array([(column.mean, column.scale) for column in self.input_neurons]).T
        centred = self._number_rows(data) - mean
        return np.divide(centred, scale, out=centred)

    def encode_values(self, values: list[Array]) -> Array:
        """`input_values` as the network's inputs. A curve has no other column to go by, so its gaps stay NaN."""
        return self.input_neurons[0].encode(values[0])[:, None] if self.is_curve else neuron_rows(self.inputs, values)

    def input_values(self, data: Any, *, allow_unseen: bool = False) -> list[Array]:
        """For each input column, its numbers (NaN where missing) or the indices of its categories."""
        if not self._needs_table(data):
            return list(self._number_rows(data).T)
        if isinstance(data, str) and is_date(data):  # Any other text is the path of a table.
            data = [data]
        cells = matched_columns(data, self.inputs, [target.name for target in self.targets], self.table_columns)
        return [
            _known_categories(column, given, allow_unseen)
            if isinstance(column, CategoryColumn)
            else given.to_numpy(float)
            for column, given in zip(self.inputs, cells, strict=True)
        ]

    def encode_targets(self, y: Any) -> Array:
        """The user's amounts and labels as the network's targets: class indices for a classifier."""
        cells, count = np.asarray(y, dtype=None if self.task == "regression" else object), len(self.targets)
        if cells.size % count or (cells.ndim > 1 and cells.shape[1:] != (count,)):
            raise DataError(f"The model has {counted(count, 'target')}, but y has shape {cells.shape}.")
        values = [
            target.indices(column) if isinstance(target, Classes) else as_numbers(shown(target.name), column)
            for target, column in zip(self.targets, cells.reshape(-1, count).T, strict=True)
        ]
        return values[0] if self.classes else neuron_rows(self.targets, values)

    def decode_inputs(self, inputs: Array) -> Array:
        """The network's inputs in the user's units, one column per neuron."""
        mean, scale = np.array([(column.mean, column.scale) for column in self.input_neurons]).T
        return inputs * scale + mean

    def decode_targets(self, outputs: Array) -> list[Array]:
        """The network's outputs as amounts or labels, one flat array per target."""
        return [
            target.decode(outputs[:, part] if isinstance(target, Classes) else outputs[:, part.start])
            for target, part in with_neurons(self.targets)
        ]

    def decode_outputs(self, outputs: Array) -> Array:
        """The network's outputs as amounts or labels; flat for one target."""
        columns = self.decode_targets(outputs)
        if len(columns) == 1:
            return columns[0]
        return np.column_stack(columns if self.task == "regression" else [c.astype(object) for c in columns])

    def _needs_table(self, data: Any) -> bool:
        """Plain numbers are encoded without pandas, unless the model knows about categories, dates or gaps."""
        if is_table(data) or any(isinstance(c, CategoryColumn) or c.marks_missing or c.first_date for c in self.inputs):
            return True
        try:
            return (
                bool(self.table_columns) and not self.is_curve and bool(np.isnan(np.asarray(data, dtype=float)).any())
            )
        except (TypeError, ValueError):
            return False

    def _number_rows(self, data: Any) -> Array:
        rows, width = as_numbers("x", data), len(self.inputs)
        if rows.ndim == 1:
            rows = rows.reshape(-1, 1) if width == 1 else rows.reshape(1, -1)
        if rows.ndim != 2 or rows.shape[1] != width:
            raise DataError(
                f"The model takes rows of {counted(width, 'value')} ({listed(self.input_names)}), "
                f"but x has shape {rows.shape}."
            )
        return rows


def with_neurons(columns: Sequence[Column]) -> Iterator[tuple[Column, slice]]:
    """Each column with the places of its neurons."""
    start = 0
    for column in columns:
        yield column, slice(start, start := start + len(column.neuron_names))


def neuron_rows(columns: Sequence[Column], values: Sequence[Array], rows: Array | slice = slice(None)) -> Array:
    """The chosen rows of these columns as (samples, neurons)."""
    shape = len(values[0][rows]), sum(len(column.neuron_names) for column in columns)
    if shape[0] * shape[1] > MAX_ENCODED_VALUES:
        raise LimitError(
            f"{shape[0]:,} rows for {shape[1]:,} neurons are more than the limit of {MAX_ENCODED_VALUES:,} values. "
            "Use fewer rows, or leave out columns with many categories."
        )
    result = np.empty(shape)
    for (column, part), cells in zip(with_neurons(columns), values, strict=True):
        result[:, part] = column.neuron_values(cells[rows])
    return result


def _scalings(columns: Sequence[Column]) -> list[NumberColumn]:
    return [
        replace(column, name=name)
        if isinstance(column, NumberColumn) and place == 0
        else NumberColumn(name, 0.0, 1.0, 0.0, 1.0)
        for column in columns
        for place, name in enumerate(column.neuron_names)
    ]


def _known_categories(column: CategoryColumn, cells: Any, allow_unseen: bool) -> Array:
    indices = column.indices(cells)
    if (unseen := indices == UNSEEN).any() and not allow_unseen:
        raise DataError(
            f"The column {shown(column.name)} holds {listed(cells[unseen].unique())} in "
            f"{counted(int(unseen.sum()), 'row')}, but the model knows only {listed(column.categories, 20)}. Correct "
            "the cells, or give --allow-unseen (allow_unseen=True) to predict those rows from the other columns."
        )
    return indices
