"""Making networks for the bench, and changing one in place."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from neuronet.core.activations import Activation
from neuronet.errors import SettingError
from neuronet.modeling.fitting import start_network
from neuronet.modeling.settings import Settings
from neuronet.network import Network
from neuronet.training.optimizers import Optimizer
from visualize.workbench import limits
from visualize.workbench.dataset import Dataset


def with_defaults(dataset: Dataset, settings: Settings) -> Settings:
    """The workbench's choices for what the user left open: small enough to watch, and quick to learn."""
    rows, inputs = dataset.problem.train.inputs.shape
    hidden = (15, 15) if inputs == 1 else (8, 8) if dataset.dimensions == 2 else (12, 12) if inputs <= 12 else (32,)
    if not isinstance(settings.optimizer, Optimizer):
        name = settings.optimizer_name or "adam"
        if name == "lm":
            raise SettingError("The workbench steps through backpropagation. Use the optimizer sgd, adam or rmsprop.")
        rate = 0.03 if name == "sgd" else 0.01 if dataset.dimensions == 2 else 0.003
        settings = settings.with_defaults(optimizer=name, learning_rate=rate)
    return settings.with_defaults(
        hidden=hidden,
        activation="tanh",
        batch_size=16 if rows < 5000 else 64,
    )


def new_network(dataset: Dataset, settings: Settings) -> Network:
    settings, encoding = with_defaults(dataset, settings), dataset.problem.encoding
    limits.check_shape([len(encoding.input_names), *(settings.hidden or ()), len(encoding.output_names)])
    if dataset.is_empty:  # The recipes look at the rows.
        return settings.make_network(dataset.problem)
    return start_network(dataset.problem, settings)


def rebuilt(
    old: Network, dataset: Dataset, hidden: Sequence[int], activations: Sequence[Activation], seed: int
) -> Network:
    """A network like `old` with new weights, for these hidden layers and this dataset's inputs."""
    first, output = old.layers[1], old.layers[-1]
    shared: dict[str, Any] = {"activation": list(activations) or "tanh", "seed": seed, "dtype": old.dtype.name}
    shared |= {"bias": first.has_bias, "init": first.init if first.init in ("uniform", "normal") else None}
    if dataset.is_bare:
        limits.check_shape(sizes := [old.sizes[0], *hidden, len(output)])
        new = Network(sizes, **shared)
        new.labels = {name: label for name, label in old.labels.items() if not name.startswith("h")}
    else:
        new = new_network(dataset, dataclasses.replace(Settings(**shared), hidden=tuple(hidden)))
    new.layers[-1].activation, new.chosen_loss = output.activation, old.chosen_loss
    return new


def become(network: Network, other: Network) -> None:
    """Make `network` equal to `other`, since a notebook holds the object. If the sizes stay, so do the neurons."""
    if network.sizes != other.sizes or network.dtype != other.dtype:
        vars(network).update(vars(other.copy()))
        return
    for name, array in vars(other.parameters).items():
        getattr(network.parameters, name)[:] = array
    for layer, model in zip(network.layers, other.layers, strict=True):
        layer.off[:], layer.has_bias = model.off, model.has_bias
        if layer.previous:
            layer.activation = model.activation
    network.seed, network.epochs_trained, network.chosen_loss = other.seed, other.epochs_trained, other.chosen_loss
    network.labels = dict(other.labels)
