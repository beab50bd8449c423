"""What a user may type to name a number, such as h1.0.delta, and conditions on such numbers. Nothing is evaluated."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass

from neuronet.core.neuron import Neuron
from neuronet.core.wiring import BIAS
from neuronet.debugging.stepping.program import Phase, Task
from neuronet.debugging.stepping.step import Step
from neuronet.debugging.stepping.trainer import Trainer
from neuronet.errors import LimitError, SettingError, shown

MOST_CHARACTERS = 500
EXAMPLES = "h1.0.z, h1.0.a, h1.0.delta, h1.0.bias, h1.0.w[x0], h1.0.grad[x0], loss, value, epoch, sample or row"
NEURON = r"(?:[xy]|h\d+\.)\d+"
# Each spelling's field, and the phase that computes it.
FIELDS: dict[str, tuple[str, Phase]] = {
    "z": ("z", "forward"),
    **dict.fromkeys(("a", "activation", "output"), ("activation", "forward")),
    **dict.fromkeys(("delta", "δ"), ("delta", "backward")),
    **dict.fromkeys(("g", "grad", "gradient", "weight_gradients", "bias_gradient"), ("gradient", "backward")),
    **dict.fromkeys(("w", "weight", "weights", "b", "bias"), ("weight", "update")),
}
COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "<=": operator.le, ">=": operator.ge, "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, ">": operator.gt, "=": operator.eq,
}  # fmt: skip


@dataclass(frozen=True)
class Quantity:
    """A number of the run. `field` is a neuron's, or "loss", "value", "epoch", "sample" or "row"."""

    field: str
    task: Task | None = None  # The step that computes it; None if that is not one particular step.
    source: str | int = ""  # For a weight or its gradient: where it comes from, or "bias".
    absolute: bool = False

    def read(self, trainer: Trainer, step: Step | None) -> float | None:
        """None if the sample has not got as far as computing it."""
        value = self._read(trainer, step)
        return None if value is None else abs(value) if self.absolute else value

    def _read(self, trainer: Trainer, step: Step | None) -> float | None:
        neuron, stored = self.task.neuron if self.task else None, trainer.network.parameters
        if neuron and self.field == "weight":
            return float(stored.values[neuron.position(self.source)])
        if step is None:
            return None
        if self.task is None:
            return getattr(step, self.field)
        if trainer.program.index.get(self.task, 0) > trainer.program.index[Task(step.phase, step.neuron)]:
            return None
        if neuron is None:
            return float(trainer.losses[0])
        if self.field == "gradient":
            return float(stored.gradients[neuron.position(self.source)])
        return getattr(neuron, self.field)

    def is_new_at(self, trainer: Trainer, step: Step) -> bool:
        """Whether the step gave it a new value. Inputs and counters get theirs with the sample's first step."""
        index = trainer.program.index
        return self.field == "value" or index.get(self.task, 0) == index[Task(step.phase, step.neuron)]  # type: ignore[arg-type]


@dataclass(frozen=True)
class Comparison:
    left: Quantity | float
    holds: Callable[[float, float], bool]
    right: Quantity | float

    def is_true(self, trainer: Trainer, step: Step) -> bool:
        left, right = (
            side if isinstance(side, float) else side.read(trainer, step) for side in (self.left, self.right)
        )
        return left is not None and right is not None and self.holds(left, right)


@dataclass(frozen=True)
class Condition:
    """Comparisons joined by "and" and "or". It is tested at the steps that compute one of its numbers."""

    text: str
    trainer: Trainer
    alternatives: list[list[Comparison]]

    def __call__(self, step: Step) -> bool:
        return any(
            any(
                isinstance(side, Quantity) and side.is_new_at(self.trainer, step)
                for comparison in together
                for side in (comparison.left, comparison.right)
            )
            and all(comparison.is_true(self.trainer, step) for comparison in together)
            for together in self.alternatives
        )


def parse_quantity(text: str, trainer: Trainer) -> Quantity:
    compact = "".join(_checked(text).split())
    wrapped = re.fullmatch(r"abs\((.*)\)|\|(.*)\|", compact)
    compact, absolute = (wrapped[1] or wrapped[2] or "", True) if wrapped else (compact, False)
    if compact in ("loss", "value", "epoch", "sample", "row"):
        return Quantity(compact, Task("loss", None) if compact == "loss" else None, absolute=absolute)
    match = re.fullmatch(rf"({NEURON})(?:\.(\w+)(?:\[([\w.]+)\])?)?", compact)
    if not match or (match[2] or "a") not in FIELDS:
        raise SettingError(f"Cannot read {shown(text)} as a number of the run. Write one such as {EXAMPLES}.")
    neuron, spelling = trainer.network[match[1]], match[2] or "a"
    field, phase = FIELDS[spelling]
    if phase != "forward" and not neuron.inputs:
        raise SettingError(f"{neuron.name} is an input, which has a value but no {field}. Write {neuron.name} alone.")
    return Quantity(field, Task(phase, neuron), _source(neuron, spelling, match[3]), absolute)


def _source(neuron: Neuron, spelling: str, given: str | None) -> str | int:
    if FIELDS[spelling][0] not in ("weight", "gradient") or spelling[0] == "b":
        if given is not None:
            raise SettingError(f"{neuron.name}.{spelling} is one number. Leave out the [{shown(given)}].")
        if spelling[0] != "b":
            return ""
        given = BIAS
    if given is None:
        raise SettingError(f"Say which weight, such as {neuron.name}.{spelling}[{neuron.inputs[0].name}].")
    source = int(given) if given.isdecimal() else BIAS if given == "b" else given
    neuron.position(source)  # Raises if there is no such weight.
    return source


def parse_condition(text: str, trainer: Trainer) -> Condition:
    alternatives = [
        [_comparison(part, trainer) for part in re.split(r"\band\b", together)]
        for together in re.split(r"\bor\b", _checked(text))
    ]
    return Condition(" ".join(text.split()), trainer, alternatives)


def _comparison(text: str, trainer: Trainer) -> Comparison:
    parts = re.split(f"({'|'.join(COMPARISONS)})", text)
    sides = [_side(side, trainer) for side in parts[::2]] if len(parts) == 3 else []
    if not any(isinstance(side, Quantity) for side in sides):
        raise SettingError(
            f"Cannot read {shown(text.strip())} as a comparison. "
            "Write one such as loss < 0.01 or abs(h1.0.delta) > 1, and join several with 'and' or 'or'."
        )
    return Comparison(sides[0], COMPARISONS[parts[1]], sides[1])


def _side(text: str, trainer: Trainer) -> Quantity | float:
    try:
        return float(text)
    except ValueError:
        return parse_quantity(text.strip(), trainer)


def _checked(text: str) -> str:
    if not isinstance(text, str):
        raise SettingError(f"Expected text such as 'h1.0.delta', but got {shown(text)}.")
    if len(text) > MOST_CHARACTERS:
        raise LimitError(f"That is {len(text):,} characters long, but the limit is {MOST_CHARACTERS}. Shorten it.")
    return text.lower().replace("−", "-").replace("≤", "<=").replace("≥", ">=")
