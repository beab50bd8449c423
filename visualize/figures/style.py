"""The look of a chart. Everything is set on the axes, so matplotlib's global settings stay as they are."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgb, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine
from matplotlib.legend import Legend

from neuronet.core.arrays import Array
from neuronet.errors import SettingError, shown
from visualize.figures import palette
from visualize.figures.text import LINE_HEIGHT, fit_names, literal, shorten, text_width
from visualize.figures.ticks import plain_axis

TITLE_SIZE, LABEL_SIZE, SMALL_SIZE = 13.0, 11.0, 9.5
LEGEND_SPACING: dict[str, Any] = {  # In font sizes.
    "handlelength": 1.6,
    "handletextpad": 0.5,
    "columnspacing": 1.3,
    "labelspacing": 0.3,
    "borderpad": 0,
    "borderaxespad": 0,
}
SIGNED = LinearSegmentedColormap.from_list("signed", [palette.NEGATIVE, palette.ZERO, palette.POSITIVE], N=255)


def tint(colors: Any, strength: Any) -> Array:
    """RGB rows that run from almost white at strength 0 to the colours themselves at 1."""
    paper = np.array(to_rgb(palette.ZERO))
    return paper + (to_rgba_array(colors)[:, :3] - paper) * np.asarray(strength)[..., None]


def given_or_new_axes(ax: Axes | None, size: tuple[float, float]) -> Axes:
    if ax is None:
        from matplotlib import pyplot  # Only here: it chooses a backend, which a file never needs.

        return pyplot.figure(figsize=size, layout=ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.1)).add_subplot()
    if not isinstance(ax, Axes):
        raise SettingError(f"ax must be one matplotlib Axes, but it is {shown(ax)}. From a grid, pass axes[0].")
    return ax


def chart_axes(ax: Axes | None = None, size: tuple[float, float] = (7, 4.5)) -> Axes:
    """`ax` in the house style, or the axes of a new pyplot figure of `size` inches."""
    ax = given_or_new_axes(ax, size)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(palette.FAINT)
    ax.tick_params(labelsize=SMALL_SIZE, color=palette.FAINT, length=3)
    ax.grid(color=palette.MUTED, alpha=0.14, linewidth=0.8)
    ax.set_axisbelow(True)
    plain_axis(ax.xaxis)
    plain_axis(ax.yaxis)
    return ax


def figure_of(ax: Axes) -> Figure:
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure


def size_in_points(ax: Axes) -> tuple[float, float]:
    assert ax.figure is not None
    box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    return float(box.width * 72 / ax.figure.dpi), float(box.height * 72 / ax.figure.dpi)


def name_axes(ax: Axes, *, title: str | None = None, x: str | None = None, y: str | None = None) -> None:
    """Set the title and the axis labels, each made smaller and then shorter until it fits."""
    width, height = size_in_points(ax)
    for setter, text, room, size in (
        (ax.set_title, title, width, TITLE_SIZE),
        (ax.set_xlabel, x, width, LABEL_SIZE),
        (ax.set_ylabel, y, height + 10, LABEL_SIZE),
    ):
        if text:
            size = max(8.0, min(size, 0.99 * room / text_width(text, 1)))
            setter(shorten(text, room, size), fontsize=size, **literal())


def legend_shape(labels: Sequence[str], width: float, size: float) -> tuple[int, int]:
    """(rows, columns) of the flattest legend that fits in `width` points."""
    extra = size * sum(LEGEND_SPACING[part] for part in ("handlelength", "handletextpad", "columnspacing"))
    widths = np.array([text_width(label, size) + extra for label in labels])
    for rows in range(1, len(labels)):
        columns = math.ceil(len(labels) / rows)
        if sum(column.max() for column in np.array_split(widths, columns)) <= width:
            return rows, columns
    return len(labels), 1


def plain_legend(ax: Axes, handles: Sequence[Artist], labels: Sequence[str], **options: Any) -> Legend:
    legend = ax.legend(handles, ["label"] * len(labels), frameon=False, **(LEGEND_SPACING | options))
    for text, label in zip(legend.get_texts(), labels, strict=True):  # matplotlib would drop a label such as "_id".
        text.set(text=label, **literal())
    return legend


def add_legend(ax: Axes, handles: Sequence[Artist] | None = None, **options: Any) -> None:
    """A legend between the title and the plot, where it covers no data. Call it after `name_axes`."""
    handles = ax.get_legend_handles_labels()[0] if handles is None else handles
    if not handles:
        return
    width, _ = size_in_points(ax)
    size = SMALL_SIZE if width > 200 else 8.0
    room = width - 3.5 * size if len(handles) <= 4 else width / 2 - 3.5 * size
    labels = fit_names((handle.get_label() for handle in handles), room, size)
    rows, columns = legend_shape(labels, width, size)
    place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "borderaxespad": 0.4, "ncols": columns}
    plain_legend(ax, handles, labels, **(place | {"fontsize": size} | options))
    row_height = size * (LINE_HEIGHT + 0.1)
    ax.set_title(ax.get_title(), fontsize=ax.title.get_fontsize(), pad=8 + rows * row_height, **literal())
    make_room(ax, top=(rows - 1) * row_height)


def make_room(ax: Axes, *, left: float = 0, bottom: float = 0, top: float = 0) -> None:
    """Give up so many points for unusually large labels, unless a layout engine will see to it."""
    is_laid_out = isinstance(figure_of(ax).get_layout_engine(), ConstrainedLayoutEngine | TightLayoutEngine)
    if not is_laid_out and max(left, bottom, top) > 0:
        box, (width, height) = ax.get_position(original=True), size_in_points(ax)
        across, up = box.width * min(left / width, 0.5), box.height * min(bottom / height, 0.4)
        down = box.height * min(top / height, 0.4)
        ax.set_position((box.x0 + across, box.y0 + up, box.width - across, box.height - up - down))
        ax.set_in_layout(True)


def keep_on_page(*stacked: Axes | None) -> None:
    """Make room for y ticks so wide that they would push the axis's name off the figure. Call it last."""
    axes = [ax for ax in stacked if ax]
    labels = [label for ax in axes for label in ax.yaxis.get_major_formatter().format_ticks(list(ax.get_yticks()))]
    needed = max((text_width(label, SMALL_SIZE) for label in labels), default=0) + 2.3 * LABEL_SIZE
    for ax in axes:
        make_room(ax, left=max(0, needed - ax.bbox.x0 * 72 / figure_of(ax).dpi))


