"""Learning-rate schedules. A schedule is any function from the epoch, counted from 0, to a factor on the rate."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from neuronet.errors import choose, finite_number, whole_number

Schedule = Callable[[int], float]


@dataclass(frozen=True)
class _Decay:
    epochs: int
    final: float = 0.0

    def __post_init__(self) -> None:
        whole_number("A schedule's epochs", self.epochs)
        finite_number("A schedule's final factor", self.final, least=0)


class LinearDecay(_Decay):
    """From 1 to `final` in a straight line over `epochs`."""

    name = "linear"

    def __call__(self, epoch: int) -> float:
        return self.final + (1 - self.final) * max(self.epochs - epoch, 0) / self.epochs


class CosineDecay(_Decay):
    """From 1 to `final` along half a cosine wave over `epochs`."""

    name = "cosine"

    def __call__(self, epoch: int) -> float:
        return self.final + (1 - self.final) * (1 + math.cos(math.pi * min(epoch / self.epochs, 1))) / 2


@dataclass(frozen=True)
class StepDecay:
    """Multiplies the rate by `factor` after every `every` epochs."""

    name = "step"
    every: int
    factor: float = 0.5

    def __post_init__(self) -> None:
        whole_number("every", self.every)
        finite_number("factor", self.factor, least=0, below=1)

    def __call__(self, epoch: int) -> float:
        return self.factor ** (epoch // self.every)


SCHEDULES: dict[str, Callable[[int], Schedule | None]] = {
    "constant": lambda epochs: None,
    "linear": LinearDecay,
    "step": lambda epochs: StepDecay(math.ceil(epochs / 5)),
    "cosine": CosineDecay,
}


def make_schedule(name: str, epochs: int) -> Schedule | None:
    """The schedule of this name, spread over a run of `epochs`."""
    return SCHEDULES[choose("schedule", name, SCHEDULES)](epochs)
