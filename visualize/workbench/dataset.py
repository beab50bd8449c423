"""The data on the bench: a problem, with the points that were clicked onto it and the features that were chosen."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from neuronet.core.arrays import Array
from neuronet.core.samples import check_samples
from neuronet.modeling.encoding import Classes, Encoding, NumberColumn
from neuronet.modeling.problem import Problem, Rows
from neuronet.network import Network
from visualize.workbench import limits
from visualize.workbench.problems import PLAIN, feature_values, with_features
from visualize.workbench.sources import Source, empty_problem


class Point(NamedTuple):
    """In the user's units. On a curve, y is the target and the class is unused."""

    x: float
    y: float
    class_index: int


@dataclass(frozen=True, eq=False)
class Dataset:
    source: Source
    base: Problem
    points: tuple[Point, ...] = ()
    features: tuple[str, ...] = PLAIN
    is_bare: bool = False  # The network came without a Model, so it takes the user's numbers unscaled.
    is_from_source: bool = False  # Whether `source.code()` makes exactly the rows of `base`.

    def __post_init__(self) -> None:
        limits.require_within(len(self.base.train.inputs), limits.MAX_ROWS, "training rows", "Use fewer rows here.")
        limits.require_within(len(self.points), limits.MAX_ADDED_POINTS, "added points", "Load them as a table.")

    @classmethod
    def of(cls, source: Source) -> "Dataset":
        return cls(source, source.problem(), is_from_source=True)

    @cached_property
    def plain(self) -> Problem:
        """With the added points, but before any features."""
        if not self.points:
            return self.base
        encoding, (x, y, classes) = self.base.encoding, np.array(self.points).T
        if encoding.classes:
            added = Rows(encoding.encode_inputs(np.column_stack([x, y])), classes.astype(int))
        else:
            added = Rows(encoding.encode_inputs(x), encoding.output_neurons[0].encode(y)[:, None])
        train = Rows(*map(np.concatenate, zip(self.base.train, added, strict=True)))
        return dataclasses.replace(self.base, train=train, source="arrays")

    @cached_property
    def problem(self) -> Problem:
        """What the network sees."""
        return self.plain if self.features == PLAIN else with_features(self.plain, self.features)

    @property
    def is_empty(self) -> bool:
        return not len(self.plain.train.inputs)

    @property
    def is_awaited(self) -> bool:
        """Whether the network came without its data."""
        return self.is_empty and self.source.kind == "given"

    @property
    def dimensions(self) -> int:
        """1 or 2 if the inputs are a line or a plane of numbers, and otherwise 0."""
        encoding = self.base.encoding
        are_numbers = all(isinstance(column, NumberColumn) and not column.marks_missing for column in encoding.inputs)
        return len(encoding.inputs) if are_numbers and len(encoding.inputs) <= 2 else 0

    @property
    def takes_points(self) -> bool:
        return self.base.is_curve or (self.dimensions == 2 and self.base.encoding.classes is not None)

    @property
    def takes_features(self) -> bool:
        return self.dimensions == 2 and not self.is_bare and not self.is_empty

    def network_inputs(self, places: Array) -> Array:
        """For places on the line or the plane, in the user's units."""
        return self.problem.encoding.encode_inputs(
            places if self.features == PLAIN else feature_values(places, self.features)
        )

    def rows_for(self, network: Network) -> tuple[Rows, Rows | None]:
        """The training and test rows as the network's loss takes them; with no data, one made-up sample."""
        inputs, *_, outputs = network.sizes
        if self.is_empty:
            return Rows(np.full((1, inputs), 0.5), np.eye(1, outputs)), None

        def suited(rows: Rows) -> Rows:
            if rows.targets.ndim == 2 or (network.loss.is_cross_entropy and outputs > 1):
                return rows
            return Rows(rows.inputs, np.eye(outputs)[rows.targets])

        return suited(self.problem.train), self.problem.test and suited(self.problem.test)


def bare_dataset(network: Network, X: Any = None, y: Any = None, *, title: str = "", name: str = "") -> Dataset:
    """X and y exactly as the network is to see them, or no data at all."""
    title = title or f"Network {network.shape}"
    if X is None:
        encoding = Encoding([*_columns(network, 0, None)], [*_columns(network, -1, None)])
        return Dataset(Source(name), empty_problem(title, encoding), is_bare=True)
    samples = check_samples(network, X, y)
    targets: list[NumberColumn | Classes] = [*_columns(network, -1, samples.targets)]
    if samples.targets is None:
        targets = [Classes("class", [network.labels.get(n.name, n.index) for n in network.layers[-1]])]
    rows = Rows(samples.inputs.copy(), np.array(samples.classes if samples.targets is None else samples.targets))
    encoding = Encoding([*_columns(network, 0, samples.inputs)], targets)
    return Dataset(Source(name), Problem(title=title, source="arrays", encoding=encoding, train=rows), is_bare=True)


def _columns(network: Network, layer: int, rows: Array | None) -> list[NumberColumn]:
    """Columns that scale nothing, for the neurons of the first or the last layer."""
    neurons = network.layers[layer].neurons
    rows = np.outer([-1, 1], np.ones(len(neurons))) if rows is None else rows
    return [
        NumberColumn(str(network.labels.get(neuron.name, neuron.name)), 0.0, 1.0, low, high)
        for neuron, low, high in zip(neurons, rows.min(axis=0).tolist(), rows.max(axis=0).tolist(), strict=True)
    ]
