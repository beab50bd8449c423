"""The forward pass for many samples at once. It leaves the neurons' cached values alone."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from neuronet.core.arrays import Array
from neuronet.core.graph import NeuronGraph
from neuronet.core.samples import input_rows

CHUNK_VALUES = 1 << 18  # The most values that one layer holds for one chunk of rows.


def _passes(graph: NeuronGraph, values: Array, inputs: Array) -> Iterator[tuple[Array, Array]]:
    activations = inputs.astype(graph.dtype, copy=False)
    for layer in graph.layers[1:]:
        with np.errstate(all="ignore"):
            z = activations @ layer.block.weights(values).T + layer.block.biases(values)
        activations = np.where(layer.off, 0, layer.activation(z)) if layer.off.any() else layer.activation(z)
        yield z, activations


def _rows(graph: NeuronGraph, X: Any) -> Array:
    graph.require_layers()
    is_real_array = isinstance(X, np.ndarray) and X.dtype.kind in "fiub"
    return input_rows(X, graph.sizes, X.dtype if is_real_array else graph.dtype)


def layer_values(graph: NeuronGraph, X: Any) -> list[tuple[Array, Array]]:
    """(z, activations) for each non-input layer, with one row per sample."""
    return list(_passes(graph, graph.effective_values(), _rows(graph, X)))


def predict(graph: NeuronGraph, X: Any, values: Array | None = None) -> Array:
    """The outputs, with the network's own parameters or with other `values`, such as a snapshot's."""
    inputs, values = _rows(graph, X), graph.effective_values() if values is None else values
    outputs = np.empty((len(inputs), graph.sizes[-1]), graph.dtype)
    chunk = max(16, CHUNK_VALUES // max(graph.sizes))
    for start in range(0, len(inputs), chunk):
        *_, (_, outputs[start : start + chunk]) = _passes(graph, values, inputs[start : start + chunk])
    return outputs
