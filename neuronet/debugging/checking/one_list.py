"""A mutable default argument can give every neuron of the whole network the same list of weights.

That ties the layers together, so the search, which takes one layer at a time, cannot follow it.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from neuronet.core.arrays import Array
from neuronet.debugging.checking.claim import Claim
from neuronet.debugging.checking.observations import Call, Series, right_conventions
from neuronet.debugging.checking.search import Explanation, Fault


def explain_by_one_list(claim: Claim, all_series: list[Series]) -> Explanation | None:
    for fill in (_appended, _overwritten):
        tied = [[_tied(call, fill) for call in series] for series in all_series]
        if conventions := right_conventions(claim, tied):
            depths = {len(series[0].probe.weights) for series in all_series}
            faults = (Fault("shared_weights", layer, depth) for depth in depths for layer in range(depth))
            return Explanation(frozenset(faults), frozenset(conventions))
    return None


def _appended(weights: list[Array]) -> Array:
    return np.concatenate([matrix.ravel() for matrix in weights])


def _overwritten(weights: list[Array]) -> Array:
    shared = np.zeros(max(matrix.shape[1] for matrix in weights))
    for matrix in weights:
        shared[: matrix.shape[1]] = matrix[-1]
    return shared


def _tied(call: Call, fill: Callable[[list[Array]], Array]) -> Call:
    """Each neuron reads as many weights as it needs from the front of the list."""
    shared = fill(call.probe.weights)
    weights = [np.tile(shared[: matrix.shape[1]], (len(matrix), 1)) for matrix in call.probe.weights]
    return _TiedCall(call.claim, replace(call.probe, weights=weights), call.answer)


class _TiedCall(Call):
    @cached_property
    def right_gradients(self) -> list[tuple[Array, Array]]:
        """Every neuron's update lands on the one list."""
        own = super().right_gradients
        pooled = np.zeros(max(self.probe.sizes))
        for matrix, _ in own:
            pooled[: matrix.shape[1]] += matrix.sum(axis=0)
        return [(np.broadcast_to(pooled[: matrix.shape[1]], matrix.shape), biases) for matrix, biases in own]
