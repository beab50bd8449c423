"""draw_network: from the bottom up, the notes, the legend, and then the graph in the room that is left."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from neuronet.errors import choose, finite_number
from visualize.figures import palette
from visualize.figures.canvas import NOTE_SIZE, Canvas
from visualize.figures.layout import Layout, layout_network
from visualize.figures.network.edge_numbers import draw_edge_numbers
from visualize.figures.network.edges import draw_edges, largest_value, list_edges
from visualize.figures.network.geometry import HEADER_HEIGHT, LEAST_COLUMN, LEAST_ROW, place
from visualize.figures.network.legend import draw_legend, legend_entries
from visualize.figures.network.marks import Finding, draw_focus, draw_marks, finding_notes
from visualize.figures.network.neurons import draw_headings, draw_neurons
from visualize.figures.network.views import View, make_view
from visualize.figures.subject import Drawable, subject_of
from visualize.figures.text import shorten

MAX_ROWS, MAX_COLUMNS = 32, 14
KEY_HEIGHT = 50.0  # What the legend and the statement of what is left out usually take.


def draw_network(
    subject: Drawable,
    ax: Axes | None = None,
    *,
    view: str | None = None,
    x: Any = None,
    target: Any = None,
    focus: Any = None,
    focus_edges: str = "both",
    marks: Mapping[str, str] | None = None,
    findings: Iterable[Finding] = (),
    known: Collection[str] | None = None,
    numbers: bool = True,
    widest: float | None = None,
    title: str | None = None,
) -> Axes:
    """Draw a Network or a Model, with as much detail as the axes have room for, and return the axes.

    view: "weights", "activations", "deltas" (with the weights that carry them back) or "gradients" (with the
        deltas). All but the first show the values that the neurons have cached.
    x, target: a sample to show instead, in a Model's own units; the caches stay as they are. These choose the
        view, if none is given.
    focus: a neuron or its name. Its edges are lit: "in", "out" or "both", by `focus_edges`.
    marks: a short text for each neuron to ring, by name.
    findings: from `diagnose`; their neurons are ringed.
    known: the names of the neurons whose values have been computed so far. The others are drawn blank.
    numbers: False leaves out the numbers, which otherwise appear wherever they fit.
    widest: the size that gets the widest line, so that pictures can be compared. By default, the largest shown.
    """
    subject = subject_of(subject)
    shown = make_view(subject, view, x, target, known)
    focus_edges = choose("focus_edges", focus_edges, ("both", "in", "out"))
    focus = None if focus is None else shown.network[getattr(focus, "name", focus)].name
    marks = {shown.network[name].name: str(words) for name, words in (marks or {}).items()}
    findings = list(findings)
    keep = [*filter(None, [focus]), *marks, *(name for finding in findings for name in finding.neurons[:6])]
    keep = [shown.network[name].name for name in keep]
    widest = None if widest is None else finite_number("widest", widest, least=0)

    canvas = Canvas(ax, _figure_size(shown), shown.title if title is None else title)
    _draw_notes(canvas, [f"{name}: {words}" for name, words in marks.items()] + finding_notes(findings))
    layout = _layout_for(canvas, shown, keep)
    canvas.footnote(layout.left_out)
    if subject.model and shown.name != "weights" and _is_scaled(subject.inputs + subject.outputs):
        canvas.footnote("The network works on scaled values, and these are shown.")
    edges = list_edges(layout, shown, focus, focus_edges)
    largest = widest or largest_value(edges)
    neurons = [column.layer[index] for column in layout.columns for index in column.shown]
    draw_legend(canvas, legend_entries(shown, neurons, edges, largest, focus))

    geometry = place(canvas, layout, subject.labels)
    draw_headings(canvas, geometry)
    draw_edges(canvas, geometry, edges, largest=largest, has_focus=bool(focus))
    draw_neurons(canvas, geometry, shown, numbers=numbers)
    if focus:
        draw_focus(canvas, geometry, focus)
    draw_marks(canvas, geometry, marks, findings)
    if numbers:
        draw_edge_numbers(canvas, geometry, edges, has_focus=bool(focus))
    return canvas.ax


def _is_scaled(columns: list[Any]) -> bool:
    return any((column.mean, column.scale) != (0, 1) for column in columns)


def _figure_size(view: View) -> tuple[float, float]:
    sizes = view.network.sizes
    rows = max(size if size <= MAX_ROWS else 17 for size in sizes)
    return float(np.clip(2.5 * len(sizes), 6.5, 13)), float(np.interp(rows, [1, 4, 10], [3.6, 5.6, 7.2]))


def _layout_for(canvas: Canvas, view: View, keep: list[str]) -> Layout:
    rows = int((canvas.floor - HEADER_HEIGHT - KEY_HEIGHT) / LEAST_ROW)
    columns = max(7, int(0.75 * canvas.width / LEAST_COLUMN) + 1)
    return layout_network(
        view.network, max_neurons=max(3, min(rows, MAX_ROWS)), max_layers=min(columns, MAX_COLUMNS), keep=keep
    )


def _draw_notes(canvas: Canvas, notes: list[str]) -> None:
    most = max(2, int(canvas.height / 80))
    if len(notes) > most:
        notes = [*notes[: most - 1], f"and {len(notes) - most + 1} more"]
    for note in reversed(notes):
        canvas.footnote(shorten(note, canvas.width, NOTE_SIZE), color=palette.MARK)
