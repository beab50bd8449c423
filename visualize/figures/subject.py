"""What a picture is of. A Model, and a bare Network with its X and y, become the same thing here."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from neuronet.core.activations import LOG_SOFTMAX, softmax
from neuronet.core.arrays import Array, counted
from neuronet.core.layer import Layer
from neuronet.core.samples import Samples, check_samples
from neuronet.errors import DataError, SettingError, shown
from neuronet.modeling.columns import Classes, NumberColumn
from neuronet.modeling.encoding import with_neurons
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
        """One number in and one number out."""
        return self.model.encoding.is_curve if self.model else self.network.sizes[0] == self.network.sizes[-1] == 1

    @property
    def is_plane(self) -> bool:
        """Two numbers in."""
        return self.network.sizes[0] == 2 and (not self.model or len(self.model.encoding.inputs) == 2)

    @cached_property
    def labels(self) -> dict[str, str]:
        """The column or class names of the input and output neurons that have one."""
        labels: dict[str, str] = {}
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
        if self.model:
            return self.model.encoding.input_neurons
        names = self.names(self.network.layers[0])
        rows = self.train.inputs if self.train else np.outer([-1, 1], np.ones(len(names)))
        ranges = zip(names, rows.min(axis=0).tolist(), rows.max(axis=0).tolist(), strict=True)
        return [NumberColumn(name, 0.0, 1.0, low, high) for name, low, high in ranges]

    @cached_property
    def outputs(self) -> list[NumberColumn]:
        """Each output's name and units."""
        if self.model:
            return self.model.encoding.output_neurons
        return [NumberColumn(name, 0.0, 1.0, 0.0, 0.0) for name in self.names(self.network.layers[-1])]

    @property
    def amounts(self) -> list[int]:
        """The output neurons that may be read as amounts."""
        if not self.model:
            return list(range(self.network.sizes[-1]))
        return [
            part.start for target, part in with_neurons(self.model.encoding.targets) if isinstance(target, NumberColumn)
        ]

    @cached_property
    def class_target(self) -> tuple[Classes, slice] | None:
        """The first target that holds classes, with its output neurons."""
        if self.model:
            targets = with_neurons(self.model.encoding.targets)
            return next(((target, part) for target, part in targets if isinstance(target, Classes)), None)
        output = self.network.layers[-1]
        is_made_for_classes = self.network.loss.is_cross_entropy or output.activation.needs_whole_layer
        if not (self.train.classes is not None if self.train else is_made_for_classes):
            return None
        if len(output) == 1:
            return Classes("class", ["0" if self.threshold else "−1", "1"]), slice(None)
        return Classes("class", [self.labels.get(neuron.name, neuron.index) for neuron in output]), slice(None)

    @property
    def classes(self) -> list[str]:
        """The names of the classes; empty if the network gives amounts."""
        return list(map(str, self.class_target[0].labels)) if self.class_target else []

    @property
    def threshold(self) -> float:
        """Where a single output changes class."""
        return self.train.threshold if self.train else 0.5

    def class_scores(self, inputs: Array) -> Array:
        """For each row, the probability of each class, or else the outputs that stand for the classes."""
        assert self.class_target
        outputs = self.network.predict(inputs)[:, self.class_target[1]]
        is_log = self.network.loss.name == "cross_entropy_logits" or self.network.layers[-1].activation is LOG_SOFTMAX
        return softmax(outputs) if is_log else outputs

    def choose(self, scores: Array) -> Array:
        """The class that each row of scores picks."""
        return scores.argmax(axis=1) if scores.shape[1] > 1 else (scores[:, 0] > self.threshold).astype(int)

    def true_classes(self, rows: Samples) -> Array:
        if rows.classes is not None:
            return rows.classes
        assert rows.targets is not None and self.class_target
        return rows.targets[:, self.class_target[1]].argmax(axis=1)

    def rmse(self, rows: Samples, outputs: list[int]) -> float:
        """Over these output neurons, in the user's units."""
        assert rows.targets is not None
        with np.errstate(all="ignore"):
            errors = (self.network.predict(rows.inputs) - rows.targets)[:, outputs]
            each = np.sqrt(np.mean(errors**2, axis=0)) * [self.outputs[index].scale for index in outputs]
            return float(np.hypot.reduce(each) / np.sqrt(len(outputs)))

    def judged(self, picture: str) -> tuple[Samples, str]:
        """The rows to judge the network by, and words for them such as '30 held-out rows'."""
        rows = self.test or self.train
        if rows is None:
            reason = "a loaded model holds none" if self.model else "a network holds none"
            raise DataError(f"{picture} needs data, and {reason}. Pass the rows as X and y.")
        return rows, counted(len(rows), "held-out row" if self.test else "row" if self.is_given else "training row")

    def require_classes(self, picture: str) -> Classes:
        if not self.class_target:
            raise SettingError(f"{picture} is for classes, but these targets are amounts. Use plot_predictions.")
        return self.class_target[0]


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
            X, y = model.encoding.encode_inputs(X), model.encoding.encode_targets(y)
        return Subject(network, model, history, check_samples(network, X, y, check_range=False), is_given=True)
    if model and model.problem:
        return Subject(
            network, model, history, _samples(model, model.problem.train), _samples(model, model.problem.test)
        )
    return Subject(network, model, history)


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
