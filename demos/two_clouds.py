"""One linear neuron tells two normal clouds apart, and lands on the least-squares line."""

from pathlib import Path
from statistics import median

import numpy as np
import typer
from matplotlib import pyplot

from neuronet import SGD, Network, datasets
from visualize import plot_boundary


def main(out: Path = Path(__file__).parent / "output") -> dict[str, float]:
    out.mkdir(parents=True, exist_ok=True)
    X_fresh, fresh_classes = datasets.clouds(100_000, seed=100)
    runs = []
    for seed in range(5):
        X, classes = datasets.clouds(300, seed=seed)
        y = 2 * classes - 1  # The labels are ±1, and the sign of the output is the class.
        net = Network([2, 1], seed=seed)
        net.fit(X[:200], y[:200], epochs=3000, batch_size=None, optimizer=SGD(0.04))

        least_squares = np.linalg.lstsq(np.column_stack([X[:200], np.ones(200)]), y[:200])[0]
        run = {
            "mse": net.evaluate(X[:200], y[:200])["loss"],
            "training": net.evaluate(X[:200], y[:200])["accuracy"],
            "test": net.evaluate(X[200:], y[200:])["accuracy"],
            "fresh": net.evaluate(X_fresh, 2 * fresh_classes - 1)["accuracy"],
            "difference": np.abs([*net["y0"].weights, net["y0"].bias] - least_squares).max(),
        }
        runs.append(run)

    results = {name: median(run[name] for run in runs) for name in runs[0]}
    print("Medians over five samples of 200 training and 100 test points")
    print(f"  training accuracy     {results['training']:.2%}   (reference 97%, on its own sample)")
    print(f"  test accuracy         {results['test']:.2%}   (reference 98%, on its own sample)")
    print(f"  100,000 fresh points  {results['fresh']:.2%}   (no classifier can expect more than 96.43%)")
    print(f"  MSE                   {results['mse']:.4f}   (reference 0.2325)")
    print(f"  The weights differ from those of least squares by {results['difference']:.1g}.")
    plot_boundary(net, X, y)
    pyplot.savefig(out / "two_clouds.png")
    return results


if __name__ == "__main__":
    typer.run(main)
