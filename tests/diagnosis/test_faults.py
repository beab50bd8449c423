"""For each code: the fault is found, and the remedy makes the network learn."""

import re

import numpy as np
import pytest

from neuronet import (
    SGD,
    Adam,
    History,
    LevenbergMarquardt,
    LinearDecay,
    Network,
    TrainingDiverged,
    datasets,
    diagnose,
    fit_formula,
)
from neuronet.debugging.diagnosis import neuron_marks

X = np.linspace(-1, 1, 100)[:, None]
PARABOLA, WAVE = X**2, np.sin(3 * X)
XOR = datasets.xor()
SIGMOID = {"activation": "sigmoid", "output_activation": "sigmoid"}
DEEP = [1, *[16] * 8, 1]

pytestmark = pytest.mark.parametrize("seed", [0, 1, 2])


def train(net, X, y, **options):
    try:
        return net.fit(X, y, **options)
    except TrainingDiverged as error:
        return error.history


def finding(code, net, X, y, **options):
    """Trains if there are options, and gives the one finding with this code."""
    findings = diagnose(net, X, y, history=train(net, X, y, **options) if options else None)
    assert code in [each.code for each in findings]
    return next(each for each in findings if each.code == code)


def learns(net, X, y, **options):
    history = net.fit(X, y, **options)
    return np.mean((net.predict(X).ravel() - np.ravel(y)) ** 2) < 0.05 * np.var(y) and not diagnose(
        net, X, y, history=history
    )


def test_dead_neurons(seed):
    net, options = Network([1, 8, 1], activation="relu", seed=seed), {"epochs": 100, "batch_size": 10}
    net.biases[0][:] = -5
    found = finding("dead_neurons", net, X, PARABOLA, **options)
    assert found.neurons == [f"h1.{index}" for index in range(8)]
    assert neuron_marks([found])["h1.3"] == "dead" and "leaky_relu" in found.remedy
    assert learns(Network([1, 8, 1], activation="leaky_relu", seed=seed), X, PARABOLA, **options)


def test_saturated_neurons(seed):
    net, options = Network([2, 8, 1], **SIGMOID, seed=seed), {"epochs": 2000, "optimizer": SGD(1)}
    net.weights[0] *= 100
    net.biases[0][:] = 100
    assert len(finding("saturated_neurons", net, *XOR, **options).neurons) >= 6
    assert learns(Network([2, 8, 1], **SIGMOID, seed=seed), *XOR, **options)


def test_an_output_saturated_at_the_wrong_end(seed):
    net = Network([2, 8, 1], output_activation="sigmoid", seed=seed)
    net["y0"].bias = 15
    found = finding("saturated_neurons", net, *XOR, epochs=1000, optimizer=SGD(0.2))
    assert found.neurons == ["y0"] and "cross-entropy" in found.remedy
    net.loss = "binary_cross_entropy"
    assert learns(net, *XOR, epochs=1000, optimizer=SGD(0.2))


def test_identical_neurons(seed):
    options = {"epochs": 2000, "optimizer": SGD(1)}
    found = finding("identical_neurons", Network([2, 4, 1], **SIGMOID, init="zero", seed=seed), *XOR, **options)
    assert found.neurons == ["h1.0", "h1.1", "h1.2", "h1.3"]
    assert learns(Network([2, 4, 1], **SIGMOID, init="xavier", seed=seed), *XOR, **options)


def test_vanishing_gradients(seed):
    options = {"epochs": 100, "batch_size": 10, "optimizer": SGD(0.02)}
    found = finding("vanishing_gradients", Network(DEEP, activation="sigmoid", seed=seed), X, WAVE, **options)
    assert "h1.0" in found.neurons and "h8.0" not in found.neurons
    assert learns(Network(DEEP, activation="tanh", seed=seed), X, WAVE, **options)


def test_exploding_gradients(seed):
    options = {"epochs": 200, "batch_size": 10, "optimizer": SGD(0.01)}
    net = Network(DEEP, activation="relu", init="normal", seed=seed)
    assert "h1.0" in finding("exploding_gradients", net, X, WAVE).neurons
    assert "h1.0" in finding("exploding_gradients", net, X, WAVE, **options).neurons
    assert learns(Network(DEEP, activation="relu", seed=seed), X, WAVE, **options)


@pytest.mark.parametrize(("kind", "rate"), [(SGD, 2.0), (Adam, 1.0)])
def test_learning_rate_too_high(seed, kind, rate):
    net = Network([1, 15, 15, 1], seed=seed)
    found = finding("learning_rate_too_high", net, X, WAVE, epochs=100, batch_size=5, optimizer=kind(rate))
    advised = float(re.search(r"rate of ([\d.]+)\.$", found.remedy)[1])
    assert learns(Network([1, 15, 15, 1], seed=seed), X, WAVE, epochs=100, batch_size=5, optimizer=kind(advised))


def test_a_rate_that_is_only_somewhat_too_high(seed):
    net = Network([1, 10, 1], seed=seed)
    found = finding("learning_rate_too_high", net, X, WAVE, epochs=200, optimizer=SGD(0.18))
    assert "0.018" in found.remedy and learns(net, X, WAVE, epochs=200, optimizer=SGD(0.018))


