"""The neurons and edges that are drawn, and their numbers."""

from itertools import pairwise
from typing import Any

import numpy as np

from neuronet.core.arrays import Array
from neuronet.core.samples import Samples
from neuronet.debugging.stepping import Debugger
from neuronet.network import Network
from neuronet.training import setup
from visualize.figures.layout import Column, Layout

HOLDS = np.array(["", "frozen", "cut", "cut"])


def graph(network: Network, layout: Layout, labels: dict[str, str], breakpoints: set[str]) -> dict[str, Any]:
    holds = HOLDS[network.parameters.frozen + 2 * network.parameters.cut]

    def neuron(column: Column, index: int, y: float) -> dict[str, Any]:
        own = column.layer[index]
        marks = {"off": own.is_off, "frozen": own.is_frozen(), "breakpoint": own.name in breakpoints}
        return {"name": own.name, "label": labels.get(own.name, own.name), "y": y, **marks}

    return {
        "sizes": network.sizes,
        "activations": [layer.activation.name for layer in network.layers[1:]],
        "rows": layout.rows,
        "left_out": layout.left_out,
        "layer_gaps": [gap._asdict() for gap in layout.layer_gaps],
        "columns": [
            {
                "layer": column.layer.index,
                "title": column.title,
                "x": column.x,
                "neurons": [neuron(column, *place) for place in zip(column.shown, column.ys, strict=True)],
                "gaps": [gap._asdict() for gap in column.gaps],
                "holds": None if source is None else edge_values(holds, column, source).tolist(),
                "bias_holds": bias_values(holds, column).tolist(),
            }
            for column, source in with_sources(layout)
        ],
    }


def with_sources(layout: Layout) -> list[tuple[Column, Column | None]]:
    """Each column, with the one that feeds it if that is drawn."""
    sources = [left if right.layer.previous is left.layer else None for left, right in pairwise(layout.columns)]
    return list(zip(layout.columns, [None, *sources], strict=True))


def edge_values(flat: Array, column: Column, source: Column | None) -> Array:
    if source is None:
        return np.empty((len(column.shown), 0))
    return column.layer.block.weights(flat)[np.ix_(column.shown, source.shown)]


def bias_values(flat: Array, column: Column) -> Array:
    return column.layer.block.biases(flat)[list(column.shown)] if column.layer.previous else flat[:0]


def stepped_values(debugger: Debugger, layout: Layout) -> dict[str, Any]:
    """What the neurons hold in the middle of a sample. NaN marks what they have not computed yet."""
    network, reached = debugger.network, debugger.computed()
    gradients, caches = np.full(len(network.parameters), np.nan), []
    for column in layout.columns:
        rows = []
        for neuron in (column.layer[index] for index in column.shown):
            phase = reached.get(neuron.name)
            has_delta = phase in ("backward", "update")
            rows.append([neuron.z, neuron.activation, neuron.delta if has_delta else np.nan] if phase else [np.nan] * 3)
            if has_delta:
                gradients[neuron.positions] = network.parameters.gradients[neuron.positions]
        caches.append(np.array(rows).T)
    assert debugger.current is not None
    return _values(network, layout, debugger.current.row, caches, gradients)


def resting_values(network: Network, layout: Layout, samples: Samples) -> dict[str, Any]:
    """Between steps: each neuron's numbers for the first sample, and the gradients' mean over all of `samples`."""
    trace = setup.choose_backend(network, threads=1).trace(samples, network.loss)
    activations = [np.where(network.layers[0].off, 0, samples.inputs), *trace.activations]
    gradients = np.zeros(len(network.parameters))
    for layer, inputs, deltas in zip(network.layers[1:], activations, trace.deltas, strict=False):
        layer.block.weights(gradients)[:] = deltas.T @ inputs / len(samples)
        layer.block.biases(gradients)[:] = deltas.mean(axis=0)
    tables = [samples.inputs, *trace.z], activations, [np.full(samples.inputs[:1].shape, np.nan), *trace.deltas]
    caches = [np.array([table[c.layer.index][0, list(c.shown)] for table in tables]) for c in layout.columns]
    return _values(network, layout, 0, caches, gradients)


def _values(network: Network, layout: Layout, row: int, caches: list[Array], gradients: Array) -> dict[str, Any]:
    weights = network.parameters.values
    columns = [
        dict(zip(("z", "activation", "delta"), cached.tolist(), strict=True))
        | {"bias": bias_values(weights, column).tolist(), "bias_gradient": bias_values(gradients, column).tolist()}
        | {"weights": edge_values(weights, column, source).tolist()}
        | {"gradients": edge_values(gradients, column, source).tolist()}
        for (column, source), cached in zip(with_sources(layout), caches, strict=True)
    ]
    return {"row": row, "columns": columns}
