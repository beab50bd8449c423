"""Pointing at neurons: the halo of the one in focus, and rings round those where something is wrong."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Protocol

from visualize.figures import palette
from visualize.figures.canvas import Box, Canvas
from visualize.figures.network.geometry import Geometry
from visualize.figures.network.neurons import circles
from visualize.figures.text import listed, one_line, shorten, text_width

CALLOUT_SIZE = 9.5


class Finding(Protocol):
    """As `diagnose` gives them."""

    @property
    def code(self) -> str: ...
    @property
    def neurons(self) -> Sequence[str]: ...
    @property
    def message(self) -> str: ...


def finding_name(finding: Finding) -> str:
    return one_line(finding.code).replace("_", " ")


def finding_notes(findings: Sequence[Finding]) -> list[str]:
    """A line for each finding that names neurons; a letter ties it to their rings if there are several."""
    named = [finding for finding in findings if finding.neurons]
    notes = [f"{finding_name(finding)}: {listed(list(finding.neurons), 6)}" for finding in named]
    return [f"({_letter(place)}) {note}" for place, note in enumerate(notes)] if len(notes) > 1 else notes


def _letter(place: int) -> str:
    return ascii_uppercase[place % 26]


def draw_focus(canvas: Canvas, geometry: Geometry, focus: str) -> None:
    if at := geometry.layout.positions.get(focus):
        reach = geometry.radius + min(7.0, max(3.5, 0.4 * geometry.radius))
        circles(canvas, [geometry.point(*at)], reach, facecolors=palette.FOCUS, zorder=2, gid="focus")


def draw_marks(canvas: Canvas, geometry: Geometry, marks: Mapping[str, str], findings: Sequence[Finding]) -> None:
    letters: dict[str, list[str]] = {}
    named = [finding for finding in findings if finding.neurons]
    for place, finding in enumerate(named):
        for name in finding.neurons:
            letters.setdefault(name, []).append(_letter(place))
    points = {name: geometry.point(*at) for name, at in geometry.layout.positions.items() if name in {*marks, *letters}}
    if not points:
        return
    width = min(2.8, max(1.6, 0.2 * geometry.radius))
    style = {"facecolors": "none", "edgecolors": palette.MARK, "linewidths": width * canvas.scale}
    circles(canvas, list(points.values()), geometry.radius + width / 2 - 0.4, zorder=4, gid="marks", **style)
    for name, point in points.items():
        if words := marks.get(name):
            _callout(canvas, geometry, point, shorten(words, 1.4 * geometry.column_pitch, CALLOUT_SIZE), CALLOUT_SIZE)
        if name in letters and len(named) > 1:
            _callout(canvas, geometry, point, "".join(letters[name]), min(8.0, geometry.row_pitch / 1.8))


def _callout(canvas: Canvas, geometry: Geometry, point: tuple[float, float], words: str, size: float) -> None:
    """Write beside the neuron, on the first side that has room. The footnotes say it in full either way."""
    (x, y), width, height = point, text_width(words, size) + 0.6 * size, 1.65 * size
    across, down = geometry.radius + 3 + width / 2, geometry.radius + 3 + height / 2
    inside = min(max(x, width / 2 + 1), canvas.width - width / 2 - 1)
    beside = [(x + across, y), (x - across, y)]
    corners = [
        (x + side * (across - 2), y + up * (0.7 * geometry.radius + height / 2)) for up in (-1, 1) for side in (1, -1)
    ]
    around = [(inside, y - down), (inside, y + down), *corners] if geometry.radius > height else []
    for center in around + beside:  # Beside a neuron is where its edges are, so that comes last.
        if geometry.is_free(box := Box.around(*center, width, height)):
            backing = {"boxstyle": "round,pad=0.25", "facecolor": palette.MARK, "linewidth": 0}
            canvas.text(*center, words, size, color=palette.PAPER, bbox=backing, zorder=7)
            geometry.taken.append(box)
            return
