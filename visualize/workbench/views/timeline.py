"""What changes with time: the loss curve, the history of the selected weights, and the current step."""

import dataclasses
from bisect import bisect_left
from itertools import groupby
from typing import Any

import numpy as np

from neuronet.debugging.stepping import Step
from visualize.figures.layout import Layout
from visualize.workbench.commands import Select
from visualize.workbench.run import Run
from visualize.workbench.views.graph import with_sources

MOST_CURVE_POINTS = 300
MOST_HISTORY_POINTS = 80
MOST_FORMULA_ROWS = 11


def _evenly(epochs: list[int], most: int) -> list[int]:
    """Indices of the first, the last, and round epochs between. These stay put, so nothing flickers."""
    if not epochs:
        return []
    stride = 1 << ((epochs[-1] - epochs[0]) // most).bit_length()
    wanted = range(epochs[0] // stride * stride, epochs[-1], stride)
    return sorted({0, len(epochs) - 1, *(bisect_left(epochs, epoch) for epoch in wanted)})


def curve(run: Run, first_losses: tuple[float, float | None]) -> dict[str, Any]:
    """It starts with the loss before any training."""
    recorded = run.debugger.curve
    kept, (train, test) = _evenly(recorded.epochs, MOST_CURVE_POINTS), first_losses
    return {
        "epochs": [run.first_epoch, *(recorded.epochs[index] for index in kept)],
        "train": [train, *(recorded.loss[index] for index in kept)],
        "test": [] if test is None else [test, *(recorded.validation_loss[index] for index in kept)],
        "changes": sorted({change.position.epoch - 1 for change in run.changes}),
    }


def selection(run: Run, layout: Layout, selected: Select) -> dict[str, Any] | None:
    """With a line of history for each weight that is drawn, and last for the bias."""
    if selected.neuron is None:
        return None
    neuron, lines, epochs = run.network[selected.neuron], [], []
    if neuron.inputs:
        source = next((source for column, source in with_sources(layout) if column.layer is neuron.layer), None)
        places = [*neuron.positions[list(source.shown if source else ())], neuron.layer.block.bias_start + neuron.index]
        next_epoch, sample, steps = run.debugger.position
        past = [snapshot for snapshot in run.debugger.snapshots() if snapshot.epoch < next_epoch]
        past = [past[index] for index in _evenly([snapshot.epoch for snapshot in past], MOST_HISTORY_POINTS)]
        epochs = [
            *(snapshot.epoch for snapshot in past),
            run.epoch + (sample - 1 + bool(steps)) / len(run.train.inputs),
        ]
        lines = np.array(
            [values[places] for values in (*(s.values for s in past), run.network.parameters.values)]
        ).T.tolist()
    return {"neuron": selected.neuron, "source": selected.source, "epochs": epochs, "history": lines}


def step(current: Step, samples: int) -> dict[str, Any]:
    explanation, equations = current.explanation, []
    notes = explanation.notes
    # Where rules are worked for several weights each and the card would overflow, it follows the first weight only.
    is_shortened = len(explanation.rows()) > MOST_FORMULA_ROWS and any(line.heading.text for line in explanation.lines)
    for heading, group in groupby(explanation.lines, key=lambda line: line.heading.text):
        lines = list(group)
        together = [lines[: 1 if is_shortened else None]] if heading else [[line] for line in lines]
        equations += [dataclasses.replace(explanation, lines=some).rows() for some in together]
    if is_shortened:
        notes = [note for note in notes if not note.startswith("Not shown")]
        notes.append("The other weights follow the same rule.")
    return {
        "phase": current.phase,
        "neuron": current.neuron.name if current.neuron else None,
        "edges": ("out" if current.phase == "backward" else "in") if current.edges else None,
        "equations": equations,
        "notes": notes,
        "place": f"sample {current.sample:,} of {samples:,}" if samples else "a made-up sample",
    }
