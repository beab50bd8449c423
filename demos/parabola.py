"""Learn y = x² with 1-15-15-1: by the reference's schedule, and by neuronet's default fit."""

from pathlib import Path
from statistics import median

import numpy as np
import typer

from neuronet import SGD, LinearDecay, Network, diagnose, fit_formula
from visualize import report

x = np.linspace(-1, 1, 200)
between = (x[:-1] + x[1:]) / 2


def main(out: Path = Path(__file__).parent / "output") -> dict[str, float]:
    results = {}
    print("Reference schedule: one sample per update, 1,000 epochs (reference result: a fit by eye)")
    for activation in ("sigmoid", "relu", "tanh"):
        errors = []
        for seed in range(5):
            net = Network([1, 15, 15, 1], activation=activation, seed=seed)
            optimizer = SGD(0.1, bias_learning_rate=0.0001, schedule=LinearDecay(1500))
            history = net.fit(x, x**2, epochs=1000, batch_size=1, optimizer=optimizer)
            errors.append(net.evaluate(between, between**2)["loss"])
        results[activation] = median(errors)
        print(f"  {activation:8} median MSE {results[activation]:.2g}")
        findings = diagnose(net, x, x**2, history=history)
        for finding in findings:
            print(f"           {finding}")
        report(net, out / f"parabola-{activation}.png", X=x, y=x**2, history=history, findings=findings)

    models = [fit_formula("x^2", domain=(-1, 1), seed=seed) for seed in range(5)]
    errors = [np.sqrt(np.mean((model.predict(between) - between**2) ** 2)) for model in models]
    results["default"] = median(errors) / np.std(x**2)
    print(f"Default fit: median RMSE between the training points is {results['default']:.2g} of y's standard deviation")
    report(models[0], out / "parabola-default.png")
    return results


if __name__ == "__main__":
    typer.run(main)
