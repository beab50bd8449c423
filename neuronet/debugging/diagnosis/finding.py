"""One reason why a network does not learn."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

MOST_NAMES = 6

# Each code, and what a picture's legend calls its neurons.
LABELS = {
    "targets_out_of_range": "target out of range",
    "unscaled_inputs": "unscaled",
    "no_nonlinearity": "linear",
    "missing_bias": "no bias",
    "learning_rate_too_high": "rate too high",
    "identical_neurons": "identical",
    "dead_neurons": "dead",
    "saturated_neurons": "saturated",
    "exploding_gradients": "exploding gradient",
    "vanishing_gradients": "vanishing gradient",
    "stuck": "stuck",
    "overfitting": "overfitting",
}


@dataclass(frozen=True)
class Finding:
    """A fault, the neurons that it concerns, what shows it, and what to do about it."""

    code: str
    neurons: list[str]
    evidence: str
    remedy: str

    @property
    def message(self) -> str:
        return f"{self.evidence} {self.remedy}"

    @property
    def label(self) -> str:
        return LABELS[self.code]

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def neuron_marks(findings: Iterable[Finding]) -> dict[str, str]:
    """Each named neuron with the label of the first finding that names it."""
    return {name: finding.label for finding in reversed(list(findings)) for name in finding.neurons}


def listed(names: Sequence[str]) -> str:
    """'a, b and c', cut short if there are many."""
    if len(names) > MOST_NAMES:
        names = [*names[: MOST_NAMES - 1], f"{len(names) - MOST_NAMES + 1:,} more"]
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"
