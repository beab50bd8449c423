"""The fit loop: epochs, validation, snapshots, and every reason to stop."""

import functools
import math
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuronet.core.arrays import Array
from neuronet.core.graph import NeuronGraph
from neuronet.core.samples import Samples
from neuronet.errors import TrainingDiverged
from neuronet.training.backend import Backend, Plan, Scores
from neuronet.training.compiled_backend import CompiledBackend
from neuronet.training.divergence import likely_cause
from neuronet.training.history import History, StopReason
from neuronet.training.interrupts import Interrupt, deferred_interrupt
from neuronet.training.levenberg_marquardt import Solver
from neuronet.training.optimizers import GradientOptimizer, LevenbergMarquardt, Optimizer

# Called after each epoch with its number, counted from 1, and the history. Returning True stops training.
Callback = Callable[[int, History], Any]
# Called a few times a second with the epochs done, the epochs asked for, and the latest loss (NaN at first).
# In the last call, however the run ends, the two counts are equal.
Progress = Callable[[float, int, float], None]

BLOW_UP = 1e12  # A run that ends with its loss this many times higher has diverged, though it is still finite.
MOST_EPOCHS_AT_ONCE = 1 << 16
SECONDS_BETWEEN_REPORTS = 0.1


@dataclass(kw_only=True)
class Run:
    """One call of `fit`, with its arguments already checked."""

    graph: NeuronGraph
    backend: Backend
    samples: Samples
    validation: Samples | None
    optimizer: Optimizer
    plan: Plan
    epochs: int
    patience: int | None
    callback: Callback | None
    progress: Progress | None
    history: History

    def __post_init__(self) -> None:
        self.train_epochs: Callable[..., Scores]
        self.quick_epochs = 0  # So many epochs are over too soon to come back here for their snapshots.
        if isinstance(self.optimizer, LevenbergMarquardt):
            self.train_epochs = Solver(self.graph, self.backend, self.samples, self.optimizer, self.plan).train
        else:
            assert isinstance(self.optimizer, GradientOptimizer)
            self.train_epochs = functools.partial(self.backend.train, self.samples, self.optimizer, self.plan)
            if isinstance(self.backend, CompiledBackend):
                self.quick_epochs = self.backend.epochs_per_slice(self.samples)
            if (epoch := self.optimizer.state(self.graph).epochs) and not self.optimizer.factor(epoch):
                warnings.warn("The schedule has brought the learning rate to 0. Pass a new optimizer.", stacklevel=4)
        self.epochs_before = self.graph.epochs_trained
        self.last_epoch = self.history.epochs + self.epochs
        self.best: tuple[float, int, Array] | None = None  # The lowest watched loss, its epoch and weights.
        self.interrupt = Interrupt()
        self.reported = time.perf_counter()
        self.history.loss_name, self.history.engine = self.graph.loss.name, self.backend.name
        self.history.batch_size, self.history.l2 = self.plan.batch_size, self.plan.l2
        self.history.note_optimizer(self.optimizer)

    def train(self) -> History:
        history, started = self.history, time.perf_counter()
        self.graph.parameters.hold_cuts()
        history.add_snapshot(self.graph.parameters.values)
        try:
            with deferred_interrupt() as self.interrupt:
                history.stop_reason = self._train_until_stopped()
        except KeyboardInterrupt:
            history.stop_reason = "interrupted"
        finally:
            history.seconds += time.perf_counter() - started
            if self.progress:
                done = self.graph.epochs_trained - self.epochs_before
                self.progress(done, done, self._last_loss())
        history.best_epoch = None
        if self.best:
            _, history.best_epoch, self.graph.parameters.values[:] = self.best
        history.add_snapshot(self.graph.parameters.values)
        if self.backend.name == "compiled":
            self.graph.last_target = None  # The gradients on the neurons belong to the old weights.
        if not self.best and history.loss and history.loss[-1] > BLOW_UP * max(history.loss[0], 1):
            raise self._diverged(history.epochs, f"the loss grew from {history.loss[0]:.3g} to {history.loss[-1]:.3g}")
        if history.stop_reason == "interrupted":
            message = f"Training was interrupted after {history.epochs:,} epochs; the network keeps what it learned."
            warnings.warn(message, stacklevel=3)
        return history

    def _train_until_stopped(self) -> StopReason:
        history, target = self.history, self.plan.target_loss
        is_watched = self.validation is not None or self.patience is not None or self.callback is not None
        longest = 1 if is_watched else MOST_EPOCHS_AT_ONCE
        while (first := history.epochs) < self.last_epoch:
            end = min(self.last_epoch, first + longest)
            end = min(end, max(next(history.snapshots_due(end), end), first + self.quick_epochs))
            on_the_way = list(history.snapshots_due(end - 1))
            scores = self._train_finite(end - first, [epoch - first for epoch in on_the_way])
            if scores is None:  # Something went wrong in these epochs; close in on where.
                longest = (end - first) // 2
                continue
            if not scores.loss or not self._record(scores):
                return "interrupted" if self.interrupt() else "converged"
            for epoch, values in zip(on_the_way, scores.kept, strict=False):
                history.add_snapshot(values, epoch)
            if any(history.snapshots_due(history.epochs)):
                history.add_snapshot(self.graph.parameters.values)
            out_of_patience = self._out_of_patience()
            if self.callback is not None and _says_stop(self.callback(history.epochs, history)):
                return "callback"
            if target is not None and history.loss[-1] <= target:
                return "target_loss"
            if out_of_patience:
                return "early_stopping"
            if self._pulse(0):
                return "interrupted"
        return "epochs"

    def _train_finite(self, epochs: int, keep: list[int]) -> Scores | None:
        """Train, but undo it all if a loss or a weight stops being finite."""
        graph, values, state = self.graph, self.graph.parameters.values, self.optimizer.state(self.graph)
        saved = values.copy(), state.copy(), graph.epochs_trained
        self.optimizer.check()
        scores = self.train_epochs(epochs, self._pulse, keep) if keep else self.train_epochs(epochs, self._pulse)
        if all(map(math.isfinite, scores.loss[-1:])) and np.isfinite(values).all():
            return scores
        values[:], graph.epochs_trained = saved[0], saved[2]
        state.restore(saved[1])
        if epochs > 1:
            return None
        self.history.add_snapshot(values)
        raise self._diverged(self.history.epochs + 1, "the loss or a weight is no longer finite")

    def _diverged(self, epoch: int, symptom: str) -> TrainingDiverged:
        self.history.stop_reason = "diverged"
        cause = likely_cause(self.graph, self.samples, self.optimizer)
        message = f"Training diverged in epoch {epoch:,}: {symptom}. {cause} The network keeps its last finite weights."
        return TrainingDiverged(message, epoch, self.history, self.graph)

    def _record(self, scores: Scores) -> bool:
        """Add the epochs to the history. False if Ctrl-C cut the validation short."""
        history = self.history
        if self.validation is not None:
            held_out = self.backend.evaluate(self.validation, lambda _: self.interrupt())
            if not held_out.loss:
                return False
            history.validation_loss += held_out.loss
            if self.samples.classes is not None and self.validation.classes is not None:
                history.validation_accuracy += held_out.accuracy
        history.loss += scores.loss
        if self.samples.classes is not None:
            history.accuracy += scores.accuracy
        return True

    def _out_of_patience(self) -> bool:
        if self.patience is None:
            return False
        if self.validation is not None:
            watched = self.history.validation_loss[-1]
        else:  # The epoch's own loss was measured while the weights were still moving.
            watched = min(self.backend.evaluate(self.samples, lambda _: self.interrupt()).loss, default=math.inf)
        if self.best is None or watched < self.best[0]:
            self.best = watched, self.history.epochs, self.graph.parameters.values.copy()
        return self.history.epochs - self.best[1] >= self.patience

    def _pulse(self, share_of_epoch: float) -> bool:
        if self.progress and (now := time.perf_counter()) - self.reported >= SECONDS_BETWEEN_REPORTS:
            self.reported = now
            done = self.graph.epochs_trained - self.epochs_before + share_of_epoch
            self.progress(done, self.epochs, self._last_loss())
        return self.interrupt()

    def _last_loss(self) -> float:
        return self.history.loss[-1] if self.history.loss else math.nan


def _says_stop(answer: object) -> bool:
    """Only True stops, not whatever a one-line callback happens to return."""
    return isinstance(answer, bool | np.bool_) and bool(answer)
