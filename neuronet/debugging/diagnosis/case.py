"""What the checks look at: a network, some of its data, and the record of its training."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from neuronet.core.arrays import Array
from neuronet.core.layer import Layer
from neuronet.core.prediction import layer_values
from neuronet.core.samples import check_samples
from neuronet.debugging.diagnosis.fit_quality import FitQuality
from neuronet.errors import TrainingDiverged
from neuronet.network import Network
from neuronet.training import setup
from neuronet.training.backend import Trace
from neuronet.training.history import History
from neuronet.training.optimizers import Adam, GradientOptimizer

MOST_ROWS = 1000
WORK = 2e8  # Parameters × samples: what one pass or one trial may cost on the engine.
NEURON_SLOWDOWN = 2000  # A user's own activation runs on the neurons.
FEWEST_EPOCHS = 20  # A shorter run shows no trend.
WITHERED = 0.01  # Under a penalty, weights this small have been given up on purpose.


def affordable_samples(network: Network) -> int:
    is_compiled = all(layer.activation.built_in for layer in network.layers)
    return int(WORK / (network.parameter_count + 300) / (1 if is_compiled else NEURON_SLOWDOWN))


def _some_rows(count: int, most: int) -> Array:
    return np.sort(np.random.default_rng(0).choice(count, min(count, most), replace=False))


def checked_rows(network: Network, X: Any, y: Any, prefix: str = "") -> tuple[Array, Array, bool]:
    """Inputs and one target per output, of a limited number of rows; and whether the targets are classes."""
    samples = check_samples(network, X, y, prefix=prefix, check_range=False)
    samples = samples.part(_some_rows(len(samples), np.clip(affordable_samples(network), 64, MOST_ROWS)))
    targets = np.array([samples.target(row) for row in range(len(samples))])
    return samples.inputs, targets, samples.classes is not None


def fresh_network(like: Network, bias: bool | list[bool] = True) -> Network:
    """The same layers and loss, with default weights."""
    return Network(
        like.sizes, activation=[layer.activation for layer in like.layers[1:]], loss=like.loss.name, bias=bias
    )


def names(layer: Layer, chosen: Array | None = None) -> list[str]:
    """The names of the layer's neurons: all, or those where `chosen` is true."""
    return [neuron.name for neuron in layer if chosen is None or chosen[neuron.index]]


@dataclass
class Case:
    network: Network
    inputs: Array
    targets: Array
    has_classes: bool
    history: History
    validation: tuple[Array, Array] | None

    @cached_property
    def fit(self) -> FitQuality:
        return FitQuality(self.network, self.inputs, self.targets, self.has_classes)

    @cached_property
    def trace(self) -> Trace:
        return setup.trace(self.network, self.inputs, self.targets)

    @cached_property
    def at_start(self) -> "Case":
        """The same rows with the weights that the run began with; if the history has lost them, with default ones."""
        network, snapshots = self.network.copy(), self.history.snapshots
        if snapshots and snapshots[0].values.shape == network.parameters.values.shape:
            network.parameters.values[:] = snapshots[0].values
        else:
            network.parameters.values[:] = fresh_network(network).parameters.values
        network.parameters.hold_cuts()
        return replace(self, network=network, history=History())

    @property
    def hidden(self) -> list[tuple[Layer, Array]]:
        """Each hidden layer with its z, one row per sample."""
        return list(zip(self.network.layers[1:-1], self.trace.z, strict=False))

    @cached_property
    def loss(self) -> float:
        return float(self.losses(self.inputs, self.targets).mean())

    def losses(self, inputs: Array, targets: Array) -> Array:
        return self.network.loss(*layer_values(self.network, inputs)[-1], targets)

    @cached_property
    def baseline_loss(self) -> float:
        """The loss of always answering with the mean target."""
        mean = np.broadcast_to(self.targets.mean(axis=0), self.targets.shape)
        shares = np.clip(mean, 1e-9, 1 - 1e-9)
        z = np.log(shares / (1 - shares) if self.network.loss.output == "sigmoid" else shares)
        return float(self.network.loss(z, mean, self.targets).mean())

    @cached_property
    def recent_progress(self) -> float | None:
        """The share by which the loss fell over the second half of the run."""
        losses = self.history.loss
        if len(losses) < FEWEST_EPOCHS:
            return None
        middle, span = len(losses) // 2, len(losses) // 8
        return float(1 - np.median(losses[-span:]) / np.median(losses[middle - span : middle]))

    @property
    def has_diverged(self) -> bool:
        return self.history.stop_reason == "diverged" or not np.isfinite([self.loss, *self.history.loss[-1:]]).all()

    @property
    def has_stalled(self) -> bool:
        if self.history.stop_reason == "converged":
            return True
        least = 0.25 if self.fit.unexplained > 0.9 else 0.05  # Creeping down to the loss of the mean is no progress.
        return self.recent_progress is not None and self.recent_progress < least

    @property
    def is_learning(self) -> bool:
        """Most of the way to a fit, and still gaining."""
        return self.fit.unexplained < 0.25 and (self.recent_progress or 0) > 0.15

    def try_training(
        self,
        network: Network,
        optimizer: GradientOptimizer | None = None,
        *,
        batch_size: int = 32,
        updates: int = 2000,
        inputs: Array | None = None,
        l2: float = 0.0,
    ) -> float:
        """Train another network briefly, to test a suspected cause. Returns the share that it leaves unexplained."""
        inputs = self.inputs if inputs is None else inputs
        batch_size = min(batch_size, len(inputs))
        epochs = max(1, min(updates * batch_size, affordable_samples(network)) // len(inputs))
        output = network.layers[-1].activation  # A few rows may stray further out of its range than fit allows.
        targets = self.targets if network.loss.is_cross_entropy else np.clip(self.targets, output.low, output.high)
        optimizer = optimizer or Adam(0.02)
        try:
            network.fit(inputs, targets, epochs=epochs, batch_size=batch_size, optimizer=optimizer, l2=l2)
        except TrainingDiverged:
            return np.inf
        return FitQuality(network, inputs, self.targets, self.has_classes).unexplained
