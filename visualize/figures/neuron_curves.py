"""What each hidden neuron computes: the pieces that the network builds its answer from."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from neuronet.core.arrays import Array, counted
from neuronet.core.layer import Layer
from neuronet.core.prediction import layer_values
from neuronet.core.samples import input_rows
from neuronet.errors import SettingError
from visualize.figures import palette
from visualize.figures.boundary import plane_inputs
from visualize.figures.canvas import Box, Canvas
from visualize.figures.layout import layer_title
from visualize.figures.ranges import view_range
from visualize.figures.style import SIGNED
from visualize.figures.subject import Drawable, Subject, subject_of
from visualize.figures.text import number, shorten
from visualize.figures.tiles import caption, tile_boxes

POINTS, PLANE_SIDE = 200, 40
MAX_NEURONS, MAX_LAYERS, PER_ROW = 32, 4, 8
HEADING = 22.0


def plot_neuron_curves(
    subject: Drawable, X: Any = None, *, ax: Axes | None = None, x_range: tuple[float, float] | None = None
) -> Axes:
    """Draw each hidden neuron's activation: a curve for one input, and a heat map for two.

    The inputs run over a Model's training range, or over that of X, or over `x_range`; otherwise from −1 to 1.
    """
    subject = subject_of(subject)
    network, hidden = subject.network, subject.network.layers[1:-1]
    if network.sizes[0] > 2 or not hidden:
        raise SettingError(
            f"plot_neuron_curves needs one or two inputs and a hidden layer, but the network is {network.shape}. "
            "Use plot_weights."
        )
    ranges = _ranges(subject, X, x_range)
    lines = [np.linspace(*limits, POINTS if len(ranges) == 1 else PLANE_SIDE) for limits in ranges]
    inputs = subject.inputs[0].encode(lines[0])[:, None] if len(lines) == 1 else plane_inputs(subject, *lines)
    values = [activations for _, activations in layer_values(network, inputs)]

    layers = hidden[:MAX_LAYERS]
    rows = np.array([math.ceil(min(len(layer), MAX_NEURONS) / PER_ROW) for layer in layers])
    height = min(11.0, 0.9 + 0.3 * len(layers) + (1.1 if len(ranges) == 1 else 1.35) * rows.sum())
    canvas = Canvas(ax, (10, max(4.9 if len(layers[0]) > 4 else 3.8, height)), "What each hidden neuron computes")
    spans = zip(("Across", "Up"), subject.inputs, ranges, strict=False)
    notes = [
        f"{way}: {shorten(column.name, 120, 9)} from {number(low)} to {number(high)}."
        for way, column, (low, high) in spans
    ]
    if len(hidden) > len(layers):
        notes.append(f"Not shown: {counted(len(hidden) - len(layers), 'later hidden layer')}.")
    canvas.footnote(" ".join(notes))
    canvas.color_key("activation", None)
    heights = HEADING + (canvas.floor - HEADING * len(layers)) * rows / rows.sum()
    for layer, activations, bottom, extent in zip(layers, values, np.cumsum(heights), heights, strict=False):
        _draw_layer(canvas, Box(0, bottom - extent, canvas.width, bottom), layer, activations[:, :MAX_NEURONS])
    return canvas.ax


def _ranges(subject: Subject, X: Any, x_range: tuple[float, float] | None) -> list[tuple[float, float]]:
    ends = np.array([(column.low, column.high) for column in subject.inputs])
    if X is not None:
        encoding = subject.model.encoding if subject.model else None
        ends = (
            encoding.decode_inputs(encoding.encode_inputs(X))
            if encoding
            else input_rows(X, subject.network.sizes, float)
        ).T
    return [view_range("x_range", x_range, values, margin=0) for values in ends]


def _draw_layer(canvas: Canvas, area: Box, layer: Layer, activations: Array) -> None:
    """The neurons of a layer share one scale."""
    activations = np.nan_to_num(activations, posinf=0, neginf=0)
    low, high = min(0.0, float(activations.min())), max(0.0, float(activations.max()))
    count, is_curve = activations.shape[1], len(activations) == POINTS
    which = f"the first {count} of " * (count < len(layer))
    extent = f"from {number(low, 2)} to {number(high, 2)}"
    heading = f"{layer_title(layer)}: {which}{len(layer):,} {layer.activation.name}, {extent}"
    canvas.text(canvas.width / 2, area.top + 14, shorten(heading, canvas.width, 10.5), 10.5)
    tiles = tile_boxes(
        Box(area.left, area.top + HEADING, area.right, area.bottom), count, 0.72 if is_curve else 1, largest=200
    )
    limit = np.quantile(np.abs(activations), 0.97) or max(-low, high) or 1  # A few peaks must not wash out the rest.
    for neuron, values, tile in zip(layer, activations.T, tiles, strict=False):
        if is_curve:
            _draw_curve(canvas, tile, values, (low, high if high > low else 1), neuron.name)
        else:
            canvas.image(tile, values.reshape(PLANE_SIDE, PLANE_SIDE)[::-1], cmap=SIGNED, vmin=-limit, vmax=limit)
        caption(canvas, tile, neuron.name + " (off)" * neuron.is_off, color=palette.MUTED)


def _draw_curve(canvas: Canvas, tile: Box, values: Array, scale: tuple[float, float], name: str) -> None:
    xs = np.linspace(tile.left, tile.right, len(values))
    *ys, zero = np.interp([*values, 0], scale, (tile.bottom - 0.08 * tile.height, tile.top + 0.08 * tile.height))
    canvas.ax.add_patch(Rectangle((tile.left, tile.top), tile.width, tile.height, color=palette.ZERO, zorder=0))
    for color, limited in ((palette.POSITIVE, np.minimum(ys, zero)), (palette.NEGATIVE, np.maximum(ys, zero))):
        canvas.ax.fill([tile.left, *xs, tile.right], [zero, *limited, zero], color=color, alpha=0.45, linewidth=0)
    canvas.ax.plot(xs, ys, color=palette.INK, linewidth=1.3 * canvas.scale, solid_capstyle="butt", label=name)
