"""Numbers on the edges, each where it covers nothing and plainly belongs to its own edge."""

from itertools import groupby

import numpy as np

from neuronet.core.arrays import Array
from visualize.figures import palette
from visualize.figures.canvas import Box, Canvas
from visualize.figures.network.edges import Edge
from visualize.figures.network.geometry import Geometry
from visualize.figures.text import brief, text_width

MOST_EDGES = 36  # Between two layers. Beyond this, only the edges in focus get numbers.
STYLES = ((10.0, 3), (9.0, 3), (8.5, 2), (7.5, 2), (6.5, 2))  # (font size, digits), the best first
STOPS = np.linspace(0.08, 0.92, 43)  # The places along an edge that are tried.
LEAST_CLEARANCE = 3.0  # From the middle of a number to any other edge, in points.
PADDING = 1.2

Placed = list[tuple[Edge, str, Box]]


def draw_edge_numbers(canvas: Canvas, geometry: Geometry, edges: list[Edge], *, has_focus: bool) -> None:
    """Between two layers, all the edges get numbers, or only those in focus, or none."""
    groups = [list(group) for _, group in groupby(edges, lambda edge: edge.layer)]
    groups = [group if len(group) <= MOST_EDGES or not has_focus else _lit(group) for group in groups]
    groups = [group for group in groups if 0 < len(group) <= MOST_EDGES]
    groups = [group if _place(geometry, group, *STYLES[-1]) else _lit(group) for group in groups]
    groups = [group for group in groups if group and _place(geometry, group, *STYLES[-1])]
    for size, digits in STYLES:  # One size for the whole picture: the largest that suits every layer.
        layers = [_place(geometry, group, size, digits) for group in groups]
        if all(layers):
            break
    backing = {
        "boxstyle": "round,pad=0.14,rounding_size=0.3",
        "facecolor": palette.PAPER,
        "linewidth": 0,
        "alpha": 0.93,
    }
    for edge, words, box in (placed for layer in layers for placed in layer):
        is_dim = edge.idle or (has_focus and not edge.lit)
        color = palette.MUTED if is_dim or not edge.value else palette.sign_text_color(edge.value)
        canvas.text(*box.center, words, size, color=color, bbox=backing, gid=f"{edge.source}→{edge.target}")


def _lit(edges: list[Edge]) -> list[Edge]:
    return [edge for edge in edges if edge.lit]


def _place(geometry: Geometry, edges: list[Edge], size: float, digits: int) -> Placed:
    """A box for each edge's number, or nothing at all if one finds no room."""
    positions = geometry.layout.positions
    starts = np.array([geometry.point(*positions[edge.source]) for edge in edges])
    spans = np.array([geometry.point(*positions[edge.target]) for edge in edges]) - starts
    centers = starts[:, None] + STOPS[:, None] * spans[:, None]  # (edge, stop, x or y)
    clearance = _clearance(centers[..., 1], spans)
    score = np.minimum(clearance, 1.6 * size) - 4 * np.abs(STOPS - 0.62)
    taken = np.array([(box.left, box.top, box.right, box.bottom) for box in geometry.taken])
    placed = []
    for index in np.argsort(np.minimum(clearance, 2 * size).sum(axis=1), kind="stable"):  # The most cramped first.
        edge = edges[index]
        if edge.value is None:
            continue
        words = brief(edge.value, digits)
        half = np.array([text_width(words, size) / 2, 0.6 * size]) + PADDING
        low, high = centers[index] - half, centers[index] + half
        collides = ((low[:, None] < taken[:, 2:]) & (high[:, None] > taken[:, :2])).all(axis=2).any(axis=1)
        usable = ~collides & (clearance[index] >= LEAST_CLEARANCE)
        if not usable.any():
            return []
        best = np.where(usable, score[index], -np.inf).argmax()
        taken = np.vstack([taken, [*low[best], *high[best]]])
        placed.append((edge, words, Box(*low[best], *high[best])))
    return placed


def _clearance(heights: Array, spans: Array) -> Array:
    """For each edge and stop, the distance to the nearest other edge."""
    cosines = spans[:, 0] / np.hypot(*spans.T)
    distances = np.abs(heights[:, None] - heights[None]) * cosines[None, :, None]
    distances[np.diag_indices(len(heights))] = np.inf
    return distances.min(axis=1)
