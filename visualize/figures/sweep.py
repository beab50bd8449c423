"""A sweep's loss curves: each setting's median over the seeds, with their spread."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from neuronet.core.arrays import Array
from neuronet.errors import DataError, SettingError, choose, shown
from neuronet.sweeps import Sweep, SweepRun
from visualize.figures import palette
from visualize.figures.style import add_legend, chart_axes, log_axis, name_axes

MOST_SETTINGS = len(palette.SERIES)
MOST_POINTS = 1000
CURVES = {"loss": "training loss", "validation_loss": "validation loss"}


def plot_sweep(sweep: Sweep, *, ax: Axes | None = None, curve: str = "loss") -> Axes:
    """A line for each setting's median `curve` ("loss" or "validation_loss"), in a band from its lowest seed to
    its highest. A run that stopped early keeps its last value. Of many settings, the best are drawn.
    """
    if not isinstance(sweep, Sweep):
        raise SettingError(f"plot_sweep takes what neuronet.sweep returns, not {shown(sweep)}.")
    curve = choose("curve", curve, CURVES)
    if curve != "loss" and not any(run.history.validation_loss for run in sweep.runs):
        raise DataError("These runs have no validation loss per epoch. Use sweep(X, y, validation=…), or plot 'loss'.")
    ax = chart_axes(ax, (8, 5))
    ranked = sweep.ranked()
    drawn = sorted(ranked[:MOST_SETTINGS], key=lambda runs: runs[0].setting_index)
    handles, starts = [], []
    for index, runs in enumerate(drawn):
        color = palette.series_color(index)
        curves = [getattr(run.history, curve) for run in runs if run.status == "finished" and run.history.loss]
        if curves := [values for values in curves if values]:
            starts.append(_draw_spread(ax, curves, color))
        handles.append(
            Line2D(
                [],
                [],
                color=color,
                linewidth=2,
                linestyle="-" if curves else "",
                marker="" if curves else "x",
                label=_label(runs),
            )
        )
    log_axis(ax.yaxis)
    if starts and ax.get_ylim()[1] > 1e3 * min(starts):  # A setting that blew up must not flatten the rest.
        lowest = ax.dataLim.minposy
        ax.set_ylim(lowest / 2, 1e3 * min(starts))
    ax.set_xlim(left=0)
    left_out = f" (best {len(drawn)} of {len(ranked):,} settings)" if len(drawn) < len(ranked) else ""
    name_axes(ax, title=f"Sweep of {sweep.title}{left_out}", x="epoch", y=f"{CURVES[curve]}: median and range of seeds")
    add_legend(ax, handles)
    return ax


def _draw_spread(ax: Axes, curves: list[list[float]], color: str) -> float:
    """Returns the median's first value."""
    epochs = _epochs_to_draw(max(map(len, curves)))
    values = np.array([np.take(curve, epochs - 1, mode="clip") for curve in curves]).clip(1e-30, 1e30)
    median = np.median(values, axis=0)
    ax.fill_between(epochs, values.min(axis=0), values.max(axis=0), color=color, alpha=0.16, linewidth=0)
    ax.plot(epochs, median, color=color, linewidth=1.6, marker="o" if len(epochs) == 1 else "")
    return float(median[0])


def _epochs_to_draw(last: int) -> Array:
    return np.unique(np.linspace(1, last, MOST_POINTS).round().astype(int))


def _label(runs: list[SweepRun]) -> str:
    diverged = sum(run.status == "diverged" for run in runs)
    return runs[0].label + (f" ({diverged} of {len(runs)} diverged)" if diverged else "")
