"""The stops of the speed control."""

from typing import Literal, NamedTuple


class Speed(NamedTuple):
    label: str
    seconds: float  # Between ticks.
    move: Literal["neuron", "layer", "sample", "epoch", "burst"]  # What one tick does.


SPEEDS = (
    Speed("neuron by neuron", 0.9, "neuron"),
    Speed("layer by layer", 0.5, "layer"),
    Speed("sample by sample", 0.05, "sample"),
    Speed("4 epochs a second", 1 / 4, "epoch"),
    Speed("15 epochs a second", 1 / 15, "epoch"),
    Speed("an epoch a frame", 1 / 60, "epoch"),
    Speed("full speed", 0.0, "burst"),
)
DEFAULT_SPEED = 5
