import numpy as np
import pytest

from neuronet import SGD, Adam, Layer, LevenbergMarquardt, Network, NeuronetError, fit_curve, fit_formula, load

X, Y = np.ones((4, 2)), np.ones(4)


def net(**options):
    return Network([2, 3, 1], **options)


def classifier():
    return Network([2, 3], output_activation="softmax")


CASES = {
    r"4 inputs, but row 0 of X has 3 values.*Network\(\[3, 8, 1\]\)": lambda: Network([4, 8, 1]).predict([[1, 2, 3]]),
    "row 1 has 1": lambda: net().predict([[1, 2], [3]]),
    "NaN at row 1, column 0": lambda: net().fit([[1, 2], [np.nan, 1]], [0, 1]),
    "y has inf at row 3": lambda: net().fit(X, [0, 0, 0, np.inf]),
    r"inf \(in float32\)": lambda: net(dtype="float32").fit(X * 1e60, Y),
    "X is empty": lambda: net().fit([], []),
    "only real numbers": lambda: net().predict([["a", "b"]]),
    "4 rows, but y has 3": lambda: net().fit(X, Y[:3]),
    "validation X": lambda: net().fit(X, Y, validation=(np.ones((2, 3)), Y[:2])),
    "use net.predict": lambda: net().forward(X),
    "1 output, but row 0 of y has 2": lambda: net().fit(X, X),
    "from 0 to 2, but row 1 of y is 3": lambda: classifier().fit(X, [0, 3, 1, 1]),
    "sums to 3": lambda: classifier().fit(X, np.ones((4, 3))),
    "Did you mean 'sigmoid'": lambda: net(activation="sigmod"),
    "Unknown loss": lambda: net(loss="l7"),
    "Unknown init": lambda: net(init="big"),
    "Unknown engine": lambda: net().fit(X, Y, engine="gpu"),
    "no neuron 'h1.3'.*h1.0 to h1.2": lambda: net()["h1.3"],
    "needs its derivative": lambda: net(activation=np.tanh),
    "output layer only": lambda: net(activation="softmax"),
    "always 1": lambda: net(output_activation="softmax"),
    "at least one more layer": lambda: Network([3]),
    "whole number of at least 1, but it is 0": lambda: Network([2, 0, 1]),
    "limit is 10,000,000": lambda: Network([10_000, 10_000]),
    "limit is 100,000": lambda: Network([1, 10**12]),
    "limit is 128": lambda: Network([1] * 10_000),
    r"layer 2 must have shape \(1, 2\)": lambda: Network.from_weights([np.ones((2, 2)), np.ones((1, 3))]),
    "first layer is the input": lambda: Network().add(Layer(2, activation="tanh")),
    r"net.forward\(x\) first": lambda: net().backward(1),
    "update needs gradients": lambda: net().update(SGD(0.1)),
    "without biases": lambda: setattr(net(bias=False)["y0"], "bias", 1),
    "x0' does not feed y0": lambda: net()["y0"].cut("x0"),
    "is an output": lambda: net()["y0"].switch_off(),
    "learning rate must be": lambda: Adam(-1),
    "Add momentum": lambda: SGD(0.1, nesterov=True),
    "must be an object such as SGD": lambda: net().fit(X, Y, optimizer="sgd"),
    "batch_size must be": lambda: net().fit(X, Y, batch_size=0),
    "dropout must be": lambda: net().fit(X, Y, dropout=1),
    "recorded without validation": lambda: net().fit(X, Y, validation=(X, Y), history=net().fit(X, Y)),
    "minimises squared errors": lambda: net(loss="mae").fit(X, Y, optimizer=LevenbergMarquardt()),
    "up to 2,500 weights": lambda: Network([2, 1000, 1]).fit(X, Y, optimizer=LevenbergMarquardt()),
    "Every x is 1": lambda: fit_curve([1, 1], [1, 2]),
    "one y for each x": lambda: fit_curve([1, 2], [1]),
    "lower end first": lambda: fit_formula("x", domain=(1, 0)),
    "Did you mean 'hidden'": lambda: fit_formula("x", hiden=(3,)),
    "'adam' has no momentum": lambda: fit_formula("x", optimizer="adam", momentum=0.5),
    "is not a path": lambda: load(None),
}


@pytest.mark.parametrize("message", CASES)
def test_the_error_names_the_cause(message):
    with pytest.raises(NeuronetError, match=message):
        CASES[message]()


def test_targets_that_a_sigmoid_cannot_reach_are_refused_before_training():
    network, x = Network([1, 2, 1], output_activation="sigmoid"), np.arange(10)
    with pytest.raises(ValueError, match=r"outside the range of a sigmoid.*linear.*fit_curve"):
        network.fit(x, x**2)
    assert network.epochs_trained == 0


def test_targets_just_past_the_range_through_noise_are_fine():
    y = np.repeat([0, 1], 100) + np.random.default_rng(0).normal(0, 0.1, 200)
    assert Network([1, 1], output_activation="sigmoid").fit(y - 0.5, y, epochs=20).loss[-1] < 0.02


def test_a_layer_that_does_not_fit_leaves_the_network_as_it_was():
    network = Network().add(Layer(2))
    with pytest.raises(NeuronetError):
        network.add(Layer(1, weights=[[1, 2, 3]]))
    assert network.add(Layer(1, weights=[[1, 2]])).forward([1, 1]) == 3
