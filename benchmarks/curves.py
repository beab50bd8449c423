"""How well, and how quickly, the default fit does on formulas and on NIST's measured curves.

Run `python benchmarks/curves.py`, with NEURONET_DATA naming a folder that has curves/NAME.csv.
"""

import argparse
import math
import os
import time
from pathlib import Path

import numpy as np

from neuronet import fit_curve, fit_formula
from neuronet.core.arrays import Array

FORMULAS = [
    ("x^2", -1, 1), ("x^2", -1000, 1000), ("x^3 - x", -2, 2), ("sin(3x)", -math.pi, math.pi), ("x sin(x)", 0, 30),
    ("1/(1 + 25x^2)", -1, 1), ("exp(-400x^2)", -1, 1), ("exp(x)", 0, 10), ("ln(x)", 0.01, 10), ("abs(x)", -1, 1),
    ("abs(x^2 - 1)", -2, 2), ("sqrt(x)", 0, 1), ("x^(1/3)", -1, 1), ("sqrt(1 - x^2)", -1, 1),
]  # fmt: skip
CERTIFIED_SD = {"Gauss1": 2.3317980180, "Chwirut1": 3.3616721320, "Thurber": 13.714600784, "ENSO": 2.2269642403}


def held_out_rmse(x: Array, y: Array, seed: int) -> float:
    """Five random folds. The points at the two ends of x always stay in training."""
    inner = np.random.default_rng(seed).permutation(np.argsort(x)[1:-1])
    errors = []
    for fold in np.array_split(inner, 5):
        model = fit_curve(np.delete(x, fold), np.delete(y, fold), seed=seed)
        errors.append(model.predict(x[fold]) - y[fold])
    return float(np.sqrt(np.mean(np.concatenate(errors) ** 2)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = range(parser.parse_args().seeds)
    fit_formula("x", epochs=1)  # Loads the engine.
    print("| Formula | Range | RMSE / SD of y, median | Worst seed | Seconds |\n|---|---|---|---|---|")
    for formula, low, high in FORMULAS:
        started = time.perf_counter()
        scores = [fit_formula(formula, domain=(low, high), seed=seed).metrics for seed in seeds]
        errors = [score["test_rmse"] / score["baseline_rmse"] for score in scores]
        seconds = (time.perf_counter() - started) / len(seeds)
        print(
            f"| `{formula}` | {low:.3g} to {high:.4g} | {np.median(errors):.0e} | {max(errors):.0e} | {seconds:.1f} |"
        )
    print("\n| Curve | Held-out RMSE / certified SD, median | Worst seed |\n|---|---|---|")
    for name, certified in CERTIFIED_SD.items():
        x, y = np.loadtxt(Path(os.environ["NEURONET_DATA"], "curves", f"{name}.csv"), delimiter=",", skiprows=1).T
        ratios = [held_out_rmse(x, y, seed) / certified for seed in seeds]
        print(f"| {name} | {np.median(ratios):.2f} | {max(ratios):.2f} |")


if __name__ == "__main__":
    main()
