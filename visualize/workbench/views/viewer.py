"""Puts the sections of the view together for one run."""

import math
from typing import Any

import numpy as np

from neuronet.core.arrays import Array
from neuronet.core.samples import Samples
from neuronet.debugging.diagnosis import Finding
from neuronet.network import Network
from neuronet.training import setup
from visualize.figures.layout import Layout, layout_network
from visualize.workbench.commands import Preferences
from visualize.workbench.run import Run
from visualize.workbench.views import choices, graph, tiles, timeline
from visualize.workbench.views.plot import MOST_POINTS, Plotter, spread
from visualize.workbench.views.screen import Screen

SCALED = "Neurons and losses work on scaled numbers; the plot is in the data's own units."
HISTOGRAM_ROWS = 300
WORK_PER_VIEW = 2e7  # Weights × samples. Scores and mean gradients use as many samples as this allows.


class Viewer:
    def __init__(self, run: Run) -> None:
        self.run, self.network, self.plotter = run, run.network, Plotter(run)
        affordable = max(200, int(WORK_PER_VIEW / (len(self.network.parameters) + 2000)))
        train, test = self.plotter.train, self.plotter.test
        self._train = train.part(spread(len(train), affordable))
        self._test = test and test.part(spread(len(test), affordable))
        remarks = [f"The plot uses {MOST_POINTS:,} samples of each part."] * (len(train) > MOST_POINTS)
        remarks += [f"Scores and mean gradients are from {affordable:,}."] * (len(train) > affordable)
        remarks += [SCALED] * (not run.dataset.is_bare and not run.dataset.is_empty)
        self._data = choices.data(run.dataset, remarks)
        self._tile_kind = tiles.KINDS[run.dataset.dimensions]
        self._tile_inputs = self._inputs_for_tiles()
        self._layout: tuple[object, Layout] | None = None
        self._last_graph: tuple[object, dict[str, Any]] | None = None
        self.first_losses = self._scores(self._train)[0] or 0.0, self._scores(self._test)[0]

    def view(self, screen: Screen, preferences: Preferences, *, follow_step: bool = True) -> dict[str, Any]:
        """With `follow_step`, a condensed layer makes room for the neuron of the current step."""
        run, network, debugger = self.run, self.network, self.run.debugger
        step = debugger.current if screen.stepping else None
        wanted = [screen.selection.neuron, screen.selection.source, *(step.neurons[:1] if step and follow_step else ())]
        layout = self.layout(preferences, [name for name in wanted if name])
        breakpoints = {point.neuron.name for point in debugger.breakpoints if point.neuron}
        with np.errstate(all="ignore"):
            values = graph.stepped_values(debugger, layout) if step else self._resting_values(layout)
            return {
                "options": choices.options(run),
                "preferences": preferences,
                "data": self._data,
                "settings": choices.settings(run),
                "status": self._status(screen),
                "graph": self._graph(layout, breakpoints),
                "values": values,
                "tiles": tiles.tiles(network, layout, self._tile_kind, self._tile_inputs),
                "plot": self.plotter.plot,
                "fit": self.plotter.fit(values["row"]),
                "curve": timeline.curve(run, (math.nan, None) if run.dataset.is_empty else self.first_losses),
                "step": step and timeline.step(step, len(run.dataset.problem.train.inputs)),
                "selection": timeline.selection(run, layout, screen.selection),
                "findings": findings(screen.findings),
            }

    def layout(self, preferences: Preferences, keep: list[str]) -> Layout:
        is_whole = max(self.network.sizes) <= preferences.rows and len(self.network.layers) <= preferences.columns
        key = preferences.rows, preferences.columns, is_whole or keep
        if self._layout is None or self._layout[0] != key:
            self._layout = key, layout_network(self.network, max_neurons=key[0], max_layers=key[1], keep=keep)
        return self._layout[1]

    def _graph(self, layout: Layout, breakpoints: set[str]) -> dict[str, Any]:
        """Training leaves it as it is, so it is made again only after a change."""
        key = layout, breakpoints, self.run.structure(), dict(self.network.labels)
        if self._last_graph is None or self._last_graph[0] != key:
            self._last_graph = key, graph.graph(self.network, layout, self._labels(), breakpoints)
        return self._last_graph[1]

    def _inputs_for_tiles(self) -> Array:
        dataset, rows = self.run.dataset, self.plotter.train.inputs
        if dataset.dimensions:
            return self.plotter.grid(tiles.SIZES[self._tile_kind])
        if dataset.is_empty:
            return np.random.default_rng(0).normal(size=(HISTOGRAM_ROWS, rows.shape[1]))
        return rows[spread(len(rows), HISTOGRAM_ROWS)]

    def _resting_values(self, layout: Layout) -> dict[str, Any]:
        return graph.resting_values(self.network, layout, _for_loss(self.network, self._train))

    def _labels(self) -> dict[str, str]:
        """A class that is only a number gets a word before it."""
        labels, has_classes = self.plotter.subject.labels, self.run.dataset.base.encoding.classes is not None
        return {
            name: f"class {label}" if has_classes and name[0] == "y" and str(label).isdigit() else str(label)
            for name, label in labels.items()
        }

    def _status(self, screen: Screen) -> dict[str, Any]:
        (train_loss, train_accuracy), (test_loss, test_accuracy) = map(self._scores, (self._train, self._test))
        return {
            **{name: getattr(screen, name) for name in ("playing", "stopped", "can_undo", "diagnosing")},
            "epoch": self.run.epoch,
            "epoch_share": (self.run.debugger.position.sample - 1) / len(self.run.train.inputs),
            "train_loss": train_loss,
            "test_loss": test_loss,
            "train_accuracy": train_accuracy,
            "test_accuracy": test_accuracy,
        }

    def _scores(self, samples: Samples | None) -> tuple[float | None, float | None]:
        """The loss and the accuracy of the weights as they are now, so that an edit shows at once."""
        if samples is None or self.run.dataset.is_empty:
            return None, None
        backend = setup.choose_backend(self.network, threads=1)
        scores = backend.evaluate(_for_loss(self.network, samples), lambda _: False)
        has_accuracy = (
            samples.classes is not None and self.plotter.kind in ("map", "confusion") and self.plotter.subject.classes
        )
        return scores.loss[0], scores.accuracy[0] if has_accuracy else None


def findings(found: list[Finding]) -> list[dict[str, Any]]:
    return [{"code": finding.code, "neurons": finding.neurons, "message": finding.message} for finding in found]


def _for_loss(network: Network, samples: Samples) -> Samples:
    """Only a cross-entropy takes class indices, and the loss can change in the middle of a run."""
    if samples.targets is not None or network.loss.output in ("softmax", "linear"):
        return samples
    return Samples(
        samples.inputs, np.eye(samples.outputs, dtype=network.dtype)[samples.classes], samples.classes, samples.outputs
    )
