"""The plot of the fit, in the user's units."""

from functools import cached_property
from typing import Any

import numpy as np

from neuronet.core.arrays import Array
from neuronet.core.samples import Samples, check_samples
from neuronet.modeling.encoding import NumberColumn
from neuronet.modeling.model import Model
from neuronet.modeling.problem import Rows
from visualize.figures import palette
from visualize.figures.subject import Subject
from visualize.workbench.run import Run

MOST_POINTS = 800
MOST_CLASSES = 40
CURVE_POINTS = 240
MAP_SIZE = 72
MARGIN = 0.06
TITLES = {"curve": "Fit", "map": "Boundary", "parity": "Predictions", "confusion": "Answers", "none": "Output"}


def spread(count: int, most: int) -> Array:
    """At most this many rows, the first among them, and the same ones every time."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.append(0, 1 + np.random.default_rng(0).choice(count - 1, most - 1, replace=False)))


class Plotter:
    """What depends on the data alone is worked out once."""

    def __init__(self, run: Run) -> None:
        self.network, self.dataset, self.run = run.network, run.dataset, run
        self.encoding = self.dataset.base.encoding
        self.train = check_samples(self.network, *run.train, check_range=False)
        self.test = run.test and check_samples(self.network, *run.test, check_range=False)
        model = None if self.dataset.is_bare else Model(self.network, self.dataset.problem.encoding)
        self.subject = Subject(self.network, model, train=None if self.dataset.is_empty else self.train)
        self.parts = {"train": self._drawn(self.dataset.plain.train), "test": self._drawn(self.dataset.plain.test)}

    @cached_property
    def kind(self) -> str:
        has_classes, has_one_output = bool(self.subject.classes), self.network.sizes[-1] == 1
        if self.dataset.dimensions == 1 and has_one_output:
            return "curve"
        if self.dataset.dimensions == 2 and (has_classes or has_one_output):
            return "map"
        return "none" if self.dataset.is_empty else "confusion" if has_classes else "parity"

    @cached_property
    def plot(self) -> dict[str, Any]:
        labels = self.subject.classes if self.kind in ("map", "confusion") else []
        colors = palette.class_colors(len(labels))
        title = "Fit" if self.kind == "map" and not labels else TITLES[self.kind]
        if self.kind == "confusion":
            title += f" on {'test' if self.test else 'training'} data" + f", first {MOST_CLASSES}" * (
                len(labels) > MOST_CLASSES
            )
        return {
            "kind": self.kind,
            "title": title,
            **dict(zip("xy", self._axes, strict=True)),
            **{part: self._points(part, rows) for part, rows in self.parts.items()},
            "classes": [{"label": label, "color": color} for label, color in zip(labels, colors, strict=True)],
            "takes_points": self.dataset.takes_points,
        }

    def fit(self, row: int) -> dict[str, Any]:
        """What the network makes of the data now. `row` is the sample that the neurons show."""
        if self.kind in ("curve", "map"):
            shape = {"line": self._answers(self._grid).tolist()} if self.kind == "curve" else {"field": self._field()}
            places = [] if self.dataset.is_empty else self._places("train", np.array([row]))
            return shape | {"sample": [float(values[0]) for values in places] or None}
        if self.kind == "confusion":
            return {"counts": self._confusion()}
        if self.kind == "parity":
            return {"predicted": {part: self._predicted(part, rows) for part, rows in self.parts.items()}}
        return {}

    def grid(self, size: int) -> Array:
        """The network's inputs for evenly spaced places along the line, or across the plane from its top row."""
        axes = [_axis(column, self.dataset.plain, index) for index, column in enumerate(self.encoding.input_neurons)]
        if len(axes) == 1:
            return self.dataset.network_inputs(np.linspace(axes[0]["low"], axes[0]["high"], size)[:, None])
        centres = (np.arange(size) + 0.5) / size
        x, y = (axis["low"] + centres * (axis["high"] - axis["low"]) for axis in axes)
        return self.dataset.network_inputs(np.column_stack([grid.ravel() for grid in np.meshgrid(x, y[::-1])]))

    @cached_property
    def _grid(self) -> Array:
        is_large = len(self.network.parameters) > 5000
        return self.grid(CURVE_POINTS if self.kind == "curve" else MAP_SIZE // (1 + is_large))

    @cached_property
    def _axes(self) -> list[dict[str, Any]]:
        if self.kind in ("confusion", "none"):
            return [{"name": name, "low": 0, "high": 1} for name in ("the network's answer", "true class")]
        inputs = [
            _axis(column, self.dataset.plain, index) for index, column in enumerate(self.encoding.input_neurons[:2])
        ]
        if self.kind == "map":
            return inputs
        output = self.encoding.output_neurons[0]
        truth = np.concatenate([self._truth(part, rows) for part, rows in self.parts.items()])
        target = _padded(output.name, np.append(truth, [output.low, output.high]))
        if self.kind == "curve":
            return [inputs[0], target]
        name = "" if self.dataset.is_bare else f" {output.name}"
        return [target | {"name": f"true{name or ' value'}"}, target | {"name": f"predicted{name}"}]

    def _drawn(self, rows: Rows | None) -> Array:
        return spread(len(rows.inputs) if rows else 0, MOST_POINTS)

    def _samples(self, part: str, rows: Array) -> Samples:
        return (self.test if part == "test" and self.test else self.train).part(rows)

    def _amounts(self, outputs: Array) -> Array:
        """The first target in the user's units; or all outputs of a bare network, which share their units."""
        if self.dataset.is_bare:
            return outputs.ravel().astype(float)
        with np.errstate(over="ignore"):
            return self.encoding.output_neurons[0].decode(outputs[:, 0])

    def _truth(self, part: str, rows: Array) -> Array:
        targets = self._samples(part, rows).targets
        return np.empty(0) if targets is None else self._amounts(targets)

    def _predicted(self, part: str, rows: Array) -> list[float]:
        return self._answers(self._samples(part, rows).inputs).tolist() if len(rows) else []

    def _answers(self, inputs: Array) -> Array:
        return self._amounts(self.network.predict(inputs))

    def _places(self, part: str, rows: Array) -> list[Array]:
        if self.kind == "parity":
            return [self._truth(part, rows)] * 2
        inputs = self.encoding.decode_inputs(getattr(self.dataset.plain, part).inputs[rows])
        return [inputs[:, 0], self._truth(part, rows) if self.kind == "curve" else inputs[:, 1]]

    def _points(self, part: str, rows: Array) -> dict[str, list[float]]:
        if not len(rows) or self.kind in ("confusion", "none"):
            return {"x": [], "y": [], "shade": []}
        (x, y), samples = self._places(part, rows), self._samples(part, rows)
        shade: Any = np.zeros(len(x), int)
        if self.kind == "map":
            shade = (
                self.subject.true_classes(samples) if self.subject.classes else self._shades(self._truth(part, rows))
            )
        return {"x": x.tolist(), "y": y.tolist(), "shade": shade.tolist()}

    def _shades(self, amounts: Array) -> Array:
        """From −1 for the lowest target to 1 for the highest."""
        target = self.encoding.output_neurons[0]
        with np.errstate(over="ignore"):
            return np.clip(2 * (amounts - target.low) / (target.high - target.low or 1) - 1, -1, 1)

    def _field(self) -> dict[str, Any]:
        """For each pixel, a class and how strongly the network leans to it. Amounts have two: low and high."""
        if self.subject.classes:
            scores, threshold = np.nan_to_num(self.subject.class_scores(self._grid)), self.subject.threshold
            classes, ranked = self.subject.choose(scores), np.sort(scores, axis=1)
            lean = (
                ranked[:, -1] - ranked[:, -2] if scores.shape[1] > 1 else (scores[:, 0] - threshold) / (1 - threshold)
            )
        else:
            lean = self._shades(np.nan_to_num(self._answers(self._grid)))
            classes = lean > 0
        return {
            "size": int(np.sqrt(len(lean))),
            "strength": np.rint(255 * np.minimum(np.abs(lean), 1)).astype(np.uint8).tobytes(),
            "classes": classes.astype(np.uint8).tobytes(),
        }

    def _confusion(self) -> list[list[int]]:
        part = "test" if self.test else "train"
        samples, count = self._samples(part, self.parts[part]), len(self.subject.classes)
        answers = self.subject.choose(self.subject.class_scores(samples.inputs))
        pairs = self.subject.true_classes(samples) * count + answers
        return np.bincount(pairs, minlength=count**2).reshape(count, count)[:MOST_CLASSES, :MOST_CLASSES].tolist()


def _axis(column: NumberColumn, problem: Any, index: int) -> dict[str, Any]:
    """Wide enough for the training range and for every row."""
    values = [column.decode(rows.inputs[:, index]) for rows in (problem.train, problem.test) if rows]
    return _padded(column.name, np.concatenate([*values, [column.low, column.high]]))


def _padded(name: str, values: Array) -> dict[str, Any]:
    low, high = float(values.min()), float(values.max())
    margin = MARGIN * (high - low) or max(1.0, abs(low) / 10)
    return {"name": name, "low": low - margin, "high": high + margin}
