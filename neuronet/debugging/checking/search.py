"""Finding the fewest mistakes that reproduce the code's numbers on every call.

The search follows backpropagation. It tries every form of the output layer's arithmetic, keeps those that
give the code's output weights, and goes on from each to the layer below. So a mistake may be in any of the
layers, and mistakes combine, without every combination being tried.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from neuronet.core.arrays import Array
from neuronet.debugging.checking import slips
from neuronet.debugging.checking.claim import Claim, Convention
from neuronet.debugging.checking.forward import ForwardPass, Values, forward_passes
from neuronet.debugging.checking.observations import BIASES, WEIGHTS, Call, Series, Step
from neuronet.debugging.checking.slips import Chain

SCALE = "gradient_scale"
MOST_KEPT = 8  # Explanations that go on to the next layer.

Deltas = Callable[[Call], Array]


class Fault(NamedTuple):
    code: str
    layer: int  # Counted from 0,
    layers: int  # in a probe with this many.
    detail: str = ""


@dataclass(frozen=True)
class Explanation:
    faults: frozenset[Fault]
    conventions: frozenset[Convention]  # Those that give the size of every step. With none, the scale is a mistake.

    @cached_property
    def codes(self) -> frozenset[str]:
        return frozenset(fault.code for fault in self.faults) | ({SCALE} if not self.conventions else set())

    @property
    def complexity(self) -> tuple[int, bool, int]:
        return len(self.codes), SCALE in self.codes, len(self.faults)

    def __and__(self, other: "Explanation") -> "Explanation":
        return Explanation(self.faults | other.faults, self.conventions & other.conventions)


def explain(claim: Claim, all_series: list[Series], most_mistakes: int = 2) -> Explanation | None:
    """The simplest explanation of all the calls, or None. Probes of different depths are searched apart."""
    depths = sorted({len(series[0].probe.weights) for series in all_series})
    for budget in range(1, most_mistakes + 1):
        found = [Explanation(frozenset(), frozenset(claim.conventions))] if all_series else []
        for depth in depths:
            group = [series for series in all_series if len(series[0].probe.weights) == depth]
            more = Search(claim, group, budget).explanations() if found else []
            found = [both for one, other in product(found, more) if len((both := one & other).codes) <= budget]
        if found:
            return min(found, key=lambda each: (_is_stray_factor(claim, each, depths), each.complexity))
    return None


def _is_stray_factor(claim: Claim, explanation: Explanation, depths: list[int]) -> bool:
    """In terms of a, the slopes of tanh and the bipolar sigmoid differ by a factor of 2.

    A factor in every hidden layer is the wrong derivative. In fewer, it is more likely just a factor.
    """
    mixed_up = [
        fault
        for fault in explanation.faults
        if {fault.detail, claim.activations(fault.layers)[fault.layer].name} == {"tanh", "bipolar_sigmoid"}
    ]
    return bool(mixed_up) and sum(fault.layer < fault.layers - 1 for fault in mixed_up) < sum(depths) - len(depths)


class Search:
    """Over series of one depth, for explanations with at most `budget` kinds of mistake."""

    def __init__(self, claim: Claim, all_series: list[Series], budget: int) -> None:
        self.claim, self.all_series, self.budget = claim, all_series, budget
        self.layers = len(all_series[0][0].probe.weights)
        self.conventions = frozenset(claim.conventions)
        self._affordable = cache(self._list_affordable)
        self._observed = cache(self._observe)

    def explanations(self) -> list[Explanation]:
        found = []
        for forward in forward_passes(self.layers):
            faults = [Fault("bias_missing_in_forward", layer, self.layers) for layer in forward.without_bias]
            faults += [Fault("shared_weights", layer, self.layers) for layer in forward.shared]
            kept: list[tuple[Explanation, Deltas | None]] = [(Explanation(frozenset(faults), self.conventions), None)]
            for layer in reversed(range(self.layers)):
                grown = [each for so_far, above in kept for each in self._extend(forward, layer, so_far, above)]
                kept = self._simplest(grown)
            found += [explanation for explanation, _ in kept]
        return found

    def _simplest(self, grown: list[tuple[Explanation, Deltas]]) -> list[tuple[Explanation, Deltas | None]]:
        """Drop each explanation that adds to another one without changing any delta."""
        kept: list[tuple[Explanation, Deltas]] = []
        for explanation, deltas in sorted(grown, key=lambda pair: pair[0].complexity):
            if len(kept) < MOST_KEPT and not any(
                simpler.codes <= explanation.codes
                and simpler.conventions >= explanation.conventions
                and all(np.allclose(deltas(series[0]), its_deltas(series[0])) for series in self.all_series)
                for simpler, its_deltas in kept
            ):
                kept.append((explanation, deltas))
        return list(kept)

    def _extend(
        self, forward: ForwardPass, layer: int, so_far: Explanation, above: Deltas | None
    ) -> Iterator[tuple[Explanation, Deltas]]:
        """Each way to account for this layer's biases and weights too."""
        for chain in self._affordable(layer, None, so_far.codes):
            deltas = cache(partial(_deltas, chain, forward, layer, above))
            with_deltas = so_far & Explanation(self._faults(chain, layer), self.conventions)
            for with_biases in self._match(forward, layer, BIASES, deltas, with_deltas):
                for explanation in self._match(forward, layer, WEIGHTS, deltas, with_biases):
                    yield explanation, deltas

    def _match(
        self, forward: ForwardPass, layer: int, part: int, deltas: Deltas, so_far: Explanation
    ) -> list[Explanation]:
        found: list[Explanation] = []
        for chain in self._affordable(layer, part, so_far.codes):
            if any(simpler.codes <= so_far.codes | chain.codes for simpler in found):
                continue
            ranges = self._factor_ranges(forward, layer, part, deltas, chain)
            explanation = None if ranges is None else so_far & self._judge(chain, layer, ranges)
            if explanation and len(explanation.codes) <= self.budget:
                found.append(explanation)
        return found

    def _list_affordable(self, layer: int, part: int | None, codes: frozenset[str]) -> list[Chain]:
        """The forms of the layer's deltas (part None), weights or biases that stay within the budget."""
        activation = self.claim.activations(self.layers)[layer]
        chains = {
            None: slips.delta_chains(activation, self.claim.loss, is_output=layer == self.layers - 1),
            WEIGHTS: slips.WEIGHT_CHAINS,
            BIASES: slips.BIAS_CHAINS,
        }[part]
        return [chain for chain in chains if len(codes | chain.codes) <= self.budget]

    def _faults(self, chain: Chain, layer: int) -> frozenset[Fault]:
        return frozenset(
            Fault(code, layer, self.layers, slip.detail if code == "wrong_derivative" else "")
            for slip in chain.slips
            for code in slip.codes
        )

    def _observe(self, call: Call, layer: int, part: int, start: slips.Slip | None) -> Step:
        return call.step(layer, part, start and start.apply(call.probe.weights[layer]))

    def _factor_ranges(
        self, forward: ForwardPass, layer: int, part: int, deltas: Deltas, chain: Chain
    ) -> list[tuple[float, float]] | None:
        """For each series, the factors that turn the chain's gradient into the code's step. None if one has none."""
        leftover, start = chain.slips[0], chain.slips[4] if part == WEIGHTS else None
        ranges = []
        for series in self.all_series:
            low, high, share = -np.inf, np.inf, leftover.apply(series[0].probe.samples)
            # What was left over before a series is not known, so its first call only shows what is left after it.
            for before, call in list(zip([series[0], *series], series, strict=False))[bool(share) :]:
                step = self._observed(call, layer, part, start)
                if share:
                    left = self._observed(before, layer, part, start)
                    step = Step(step.size - share * left.size, step.tolerance + left.tolerance)
                gradient = _gradient(chain, forward.values(call), layer, part, deltas(call))
                low, high = _narrowed(low, high, step, gradient)
                if not low <= high:
                    return None
            ranges.append((low, high))
        return ranges if _has_one_sign(ranges) else None

    def _judge(self, chain: Chain, layer: int, ranges: list[tuple[float, float]]) -> Explanation:
        """Whether the factors are uphill, and which conventions give their size."""
        faults, calls = self._faults(chain, layer), [series[0] for series in self.all_series]
        if any(high < 0 for _, high in ranges):
            faults |= {Fault("sign_flipped", layer, self.layers)}
            ranges = [(-high, -low) for low, high in ranges]
        conventions = set(self.conventions)
        for call, (low, high) in zip(calls, ranges, strict=True):
            shape = call.probe.samples, call.probe.sizes[layer + 1]
            scalings = set(map(prod, product(*(slip.scalings(*shape) for slip in chain.slips))))
            conventions = {c for c in conventions if any(low <= call.factor(c) * each <= high for each in scalings)}
        return Explanation(faults, frozenset(conventions))


