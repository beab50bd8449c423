"""What the workbench does to a problem beyond loading it. Exported scripts call these too."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from neuronet.core.arrays import Array
from neuronet.errors import DataError, SettingError, shown
from neuronet.modeling import splitting
from neuronet.modeling.encoding import Encoding, NumberColumn
from neuronet.modeling.problem import Problem, Rows


class Feature(NamedTuple):
    label: str  # To be filled in with the two columns' names.
    function: Callable[[Array, Array], Array]


FEATURES = {
    "x": Feature("{0}", lambda x, y: x),
    "y": Feature("{1}", lambda x, y: y),
    "x²": Feature("{0}²", lambda x, y: x**2),
    "y²": Feature("{1}²", lambda x, y: y**2),
    "x·y": Feature("{0}·{1}", lambda x, y: x * y),
    "sin x": Feature("sin {0}", lambda x, y: np.sin(x)),
    "sin y": Feature("sin {1}", lambda x, y: np.sin(y)),
}
PLAIN = ("x", "y")


def feature_values(points: Array, features: Sequence[str]) -> Array:
    """One column per feature, from points of the plane in the user's units."""
    with np.errstate(over="ignore"):
        return np.column_stack([FEATURES[name].function(*points.T) for name in features])


def with_features(problem: Problem, features: Sequence[str]) -> Problem:
    """A problem of two inputs, with these features of them as its inputs instead."""
    if not features or set(features) - set(FEATURES):
        raise SettingError(f"The network needs one or more of the features {', '.join(FEATURES)}. Leave one on.")
    plain = problem.encoding
    labels = [FEATURES[name].label.format(*plain.input_names) for name in features]
    seen = feature_values(plain.decode_inputs(problem.train.inputs), features)
    if not np.isfinite(seen).all():
        raise DataError(f"The values are too large for the features {shown(labels)}. Scale the columns down.")
    encoding = Encoding([*map(NumberColumn.standardized, labels, seen.T)], plain.targets)

    def expanded(rows: Rows) -> Rows:
        return Rows(encoding.encode_inputs(feature_values(plain.decode_inputs(rows.inputs), features)), rows.targets)

    return dataclasses.replace(
        problem,
        title=f"{problem.title} with features",
        source="arrays",  # Its name alone no longer makes these inputs.
        encoding=encoding,
        train=expanded(problem.train),
        test=problem.test and expanded(problem.test),
    )


def with_test_share(problem: Problem, share: float, *, seed: int = 0) -> Problem:
    """A formula's problem, with this share of its points held out."""
    points = problem.train
    held_out = splitting.along_curve(points.inputs[:, 0], splitting.share_to_hold_out(share, len(points.inputs)), seed)
    test = points.part(held_out) if held_out.any() else None
    return dataclasses.replace(problem, train=points.part(~held_out), test=test)
