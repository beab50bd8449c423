"""The picture in each neuron: its output along a line, across a plane, or as a histogram over the data."""

from typing import Any

import numpy as np

from neuronet.core.arrays import Array
from neuronet.core.prediction import layer_values
from neuronet.network import Network
from visualize.figures.layout import Column, Layout

SIZES = {"curve": 28, "map": 24, "histogram": 13}
KINDS = ("histogram", "curve", "map")  # By the dimensions of the data.


def tiles(network: Network, layout: Layout, kind: str, inputs: Array) -> dict[str, Any]:
    """`inputs` is a grid of SIZES[kind] places in each direction or, for histograms, rows of the data."""
    activations = [inputs, *(values for _, values in layer_values(network, inputs))]
    columns = []
    for column in layout.columns:
        shares = _scaled(column, activations[column.layer.index][:, list(column.shown)].T)
        shares = _histograms(shares) if kind == "histogram" else shares
        columns.append(np.rint(127 + 127 * shares).astype(np.uint8).tobytes())
    return {"kind": kind, "size": SIZES[kind], "columns": columns}


def _scaled(column: Column, outputs: Array) -> Array:
    """From −1 to 1. A bounded activation keeps its own scale, so that saturation shows."""
    outputs, activation = np.nan_to_num(outputs), column.layer.activation
    if np.isfinite(activation.high) and activation.low >= -1:
        return np.clip(outputs, -1, 1)
    return outputs / np.maximum(np.abs(outputs).max(axis=1, keepdims=True), 1e-30)


def _histograms(shares: Array) -> Array:
    size = SIZES["histogram"]
    bins = np.rint((shares + 1) / 2 * (size - 1)).astype(int)
    counts = np.array([np.bincount(row, minlength=size) for row in bins])
    return np.sqrt(counts / counts.max(axis=1, keepdims=True))
