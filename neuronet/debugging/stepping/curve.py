"""The loss of each epoch, thinned so that millions of epochs take little room."""

from bisect import bisect_left
from dataclasses import dataclass, field

DENSE_BITS = 11  # Every epoch up to 2¹¹ is kept, and then 2¹⁰ of them for each doubling.


def next_kept(epoch: int) -> int:
    """The first epoch from this one on that stays on the curve."""
    stride = 1 << max(0, epoch.bit_length() - DENSE_BITS)
    return -(-epoch // stride) * stride


@dataclass(repr=False)
class LossCurve:
    """Parallel lists that end with the latest epoch. One that does not apply is empty."""

    epochs: list[int] = field(default_factory=list)
    loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)
    accuracy: list[float] = field(default_factory=list)
    validation_accuracy: list[float] = field(default_factory=list)

    @property
    def last(self) -> int:
        return self.epochs[-1] if self.epochs else 0

    def add(self, epoch: int, scores: dict[str, float]) -> None:
        if next_kept(self.last) != self.last:
            self.forget_from(self.last)
        self.epochs.append(epoch)
        for name, score in scores.items():
            getattr(self, name).append(score)

    def forget_from(self, epoch: int) -> None:
        kept = bisect_left(self.epochs, epoch)
        for column in vars(self).values():
            del column[kept:]

    def __repr__(self) -> str:
        return f"<LossCurve to epoch {self.last:,}" + (f": loss {self.loss[-1]:.4g}>" if self.loss else ">")
