"""Between the user's units and labels and the network's numbers. Learned from the training rows only."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from neuronet.core.arrays import Array, as_numbers, counted
from neuronet.errors import DataError
from neuronet.storage.model_file import Record


class NumberColumn(Record, tag="number", tag_field="kind"):
    """The network sees (value − mean) / scale. `low` and `high` are the range of the training rows."""

    name: str
    mean: float
    scale: float
    low: float
    high: float

    def __post_init__(self) -> None:
        if not (np.isfinite([self.mean, self.scale, self.low, self.high]).all() and self.scale > 0):
            raise DataError(f"The column {self.name!r} needs a finite mean and range, and a positive scale.")

    @classmethod
    def standardized(cls, name: str, values: Array) -> Self:
        low, high = float(values.min()), float(values.max())
        if low == high:
            return cls(name, low, 1.0, low, high)
        size = max(-low, high)  # Dividing by it first keeps the squares from overflowing or vanishing.
        return cls(name, float((values / size).mean() * size), float((values / size).std() * size), low, high)

    def encode(self, values: Array) -> Array:
        return (values - self.mean) / self.scale

    def decode(self, values: Array) -> Array:
        return values.astype(float) * self.scale + self.mean


class Classes(Record, tag="classes", tag_field="kind"):
    """One softmax output per label."""

    name: str
    labels: list[str | int | float | bool]


class Encoding(Record):
    inputs: list[NumberColumn]
    targets: list[NumberColumn | Classes]

    @property
    def classes(self) -> Classes | None:
        """The labels, for a classifier."""
        return self.targets[0] if isinstance(self.targets[0], Classes) else None

    @property
    def input_names(self) -> list[str]:
        """One per input neuron."""
        return [column.name for column in self.inputs]

    @property
    def output_names(self) -> list[str]:
        """One per output neuron."""
        return list(map(str, self.classes.labels)) if self.classes else [target.name for target in self.targets]

    def encode_inputs(self, data: Any) -> Array:
        """Rows in the user's units as the network's (samples, inputs)."""
        rows = self._input_rows(data)
        return np.column_stack([column.encode(rows[:, index]) for index, column in enumerate(self.inputs)])

    def decode_inputs(self, inputs: Array) -> Array:
        return _decode(self.inputs, inputs)

    def decode_outputs(self, outputs: Array) -> Array:
        """The network's outputs as amounts or labels; flat for one target."""
        if self.classes:
            return np.array(self.classes.labels)[outputs.argmax(axis=1)]
        amounts = _decode(self.targets, outputs)
        return amounts[:, 0] if len(self.targets) == 1 else amounts

    def outside_range(self, data: Any) -> Array:
        """For each row, whether an input lies outside the range that the model was trained on."""
        rows = self._input_rows(data)
        low, high = np.array([(column.low, column.high) for column in self.inputs]).T
        return ((rows < low) | (rows > high)).any(axis=1)

    def _input_rows(self, data: Any) -> Array:
        rows, width = as_numbers("x", data), len(self.inputs)
        if rows.ndim == 1:
            rows = rows.reshape(-1, 1) if width == 1 else rows.reshape(1, -1)
        if rows.ndim != 2 or rows.shape[1] != width:
            raise DataError(f"The model takes rows of {counted(width, 'value')}, but x has shape {rows.shape}.")
        return rows


def _decode(columns: Sequence[Any], values: Array) -> Array:
    return np.column_stack([column.decode(values[:, index]) for index, column in enumerate(columns)])
