"""Finding the weights that a model had along the way. Its file holds none, but a fit can often be repeated."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from neuronet.errors import NeuronetError
from neuronet.modeling.fitting import fit_problem
from neuronet.modeling.model import Model
from neuronet.modeling.problem import Problem
from neuronet.modeling.settings import Settings
from neuronet.network import Network
from neuronet.training.history import History

MOST_WORK = 3e9  # Weights × samples × epochs that an export may spend on one run.


def affordable_epochs(network: Network, samples: int) -> float:
    is_compiled = all(layer.activation.built_in for layer in network.layers)
    return MOST_WORK / (samples * (len(network.parameters) + 200) * (1 if is_compiled else 5000))


def retraced(model: Model, problem: Problem) -> History | None:
    """A history with snapshots that ends in the model's weights, if one can be had."""
    final = model.network.parameters.values
    for history in _candidates(model, problem):
        if len(history.snapshots) > 1 and np.allclose(history.snapshots[-1].values, final, rtol=1e-6, atol=1e-9):
            return history
    return None


def _candidates(model: Model, problem: Problem) -> Iterator[History]:
    network, history = model.network, model.history
    yield history
    if not 0 < history.epochs <= affordable_epochs(network, len(problem.train.inputs)):
        return
    shape: dict[str, Any] = {"hidden": network.sizes[1:-1], "seed": network.seed, "dtype": network.dtype.name}
    named: dict[str, Any] = {"activation": [layer.activation for layer in network.layers[1:-1]] or None}
    on_record = {
        "optimizer": history.optimizer_name,
        **{name: getattr(history, name) for name in ("schedule", "learning_rate", "batch_size", "epochs", "l2")},
        **{name: value for name in ("momentum", "nesterov") if (value := history.optimizer_settings.get(name))},
        "loss": network.loss.name,
    }
    for options in ({}, named, named | on_record):
        with suppress(NeuronetError):
            yield fit_problem(problem, Settings(**shape, **options)).history
