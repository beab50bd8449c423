"""Two published worked examples of backpropagation, ready to step through."""

from typing import Any

from neuronet.debugging.stepping.debugger import Debugger
from neuronet.network import Network
from neuronet.training.optimizers import SGD


def mazur() -> Debugger:
    """Matt Mazur, "A Step by Step Backpropagation Example". Unlike the article, it trains the biases too."""
    weights = [[[0.15, 0.20], [0.25, 0.30]], [[0.40, 0.45], [0.50, 0.55]]]
    return _example(weights, [[0.35, 0.35], [0.60, 0.60]], [0.05, 0.10], [0.01, 0.99], 0.5)


def han_kamber_pei() -> Debugger:
    """Han, Kamber and Pei, "Data Mining: Concepts and Techniques". The book's "Err" is minus delta."""
    weights = [[[0.2, 0.4, -0.5], [-0.3, 0.1, 0.2]], [[-0.3, -0.2]]]
    return _example(weights, [[-0.4, 0.2], [0.1]], [1, 0, 1], [1], 0.9)


def _example(weights: Any, biases: Any, x: list[float], target: list[float], rate: float) -> Debugger:
    network = Network.from_weights(weights, biases, activation="sigmoid", output_activation="sigmoid", loss="half_sse")
    return Debugger(network, [x], [target], optimizer=SGD(rate), shuffle=False)
