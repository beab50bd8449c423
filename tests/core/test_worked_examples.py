"""Published numbers: Matt Mazur's example, Han, Kamber and Pei's, and a forward pass."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from neuronet import SGD, Layer, Network

TEXTBOOK = {"activation": "sigmoid", "output_activation": "sigmoid", "loss": "half_sse"}
X, TARGET = [0.05, 0.10], [0.01, 0.99]


def near(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=1e-9)


def mazur():
    weights = [[[0.15, 0.20], [0.25, 0.30]], [[0.40, 0.45], [0.50, 0.55]]]
    return Network.from_weights(weights, [[0.35, 0.35], [0.60, 0.60]], **TEXTBOOK)


def loss_of(net, x, target):
    net.forward(x)
    return net.backward(target)


def test_mazur_forward_and_backward():
    net = mazur()
    near(net.forward(X), [0.751365070, 0.772928465])
    near(net.layers[1].activations, [0.593269992, 0.596884378])
    for _ in range(2):  # A second call gives the same values.
        near(net.backward(TARGET), 0.298371109)
        near(net.layers[2].deltas, [0.138498562, -0.038098237])
        near(net.layers[1].deltas, [0.008771355, 0.009954255])
    assert np.array_equal(net.parameters.values, mazur().parameters.values)


@pytest.mark.parametrize("way", ["update", "neurons", "compiled"])
@pytest.mark.parametrize(("freeze_biases", "loss_after"), [(False, 0.280471447), (True, 0.291027774)])
def test_mazur_update(way, freeze_biases, loss_after):
    net = mazur()
    for name in ["h1.0", "h1.1", "y0", "y1"] * freeze_biases:
        net[name].freeze("bias")
    if way == "update":
        loss_of(net, X, TARGET)
        net.update(SGD(0.5))
    else:
        near(net.fit([X], [TARGET], epochs=1, optimizer=SGD(0.5), engine=way).loss, [0.298371109])
    near(net.weights[1], [[0.358916480, 0.408666186], [0.511301270, 0.561370121]])
    near(net.weights[0], [[0.149780716, 0.199561432], [0.249751144, 0.299502287]])
    near(loss_of(net, X, TARGET), loss_after)


def test_han_kamber_and_pei():
    weights = [[[0.2, 0.4, -0.5], [-0.3, 0.1, 0.2]], [[-0.3, -0.2]]]
    net = Network.from_weights(weights, [[-0.4, 0.2], [0.1]], **TEXTBOOK)
    near(net.forward([1, 0, 1]), [0.473888899])
    near(net.backward(1), 0.138396445)
    near([net[name].delta for name in ("y0", "h1.0", "h1.1")], [-0.131169078, 0.008724562, 0.006542085])
    net.update(SGD(0.9))
    near(loss_of(net, [1, 0, 1], 1), 0.117492275)


@pytest.mark.parametrize(
    ("activation", "expected"),
    [("binary_sigmoid", 0.599456355617), ("bipolar_sigmoid", 0.097175143952), ("ramp", 0.2272)],
)
def test_forward_pass_of_a_network_built_layer_by_layer(activation, expected):
    net = Network().add(Layer(3))
    for weights, biases in [
        ([[0.2, -0.3, 0.4], [0.7, -0.5, 0.1], [-0.4, 0.9, 0.3], [0.5, 0.2, -0.6]], [0.1, 0.2, 0.05, -0.05]),
        ([[0.1, -0.2, 0.3, 0.5], [-0.4, 0.6, -0.1, 0.2], [0.7, -0.3, 0.8, -0.5]], [0.1, -0.1, 0.05]),
        ([[0.2, 0.5, -0.3]], [0.2]),
    ]:
        net.add(Layer(len(biases), activation=activation, weights=weights, biases=biases))
    assert_allclose([net.forward([0.8, 0.6, 0.4]), net.predict([[0.8, 0.6, 0.4]])[0]], expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("target", [0, [1, 0, 0]])
def test_every_softmax_delta_is_filled(target):
    net = Network.from_weights([np.eye(3)], output_activation="softmax")
    loss_of(net, [1, 2, 3], target)
    assert_allclose(net.layers[1].deltas, [-0.909969, 0.244728, 0.665241], atol=1e-6)


def test_the_slope_of_tanh_is_taken_at_z():
    net = Network.from_weights([[[1.0]]], output_activation="tanh", loss="half_sse")
    loss_of(net, 0.5, np.tanh(0.5) - 1)
    near(net["y0"].delta, 0.786447733)
