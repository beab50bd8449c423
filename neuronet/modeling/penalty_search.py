"""Choose the L2 penalty by trial runs that see only the training rows.

A penalty's strength is l2 × rows. That is the tightness of a prior on the weights, so the same range of
strengths suits a table of any length.
"""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from neuronet.core.arrays import Array
from neuronet.errors import TrainingDiverged, whole_number
from neuronet.modeling import splitting
from neuronet.modeling.problem import Problem
from neuronet.modeling.settings import Settings
from neuronet.network import Network
from neuronet.training.history import History
from neuronet.training.interrupts import Interrupt

STRENGTHS = (0.01, 0.1, 0.3, 1.0, 2.0, 4.0, 8.0, 16.0, 40.0, 100.0)
USUAL_STRENGTH = 1.0
FOLDS = 5
ENOUGH_JUDGES = 1500  # With this many validation rows, the remaining folds are skipped.
MOST_TRIAL_UPDATES = 3000
ROWS_PER_WEIGHT = 30  # With more, a network hardly overfits.
# Work is rows × weights × epochs for one strength. Cheap: try them all. Affordable: try a few.
CHEAP_WORK, AFFORDABLE_WORK = 1.5e9, 1.5e10


class Trial(NamedTuple):
    loss: float
    network: Network
    history: History


def choose_penalty(
    problem: Problem, settings: Settings, untrained: Network, interrupt: Interrupt
) -> tuple[float, Trial | None]:
    """The l2 with the lowest cross-validated loss, and the best trial run, which is what Ctrl-C leaves."""
    rows, weights = len(problem.train.inputs), len(untrained.parameters.values)
    if rows < splitting.FEWEST_ROWS:
        return STRENGTHS[0] / rows, None
    trials = _Trials(problem, settings, untrained, interrupt)
    work = rows * weights * trials.epochs * trials.folds
    if rows > ROWS_PER_WEIGHT * weights or work > AFFORDABLE_WORK or not trials.epochs:
        return USUAL_STRENGTH / rows, None
    losses = functools.cache(trials.losses)
    strength = _strongest_of_the_best(losses) if work <= CHEAP_WORK else _walk_downhill(lambda s: losses(s).mean())
    return strength / rows, trials.best


def _strongest_of_the_best(losses: Callable[[float], Array]) -> float:
    """A weaker penalty has to win by half a standard error over the folds: a narrow win is often luck."""
    best = min(STRENGTHS, key=lambda strength: losses(strength).mean())
    if not np.isfinite(losses(best)).all():
        return USUAL_STRENGTH
    for strength in STRENGTHS[: STRENGTHS.index(best) : -1]:
        excess = losses(strength) - losses(best)
        if np.isfinite(excess).all() and excess.mean() <= excess.std() / math.sqrt(len(excess)) / 2:
            return strength
    return best


def _walk_downhill(loss: Callable[[float], float]) -> float:
    steps, here = STRENGTHS[1::2], USUAL_STRENGTH
    while True:
        place = steps.index(here)
        better = next((near for near in steps[max(place - 1, 0) : place + 2][::-1] if loss(near) < loss(here)), None)
        if better is None:
            return here
        here = better


class _Trials:
    """Shorter runs of the same training, each judged on a fold that it did not see."""

    def __init__(self, problem: Problem, settings: Settings, untrained: Network, interrupt: Interrupt) -> None:
        self.rows, self.untrained, self.interrupt = problem.train, untrained, interrupt
        rows = len(self.rows.inputs)
        self.fold = splitting.folds(self.rows.ranking, FOLDS, untrained.seed)
        self.folds = min(FOLDS, math.ceil(ENOUGH_JUDGES * FOLDS / rows))
        full = whole_number("epochs", settings.epochs, least=0)
        batch = rows if settings.batch_size is None else whole_number("batch_size", settings.batch_size)
        self.epochs = min(full, max(math.ceil(MOST_TRIAL_UPDATES * batch / rows), min(full // 3, 30)))
        # The progress bar counts the real run's epochs, so it waits at 0.
        progress = settings.progress
        report = None if progress is None else lambda *_: progress(0, full, math.nan)
        self.settings = dataclasses.replace(settings, epochs=self.epochs, callback=None, progress=report)
        self.best: Trial | None = None

    def losses(self, strength: float) -> Array:
        return np.array([self._run(strength, fold) for fold in range(self.folds)])

    def _run(self, strength: float, fold: int) -> float:
        if self.interrupt():
            return math.inf
        taught, judges = self.rows.part(self.fold != fold), self.rows.part(self.fold == fold)
        network = self.untrained.copy()
        try:
            history = network.fit(*taught, **self.settings.fit_options(), l2=strength / len(taught.inputs))
        except TrainingDiverged:
            return math.inf
        loss = network.evaluate(*judges)["loss"]
        if self.best is None or loss < self.best.loss:
            self.best = Trial(loss, network, history)
        return loss