def split_axes(ax: Axes, shares: Sequence[float], *, gap: float, sideways: bool = False) -> list[Axes]:
    """Divide the place of `ax` among it and new axes below or beside it, `gap` points apart."""
    assert ax.figure is not None
    length = size_in_points(ax)[0 if sideways else 1]
    gap = min(gap / length, 0.5 / len(shares))
    if cell := ax.get_subplotspec():
        space = None if figure_of(ax).get_constrained_layout() else gap * len(shares) / (1 - gap * (len(shares) - 1))
        if sideways:
            grid = cell.subgridspec(1, len(shares), width_ratios=shares, wspace=space)
        else:
            grid = cell.subgridspec(len(shares), 1, height_ratios=shares, hspace=space)
        ax.set_subplotspec(grid[0])
        return [ax, *(chart_axes(ax.figure.add_subplot(grid[index])) for index in range(1, len(shares)))]
    sizes = np.array(shares) / sum(shares) * (1 - gap * (len(shares) - 1))
    starts = np.cumsum(sizes + gap) - sizes - gap
    x, y, width, height = ax.get_position(original=True).bounds
    first, *others = (
        (x + start * width, y, size * width, height)
        if sideways
        else (x, y + (1 - start - size) * height, width, size * height)
        for start, size in zip(starts, sizes, strict=True)
    )
    ax.set_position(first)
    return [ax, *(chart_axes(ax.figure.add_axes(place)) for place in others)]


def strip_below(ax: Axes, share: float) -> Axes:
    """New axes under `ax` that take `share` of its height, and take over its x axis."""
    _, strip = split_axes(ax, [1 - share, share], gap=14)
    strip.sharex(ax)
    ax.tick_params(labelbottom=False)
    assert ax.figure is not None
    ax.figure.align_ylabels([ax, strip])
    ax.figure.sca(ax)
    return strip