def _deltas(chain: Chain, forward: ForwardPass, layer: int, above: Deltas | None, call: Call) -> Array:
    values = forward.values(call)
    z, a = values.z[layer + 1], values.a[layer + 1]
    *errors, slope = (slip.apply for slip in chain.slips)
    if above is None:
        return slope(errors[0](call.claim.loss, z, a, call.probe.targets), z, a)
    carrier, orientation, paths = errors
    matrix = orientation(carrier(values.weights[layer + 1], call.answer.weights[layer + 1]))
    return slope(paths(above(call), matrix), z, a)


def _gradient(chain: Chain, values: Values, layer: int, part: int, deltas: Array) -> Array:
    if part == BIASES:
        _, samples, bias_sum = (slip.apply for slip in chain.slips)
        return bias_sum(samples(deltas).sum(axis=0))
    _, source, samples, outer_product, _, sharing = (slip.apply for slip in chain.slips)
    return sharing(outer_product(samples(deltas).T @ samples(source(values.z[layer], values.a[layer]))))


def _narrowed(low: float, high: float, step: Step, gradient: Array) -> tuple[float, float]:
    """The part of low..high in which factor × gradient is the step, within its tolerance. Empty if low > high."""
    is_zero = np.abs(gradient) < 1e-13
    if (is_zero & (np.abs(step.size) > step.tolerance)).any():
        return np.inf, -np.inf
    middle, slack = step.size / gradient, step.tolerance / np.abs(gradient)
    lowest, highest = (
        (middle - slack).max(where=~is_zero, initial=low),
        (middle + slack).min(where=~is_zero, initial=high),
    )
    return float(lowest), float(highest)


def _has_one_sign(ranges: list[tuple[float, float]]) -> bool:
    """All downhill or all uphill. Standing still, where a gradient would clearly have shown, is neither."""
    if any(low <= 0 <= high and high - low < 1e-3 for low, high in ranges):
        return False
    return all(high > 0 for _, high in ranges) or all(low < 0 for low, _ in ranges)
