"""A problem: data from any source, encoded and split, ready for a network."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from neuronet.core.arrays import Array
from neuronet.modeling.encoding import Encoding


class Rows(NamedTuple):
    """In the network's units, ready for `Network.fit`."""

    inputs: Array  # (samples, inputs)
    targets: Array  # (samples, outputs), or a flat array of class indices

    @property
    def ranking(self) -> Array:
        """Each row's class or first target: what a fair split spreads evenly."""
        return self.targets if self.targets.ndim == 1 else self.targets[:, 0]

    def part(self, chosen: Array) -> "Rows":
        return Rows(self.inputs[chosen], self.targets[chosen])


@dataclass(kw_only=True, repr=False)
class Problem:
    title: str  # Such as "y = x²", "Gauss1.csv" or "mnist".
    source: Literal["formula", "table", "dataset", "arrays"]
    encoding: Encoding
    train: Rows
    test: Rows | None = None  # Held out; for a formula, the points between the training points.
    notes: list[str] = field(default_factory=list)  # What was done to the data, for the summary.
    image_shape: tuple[int, int] | None = None  # Set if the inputs are pixels.
    sampling: dict[str, int | float] = field(default_factory=dict)  # The options that make generated rows again.

    @property
    def is_curve(self) -> bool:
        """One number in and one number out."""
        return self.encoding.is_curve

    def __repr__(self) -> str:
        return f"<Problem {self.title!r}: {len(self.train.inputs):,} training rows>"
