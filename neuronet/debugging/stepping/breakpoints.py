"""Reasons to pause a run."""

from collections.abc import Callable
from dataclasses import dataclass

from neuronet.core.neuron import Neuron
from neuronet.debugging.stepping.program import Position
from neuronet.debugging.stepping.step import Step


@dataclass(frozen=True, eq=False)
class Breakpoint:
    """Pauses after a step that meets all of its parts. An epoch alone pauses after that epoch's first step."""

    neuron: Neuron | None = None
    phase: str | None = None
    epoch: int | None = None
    when: Callable[[Step], object] | None = None
    not_finite: bool = False

    def is_hit_by(self, step: Step, before: Position, phase_start: int) -> bool:
        """`before` is where the step began. A phase with no neuron or condition pauses at its first step only."""
        if self.neuron not in (None, step.neuron) or self.phase not in (None, step.phase):
            return False
        if self.epoch not in (None, step.epoch) or (self.not_finite and step.is_finite):
            return False
        if self.neuron or self.when or self.not_finite:
            return self.when is None or bool(self.when(step))
        return before.steps == phase_start if self.phase else before.starts_epoch

    def earliest(self, position: Position) -> Position | None:
        """The first place from `position` on where the next step may hit it, so long as all numbers are finite."""
        if self.not_finite:
            return None
        if self.epoch is None or self.epoch > position.epoch:
            return max(position, Position(self.epoch or 1))
        is_over = not (self.neuron or self.phase or self.when) and not position.starts_epoch
        return None if is_over or self.epoch < position.epoch else position

    def __str__(self) -> str:
        parts = [
            self.neuron and self.neuron.name,
            self.phase,
            self.epoch and f"epoch {self.epoch:,}",
            self.not_finite and "a value that is not finite",
            self.when and f"if {getattr(self.when, 'text', None) or getattr(self.when, '__name__', 'a condition')}",
        ]
        return ", ".join(part for part in parts if isinstance(part, str))

    def __repr__(self) -> str:
        return f"<Breakpoint: {self}>"
