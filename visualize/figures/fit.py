"""How well a network gives amounts: the fitted curve with its residuals, and predictions against targets."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from neuronet.core.arrays import Array, counted
from neuronet.core.samples import Samples
from neuronet.data.formula import parse_formula
from neuronet.errors import DataError, SettingError, whole_number
from visualize.figures import palette
from visualize.figures.ranges import padded, view_range
from visualize.figures.style import (
    LABEL_SIZE,
    add_legend,
    chart_axes,
    keep_on_page,
    name_axes,
    size_in_points,
    split_axes,
    strip_below,
)
from visualize.figures.subject import Drawable, Subject, subject_of, thinned
from visualize.figures.text import number, text_width

CURVE_POINTS = 800
MAX_PANELS = 3
LEAST_PANEL, PANEL_GAP = 140.0, 68.0  # In points.


def plot_fit(
    subject: Drawable,
    X: Any = None,
    y: Any = None,
    *,
    ax: Axes | None = None,
    x_range: tuple[float, float] | None = None,
    residuals: bool = True,
    title: str | None = None,
) -> Axes:
    """Plot the data and the network's curve through it, with the residuals below. Returns the curve's axes.

    What lies outside the training range is shaded; a wider `x_range` shows what the network does there.
    """
    if isinstance(X, Axes):  # plot_fit(model, ax), as with draw_network and plot_loss.
        X, ax = None, X
    subject = subject_of(subject, X, y)
    if not subject.is_curve:
        raise SettingError(
            f"plot_fit needs one number in and one out, but the network is {subject.network.shape}. "
            "Use plot_predictions or plot_boundary."
        )
    (x_column,), (y_column,) = subject.inputs, subject.outputs
    parts = [rows for rows in (subject.train, subject.test) if rows]
    seen = [x_column.decode(extreme(rows.inputs, axis=0))[0] for rows in parts for extreme in (np.min, np.max)]
    low, high = view_range("x_range", x_range, [x_column.low, x_column.high, *seen], margin=0.08)
    ax = chart_axes(ax, (7.5, 5.6 if residuals and parts else 4.5))
    strip = strip_below(ax, 0.25) if residuals and parts else None

    _draw_data(ax, strip, subject)
    xs = np.unique([*np.linspace(low, high, CURVE_POINTS), *np.linspace(x_column.low, x_column.high, CURVE_POINTS)])
    xs = xs[(low <= xs) & (xs <= high)]
    curve = y_column.decode(subject.network.predict(x_column.encode(xs)[:, None])[:, 0])
    ax.plot(xs, curve, color=palette.CURVE, linewidth=2, label="network", zorder=3)
    in_view = curve if x_range else curve[(x_column.low <= xs) & (xs <= x_column.high)]
    heights = [*in_view, *(y_column.decode(f(_targets(rows), axis=0))[0] for rows in parts for f in (np.min, np.max))]
    if formula := _formula(subject):
        ax.plot(xs, formula(xs), color=palette.INK, linewidth=1.1, dashes=(4, 3), label="formula", zorder=2)
        heights += list(formula(xs)) if x_range else []
    if subject.model or subject.train:
        label = "outside training range" if subject.model else "outside the data"  # A bare network does not know.
        _shade_outside([ax, *filter(None, [strip])], (low, high), (x_column.low, x_column.high), label)
    ax.set(xlim=(low, high), ylim=padded(heights, 0.1))
    name_axes(ax, title=subject.title if title is None else title, y=y_column.name)
    name_axes(strip or ax, x=x_column.name)
    keep_on_page(ax, strip)
    add_legend(ax)
    return ax


def _targets(rows: Samples) -> Array:
    assert rows.targets is not None
    return rows.targets


def _formula(subject: Subject) -> Callable[[Array], Array] | None:
    if not subject.model or subject.model.source != "formula":
        return None
    try:
        return parse_formula(subject.model.title)
    except DataError:  # The model has been given another title.
        return None


def dots(count: int) -> dict[str, Any]:
    """The more points there are, the smaller and fainter each is."""
    size, alpha = (float(np.interp(count, [30, 300, 4000], ends)) for ends in ([40, 22, 5], [0.95, 0.75, 0.45]))
    return {"s": size, "alpha": alpha, "linewidths": 0, "rasterized": count > 1000}


def _draw_data(ax: Axes, strip: Axes | None, subject: Subject) -> None:
    (x_column,), (y_column,) = subject.inputs, subject.outputs
    is_formula = subject.model is not None and subject.model.source == "formula"
    parts = [(subject.train, "data" if is_formula or not subject.test else "training", palette.DATA)]
    parts += [] if is_formula else [(subject.test, "held out", palette.INK)]
    errors = [0.0]
    for all_rows, name, color in parts:
        if all_rows:
            rows, remark = thinned(all_rows)
            xs, targets = x_column.decode(rows.inputs[:, 0]), _targets(rows)[:, 0]
            style = dots(len(subject.train or rows))
            style["s"] *= 0.5 if all_rows is subject.test else 1
            ax.scatter(xs, y_column.decode(targets), color=color, label=name + remark, **style)
            if strip:
                residuals = (targets - subject.network.predict(rows.inputs)[:, 0]) * y_column.scale
                style["s"] *= 0.6
                strip.scatter(xs, residuals, color=color, **style)
                errors += [*residuals, *-residuals]
    if strip:
        strip.axhline(0, color=palette.CURVE, linewidth=1)
        strip.set_ylim(padded(errors, 0.12))
        name_axes(strip, y="residual")


def _shade_outside(axes: list[Axes], view: tuple[float, float], trained: tuple[float, float], label: str) -> None:
    spans = [(start, stop) for start, stop in ((view[0], trained[0]), (trained[1], view[1])) if start < stop]
    for ax in axes:
        for place, span in enumerate(spans):
            ax.axvspan(*span, color=palette.MUTED, alpha=0.13, linewidth=0, zorder=0, label=None if place else label)


def plot_predictions(
    subject: Drawable, X: Any = None, y: Any = None, *, ax: Axes | None = None, output: int | None = None
) -> Axes:
    """Plot predictions against targets: a perfect network's points lie on the diagonal.

    Up to three outputs get a panel each, as far as there is room, unless `output` picks one.
    Returns the first panel's axes.
    """
    subject = subject_of(subject, X, y)
    rows, words = subject.judged("plot_predictions")
    if rows.targets is None or not subject.amounts:
        raise SettingError("plot_predictions is for amounts, but these targets are classes. Use plot_confusion.")
    count = len(subject.amounts)
    if output is not None and whole_number("output", output, least=0) >= count:
        raise SettingError(f"output is {output}, but the network gives {counted(count, 'amount')}, counted from 0.")
    chosen = range(min(count, MAX_PANELS)) if output is None else [output]
    ax = chart_axes(ax, (1 + 4.4 * len(chosen), 5.2))
    chosen = chosen[: max(1, int((size_in_points(ax)[0] + PANEL_GAP) / (LEAST_PANEL + PANEL_GAP)))]
    panels = split_axes(ax, [1] * len(chosen), gap=PANEL_GAP, sideways=True) if len(chosen) > 1 else [ax]
    for panel, place in zip(panels, chosen, strict=True):
        index = subject.amounts[place]
        column = subject.outputs[index]
        _draw_predictions(panel, subject, index)
        keep_on_page(panel)
        rmse = number(subject.rmse(rows, [index]))
        title = f"Predictions: RMSE {rmse} on {words}" if count == 1 else f"Output {place + 1} of {count}: RMSE {rmse}"
        is_short = text_width(f"predicted {column.name}", LABEL_SIZE) < size_in_points(panel)[1]
        name_axes(panel, title=title, x=f"true {column.name}", y=f"predicted {column.name * is_short}")
        add_legend(panel)
    return ax


def _draw_predictions(ax: Axes, subject: Subject, index: int) -> None:
    column, extremes = subject.outputs[index], []
    parts = [(subject.train, "training", palette.TRAINING), (subject.test, "held out", palette.VALIDATION)]
    for all_rows, name, color in parts:
        if all_rows:
            rows, remark = thinned(all_rows)
            true = column.decode(_targets(rows)[:, index])
            predicted = column.decode(subject.network.predict(rows.inputs)[:, index])
            style = dots(len(subject.train or rows))
            style["alpha"] *= 0.4 if subject.test and all_rows is subject.train else 1
            ax.scatter(true, predicted, color=color, label=("data" if subject.is_given else name) + remark, **style)
            extremes += [*true, *predicted]
    limits = padded(extremes, 0.05)
    ax.plot(limits, limits, color=palette.MUTED, linewidth=1, linestyle="--", label="perfect", zorder=1)
    ax.set(xlim=limits, ylim=limits)
