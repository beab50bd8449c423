"""Numbers on the edges, each where it covers nothing and plainly belongs to its own edge."""

import math
from itertools import groupby
from typing import NamedTuple

import numpy as np

from neuronet.core.arrays import Array
from visualize.figures import palette
from visualize.figures.canvas import Canvas
from visualize.figures.network.edges import Edge
from visualize.figures.network.geometry import Geometry
from visualize.figures.text import brief, text_width

# In a taller picture, or with more edges between two layers, only the edges in focus get numbers.
ROOMY_ROWS, MOST_EDGES = 8, 32
STOPS = np.linspace(0.04, 0.96, 70)  # The places along an edge that are tried.
PADDING = 0.8
# The backing keeps a minus sign from running into its line.
BACKING = {"boxstyle": "round,pad=0.2,rounding_size=0.3", "facecolor": palette.PAPER, "linewidth": 0, "alpha": 0.95}


class Style(NamedTuple):
    size: float
    digits: int
    slanted: bool  # Along the edge, which is clearer but takes more room.


ROOMY_STYLES = (
    *(Style(size, digits, slanted=True) for size, digits in ((10, 3), (9, 3), (9, 2), (8, 2), (7, 2))),
    *(Style(size, 2, slanted=False) for size in (7.5, 6.5)),
)
CROWDED_STYLES = (Style(8.5, 2, slanted=False), Style(7.5, 2, slanted=False))


class Number(NamedTuple):
    edge: Edge
    words: str
    center: Array
    angle: float


def draw_edge_numbers(canvas: Canvas, geometry: Geometry, edges: list[Edge], *, has_focus: bool) -> None:
    """Between two layers, all the edges get numbers, or only those in focus, or none."""
    is_roomy = geometry.layout.rows <= ROOMY_ROWS
    styles = ROOMY_STYLES if is_roomy else CROWDED_STYLES
    groups = []
    for _, grouped in groupby(edges, lambda edge: edge.layer):
        every = list(grouped)
        lit = [edge for edge in every if edge.lit]
        choices = [every, lit] if is_roomy else [lit]
        groups += [group for group in choices if _place(geometry, group, styles[-1], scatter=is_roomy)][:1]
    for style in styles:  # One style for the whole picture: the best that suits every layer.
        layers = [_place(geometry, group, style, scatter=is_roomy) for group in groups]
        if all(layers):
            break
    for edge, words, (x, y), angle in (number for layer in layers for number in layer):
        is_dim = edge.idle or (has_focus and not edge.lit)
        color = palette.MUTED if is_dim or not edge.value else palette.sign_text_color(edge.value)
        slant = {"rotation": angle, "rotation_mode": "anchor"}
        canvas.text(x, y, words, style.size, color=color, bbox=BACKING, gid=f"{edge.source}→{edge.target}", **slant)


def _place(geometry: Geometry, edges: list[Edge], style: Style, *, scatter: bool) -> list[Number]:
    """A place for each edge's number, or nothing at all if one finds no room."""
    numbered = [index for index, edge in enumerate(edges) if edge.value is not None]
    if not numbered or len(edges) > MOST_EDGES:
        return []
    positions = geometry.layout.positions
    starts = np.array([geometry.point(*positions[edge.source]) for edge in edges])
    spans = np.array([geometry.point(*positions[edge.target]) for edge in edges]) - starts
    centers = starts[:, None] + STOPS[:, None] * spans[:, None]  # (edge, stop, x or y)
    clearance = _clearance(centers[..., 1], spans)[numbered]
    edges, centers, spans = [edges[index] for index in numbered], centers[numbered], spans[numbered]

    words = [brief(edge.value or 0, style.digits) for edge in edges]
    angles = -np.arctan2(spans[:, 1], spans[:, 0]) * style.slanted
    halves = np.array([_half_extent(text, style.size, angle) for text, angle in zip(words, angles, strict=True)])
    boxes = np.concatenate([centers - halves[:, None], centers + halves[:, None]], axis=2)
    taken = np.array([(box.left, box.top, box.right, box.bottom) for box in geometry.taken])
    score = np.minimum(clearance, 1.8 * style.size) - 4 * np.abs(STOPS - 0.5)
    score[_overlap(boxes, taken).any(axis=2) | (clearance < 0.4 * style.size)] = -np.inf
    stops = _in_line(boxes, np.where(clearance > 0.8 * style.size, score, -np.inf))
    stops = stops or (_scattered(boxes, score) if scatter else [])
    return [
        Number(edges[index], words[index], centers[index, stop], math.degrees(angles[index]))
        for index, stop in enumerate(stops)
    ]


def _in_line(boxes: Array, score: Array) -> list[int]:
    """The tidiest arrangement, if there is room for it: every number equally far along its edge."""
    worst = score.min(axis=0)
    for stop in np.argsort(-worst, kind="stable")[: np.isfinite(worst).sum()]:
        if _overlap(boxes[:, stop], boxes[:, stop]).sum() == len(boxes):  # Each overlaps only itself.
            return [stop] * len(boxes)
    return []


def _scattered(boxes: Array, score: Array) -> list[int]:
    """Each number at its best free stop. The edge with the least choice picks first."""
    score, stops = score.copy(), {}
    while waiting := [index for index in range(len(boxes)) if index not in stops]:
        index = min(waiting, key=lambda index: np.isfinite(score[index]).sum())
        if not np.isfinite(score[index]).any():
            return []
        stops[index] = int(score[index].argmax())
        score[_overlap(boxes, boxes[index, stops[index]][None])[..., 0]] = -np.inf
    return [stops[index] for index in range(len(boxes))]


def _half_extent(words: str, size: float, angle: float) -> tuple[float, float]:
    width, height = text_width(words, size) / 2 + 1.5 * PADDING, 0.62 * size + PADDING
    cosine, sine = abs(math.cos(angle)), abs(math.sin(angle))
    return width * cosine + height * sine, width * sine + height * cosine


def _overlap(boxes: Array, others: Array) -> Array:
    """Boxes are (left, top, right, bottom). The result's last axis runs over `others`."""
    return np.asarray(((boxes[..., None, :2] < others[:, 2:]) & (boxes[..., None, 2:] > others[:, :2])).all(axis=-1))


def _clearance(heights: Array, spans: Array) -> Array:
    """For each edge and stop, the distance to the nearest other edge."""
    cosines = spans[:, 0] / np.hypot(*spans.T)
    distances = np.abs(heights[:, None] - heights[None]) * cosines[None, :, None]
    distances[np.diag_indices(len(heights))] = np.inf
    return distances.min(axis=1)
