"""Putting the probes to the code, and reaching a verdict on what comes back."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from neuronet.core.activations import SOFTMAX
from neuronet.core.limits import parameter_count
from neuronet.debugging.checking.answers import Failure, Form, Runner
from neuronet.debugging.checking.claim import Claim, Convention
from neuronet.debugging.checking.mistakes import MISTAKES
from neuronet.debugging.checking.observations import Call, Series, right_conventions
from neuronet.debugging.checking.one_list import explain_by_one_list
from neuronet.debugging.checking.probes import Probe, large_probes, ordinary_probes
from neuronet.debugging.checking.search import Explanation, explain

SMALL = 2000  # Up to this many parameters, there is time to look for clues.
SLOPE_MISTAKES = {
    "softmax_diagonal_only", "missing_derivative", "wrong_derivative", "derivative_of_activated", "output_form_on_z",
}  # fmt: skip


@dataclass
class Session:
    runner: Runner
    claim: Claim
    form: Form
    timeout: float | None
    series: list[Series] = field(default_factory=list)  # The calls that gave numbers.
    failures: list[Failure] = field(default_factory=list)
    overflows: list[Failure] = field(default_factory=list)  # The failures that large logits caused.
    remarks: list[str] = field(default_factory=list)

    def ask_ordinary(self) -> Self:
        for probes in ordinary_probes(self.claim):
            calls, failure = self._ask(probes)
            if calls:
                self.series.append(calls)
            if failure:
                self.failures.append(failure)
            if self.has_hung:
                break
        return self

    def ask_large(self) -> None:
        """Last of all, because a NaN may stay in whatever the code keeps between calls."""
        if not self.series or self.has_hung:
            return
        for probe in large_probes(self.claim, self.series[0][0].probe):
            failure = self._ask([probe])[1] if self._has_finite_answer(probe) else None
            if failure is None or self._follows_from_a_mistake(probe):
                continue
            if failure.cause is OverflowError and "negative" in probe.name:
                self.remarks.append(
                    "On z near −1,000 the code raises OverflowError, as math.exp(−z) does. "
                    "A sigmoid written as (1 + math.tanh(z/2))/2 never does."
                )
                continue
            is_arithmetic = failure.cause is not None and issubclass(failure.cause, ArithmeticError | ValueError)
            is_overflow = (failure.kind == "not_finite" or is_arithmetic) and self.explanation is not None
            (self.overflows if is_overflow else self.failures).append(failure)
            return

    def _ask(self, probes: list[Probe]) -> tuple[Series, Failure | None]:
        calls: Series = []
        try:
            for probe, answer in zip(probes, self.runner.run(probes, self.form, self.timeout), strict=True):
                calls.append(Call(self.claim, probe, answer))
        except Failure as failure:
            return calls, failure
        return calls, None

    def _has_finite_answer(self, probe: Probe) -> bool:
        """A user's own activation may have none."""
        if not all(np.isfinite(matrix).all() for matrix in probe.weights):
            return False
        return bool((np.abs(next(probe.passes(self.claim)).parameters.gradients) < 1e30).all())

    def _follows_from_a_mistake(self, probe: Probe) -> bool:
        """A cross-entropy divides by a, and only the right slope cancels that where a is 0."""
        faults = self.explanation.faults if self.explanation else ()
        is_saturated = self.claim.output is not SOFTMAX or "apart" in probe.name
        has_wrong_slope = any(fault.code in SLOPE_MISTAKES and fault.layer == fault.layers - 1 for fault in faults)
        return self.claim.loss.is_cross_entropy and is_saturated and has_wrong_slope

    @property
    def has_hung(self) -> bool:
        return any(failure.kind == "hang" for failure in self.failures)

    @property
    def is_small(self) -> bool:
        return parameter_count(self.claim.sizes or ()) <= SMALL and len(self.claim.sizes or ()) <= 5

    @cached_property
    def right_conventions(self) -> list[Convention]:
        return right_conventions(self.claim, self.series)

    @cached_property
    def explanation(self) -> Explanation | None:
        """What reproduces every number that the code gave, if anything does."""
        if not self.series:
            return None
        if self.right_conventions:
            return Explanation(frozenset(), frozenset(self.right_conventions))
        found = explain(self.claim, self.series) or explain_by_one_list(self.claim, self.series)
        return found or self._transposed_on_squares()

    def _transposed_on_squares(self) -> Explanation | None:
        """A transposed matrix does not fit other layers. What code gives there, if not a crash, is arbitrary."""
        squares = [series for series in self.series if len(set(series[0].probe.sizes)) == 1]
        found = explain(self.claim, squares) if len(squares) < len(self.series) else None
        if not found or not found.codes & {"missing_transpose", "transposed_gradient"}:
            return None
        self.remarks.append(
            "This reproduces every number on square layers. A transposed matrix does not fit the others, and what "
            "the code gives there is not explained. Check again after the fix."
        )
        return found

    @property
    def mistakes(self) -> list[str]:
        codes = {*(self.explanation.codes if self.explanation else ()), *["overflow"] * bool(self.overflows)}
        return [code for code in MISTAKES if code in codes]

    @property
    def ok(self) -> bool:
        return bool(self.series and self.right_conventions and not self.failures and not self.overflows)
