"""How good a fit is, in the user's units."""

import numpy as np

from neuronet.core.arrays import Array
from neuronet.modeling.encoding import Classes, Encoding, NumberColumn, with_neurons
from neuronet.modeling.problem import Problem
from neuronet.network import Network


def measure(network: Network, problem: Problem) -> dict[str, float]:
    """`train_…` and `test_…` scores, and `baseline_…` for always giving the mean or the commonest class.

    With several targets these are over all of them, and `test_rmse[name]` and the like are for one.
    """
    encoding = problem.encoding
    metrics: dict[str, float] = {}
    for part, rows in (("train", problem.train), ("test", problem.test)):
        if rows is not None:
            scores = {"rows": len(rows.inputs)} | _scores(encoding, rows.targets, network.predict(rows.inputs))
            metrics |= {f"{part}_{name}": value for name, value in scores.items()}
    seen, judged = problem.train.targets, (problem.test or problem.train).targets
    usual = np.bincount(seen) if encoding.classes else seen.mean(axis=0)
    baseline = _scores(encoding, judged, np.broadcast_to(usual, (len(judged), len(usual))))
    return metrics | {f"baseline_{name}": v for name, v in baseline.items() if name.startswith(("accuracy", "rmse"))}


def _scores(encoding: Encoding, targets: Array, outputs: Array) -> dict[str, float]:
    if encoding.classes:
        return {"accuracy": float(np.mean(outputs.argmax(axis=1) == targets))}
    each = {t.name: _one_target(t, targets[:, part], outputs[:, part]) for t, part in with_neurons(encoding.targets)}
    if len(each) == 1:
        return each[encoding.targets[0].name]
    combine = {
        "rmse": lambda v: np.hypot.reduce(v) / np.sqrt(len(v)),
        "max_error": max,
        "r2": np.mean,
        "accuracy": np.mean,
    }
    together = {
        name: float(function(values))  # type: ignore[operator]
        for name, function in combine.items()
        if (values := [scores[name] for scores in each.values() if name in scores])
    }
    return together | {f"{name}[{target}]": v for target, scores in each.items() for name, v in scores.items()}


def _one_target(target: NumberColumn | Classes, wanted: Array, outputs: Array) -> dict[str, float]:
    if isinstance(target, Classes):
        return {"accuracy": float(np.mean(outputs.argmax(axis=1) == wanted.argmax(axis=1)))}
    with np.errstate(all="ignore"):
        errors = outputs - wanted
        square, spread = np.mean(errors**2), wanted.var()
        scores = {"rmse": np.sqrt(square) * target.scale, "max_error": np.abs(errors).max() * target.scale}
        return {name: float(v) for name, v in (scores | ({"r2": 1 - square / spread} if spread else {})).items()}
