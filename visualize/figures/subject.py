"""What a picture is of. A Model, and a bare Network with its X and y, become the same thing here."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from neuronet.core.activations import softmax
from neuronet.core.arrays import Array, counted
from neuronet.core.layer import Layer
from neuronet.core.samples import Samples, check_samples, input_rows
from neuronet.errors import DataError, SettingError, shown
from neuronet.modeling.encoding import NumberColumn
from neuronet.modeling.model import Model
from neuronet.modeling.problem import Rows
from neuronet.network import Network
from neuronet.training.history import History

MAX_POINTS = 4000  # More than this only hide each other, and make files large.


@dataclass(frozen=True)
class Subject:
    network: Network
    model: Model | None = None
    history: History = field(default_factory=History)
    train: Samples | None = None  # In the network's units, like `test`.
    test: Samples | None = None
    is_given: bool = False  # Whether `train` holds the caller's X and y, which the network may never have seen.

    @property
    def title(self) -> str:
        return self.model.title if self.model else f"Network {self.network.shape}"

    @property
    def is_curve(self) -> bool:
        return self.network.sizes[0] == self.network.sizes[-1] == 1 and self.has_number_inputs

    @property
    def has_number_inputs(self) -> bool:
        return not self.model or all(isinstance(column, NumberColumn) for column in self.model.encoding.inputs)

    @cached_property
    def labels(self) -> dict[str, str]:
        """The column or class names of the input and output neurons that have one."""
        labels = {}
        if self.model:
            encoding, layers = self.model.encoding, self.network.layers
            for layer, names in ((layers[0], encoding.input_names), (layers[-1], encoding.output_names)):
                labels |= {neuron.name: name for neuron, name in zip(layer, names, strict=True)}
        return labels | self.network.labels

    def names(self, layer: Layer) -> list[str]:
        return [str(self.labels.get(neuron.name, neuron.name)) for neuron in layer]

    @cached_property
    def inputs(self) -> list[NumberColumn]:
        """Each input's name, units and range."""
        if self.model and self.has_number_inputs:
            return [column for column in self.model.encoding.inputs if isinstance(column, NumberColumn)]
        names = self.names(self.network.layers[0])
        rows = self.train.inputs if self.train else np.outer([-1, 1], np.ones(len(names)))
        ranges = zip(names, rows.min(axis=0).tolist(), rows.max(axis=0).tolist(), strict=True)
        return [NumberColumn(name, 0.0, 1.0, low, high) for name, low, high in ranges]

    @cached_property
    def outputs(self) -> list[NumberColumn]:
        """Each output's name and units."""
        if self.model and not self.model.encoding.classes:
            return [column for column in self.model.encoding.targets if isinstance(column, NumberColumn)]
        return [NumberColumn(name, 0.0, 1.0, 0.0, 0.0) for name in self.names(self.network.layers[-1])]

    @cached_property
    def classes(self) -> list[str]:
        """The names of the classes; empty if the network gives amounts."""
        output, rows = self.network.layers[-1], self.train
        if self.model:
            return self.model.encoding.output_names if self.model.encoding.classes else []
        if (
            rows.classes is None
            if rows
            else not (self.network.loss.is_cross_entropy or output.activation.needs_whole_layer)
        ):
            return []
        if len(output) == 1:
            return ["0" if self.threshold else "−1", "1"]
        return [str(self.labels.get(neuron.name, neuron.index)) for neuron in output]

    @property
    def threshold(self) -> float:
        """Where a single output changes class."""
        return self.train.threshold if self.train else 0.5

    def choose(self, outputs: Array) -> Array:
        """The class that each row of outputs picks."""
        return outputs.argmax(axis=1) if outputs.shape[1] > 1 else (outputs[:, 0] > self.threshold).astype(int)

    def confidence(self, outputs: Array) -> Array:
        """For several outputs: probabilities or, where the network does not give any, outputs held to 0..1."""
        is_logit = self.network.loss.name == "cross_entropy_logits"
        if is_logit or self.network.layers[-1].activation.name == "log_softmax":
            return softmax(outputs)
        return np.clip(outputs, 0, 1)

    def judged(self, picture: str) -> tuple[Samples, str]:
        """The rows to judge the network by, and words for them such as '30 test rows'."""
        rows = self.test or self.train
        if rows is None:
            reason = "a loaded model holds none" if self.model else "a network holds none"
            raise DataError(f"{picture} needs data, and {reason}. Pass the rows as X and y.")
        return rows, counted(len(rows), "test row" if self.test else "row" if self.is_given else "training row")

    def require_classes(self, picture: str) -> None:
        if not self.classes:
            raise SettingError(f"{picture} is for classes, but these targets are amounts. Use plot_predictions.")


Drawable = Model | Network | Subject


def subject_of(source: Drawable, X: Any = None, y: Any = None, history: History | None = None) -> Subject:
    """For a Model, X and y are in the user's units and labels, and take the place of its own data."""
    if isinstance(source, Subject):
        return source
    if not isinstance(source, Model | Network):
        raise SettingError(f"A picture needs a Network or a Model, but got {shown(repr(source))}.")
    if (X is None) != (y is None):
        raise DataError(f"Got {'X without y' if y is None else 'y without X'}. Pass both, or neither.")
    if not isinstance(history, History | None):
        raise SettingError(f"history must be the History that fit returns, but it is {shown(history)}.")
    model, network = (source, source.network) if isinstance(source, Model) else (None, source)
    network.require_layers()
    history = history or (model.history if model else History())
    if X is not None:
        if model:
            X, y = model.encoding.encode_inputs(X), encode_targets(model, y)
        return Subject(network, model, history, check_samples(network, X, y, check_range=False), is_given=True)
    if model and model.problem:
        return Subject(
            network, model, history, _samples(model, model.problem.train), _samples(model, model.problem.test)
        )
    return Subject(network, model, history)


def encode_targets(model: Model, y: Any) -> Array:
    """Labels as class indices, and amounts in the network's units."""
    if classes := model.encoding.classes:
        index = {str(label): position for position, label in enumerate(classes.labels)}
        index |= {label: position for position, label in enumerate(classes.labels)}  # type: ignore[misc]
        try:
            return np.array([index[label] for label in np.ravel(y).tolist()])
        except KeyError as unknown:
            raise DataError(
                f"{shown(unknown.args[0])} is not one of the model's classes, {shown(classes.labels, 200)}."
            ) from None
    columns = [column for column in model.encoding.targets if isinstance(column, NumberColumn)]
    amounts = input_rows(y, [len(columns)], float, "y")
    return np.column_stack([column.encode(values) for column, values in zip(columns, amounts.T, strict=True)])


def _samples(model: Model, rows: Rows | None) -> Samples | None:
    if rows is None:
        return None
    targets, classes = (None, rows.targets) if model.encoding.classes else (rows.targets, None)
    return Samples(rows.inputs, targets, classes, model.network.sizes[-1])


def thinned(rows: Samples) -> tuple[Samples, str]:
    """At most MAX_POINTS rows, the same ones every time, and a remark for the picture if some were left out."""
    if len(rows) <= MAX_POINTS:
        return rows, ""
    chosen = np.sort(np.random.default_rng(0).choice(len(rows), MAX_POINTS, replace=False))
    return rows.part(chosen), f" ({MAX_POINTS:,} of {len(rows):,} shown)"
