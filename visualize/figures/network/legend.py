"""The key under a picture of a network. It lists only what the picture holds."""

from typing import Any

from matplotlib.lines import Line2D

from neuronet.core.neuron import Neuron
from visualize.figures import palette
from visualize.figures.canvas import Canvas
from visualize.figures.network.edges import CUT_DASHES, FROZEN_DASHES, Edge, widest_line
from visualize.figures.network.views import View
from visualize.figures.style import SMALL_SIZE, legend_shape, plain_legend, tint
from visualize.figures.text import number

Entries = dict[str, dict[str, Any]]  # Line properties by label.
ROW_HEIGHT = 1.55  # In font sizes.


def legend_entries(view: View, neurons: list[Neuron], edges: list[Edge], largest: float, focus: str | None) -> Entries:
    def circle(fill: Any, rim: str = palette.INK, **style: Any) -> dict[str, Any]:
        return {"linestyle": "", "marker": "o", "markersize": 9, "mfc": fill, "mec": rim, "mew": 0.8} | style

    entries: Entries = {
        "positive": {"color": palette.POSITIVE, "linewidth": 2.5},
        "negative": {"color": palette.NEGATIVE, "linewidth": 2.5},
    }
    if largest:
        width = {"color": palette.MUTED, "linewidth": widest_line(edges), "solid_capstyle": "butt"}
        entries[f"|{view.words.on_edges}| = {number(largest, 2)}"] = width
    elif any(edge.value == 0 for edge in edges):
        entries[f"{view.words.on_edges} = 0"] = {"color": palette.FAINT, "linewidth": 0.8}
    if view.name != "weights" or any(neuron.layer.has_bias for neuron in neurons):
        entries[view.words.on_neurons] = circle(tuple(tint(palette.POSITIVE, 0.45)[0]))
    if any(edge.frozen for edge in edges):
        entries["frozen weight"] = {"color": palette.INK, "linewidth": 1.2, "dashes": FROZEN_DASHES}
    if any(neuron.layer.has_bias and neuron.is_frozen("bias") for neuron in neurons):
        entries["frozen bias"] = circle(palette.INK, marker="s", markersize=5)
    if any(edge.cut for edge in edges):
        entries["cut"] = {"color": palette.MUTED, "linewidth": 1.1, "dashes": CUT_DASHES}
    if any(neuron.is_off for neuron in neurons):
        entries["switched off"] = circle(palette.GRID, palette.FAINT)
    if focus:
        entries[f"in focus: {focus}"] = circle(palette.FOCUS, palette.FOCUS)
    return entries


def legend_height(canvas: Canvas, entries: Entries) -> float:
    return (_shape(canvas, entries)[0] * ROW_HEIGHT + 0.3) * _size(canvas)


def draw_legend(canvas: Canvas, entries: Entries) -> None:
    """Takes its room from the bottom of the canvas."""
    handles = [Line2D([], [], **style) for style in entries.values()]
    legend = plain_legend(
        canvas.ax,
        handles,
        list(entries),
        loc="lower center",
        bbox_to_anchor=(canvas.width / 2, canvas.floor - 2),
        bbox_transform=canvas.ax.transData,
        ncols=_shape(canvas, entries)[1],
        fontsize=_size(canvas) * canvas.scale,
        markerscale=canvas.scale,
    )
    legend.set_in_layout(False)
    canvas.scaler.sizes |= dict.fromkeys(legend.get_texts(), _size(canvas))
    canvas.floor -= legend_height(canvas, entries)


def _size(canvas: Canvas) -> float:
    return SMALL_SIZE if canvas.width > 420 else 8.0


def _shape(canvas: Canvas, entries: Entries) -> tuple[int, int]:
    return legend_shape(list(entries), canvas.width, _size(canvas))
