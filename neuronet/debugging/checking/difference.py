"""The first wrong neuron: the code's numbers beside the right ones, and how the right ones are derived."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuronet.core.activations import SOFTMAX
from neuronet.core.arrays import Array
from neuronet.core.details import Table
from neuronet.core.neuron import Neuron
from neuronet.debugging.checking.claim import Convention
from neuronet.debugging.checking.observations import BIASES, WEIGHTS, Call, Series

MOST_TERMS = 4


@dataclass
class Difference:
    call: Call
    convention: Convention
    layer: int
    index: int

    @cached_property
    def twins(self) -> list[Neuron]:
        """The neuron as it is for each sample."""
        return [
            network.copy().layers[self.layer + 1][self.index] for network in self.call.probe.passes(self.call.claim)
        ]

    @property
    def name(self) -> str:
        return self.twins[0].name

    def _row(self, weights: Array, biases: Array) -> Array:
        return np.append(weights[self.index], biases[self.index])

    def __str__(self) -> str:
        call, layer = self.call, self.layer
        before = self._row(call.probe.weights[layer], call.probe.biases[layer])
        yours = self._row(call.answer.weights[layer], call.answer.biases[layer])
        right = before - call.probe.rate * call.factor(self.convention) * self._row(*call.right_gradients[layer])
        tolerance = call.probe.rate * self._row(*(call.step(layer, part).tolerance for part in (WEIGHTS, BIASES)))
        is_wrong = np.abs(yours - right) > tolerance
        labels = [*(f"w({source.name})" for source in self.twins[0].inputs), "bias"]
        shown = np.sort(np.argsort(~is_wrong, kind="stable")[: MOST_TERMS + 1])
        rows = [
            [labels[at], *(_number(values[at], 9) for values in (before, yours, right)), "wrong" * int(is_wrong[at])]
            for at in shown
        ]
        title = f"The first wrong neuron is {self.name}, on {call.probe}:"
        table = Table(title, [["", "before", "yours", "right", ""], *rows]).as_text()
        worst = int(is_wrong.argmax())
        lines = [
            *map(str.rstrip, table.splitlines()),
            *_ratio(before - yours, before - right, tolerance),
            *self._implied_deltas(),
            "",
            "The right step" + ", with δ worked out for sample 0:" if len(self.twins) > 1 else "The right step:",
            *self._delta_lines(),
            *self._update_lines(worst, labels[worst], before[worst], right[worst]),
        ]
        return "\n".join(lines)

    def _implied_deltas(self) -> list[str]:
        """With one sample, a bias moves by rate × δ, which shows the code's own deltas."""
        call = self.call
        yours = call.step(self.layer, BIASES)
        right = call.factor(self.convention) * call.right_gradients[self.layer][BIASES]
        is_right = (np.abs(yours.size - right) <= yours.tolerance).all()
        if call.probe.samples > 1 or len(right) > MOST_TERMS or is_right or not yours.size.any():
            return []
        listed = [", ".join(_number(delta, 9) for delta in deltas) for deltas in (yours.size, right)]
        return [
            f"  This layer's deltas, as your biases show them: {listed[0]}",
            f"  {'The right ones:':>46} {listed[1]}",
        ]

    def _delta_lines(self) -> list[str]:
        neuron, call = self.twins[0], self.call
        layer, loss, target = neuron.layer, call.claim.loss, call.probe.targets[0]
        share, slope = loss.share(len(layer)), _number(float(layer.activation.slope(layer.z)[self.index]))
        scale = self._loss_scale
        if neuron.outputs:
            terms = [_times(after.weights[self.index], scale * after.delta) for after in neuron.outputs]
            rule, numbers = "(Σ w·δ) · f′(z)", f"({_sum(terms)}) × {slope}"
        elif loss.is_cross_entropy or (call.claim.loss_name == "squared_error" and layer.activation is not SOFTMAX):
            factor = "" if np.isclose(scale * share, 1) else f"{scale * share:.4g} × "
            rule, numbers = (
                f"{factor}(a − target)",
                f"{factor}({_number(neuron.activation)} − {_number(target[self.index])})",
            )
            if not loss.is_cross_entropy:
                rule, numbers = f"{rule} · f′(z)", f"{numbers} × {slope}"
        else:
            errors = scale * share * loss.gradient(layer.z, layer.activations, target)
            rule, numbers = "∂loss/∂a · f′(z)", f"{_number(errors[self.index])} × {slope}"
            if layer.activation is SOFTMAX:
                rule = "a · (g − Σ g·a), where g is ∂loss/∂a"
                own, mean = _number(errors[self.index]), _number(errors @ layer.activations)
                numbers = f"{_number(neuron.activation)} × ({own} − {mean})"
        return _equation("δ", rule, numbers, _number(scale * neuron.delta, 9))

    @property
    def _loss_scale(self) -> float:
        """One sample's loss under the convention, relative to the loss that the neurons use."""
        return self.call.claim.factor(self.convention, 1, self.call.probe.sizes[-1])

    def _update_lines(self, at: int, label: str, before: float, right: float) -> list[str]:
        deltas = [self._loss_scale * twin.delta for twin in self.twins]
        if label == "bias":
            rule, terms = "δ", [_number(delta) for delta in deltas]
        else:
            sources = [twin.inputs[at].activation for twin in self.twins]
            rule, terms = "δ·a", [_times(delta, a) for delta, a in zip(deltas, sources, strict=True)]
        numbers = _sum(terms)
        if len(terms) > 1:
            mean = f" / {len(terms)}" * self.convention.mean_over_batch
            rule, numbers = f"(Σ {rule} over the samples){mean}", f"({numbers}){mean}"
        numbers = f"{_number(before)} − {self.call.probe.rate:g} × {numbers}"
        return _equation(label, f"before − rate · {rule}", numbers, _number(right, 9))


def first_difference(all_series: list[Series], convention: Convention) -> Difference | None:
    """The wrong neuron that is first in backward order on any call, shown on the simplest such call."""
    found = [
        Difference(call, convention, *wrong[0])
        for series in all_series
        for call in series
        if (wrong := call.wrong_neurons(convention))
    ]

    def order(difference: Difference) -> tuple[int, ...]:
        probe = difference.call.probe
        return len(probe.weights) - difference.layer, difference.index, len(probe.sizes), probe.samples, not probe.name

    return min(found, key=order, default=None)


def _ratio(yours: Array, right: Array, tolerance: Array) -> list[str]:
    ratio = float(yours @ right / (right @ right or 1))
    is_proportional = ratio and (np.abs(yours - ratio * right) <= 2 * tolerance).all()
    return [f"  Your step is {ratio:.4g} times the right one.".replace("-", "−")] * bool(is_proportional)


def _number(value: float, decimals: int = 6) -> str:
    text = f"{value:.{decimals}f}".rstrip("0").rstrip(".") if abs(value) < 1e9 else f"{value:.6g}"
    return text.replace("-", "−")


def _times(one: float, other: float) -> str:
    return f"{_number(one)} × {_number(other)}"


def _sum(terms: list[str]) -> str:
    return " + ".join(terms if len(terms) <= MOST_TERMS else [*terms[:2], "…", terms[-1]])


def _equation(name: str, *sides: str) -> list[str]:
    return [f"  {name if index == 0 else '':>8} = {side}" for index, side in enumerate(sides)]
