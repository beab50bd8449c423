"""A layout set on a canvas: where each neuron is in points, and how large."""

from dataclasses import dataclass, field

from visualize.figures.canvas import Box, Canvas
from visualize.figures.layout import Column, Layout
from visualize.figures.text import fit_names, one_line, text_width

HEADER_HEIGHT = 32.0
MAX_RADIUS = 28.0
NAMED_RADIUS = 14.0  # A neuron this large has room for its name as well as its value.
LEAST_ROW, LEAST_COLUMN = 11.0, 52.0
LABEL_GAP = 8.0  # Leaves room for a halo or a ring.


@dataclass
class Geometry:
    layout: Layout
    area: Box  # From the middle of the first column to the middle of the last.
    frame: Box  # All the room between the header and the legend.
    radius: float
    label_size: float
    side_labels: dict[str, str]  # Of inputs and outputs, cut to fit.
    taken: list[Box] = field(default_factory=list)  # By the neurons and the text so far.

    @property
    def row_pitch(self) -> float:
        return self.area.height / self.layout.rows

    @property
    def column_pitch(self) -> float:
        return self.area.width / (len(self.layout.columns) + len(self.layout.layer_gaps) - 1)

    def point(self, x: float, y: float) -> tuple[float, float]:
        return self.area.left + x * self.area.width, self.area.top + y * self.area.height

    def points(self, column: Column) -> list[tuple[float, float]]:
        return [self.point(column.x, y) for y in column.ys]

    def is_free(self, box: Box) -> bool:
        return self.frame.holds(box) and not any(box.overlaps(other) for other in self.taken)


def place(canvas: Canvas, layout: Layout, labels: dict[str, str]) -> Geometry:
    """Share the canvas between the graph and the names of its inputs and outputs."""
    frame = Box(0, HEADER_HEIGHT, canvas.width, canvas.floor - 6)
    row_pitch, columns = frame.height / layout.rows, len(layout.columns) + len(layout.layer_gaps)
    widest = canvas.width * (0.19 if columns <= 5 else 0.12)
    sides = (layout.columns[0], layout.columns[-1])
    given = [[one_line(labels.get(side.layer[index].name, "")) for index in side.shown] for side in sides]
    graph_width = canvas.width - sum(min(widest, text_width("\n".join(names), 10.5)) for names in given)
    radius = min(MAX_RADIUS, 0.42 * row_pitch, 0.2 * graph_width / (columns + 0.4))
    ends = [(column, _wanted_labels(column, labels, radius)) for column in sides]
    is_long = any(text_width(label, 10.5) > widest for _, wanted in ends for label in wanted.values())
    label_size = min(9.0 if is_long else 10.5, row_pitch / 1.4)
    side_labels: dict[str, str] = {}
    margins = []
    for column, wanted in ends:
        lines = max(1, min(3, int(frame.height * column.pitch / (1.6 * label_size))))
        fitted = dict(zip(wanted, fit_names(wanted.values(), widest, label_size, max_lines=lines), strict=True))
        side_labels |= fitted
        text = max((text_width(label, label_size) + LABEL_GAP for label in fitted.values()), default=0)
        margins.append(max(radius + max(text + 3, LABEL_GAP), LEAST_COLUMN / 2 + 6))
    area = Box(margins[0], frame.top, frame.right - margins[1], frame.bottom)
    geometry = Geometry(layout, area, frame, radius, label_size, side_labels)
    geometry.taken = [Box.around(*geometry.point(*at), 2 * radius, 2 * radius) for at in layout.positions.values()]
    return geometry


def _wanted_labels(column: Column, labels: dict[str, str], radius: float) -> dict[str, str]:
    """A neuron's own name goes beside it only if there is no room inside."""
    names = [column.layer[index].name for index in column.shown]
    wanted = {name: one_line(labels.get(name, name)) for name in names}
    return {name: label for name, label in wanted.items() if label != name or radius < NAMED_RADIUS}
