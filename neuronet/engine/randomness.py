"""Shuffling and dropout as pure functions of the seed and the epoch, so that any epoch can be replayed."""

from typing import Any

from numpy import uint64

from neuronet.engine.compiling import inlined, inner

_GOLDEN = uint64(0x9E3779B97F4A7C15)


@inlined
def _draw(key: Any, index: int) -> Any:
    """The index-th number of the SplitMix64 sequence that starts at `key`."""
    bits = key + uint64(index + 1) * _GOLDEN
    bits = (bits ^ (bits >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> uint64(27))) * uint64(0x94D049BB133111EB)
    return bits ^ (bits >> uint64(31))


@inner
def shuffle(order: Any, count: int, stream: Any, epoch: int) -> None:
    """Fill `order` with 0 … count − 1 in random order (Fisher–Yates)."""
    key = _draw(_draw(stream, 0), epoch)
    for row in range(count):
        other = ((_draw(key, row) >> uint64(32)) * uint64(row + 1)) >> uint64(32)
        order[row] = order[other]
        order[other] = row


@inner
def draw_dropout(scales: Any, count: int, rate: float, stream: Any, epoch: int, position: int, layer: int) -> None:
    """0 for each dropped neuron, and 1 / (1 − rate) for the others, which keeps the mean activation."""
    key = _draw(_draw(_draw(_draw(stream, layer), epoch), position), 0)
    threshold, kept = uint64(rate * 2.0**53), 1 / (1 - rate)
    for neuron in range(count):
        scales[neuron] = 0.0 if _draw(key, neuron) >> uint64(11) < threshold else kept
