"""Faults that show in the neurons: in their weights, their z and their deltas."""

from collections import defaultdict

import numpy as np

from neuronet.core.activations import SOFTMAX
from neuronet.core.arrays import Array, counted
from neuronet.core.layer import Layer
from neuronet.debugging.diagnosis.case import WITHERED, Case, names
from neuronet.debugging.diagnosis.finding import Finding, listed
from neuronet.training.backend import Trace

FLAT = 0.05  # A slope below this share of the activation's steepest is flat.
FRESH_START = "Start again from the default weights"


def identical_neurons(case: Case) -> Finding | None:
    groups = [group for layer in case.network.layers[1:-1] for group in _copies(layer)]
    is_penalised = case.history.l2 or case.history.optimizer_name == "lm"
    # A penalty makes spare neurons alike on purpose.
    if not groups or (is_penalised and not any(map(_copies, case.at_start.network.layers[1:-1]))):
        return None
    more = f" There are {len(groups)} such groups." * (len(groups) > 1)
    return Finding(
        "identical_neurons",
        [name for group in groups for name in group],
        f"{listed(groups[0])} have the same weights and bias, so together they do the work of one neuron.{more}",
        "Start from random weights, such as init='xavier': neurons that start alike get the same updates "
        "and stay alike.",
    )


def _copies(layer: Layer) -> list[list[str]]:
    parameters = np.column_stack([layer.weights, layer.biases])
    sizes = np.abs(parameters).max(axis=1, keepdims=True) + 1e-30
    keys = np.column_stack([parameters / sizes, np.log(sizes)]).round(6) + 0.0  # Adding 0 turns −0 into 0.
    groups = defaultdict(list)
    for neuron, key in zip(layer, keys, strict=True):
        if not neuron.is_off:
            groups[key.tobytes()].append(neuron.name)
    return [group for group in groups.values() if len(group) > 1]


def dead_neurons(case: Case) -> Finding | None:
    """A few ReLU neurons are idle in most networks. It matters when many are, or when one is far from waking."""
    neurons: list[str] = []
    layers = [*case.hidden, (case.network.layers[-1], case.trace.z[-1])]
    for layer, z in layers:
        if layer.activation.name != "relu":
            continue
        dead = (z.max(axis=0) <= 0) & ~layer.off
        if case.history.l2:
            dead &= np.abs(layer.weights).max(axis=1) >= WITHERED
        if layer.next is None:
            dead &= case.targets.max(axis=0) > 0
        is_far = dead & (z.max(axis=0) < -np.maximum(1, np.ptp(z, axis=0)))
        if layer.next is None or is_far.any() or dead.mean() > (0.35 if case.has_stalled else 0.75):
            neurons += names(layer, dead)
    if not neurons:
        return None
    output = ", and use a linear output" * neurons[-1].startswith("y")
    return Finding(
        "dead_neurons",
        neurons,
        f"{counted(len(neurons), 'ReLU neuron')} never had z above 0 on {counted(len(case.inputs), 'sample')}: "
        f"{listed(neurons)}. There the output and the slope are both 0, so no gradient can revive a neuron.",
        f"{FRESH_START} with activation='leaky_relu' or a lower learning rate{output}.",
    )


def saturated_neurons(case: Case) -> Finding | None:
    found = [(layer, z, _saturated_hidden(layer, z)) for layer, z in case.hidden]
    found.append((case.network.layers[-1], case.trace.z[-1], _saturated_outputs(case)))
    neurons = [name for layer, _, saturated in found for name in names(layer, saturated)]
    if not neurons:
        return None
    usual = np.median(np.abs(np.hstack([z[:, saturated] for _, z, saturated in found])))
    output = " For classes, a cross-entropy loss avoids the output's flat ends." * neurons[-1].startswith("y")
    return Finding(
        "saturated_neurons",
        neurons,
        f"The z of {listed(neurons)} is typically ±{usual:.3g}, far out where the activation is flat, "
        "so almost no gradient gets through.",
        f"{FRESH_START}, which are small, and keep inputs and targets near ±1 and the rate moderate.{output}",
    )


def _relative_slopes(layer: Layer, z: Array) -> Array:
    """Slopes as shares of the steepest; ones for an activation that does not flatten at both ends."""
    activation = layer.activation
    if activation is SOFTMAX:
        return 4 * activation.slope(z)
    steepest = np.abs(activation.slope(np.linspace(-3, 3, 13))).max()
    flattens = np.abs(activation.slope(np.array([-20.0, 20.0]))).max() < FLAT * steepest
    return np.abs(activation.slope(z)) / steepest if flattens else np.ones_like(z)


