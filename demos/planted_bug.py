"""A training step with a planted bug. It still learns XOR, but check_backprop finds the bug and names it."""

from functools import partial
from pathlib import Path

import numpy as np
import typer
from matplotlib import pyplot

from neuronet import Network, check_backprop, datasets
from visualize import draw_network


def step(weights: list, biases: list, X: np.ndarray, Y: np.ndarray, rate: float, *, mended: bool = False) -> None:
    a = [X]
    for matrix, bias in zip(weights, biases, strict=True):
        a.append(1 / (1 + np.exp(-(a[-1] @ matrix.T + bias))))
    error = (a[-1] - Y) / len(X)
    for layer in reversed(range(len(weights))):
        delta, before = error * a[layer + 1] * (1 - a[layer + 1]), weights[layer].copy()
        weights[layer] -= rate * delta.T @ a[layer]
        biases[layer] -= rate * delta.sum(axis=0)
        error = delta @ (before if mended else weights[layer])  # The bug: these weights have already moved.


def main(out: Path = Path(__file__).parent / "output") -> dict[str, object]:
    out.mkdir(parents=True, exist_ok=True)
    net, (X, y) = Network([2, 4, 1], activation="sigmoid", output_activation="sigmoid"), datasets.xor()
    for _ in range(3000):
        step(list(net.weights), list(net.biases), X, y[:, None], 3.0)
    print(f"With the bug, XOR still comes out as {net.predict(X).ravel().round(2)}.\n")

    report, mended = check_backprop(step), check_backprop(partial(step, mended=True))
    print(report, "After the fix:", mended, sep="\n\n")
    assert report.network
    draw_network(report.network, view="gradients", marks=report.marks, title="Where the bug first shows")
    pyplot.savefig(out / "planted_bug.png")
    return {"accuracy": net.evaluate(X, y)["accuracy"], "mistakes": report.mistakes, "mended": mended.ok}


if __name__ == "__main__":
    typer.run(main)
