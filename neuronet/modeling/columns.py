"""How one column of the user's data becomes neurons: a scaled number, or one neuron for each category."""

import datetime
import re
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from neuronet.core.arrays import Array
from neuronet.data.tables import spelling
from neuronet.data.tables.names import listed
from neuronet.errors import DataError, shown
from neuronet.storage.model_file import Record

Label = str | int | float | bool
MISSING, UNSEEN = -1, -2  # In place of a category's index.


class NumberColumn(Record, tag="number", tag_field="kind"):
    """The network sees (value − mean) / scale. `low` and `high` are the range of the training rows.

    A missing value counts as the mean. With `marks_missing`, a second neuron is 1 where that happened.
    In a column of dates, the value is the number of days since `first_date`.
    """

    name: str
    mean: float
    scale: float
    low: float
    high: float
    marks_missing: bool = False
    first_date: datetime.date | None = None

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

    @property
    def neuron_names(self) -> list[str]:
        name = f"{self.name} (days since {self.first_date})" if self.first_date else self.name
        return [name, f"{self.name} missing"] if self.marks_missing else [name]

    def encode(self, values: Array) -> Array:
        with np.errstate(over="ignore"):
            return (values - self.mean) / self.scale

    def decode(self, values: Array) -> Array:
        return values.astype(float) * self.scale + self.mean

    def neuron_values(self, values: Array) -> Array:
        missing = np.isnan(values)
        scaled = np.where(missing, 0.0, self.encode(values))
        return np.column_stack([scaled, missing]) if self.marks_missing else scaled[:, None]


class CategoryColumn(Record, tag="category", tag_field="kind"):
    """One input neuron for each of `categories`, and with `marks_missing` one more for an empty cell.

    `rare` categories are known, but were too rare in the training rows for a neuron: all are 0 for them.
    """

    name: str
    categories: list[str]
    rare: list[str] = []  # noqa: RUF012 (msgspec copies it)
    marks_missing: bool = False

    @property
    def neuron_names(self) -> list[str]:
        return [f"{self.name}={name}" for name in self.categories] + [f"{self.name} missing"] * self.marks_missing

    def indices(self, cells: Any) -> Array:
        return label_indices([*self.categories, *self.rare], cells)

    def neuron_values(self, indices: Array) -> Array:
        return indices[:, None] == np.array([*range(len(self.categories)), *[MISSING] * self.marks_missing])


class Classes(Record, tag="classes", tag_field="kind"):
    """A target with one output neuron for each label."""

    name: str
    labels: list[Label]

    @property
    def neuron_names(self) -> list[str]:
        return [f"{self.name}={label}" for label in self.labels]

    def indices(self, cells: Array) -> Array:
        places = {label_key(label): index for index, label in enumerate(self.labels)}
        found = {cell: places.get(label_key(cell)) for cell in dict.fromkeys(cells)}
        if unknown := [cell for cell, index in found.items() if index is None]:
            raise DataError(
                f"The target {shown(self.name)} holds {listed(unknown)}, but the model's classes are "
                f"{listed(self.labels)}. Correct or remove those rows."
            )
        return np.array([found[cell] for cell in cells], dtype=int)

    def decode(self, outputs: Array) -> Array:
        return np.array(self.labels)[outputs.argmax(axis=1)]

    def neuron_values(self, indices: Array) -> Array:
        return indices[:, None] == np.arange(len(self.labels))


def days_since(first_date: datetime.date, dates: Any) -> Any:
    """For a pandas column of datetimes. The time of day is the fraction."""
    return (dates - np.datetime64(first_date)) / np.timedelta64(1, "D")


def label_key(label: object) -> str:
    """The same for "Red", " red " and "RED", and for 1, 1.0 and "1"."""
    key = spelling(label)
    return repr(float(key)) if re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", key) else key


def label_indices(labels: Sequence[Label], cells: Any) -> Array:
    """For each cell of a pandas column, its index among the labels, or MISSING or UNSEEN."""
    places = {label_key(label): index for index, label in enumerate(labels)}
    codes, distinct = cells.factorize()
    return np.array([*(places.get(label_key(cell), UNSEEN) for cell in distinct), MISSING])[codes]


def distinct_labels(cells: Any) -> list[Label]:
    """The categories of a pandas column in order, each in its commonest spelling."""
    labels: dict[str, Label] = {}
    if cells.dtype.kind == "f" and (cells.abs() < 2**53).all() and not (cells % 1).any():
        cells = cells.astype(int)  # Gaps, since removed, had made them floats.
    for cell, count in cells.value_counts(sort=False).sort_values(ascending=False, kind="stable").items():
        if count:
            value = cell.item() if isinstance(cell, np.generic) else cell
            labels.setdefault(label_key(value), value if isinstance(value, Label) else str(value))
    return sorted(labels.values(), key=lambda label: (1, spelling(label)) if isinstance(label, str) else (0, label))
