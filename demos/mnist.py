"""Handwritten digits: 784-16-16-10 one sample at a time, and 784-128-10. --short is one seed of a shorter run."""

from pathlib import Path
from statistics import median

import numpy as np
import typer
from matplotlib import pyplot

from neuronet import SGD, CosineDecay, LinearDecay, Network, datasets
from visualize import plot_mistakes, plot_weight_images, progress_bar


def main(out: Path = Path(__file__).parent / "output", short: bool = False) -> dict[str, float]:
    out.mkdir(parents=True, exist_ok=True)
    X, y, X_test, y_test = datasets.mnist(dtype="float32")
    one_hot = np.eye(10)
    seeds, epochs = (1, 4) if short else (5, 20)

    small, large, seconds = [], [], []  # The settings were chosen on the last 10,000 of the training images.
    for seed in range(seeds):
        narrow = Network(
            [784, 16, 16, 10], activation=["sigmoid"] * 3, loss="binary_cross_entropy", dtype="float32", seed=seed
        )
        optimizer = SGD(0.2, schedule=LinearDecay(epochs))
        history = narrow.fit(X, one_hot[y], epochs=epochs, batch_size=1, optimizer=optimizer, progress=progress_bar())
        small.append(narrow.evaluate(X_test, one_hot[y_test])["accuracy"])
        seconds.append(history.seconds)

        wide = Network([784, 128, 10], activation="relu", output_activation="softmax", dtype="float32", seed=seed)
        optimizer = SGD(0.1, momentum=0.9, schedule=CosineDecay(epochs))
        wide.fit(X, y, epochs=epochs, batch_size=64, dropout=0.1, l2=3e-5, optimizer=optimizer, progress=progress_bar())
        large.append(wide.evaluate(X_test, y_test)["accuracy"])

    effort = f"{epochs * len(X):,} updates in {median(seconds):.1f} s"
    print(f"784-16-16-10, the reference's network: {median(small):.2%} after {effort}")
    print("  (reference 84.84% after 1,200,000 updates in about 15 minutes; scikit-learn with Adam 94.4%)")
    print(f"784-128-10 with ReLU, momentum and dropout: {median(large):.2%}")
    plot_weight_images(narrow)
    pyplot.savefig(out / "mnist-weights.png")
    plot_mistakes(wide, X_test, y_test)
    pyplot.savefig(out / "mnist-mistakes.png")
    return {"small": median(small), "large": median(large)}


if __name__ == "__main__":
    typer.run(main)