def _saturated_hidden(layer: Layer, z: Array) -> Array:
    slopes = _relative_slopes(layer, z)
    saturated = (np.mean(slopes < FLAT, axis=0) >= 0.7) & ~layer.off
    is_pinned = saturated & (np.quantile(slopes, 0.8, axis=0) < FLAT**2)
    return saturated & (is_pinned.any() or saturated.mean() >= 0.5)


def _saturated_outputs(case: Case) -> Array:
    """A saturated output is fine where it is right. A cross-entropy cancels the slope."""
    squares = case.fit.squares
    is_flat = _relative_slopes(case.network.layers[-1], case.trace.z[-1]) < FLAT
    is_mostly_flat = (squares * is_flat).sum(axis=0) > 0.7 * squares.sum(axis=0)
    return is_mostly_flat & (squares.mean(axis=0) > 0.1) & (not case.network.loss.is_cross_entropy)


def _delta_sizes(trace: Trace) -> Array:
    """The usual length of each layer's vector of deltas."""
    return np.array([np.linalg.norm(deltas, axis=1).mean() for deltas in trace.deltas])


def _layers_where(case: Case, chosen: Array) -> list[str]:
    layers = zip(case.network.layers[1:], chosen, strict=True)
    return [name for layer, is_chosen in layers if is_chosen for name in names(layer, ~layer.off)]


def vanishing_gradients(case: Case) -> Finding | None:
    sizes = _delta_sizes(case.trace)
    is_deep = len(sizes) > 3
    neurons = _layers_where(case, sizes < sizes[-1] * (1e-2 if is_deep and case.has_stalled else 2e-3))
    if len(sizes) < 3 or not neurons:
        return None
    if not is_deep and case.history.snapshots:
        at_start = _delta_sizes(case.at_start.trace)
        if at_start.min() > 1e-2 * at_start[-1]:  # Weights that withered on a plateau are its effect, not its cause.
            return None
    return Finding(
        "vanishing_gradients",
        neurons,
        f"The deltas shrink from {sizes[-1]:.2g} at the output to {sizes.min():.2g} in layer {sizes.argmin() + 1}, "
        f"so {listed(neurons)} hardly learn.",
        f"{FRESH_START} with activation='tanh' or 'relu', or with fewer layers.",
    )


def exploding_gradients(case: Case) -> Finding | None:
    """An explosion may leave no trace but dead neurons, so a run whose loss shot up is also examined at its start."""
    has_shot_up = case.history.snapshots and max(case.history.loss, default=0) > 10 * case.baseline_loss
    return _explosion(case, "The") or (_explosion(case.at_start, "At the start, the") if has_shot_up else None)


def _explosion(case: Case, opening: str) -> Finding | None:
    remedy = f"{FRESH_START}, which keep the deltas level from layer to layer, and use a lower learning rate."
    sizes = _delta_sizes(case.trace)
    if neurons := _layers_where(case, ~np.isfinite(sizes)):
        evidence = f"{opening} deltas of {listed(neurons)} are too large for floating point, or are NaN."
        return Finding("exploding_gradients", neurons, evidence, remedy)
    # A sharp boundary also magnifies deltas, but only in a network that has learned something.
    neurons = _layers_where(case, sizes > 30 * sizes[-1])
    if not neurons or case.fit.unexplained < 0.9:
        return None
    evidence = (
        f"{opening} deltas grow from {sizes[-1]:.2g} at the output to {sizes.max():.2g} in layer "
        f"{sizes.argmax() + 1}, so a step that suits the output throws {listed(neurons)} far off."
    )
    return Finding("exploding_gradients", neurons, evidence, remedy)


def broken_weights(layers: tuple[Layer, ...]) -> Finding | None:
    """Weights that are already infinite or NaN, which leave nothing else to measure."""
    neurons = [
        name
        for layer in layers[1:]
        for name in names(layer, ~(np.isfinite(layer.weights).all(axis=1) & np.isfinite(layer.biases)))
    ]
    if not neurons:
        return None
    evidence = f"A weight or the bias of {listed(neurons)} is infinite or NaN."
    return Finding("exploding_gradients", neurons, evidence, f"{FRESH_START}, with a lower learning rate.")
