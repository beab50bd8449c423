"""Default training for everything but a curve: Adam, with a weight penalty chosen by cross-validation."""

import dataclasses
import math

import numpy as np

from neuronet.modeling import splitting
from neuronet.modeling.penalty_search import choose_penalty
from neuronet.modeling.problem import Problem, Rows
from neuronet.modeling.settings import Settings
from neuronet.network import Network
from neuronet.training.history import History
from neuronet.training.interrupts import deferred_interrupt
from neuronet.training.optimizers import Optimizer

UPDATES = 9000  # Enough for a small network to settle.
MOST_WORK = 1.2e11  # Rows × weights × epochs; above the fewest epochs, this bounds the time.
FEWEST_EPOCHS, MOST_EPOCHS = 10, 1000
DROPOUT, WIDE_LAYER = 0.1, 32  # Dropout helps a classifier whose layers have neurons to spare.


def defaults(problem: Problem, settings: Settings) -> Settings:
    """The settings with every open choice made, but for the guards against overfitting, which `train` adds."""
    rows, inputs = problem.train.inputs.shape
    optimizer = settings.optimizer_name or "adam"
    if optimizer == "lm":
        return settings.with_defaults(hidden=(15, 15), activation="tanh", loss="mse", epochs=100)
    settings = settings.with_defaults(
        hidden=_hidden_layers(problem),
        activation="silu" if inputs <= 2 else "relu",
        optimizer=optimizer,
        batch_size=32 if rows < 10_000 else 128,
    )
    weights = len(settings.make_network(problem).parameters.values)
    if optimizer == "adam" and not isinstance(settings.optimizer, Optimizer):
        settings = settings.with_defaults(learning_rate=0.01 if weights < 50_000 else 0.003, schedule="cosine")
    return settings.with_defaults(epochs=_epochs(rows, settings.batch_size, weights))


def train(problem: Problem, settings: Settings) -> tuple[Network, History]:
    settings = defaults(problem, settings)
    with deferred_interrupt() as interrupt:
        network = settings.make_network(problem)
        if problem.encoding.classes and not network.loss.is_cross_entropy:
            problem = _with_one_hot_targets(problem)
        if _leaves_guards_open(settings, network):
            if problem.encoding.classes and min(network.sizes[1:-1], default=0) >= WIDE_LAYER:
                settings = dataclasses.replace(settings, dropout=DROPOUT)
            l2, trial = choose_penalty(problem, settings, network, interrupt)
            if interrupt() and trial:
                return trial.network, dataclasses.replace(trial.history, stop_reason="interrupted")
            settings = dataclasses.replace(settings, l2=l2)
        # Held-out rows may be watched for the loss curve, but must never decide when to stop.
        rows, watched = _set_some_aside(problem, settings.seed) if settings.patience else (problem.train, problem.test)
        return network, network.fit(*rows, validation=watched, **settings.fit_options())


def _hidden_layers(problem: Problem) -> tuple[int, ...]:
    """As small as does the job, since a small network can be drawn and followed."""
    rows, inputs = problem.train.inputs.shape
    if rows < splitting.FEWEST_ROWS:
        return (8,)
    if rows < 2000 and inputs <= 2:
        return (15, 15)
    if rows < 250:
        return (32, 32)
    if rows >= 2000 and inputs > 200:
        return (128,)
    return (128, 128) if rows >= 2000 and len(problem.encoding.output_names) > 10 else (64, 64)


def _epochs(rows: int, batch_size: object, weights: int) -> int:
    batches = math.ceil(rows / batch_size) if isinstance(batch_size, int) and batch_size > 0 else 1
    wanted = max(UPDATES / batches, min(90, 2_000_000 / rows))
    epochs = min(wanted, MOST_WORK / (rows * weights), MOST_EPOCHS)
    return max(FEWEST_EPOCHS, int(round(epochs, -1)))


def _leaves_guards_open(settings: Settings, network: Network) -> bool:
    """Whoever chooses a guard against overfitting, or another way to train, gets just that."""
    is_usual = settings.optimizer_name == "adam" and not isinstance(settings.optimizer, Optimizer)
    is_compiled = settings.engine == "compiled" and all(layer.activation.built_in for layer in network.layers)
    has_own_guard = any(map(settings.is_given, ("l1", "l2", "dropout", "patience", "target_loss")))
    return is_usual and is_compiled and not has_own_guard


def _with_one_hot_targets(problem: Problem) -> Problem:
    """Only the cross-entropies take class indices."""
    marks = np.eye(len(problem.encoding.output_names))
    train, test = problem.train, problem.test
    return dataclasses.replace(
        problem, train=Rows(train.inputs, marks[train.targets]), test=test and Rows(test.inputs, marks[test.targets])
    )


def _set_some_aside(problem: Problem, seed: int) -> tuple[Rows, Rows | None]:
    """Rows to train on, and a fifth of the training rows for early stopping to watch."""
    if len(problem.train.inputs) < splitting.FEWEST_ROWS:
        return problem.train, None
    aside = splitting.folds(problem.train.ranking, 5, seed) == 0
    return problem.train.part(~aside), problem.train.part(aside)
