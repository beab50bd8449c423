"""Moving about a run: by units, to a position, or until something happens."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from neuronet.core.arrays import counted
from neuronet.debugging.stepping.breakpoints import Breakpoint
from neuronet.debugging.stepping.program import UNITS, Position
from neuronet.debugging.stepping.skipping import can_skip
from neuronet.debugging.stepping.step import Step
from neuronet.debugging.stepping.timeline import Timeline
from neuronet.debugging.stepping.trainer import Trainer
from neuronet.errors import OrderError, SettingError, TrainingDiverged, choose, whole_number
from neuronet.training import setup
from neuronet.training.divergence import likely_cause
from neuronet.training.interrupts import deferred_interrupt
from neuronet.training.loop import BLOW_UP
from neuronet.training.optimizers import GradientOptimizer

StopReason = Literal["breakpoint", "until", "limit", "interrupted", "diverged"]
SHORT_WAY = 5000  # Up to this many steps, about a tenth of a second, are left to the neurons.
OVERFLOW_SAMPLES = 300  # How far the neurons look for an overflow that the engine has met.
WORK_PER_HOP = 200_000_000  # Weights that the engine visits between looks at Ctrl-C.


class Navigator:
    """The part of a Debugger that moves. Every move returns the step that led to the new position."""

    def __init__(self, trainer: Trainer) -> None:
        self._trainer, self._timeline = trainer, Timeline(trainer)
        self.breakpoints: list[Breakpoint] = []
        self.hit: Breakpoint | None = None  # The one that ended the last run.
        self.stop_reason: StopReason = "limit"
        self.divergence = ""  # What find_divergence last found, in words.

    @property
    def position(self) -> Position:
        return self._trainer.position

    @property
    def current(self) -> Step | None:
        """The step just done; None at the very start."""
        return self._timeline.step

    def step(self, unit: str = "neuron", count: int = 1) -> Step:
        """Go to the end of this "neuron", "layer", "phase", "sample" or "epoch", `count` times."""
        unit, count, trainer = choose("unit", unit, UNITS), whole_number("count", count), self._trainer
        self._begin()
        if unit == "epoch":
            self._advance(Position(self.position.epoch + count))
        elif unit == "sample":
            self._advance(Position.of_ordinal(self.position.ordinal(trainer.count) + count, trainer.count))
        else:
            self._repeat(count, lambda: self._step(unit))
        assert self.current is not None
        return self.current

    def back(self, unit: str = "neuron", count: int = 1) -> Step | None:
        """Go back to the start of the unit that the last step was part of, `count` times."""
        unit, count, samples = choose("unit", unit, UNITS), whole_number("count", count), self._trainer.count
        self._begin()
        here, start = self.position, self._timeline.start
        if unit == "epoch":
            self._timeline.seek(max(start, Position(here.epoch - count + (not here.starts_epoch))))
        elif unit == "sample":
            ordinal = here.ordinal(samples) - count + (here.steps > 0)
            self._timeline.seek(max(start, Position.of_ordinal(ordinal, samples)))
        else:
            self._repeat(count, lambda: self._back(unit))
        return self.current

    def goto(self, epoch: int | Position, sample: int = 1, *, engine: str | None = None) -> Step | None:
        """Go to just before this sample of this epoch. Going forward replays the edits that are on record.

        `engine` says who computes what is not on record yet; by default the neurons do if it is not much.
        """
        target = self._checked(epoch if isinstance(epoch, Position) else Position(epoch, sample))
        by_engine = None if engine is None else choose("engine", engine, setup.ENGINES) == "compiled"
        self._begin()
        self._timeline.seek(min(target, self._timeline.end))
        if target > self.position:
            self._advance(target, by_engine)
        return self.current

    def train(self, epochs: int = 1) -> Step | None:
        """Like step("epoch", epochs), but always on the engine."""
        target = Position(self.position.epoch + whole_number("epochs", epochs))
        self._begin()
        self._advance(target, by_engine=True)
        return self.current

    def run(self, until: Callable[[Step], object] | None = None, *, epochs: int = 10_000) -> Step | None:
        """Go on until a breakpoint, until `until(step)` is true, or for this many epochs; see `stop_reason`."""
        limit = Position(self.position.epoch + whole_number("epochs", epochs))
        self._begin()
        with deferred_interrupt() as interrupted:
            while self.position < limit and self.stop_reason == "limit":
                places = (point.earliest(self.position) for point in self.breakpoints)
                clear = self.position if until else min([limit, *filter(None, places)])
                if interrupted():
                    self.stop_reason = "interrupted"
                elif clear == self.position:
                    self._watched_step(until)
                else:
                    self._run_clear(clear)
        return self.current

    def find_divergence(self, *, epochs: int = 10_000) -> Step | None:
        """Train until just before the run goes wrong, and give the step that does; None if there is none.

        That is the first step that is not finite or, if the run ends with a huge loss, the first such loss.
        """
        self.divergence, start = "", self.position
        try:
            self.train(epochs)
            self._check_final_loss(start)
        except TrainingDiverged as error:
            self.divergence = str(error)
            step = self._step("neuron")
            self._back("neuron")
            return step
        return None

    def _check_final_loss(self, since: Position) -> None:
        """As in `fit`, a run may diverge and stay finite. The targets give the scale if its start is lost."""
        curve, targets = self._trainer.curve, self._trainer.samples.targets
        losses = {e: loss for e, loss in zip(curve.epochs, curve.loss, strict=True) if e < self.position.epoch}
        if self.stop_reason == "interrupted" or not losses:
            return
        limit = BLOW_UP * max(1, min(curve.loss[0], 1 if targets is None else np.mean(np.square(targets, dtype=float))))
        if losses[max(losses)] <= limit:
            return
        last_good = max((epoch for epoch, loss in losses.items() if loss <= limit), default=0)
        end = self.position
        self._timeline.seek(max(since, Position(last_good + 1)))
        while (step := self._step("neuron")) and self.position < end:
            if step.phase == "loss" and step.value > limit:
                raise self._stop_before(step, f"has grown to {step.value:.3g}")

    def _begin(self) -> None:
        self.hit, self.stop_reason = None, "limit"
        self._notice_edits()

    def _notice_edits(self) -> None:
        """Put on record whatever was changed behind the debugger's back."""
        trainer = self._trainer
        if len(trainer.network.parameters) != len(trainer.gradient_sum):
            raise OrderError("The network has gained a layer since this Debugger was made. Make a new Debugger.")
        if self._timeline.is_edited():
            check_optimizer(trainer.optimizer)
            _ = trainer.data  # Raises if a new loss or activation does not suit the targets.
            trainer.tally.stale, trainer.tally.finite = self.position.steps > 0, True
            self._timeline.record_edit()

    def _checked(self, target: Position) -> Position:
        epoch, sample = whole_number("The epoch", target.epoch), whole_number("The sample", target.sample)
        if sample > self._trainer.count:
            raise SettingError(f"There is no sample {sample:,}: an epoch has {counted(self._trainer.count, 'sample')}.")
        if epoch < (first := self._timeline.start.epoch):
            raise SettingError(
                f"Epoch {epoch:,} was trained before this debugger began, at epoch {first:,}. "
                "To see it, debug the network from its starting weights."
            )
        return Position(epoch, sample, whole_number("steps", target.steps, least=0))

    def _repeat(self, count: int, move: Callable[[], object]) -> None:
        with deferred_interrupt() as interrupted:
            for _ in range(count):
                if not move() or interrupted():
                    break

    def _step(self, unit: str) -> Step | None:
        target = self._trainer.after(self._trainer.program.span(self.position.steps, unit).stop)
        self._timeline.forget_edits_up_to(target)
        self._timeline.seek(target)
        return self.current

    def _back(self, unit: str) -> Step | None:
        trainer, here = self._trainer, self.position
        if here > self._timeline.start:
            sample = here if here.steps else Position.of_ordinal(here.ordinal(trainer.count) - 1, trainer.count)
            last = (here.steps or trainer.tally.last_length) - 1
            self._timeline.seek(sample._replace(steps=trainer.program.span(last, unit).start))
        return self.current

    def _watched_step(self, until: Callable[[Step], object] | None) -> None:
        before = self.position
        step, phase_start = self._step("neuron"), self._trainer.program.span(before.steps, "phase").start
        assert step is not None
        self.hit = next((point for point in self.breakpoints if point.is_hit_by(step, before, phase_start)), None)
        if self.hit or (until and until(step)):
            self.stop_reason = "breakpoint" if self.hit else "until"
            return
        self._notice_edits()  # A condition is the user's code, and may have changed something.
        if not self.position.steps and not self._trainer.is_sample_finite():
            raise self._diverged(before._replace(steps=0))

    def _run_clear(self, target: Position) -> None:
        """No breakpoint can be hit before `target`, unless a number stops being finite."""
        try:
            self._advance(target, by_engine=True)
        except TrainingDiverged:
            if not any(point.not_finite for point in self.breakpoints):
                raise
            self.stop_reason = "limit"
            self._watched_step(None)

    def _advance(self, target: Position, by_engine: bool | None = None) -> None:
        """Go forward in hops, between which Ctrl-C is heard and divergence is noticed."""
        trainer, timeline, count = self._trainer, self._timeline, self._trainer.count
        timeline.forget_edits_up_to(target)
        size = len(trainer.network.parameters)
        if by_engine is None:
            new_samples = target.ordinal(count) - timeline.end.ordinal(count)
            by_engine = new_samples > max(1, SHORT_WAY / (len(trainer.program.tasks) + size / 50))
        by_engine = by_engine and can_skip(trainer)
        with deferred_interrupt() as interrupted:
            while (here := self.position) < target:
                if here < timeline.end:
                    hop = timeline.end
                elif by_engine:
                    hop = Position(here.epoch + max(1, WORK_PER_HOP // (count * (size + 200))))
                else:
                    hop = trainer.after(trainer.length)
                timeline.seek(min(target, hop), by_engine)
                if not trainer.tally.finite:
                    raise self._diverged(here)
                if interrupted():
                    self.stop_reason = "interrupted"
                    return

    def _diverged(self, since: Position) -> TrainingDiverged:
        """Go back to just before the first step after `since` that is not finite, and describe it."""
        trainer, timeline, count = self._trainer, self._timeline, self._trainer.count
        good, bad = since.ordinal(count), self.position.ordinal(count)
        while bad - good > 1:
            middle = (good + bad) // 2
            timeline.seek(Position.of_ordinal(middle, count))
            good, bad = (middle, bad) if trainer.tally.finite else (good, middle)
        timeline.seek(max(since, Position.of_ordinal(good, count)))
        timeline.forget_after(self.position)
        # In float32 the engine overflows a little before the neurons do, which compute in float64.
        last = Position.of_ordinal(good + OVERFLOW_SAMPLES, count)
        while (step := self._step("neuron")) and step.is_finite and self.position < last:
            pass
        assert step is not None
        return self._stop_before(step, "is about to overflow" if step.is_finite else "is not finite")

    def _stop_before(self, step: Step, symptom: str) -> TrainingDiverged:
        """Undo this step, which is the one just done, and describe it."""
        trainer = self._trainer
        self._back("neuron")
        self._timeline.forget_after(self.position)
        self.stop_reason = "diverged"
        where = f"the {step.phase} step of {step.neuron.name}" if step.neuron else "the loss"
        return TrainingDiverged(
            f"Training diverged in epoch {step.epoch:,}, sample {step.sample:,}: {where} {symptom}. "
            f"{likely_cause(trainer.network, trainer.samples, trainer.optimizer)} "
            "The debugger stands just before that step.",
            step.epoch,
        )


def check_optimizer(optimizer: object) -> GradientOptimizer:
    if not isinstance(checked := setup.check_optimizer(optimizer), GradientOptimizer):
        raise SettingError(
            "Levenberg–Marquardt solves for all the weights at once, so it has no steps by neuron. "
            "Debug with sgd, adam or rmsprop."
        )
    return checked