def test_an_explosion_that_left_only_dead_neurons(seed):
    net = Network([1, *[8] * 8, 1], activation="relu", seed=seed)
    net.weights = [4 * matrix for matrix in net.weights]
    assert finding("exploding_gradients", net, X, WAVE, epochs=50, optimizer=SGD(0.01))


def test_a_penalty_that_is_too_strong(seed):
    options = {"epochs": 400, "batch_size": 10, "optimizer": SGD(0.05)}
    net = Network([1, 16, 1], activation="relu", seed=seed)
    assert "l2=1" in finding("stuck", net, X, PARABOLA, l2=1, **options).remedy
    assert learns(Network([1, 16, 1], activation="relu", seed=seed), X, PARABOLA, l2=1e-4, **options)


def test_a_rising_loss_alone_shows_too_high_a_rate(seed):
    history = History(loss=[0.3, 0.9, 2.0, 7.0, 30.0])
    findings = diagnose(Network([1, 4, 1], seed=seed), X, PARABOLA, history=history)
    assert [each.code for each in findings] == ["learning_rate_too_high"]


@pytest.mark.parametrize(("scale", "shift"), [(500, 1000), (1e-4, 0), (1, 2000)])
def test_unscaled_inputs(seed, scale, shift):
    inputs = np.hstack([np.random.default_rng(seed).uniform(-1, 1, X.shape), scale * X + shift])
    options = {"epochs": 100, "optimizer": SGD(0.03)}
    assert finding("unscaled_inputs", Network([2, 15, 1], seed=seed), inputs, PARABOLA, **options).neurons == ["x1"]
    scaled = (inputs - inputs.mean(axis=0)) / inputs.std(axis=0)
    assert learns(Network([2, 15, 1], seed=seed), scaled, PARABOLA, **options)


def test_targets_out_of_range(seed):
    found = finding("targets_out_of_range", Network([1, 8, 1], **SIGMOID, seed=seed), X, 5 * WAVE)
    assert found.neurons == ["y0"] and "between 0 and 1" in found.evidence
    assert learns(Network([1, 8, 1], activation="sigmoid", output_activation="linear", seed=seed), X, 5 * WAVE)


def test_missing_bias(seed):
    either, options = np.array([0, 1, 1, 1]), {"epochs": 1000, "optimizer": SGD(1)}
    found = finding("missing_bias", Network([2, 1], **SIGMOID, bias=False, seed=seed), XOR[0], either, **options)
    assert found.neurons == ["y0"] and "y0 is 0.5" in found.evidence
    assert learns(Network([2, 1], **SIGMOID, bias=True, seed=seed), XOR[0], either, **options)
    assert finding("missing_bias", Network([2, 1], **SIGMOID, bias=False, seed=seed), [[0, 0]], [0])


@pytest.mark.parametrize("sizes", [[2, 1], [2, 16, 1]])
def test_no_nonlinearity(seed, sizes):
    found = finding("no_nonlinearity", Network(sizes, activation="linear", seed=seed), *XOR, epochs=300)
    assert len(found.neurons) == sizes[1]
    assert learns(Network([2, 16, 1], activation="tanh", seed=seed), *XOR, epochs=300)


def test_overfitting(seed):
    random = np.random.default_rng(seed)
    rows, held_out = ((x, np.sin(3 * x) + random.normal(0, 0.5, x.shape)) for x in (X[::4], X[1::2]))
    options = {"epochs": 150, "optimizer": LevenbergMarquardt(), "validation": held_out}
    overfitted, stopped = (Network([1, 40, 1], seed=seed) for _ in range(2))
    overfitted.weights[0] *= 30
    stopped.weights[0] *= 30
    assert finding("overfitting", overfitted, *rows, **options)
    assert "overfitting" in [each.code for each in diagnose(overfitted, *rows, validation=held_out)]
    assert not diagnose(stopped, *rows, history=stopped.fit(*rows, patience=10, **options))
    assert stopped.evaluate(X, WAVE)["loss"] < 0.7 * overfitted.evaluate(X, WAVE)["loss"]


def test_stuck_on_the_parabola_with_the_reference_schedule(seed):
    net = Network([1, 15, 15, 1], activation="tanh", seed=seed)
    optimizer = SGD(0.1, bias_learning_rate=1e-4, schedule=LinearDecay(1500))
    found = finding("stuck", net, X, PARABOLA, epochs=1000, optimizer=optimizer)
    assert net.evaluate(X, PARABOLA)["loss"] == pytest.approx(0.096, abs=0.01) and "same rate" in found.remedy
    assert finding("stuck", net, X, PARABOLA)
    again = Network([1, 15, 15, 1], activation="tanh", seed=seed)
    assert learns(again, X, PARABOLA, epochs=1000, optimizer=SGD(0.1, schedule=LinearDecay(1500)))


def test_a_model_brings_its_own_data_and_history(seed):
    model = fit_formula("sin(8x)", hidden=(1,), optimizer="adam", epochs=100, seed=seed)
    assert "stuck" in [each.code for each in diagnose(model)]
    assert "stuck" in [each.code for each in diagnose(model, X.ravel(), np.sin(8 * X.ravel()))]
