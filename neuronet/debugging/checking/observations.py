"""The code's steps beside the right ones, which come from neuronet's own neurons."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from neuronet.core.arrays import Array
from neuronet.core.limits import parameter_count
from neuronet.debugging.checking.answers import Answer
from neuronet.debugging.checking.claim import Claim, Convention
from neuronet.debugging.checking.probes import Probe
from neuronet.errors import SettingError

WEIGHTS, BIASES = 0, 1
PRINTING = 6e-6  # Six significant digits lose up to 5e-6 of a number.
ARITHMETIC = 3e-5  # float32 sums lose about this much of a layer's largest step.


class Step(NamedTuple):
    """How far some parameters moved, per unit of learning rate, and how far rounding may have moved them."""

    size: Array
    tolerance: Array


@dataclass(eq=False)
class Call:
    """One call of the code. Layers count from 0 here, as in its lists of weights."""

    claim: Claim
    probe: Probe
    answer: Answer

    def step(self, layer: int, part: int, start: Array | None = None) -> Step:
        old = (self.probe.weights, self.probe.biases)[part][layer] if start is None else start
        new = self.answer[part][layer]
        moved = old - new
        rounding = PRINTING * np.maximum(np.maximum(np.abs(new), np.abs(old)), 0.1) + ARITHMETIC * np.abs(moved).max()
        return Step(moved / self.probe.rate, rounding / self.probe.rate)

    def factor(self, convention: Convention) -> float:
        return self.claim.factor(convention, self.probe.samples, self.probe.sizes[-1])

    @cached_property
    def right_gradients(self) -> list[tuple[Array, Array]]:
        """For each layer, the gradients of its weights and biases, summed over the samples."""
        summed = np.zeros(parameter_count(self.probe.sizes))
        for network in self.probe.passes(self.claim):
            summed += network.parameters.gradients
        if not np.isfinite(summed).all():
            raise SettingError(f"With {self.claim}, the right gradient is not finite. Check your own activation.")
        return [(layer.block.weights(summed), layer.block.biases(summed)) for layer in network.layers[1:]]

    def wrong_neurons(self, convention: Convention) -> list[tuple[int, int]]:
        """(layer, index) of each neuron whose update is wrong, in backward order."""
        wrong = []
        for layer, gradients in reversed(list(enumerate(self.right_gradients))):
            steps = (self.step(layer, WEIGHTS), self.step(layer, BIASES))
            weights, bias = (
                np.abs(step.size - self.factor(convention) * gradient) > step.tolerance
                for step, gradient in zip(steps, gradients, strict=True)
            )
            wrong += [(layer, int(index)) for index in np.flatnonzero(weights.any(axis=1) | bias)]
        return wrong


Series = list[Call]  # Calls made one after another, with the same sizes, sample count and rate.


def right_conventions(claim: Claim, all_series: list[Series]) -> list[Convention]:
    """The conventions under which every update is right."""
    calls = [call for series in all_series for call in series]
    return [each for each in claim.conventions if not any(call.wrong_neurons(each) for call in calls)]


def nearest_convention(conventions: list[Convention], all_series: list[Series]) -> Convention:
    """The one that leaves the fewest neurons wrong; failing that, whose output steps are nearest in size."""
    calls = [series[0] for series in all_series]

    def distance(convention: Convention) -> tuple[int, float]:
        sizes = np.array(
            [
                (np.linalg.norm(call.step(-1, WEIGHTS).size), np.linalg.norm(call.right_gradients[-1][WEIGHTS]))
                for call in calls
            ]
        )
        ratios = (sizes[:, 0] + 1e-12) / (sizes[:, 1] * [call.factor(convention) for call in calls] + 1e-12)
        return sum(len(call.wrong_neurons(convention)) for call in calls), round(np.abs(np.log(ratios)).sum(), 3)

    return min(conventions, key=distance)
