"""y = sin(x₁ − x₂ + x₃ − x₄) with 4-8-1: batches against the full batch, and the way off a plateau."""

from pathlib import Path
from typing import Any

import numpy as np
import typer
from matplotlib import pyplot

from neuronet import SGD, Network, sweep
from visualize import plot_predictions, plot_sweep

inputs = np.random.default_rng(0).uniform(-1, 1, (500, 4))
targets = np.sin(inputs @ [1, -1, 1, -1])
X, y, X_test, y_test = inputs[:400], targets[:400], inputs[400:], targets[400:]


def main(out: Path = Path(__file__).parent / "output") -> dict[str, Any]:
    out.mkdir(parents=True, exist_ok=True)
    plain: dict[str, Any] = {"optimizer": "sgd", "learning_rate": 0.01, "epochs": 10_000}
    batches = sweep(X, y, grid={"batch_size": [100, None]}, hidden=[8], output_activation="tanh", **plain)
    sums = batches.loss_at(100, 1100, 2100, 10_000).set_index("batch_size") * len(X)
    print("Plain SGD: the sum of squared residuals (reference: batches lead, and end at 7.857)")
    print(sums.round(3))
    plot_sweep(batches)
    pyplot.savefig(out / "sine-batches.png")

    nets = [Network([4, 8, 1], activation="tanh", output_activation="tanh", seed=seed) for seed in range(5)]
    for net in nets:  # These settings were chosen on the last 100 of the training rows.
        net.biases[0][:] = np.linspace(-1, 1, 8)  # From zero biases, every neuron starts by bending at one place.
        net.fit(X, y, epochs=10_000, batch_size=100, optimizer=SGD(0.3, momentum=0.9))
    middle = sorted(nets, key=lambda net: net.evaluate(X, y)["loss"])[2]
    training, test = middle.evaluate(X, y)["loss"] * len(X), middle.evaluate(X_test, y_test)["loss"] * len(X_test)
    print("\nBetter settings, spread biases and a rate of 0.3 with momentum 0.9. The median of five seeds has")
    print(f"a sum of {training:.3f} on the 400 training points, and {test:.3f} on the 100 test points.")
    plot_predictions(middle, X_test, y_test)
    pyplot.savefig(out / "sine-predictions.png")
    return {"sums": sums, "training": training, "test": test}


if __name__ == "__main__":
    typer.run(main)
