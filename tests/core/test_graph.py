import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from neuronet import SGD, Layer, Network


def test_names_match_indices_and_neurons_last():
    net = Network([2, 3, 1])
    neuron = net.layers[1].neurons[2]
    net.fit([[0, 1]], [1], epochs=2)
    assert net["h1.2"] is neuron
    assert [n.name for n in net] == ["x0", "x1", "h1.0", "h1.1", "h1.2", "y0"]
    assert [source.name for source in neuron.inputs] == ["x0", "x1"]


def test_every_way_to_write_a_weight_reaches_the_one_storage():
    net = Network([1, 1, 1], activation="linear")
    net["h1.0"].weights[0] = 2
    net.weights[1] = [[3]]
    net.biases[0][0] = 1
    net["y0"].bias = 4
    net.weights[1] *= 2
    assert net.forward(5) == net.predict([5]) == 6 * (2 * 5 + 1) + 4


def test_adding_layers_equals_building_from_sizes():
    built = Network(seed=3).add(Layer(2)).add(Layer(4, activation="tanh"))
    early = built.layers[1].neurons[0]
    built.add(Layer(1))
    assert_array_equal(built.parameters.values, Network([2, 4, 1], seed=3).parameters.values)
    assert early.name == "h1.0" and np.shares_memory(early.weights, built.parameters.values)


def test_given_weights_are_copied():
    weights = [np.ones((1, 2))]
    Network.from_weights(weights, [np.zeros(1)]).fit([[1, 1]], [0], epochs=1)
    assert_array_equal(weights[0], 1)


@pytest.mark.parametrize(
    ("options", "deviation"),
    [
        ({}, (2 / 500) ** 0.5),
        ({"activation": "relu"}, (2 / 200) ** 0.5),
        ({"init": "he"}, (2 / 200) ** 0.5),
        ({"init": "uniform"}, 12**-0.5),
        ({"init": "normal"}, 1),
        ({"init": "zero"}, 0),
    ],
)
def test_starting_weights_have_the_published_spread(options, deviation):
    assert Network([200, 300, 1], **options).weights[0].std() == pytest.approx(deviation, rel=0.02)


def test_predicting_leaves_the_caches_alone():
    net = Network([2, 3, 1])
    net.forward([1, 2])
    net.backward(1)
    before = repr(list(net))
    net.predict(np.ones((5, 2)))
    net.evaluate(np.ones((5, 2)), np.zeros(5))
    assert repr(list(net)) == before


def test_backward_after_an_edit_uses_the_new_weights():
    net = Network.from_weights([[[1.0]]], loss="sse")
    net.forward(2)
    net["y0"].set_weight("x0", 3)
    assert net.backward(0) == 36


def test_predict_is_right_across_chunks():
    net, X = Network([3, 5000, 1]), np.random.default_rng(0).normal(size=(130, 3))
    assert_allclose(net.predict(X), np.tanh(X @ net.weights[0].T) @ net.weights[1].T, atol=1e-14)


@pytest.mark.parametrize("duplicate", [Network.copy, copy.deepcopy, lambda net: pickle.loads(pickle.dumps(net))])
def test_a_copy_is_independent_and_still_live(duplicate):
    net = Network([1, 2, 1])
    twin = duplicate(net)
    twin["y0"].bias = 5
    assert_allclose(twin.predict([1]) - net.predict([1]), 5)
    assert twin.fit([1], [1], epochs=1, optimizer=SGD(0.1)).engine == "compiled"


def test_to_networkx_has_weights_and_gradients_but_no_cut_edge():
    net = Network.from_weights([[[2.0, 3.0]]], loss="half_sse")
    net["y0"].cut("x1")
    net.forward([4, 1])
    net.backward(1)
    graph = net.to_networkx()
    assert list(graph) == ["x0", "x1", "y0"]
    assert list(graph.edges(data=True)) == [("x0", "y0", {"weight": 2, "gradient": 28, "frozen": False})]


def test_details_show_numbers_and_edits():
    net = Network.from_weights([[[0.25, 0.5]], [[-1.5]]], [[0.75], [0]])
    net["h1.0"].cut(1)
    net["y0"].freeze(0)
    net["x0"].switch_off()
    for text in (net.details(), net._repr_html_()):
        assert all(part in text for part in ("2-1-1", "tanh", "0.25", "0.75", "cut", "-1.5*", "x0 (off)"))


def test_a_large_layer_says_what_it_leaves_out():
    text = str(Network([784, 100, 1]).layers[1])
    assert "of 784 weights" in text and len(text.splitlines()) < 40
