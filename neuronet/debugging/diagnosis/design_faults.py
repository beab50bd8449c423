"""Faults that are there before training: the data does not suit the network, or the network cannot fit it."""

from typing import Any

import numpy as np

from neuronet.core.arrays import Array, as_numbers
from neuronet.core.samples import out_of_reach
from neuronet.debugging.diagnosis.case import Case, fresh_network, names
from neuronet.debugging.diagnosis.finding import Finding, listed, percent
from neuronet.debugging.diagnosis.fit_quality import FAR, FitQuality
from neuronet.network import Network


def targets_out_of_range(network: Network, y: Any) -> Finding | None:
    output, targets = network.layers[-1], as_numbers("y", y)
    activation = output.activation
    if network.loss.output in ("softmax", "linear") or not targets.size or targets.size % len(output):
        return None
    targets = targets.reshape(-1, len(output))
    if not out_of_reach(targets, activation):
        return None
    neurons = names(output, (targets.min(axis=0) < activation.low) | (targets.max(axis=0) > activation.high))
    return Finding(
        "targets_out_of_range",
        neurons,
        f"The targets of {listed(neurons)} run from {targets.min():.4g} to {targets.max():.4g}, but a "
        f"{activation.name} output stays between {activation.low:g} and {activation.high:g}.",
        "Use output_activation='linear' with loss='mse', or scale the targets into that range.",
    )


def unscaled_inputs(case: Case) -> Finding | None:
    inputs, layer = case.inputs.astype(float), case.network.layers[0]
    size, spread = np.sqrt(np.mean(inputs**2, axis=0)), np.ptp(inputs, axis=0)
    has_failed = case.has_stalled or case.has_diverged
    # A column that is mostly zero, such as a pixel at the edge, is small for a good reason.
    varies = (spread > 0) & (np.mean(inputs != 0, axis=0) > 0.5)
    is_narrow = varies & (spread < 0.02) & (has_failed or spread.max() < 0.02)
    is_off_centre = varies & (spread < 0.1 * size) & (size > 3)
    unscaled = ((size > (5 if has_failed else 12)) | is_narrow | is_off_centre) & ~layer.off
    if not unscaled.any():
        return None
    neurons, worst = names(layer, unscaled), int(np.argmax(np.where(unscaled, np.abs(np.log(size)), -1)))
    others = f"; {listed(neurons)} are all off that scale" * (len(neurons) > 1)
    return Finding(
        "unscaled_inputs",
        neurons,
        f"{layer[worst].name} runs from {inputs[:, worst].min():.4g} to {inputs[:, worst].max():.4g}, but starting "
        f"weights and learning rates suit inputs that spread over about −1 to 1{others}.",
        "Subtract each input's mean and divide by its standard deviation, as fit_curve and fit_table do, "
        "and train a new network.",
    )


def no_nonlinearity(case: Case) -> Finding | None:
    """Only a fault if the best that one layer can do is not good enough."""
    network, hidden = case.network, case.network.layers[1:-1]
    if any(layer.activation.name != "linear" for layer in hidden):
        return None
    inputs = _standardized(case.inputs)
    single = Network(
        [network.sizes[0], network.sizes[-1]], output_activation=network.layers[-1].activation, loss=network.loss.name
    )
    is_linear = single.layers[-1].activation.name == "linear" and not network.loss.is_cross_entropy
    if is_linear:
        single.biases = [case.targets.mean(axis=0)]
        single.weights = [np.linalg.lstsq(inputs, case.targets - single.biases[0])[0].T]
    else:
        single.weights[0][:] *= 0.1
        case.try_training(single, inputs=inputs, updates=4000)
    best = FitQuality(single, inputs, case.targets, case.has_classes)
    if best.is_good or not (hidden or best.is_poor):
        return None
    limit = f"The best single layer leaves {min(best.unexplained, 1):.0%} of the targets' variance unexplained."
    if hidden:
        neurons = [name for layer in hidden for name in names(layer)]
        evidence = f"Every hidden neuron ({listed(neurons)}) is linear, so the layers together act as one. {limit}"
        return Finding("no_nonlinearity", neurons, evidence, "Give the hidden layers activation='tanh' or 'relu'.")
    return Finding(
        "no_nonlinearity",
        names(network.layers[-1]),
        f"The network has no hidden layer, but the data has a pattern that no straight line follows. {limit}",
        f"Add a hidden layer: Network({[network.sizes[0], 16, network.sizes[-1]]}, activation='tanh').",
    )


def missing_bias(case: Case) -> Finding | None:
    """Only a fault if the same network does clearly better with biases."""
    network = case.network
    neurons = [name for layer in network.layers[1:] if not layer.has_bias for name in names(layer)]
    if not neurons:
        return None
    without = case.try_training(fresh_network(network, [layer.has_bias for layer in network.layers[1:]]))
    with_biases = case.try_training(fresh_network(network))
    if not min(without, case.fit.unexplained) > 1.25 * with_biases + FAR / 2:
        return None
    pinned = ""
    if not any(layer.has_bias for layer in network.layers):
        at_zero = network.predict(np.zeros((1, network.sizes[0])))[0, 0]
        pinned = f" With all inputs at 0, y0 is {at_zero:.4g}, and no weight of the first layer can change that."
    return Finding(
        "missing_bias",
        neurons,
        f"There is no bias on {listed(neurons)}.{pinned} In a short trial, the mean squared error of this shape was "
        f"{percent(without)} of the targets' variance without those biases, and {percent(with_biases)} with them.",
        "Build the network with bias=True.",
    )


def _standardized(inputs: Array) -> Array:
    spread = inputs.std(axis=0, dtype=float)
    return (inputs - inputs.mean(axis=0, dtype=float)) / np.where(spread > 0, spread, 1)
