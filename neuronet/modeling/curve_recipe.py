"""Default training for one input and one output: Levenberg–Marquardt from the start that explains the data best."""

import numpy as np

from neuronet.core.limits import parameter_count
from neuronet.core.losses import SQUARED_LOSSES, get_loss
from neuronet.modeling.curve_starts import Start, best_start
from neuronet.modeling.problem import Problem, Rows
from neuronet.modeling.settings import OPTIMIZER_OPTIONS, Settings
from neuronet.network import Network
from neuronet.training.history import History
from neuronet.training.interrupts import deferred_interrupt
from neuronet.training.optimizers import Optimizer
from neuronet.training.setup import choose_backend

MOST_LM_WEIGHTS = 1200  # Above this the default is Adam.
MOST_TRIAL_WEIGHTS = 600
MOST_LM_ROWS = 1000  # Above this, neighbouring points are averaged.
EXACT_LOSS = 1e-12  # In variances of y.


def defaults(problem: Problem, settings: Settings) -> Settings:
    """The settings with every open choice made."""
    settings = settings.with_defaults(hidden=(15, 15), activation="tanh")
    settings = settings.with_defaults(optimizer=settings.optimizer_name or ("lm" if _suits_lm(settings) else "adam"))
    if settings.optimizer_name == "lm":
        return settings.with_defaults(epochs=400, target_loss=EXACT_LOSS)
    rows = len(problem.train.inputs)
    batch_size = 1 if settings.optimizer_name == "sgd" and not settings.momentum else 16 if rows < 10_000 else 128
    return settings.with_defaults(epochs=min(max(4_000_000 // rows, 20), 1000), batch_size=batch_size)


def _suits_lm(settings: Settings) -> bool:
    wants_gradient_steps = any(map(settings.is_given, (*OPTIMIZER_OPTIONS, "batch_size")))
    is_squared = get_loss(settings.loss or "mse").name in SQUARED_LOSSES
    is_small = parameter_count([1, *settings.hidden_sizes, 1]) <= MOST_LM_WEIGHTS
    return is_squared and is_small and not (wants_gradient_steps or settings.l1 or settings.dropout)


def train(problem: Problem, settings: Settings) -> tuple[Network, History]:
    given, settings, rows = settings, defaults(problem, settings), problem.train
    network, is_named = Start().network(problem, settings), not isinstance(settings.optimizer, Optimizer)
    backend = choose_backend(network, settings.engine)  # Compiles now, while Ctrl-C still acts at once.
    if is_named and settings.optimizer_name != "lm" and given.learning_rate is None:
        settings = settings.with_defaults(schedule="cosine")
    options = settings.fit_options()
    with deferred_interrupt():
        if is_named and settings.optimizer_name == "lm":
            rows = _averaged(rows)
            is_quick = backend.name == "compiled" and network.parameter_count <= MOST_TRIAL_WEIGHTS
            if is_quick and settings.hidden_sizes and settings.init is None and settings.l2 is None:
                start = best_start(problem, settings, rows, may_use_sines=given.activation is None)
                network = start.network(problem, settings)
        # Test rows may be watched for the loss curve, but must never decide when to stop.
        return network, network.fit(*rows, validation=None if settings.patience else problem.test, **options)


def notes(problem: Problem, history: History) -> list[str]:
    """What the user should know to read the loss curve."""
    if history.optimizer_name == "lm" and history.batch_size < len(problem.train.inputs):
        return [f"Trained on the means of {history.batch_size:,} groups of neighbouring points; scored on every point."]
    return []


def _averaged(rows: Rows) -> Rows:
    """At most MOST_LM_ROWS means. Each group is narrow in x as well as small, so sparse stretches keep their points."""
    count, half = len(rows.inputs), MOST_LM_ROWS // 2
    if count <= MOST_LM_ROWS:
        return rows
    order = np.argsort(rows.inputs[:, 0], kind="stable")
    x, y = rows.inputs[order], rows.targets[order]
    groups = np.arange(count) * half // count + ((x[:, 0] - x[0]) / np.ptp(x) * half).astype(int)
    _, starts, sizes = np.unique(groups, return_index=True, return_counts=True)
    return Rows(*(np.add.reduceat(values, starts) / sizes[:, None] for values in (x, y)))
