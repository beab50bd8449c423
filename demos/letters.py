"""The UCI letters: 16-16-26, a larger network, and what the batch size does. --short is one seed of a shorter run."""

from pathlib import Path
from statistics import median
from typing import Any

import typer
from matplotlib import pyplot

from neuronet import SGD, Adam, CosineDecay, Network, datasets, sweep
from visualize import plot_confusion, plot_sweep

SMALL: dict[str, Any] = {"activation": "sigmoid", "loss": "cross_entropy_logits"}
LARGE: dict[str, Any] = {"activation": "silu", "output_activation": "softmax", "dtype": "float32"}


def main(out: Path = Path(__file__).parent / "output", short: bool = False) -> dict[str, Any]:
    out.mkdir(parents=True, exist_ok=True)
    X, y, X_test, y_test = datasets.letters()
    X, X_test = (X - X.mean(axis=0)) / X.std(axis=0), (X_test - X.mean(axis=0)) / X.std(axis=0)
    seeds, (small_epochs, large_epochs, table_epochs) = (1, (60, 15, 10)) if short else (5, (300, 60, 100))

    small, large = [], []  # Rates, epochs and dropout were chosen on the last 3,000 of the training rows.
    for seed in range(seeds):
        net = Network([16, 16, 26], seed=seed, **SMALL)
        net.fit(X, y, epochs=small_epochs, batch_size=16, optimizer=Adam(0.03, schedule=CosineDecay(small_epochs)))
        small.append(net.evaluate(X_test, y_test)["accuracy"])

        net = Network([16, 256, 256, 26], seed=seed, **LARGE)
        optimizer = Adam(0.005, schedule=CosineDecay(large_epochs))
        net.fit(X, y, epochs=large_epochs, batch_size=64, dropout=0.1, optimizer=optimizer)
        large.append(net.evaluate(X_test, y_test)["accuracy"])
    print(f"16-16-26, the reference's network  {median(small):.2%}   (reference 79.675%, scikit-learn 83.6%)")
    print(f"16-256-256-26 with dropout         {median(large):.2%}   (scikit-learn with 128-128: 96.8%)")
    net.labels |= {f"y{index}": letter for index, letter in enumerate(datasets.LETTERS)}
    plot_confusion(net, X_test, y_test)
    pyplot.savefig(out / "letters-confusion.png")

    grid: dict[str, Any] = {"batch_size": [1, 4, 16, 48, 100, 1000]}
    batches = sweep(X, y, grid=grid, seeds=seeds, hidden=[16], optimizer=SGD(0.1), epochs=table_epochs, **SMALL)
    losses = batches.loss_at(table_epochs)
    print("\nThe loss of 16-16-26 with plain SGD at a rate of 0.1", losses.round(3).to_string(index=False), sep="\n")
    plot_sweep(batches)
    pyplot.savefig(out / "letters-batches.png")
    return {"small": median(small), "large": median(large), "losses": losses}


if __name__ == "__main__":
    typer.run(main)
