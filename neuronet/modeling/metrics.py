"""How good a fit is, in the user's units."""

import numpy as np

from neuronet.modeling.encoding import NumberColumn
from neuronet.modeling.problem import Problem, Rows
from neuronet.network import Network


def measure(network: Network, problem: Problem) -> dict[str, float]:
    """`train_…` and `test_…` scores, and `baseline_…` for always giving the mean or the commonest class."""
    metrics: dict[str, float] = {}
    for part, rows in (("train", problem.train), ("test", problem.test)):
        if rows is not None:
            scores = _scores(problem, rows, network.predict(rows.inputs))
            metrics |= {f"{part}_rows": len(rows.inputs)} | {f"{part}_{name}": value for name, value in scores.items()}
    judged = problem.test or problem.train
    if problem.encoding.classes:
        commonest = np.bincount(problem.train.targets).argmax()
        return metrics | {"baseline_accuracy": float(np.mean(judged.targets == commonest))}
    means = np.broadcast_to(problem.train.targets.mean(axis=0), judged.targets.shape)
    return metrics | {"baseline_rmse": _scores(problem, judged, means)["rmse"]}


def _scores(problem: Problem, rows: Rows, outputs: np.ndarray) -> dict[str, float]:
    if problem.encoding.classes:
        return {"accuracy": float(np.mean(outputs.argmax(axis=1) == rows.targets))}
    scales = np.array([target.scale for target in problem.encoding.targets if isinstance(target, NumberColumn)])
    with np.errstate(all="ignore"):
        errors = outputs - rows.targets
        squares, spreads = np.mean(errors**2, axis=0), rows.targets.var(axis=0)
        scores = {
            "rmse": float(np.hypot.reduce(np.sqrt(squares) * scales) / np.sqrt(len(scales))),
            "max_error": float(np.abs(errors * scales).max()),
        }
        return scores | ({"r2": float(np.mean(1 - squares / spreads))} if spreads.all() else {})
