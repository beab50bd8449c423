"""The built-in data sets, and any other labelled points, as problems."""

from collections.abc import Sequence

import numpy as np

from neuronet.core.arrays import Array, as_numbers
from neuronet.data import datasets
from neuronet.errors import DataError
from neuronet.modeling import splitting
from neuronet.modeling.columns import Classes, Label, NumberColumn
from neuronet.modeling.encoding import Encoding
from neuronet.modeling.problem import Problem, Rows

# The names that the UCI description gives to the 16 measurements of a letter.
LETTER_MEASURES = "x-box y-box width high onpix x-bar y-bar x2bar y2bar xybar x2ybr xy2br x-ege xegvy y-ege yegvx"
STANDARD_SPLIT = "The score is from the set's standard test rows."


def mnist_problem() -> Problem:
    """Pixels go in as they are: they share one scale already, and the images need no second copy."""
    X, y, X_test, y_test = datasets.mnist()
    pixels = [NumberColumn(f"x{index}", 0.0, 1.0, 0.0, 1.0) for index in range(X.shape[1])]
    return Problem(
        title="mnist",
        source="dataset",
        encoding=Encoding([*pixels], [Classes("digit", [*range(10)])]),
        train=Rows(X, y),
        test=Rows(X_test, y_test),
        notes=[f"Classification: handwritten digits by LeCun and Cortes, with pixels from 0 to 1. {STANDARD_SPLIT}"],
        image_shape=(28, 28),
    )


def letters_problem() -> Problem:
    X, y, X_test, y_test = datasets.letters()
    encoding = _standardized(X, LETTER_MEASURES.split(), Classes("letter", [*datasets.LETTERS]))
    return Problem(
        title="letters",
        source="dataset",
        encoding=encoding,
        train=Rows(encoding.encode_inputs(X), y),
        test=Rows(encoding.encode_inputs(X_test), y_test),
        notes=[f"Classification: UCI letters by David Slate, with measurements from 0 to 1. {STANDARD_SPLIT}"],
    )


def toy_problem(
    name: str, *, points: int | None = None, noise: float | None = None, test_share: float | None = None, seed: int = 0
) -> Problem:
    given = {"samples": points, "noise": noise}
    X, y = datasets.TOY_SETS[name](**{key: value for key, value in given.items() if value is not None}, seed=seed)
    problem = points_problem(X, y, title=name, test_share=test_share, seed=seed)
    problem.source = "dataset"
    sampling = {"points": points, "noise": noise, "test_share": test_share, "seed": seed}
    problem.sampling = {key: value for key, value in sampling.items() if value is not None}
    return problem


def points_problem(
    X: Array,
    y: Array,
    *,
    labels: Sequence[Label] = (0, 1),
    title: str = "points",
    test_share: float | None = None,
    seed: int = 0,
) -> Problem:
    """Rows of numbers, each with the index of its class among `labels`."""
    X, y = as_numbers("X", X), np.asarray(y)
    if X.ndim != 2 or not X.size or y.shape != (len(X),) or not np.isin(y, range(len(labels))).all():
        raise DataError(f"Give one row of X for each y, and each y as a class from 0 to {len(labels) - 1}.")
    y = y.astype(int)
    test = splitting.stratified(y, splitting.share_to_hold_out(test_share, len(X)), seed)
    encoding = _standardized(X[~test], [f"x{index}" for index in range(X.shape[1])], Classes("class", [*labels]))
    return Problem(
        title=title,
        source="arrays",
        encoding=encoding,
        train=Rows(encoding.encode_inputs(X[~test]), y[~test]),
        test=Rows(encoding.encode_inputs(X[test]), y[test]) if test.any() else None,
        notes=[f"Classification: {len(labels)} classes.", splitting.describe(test, is_stratified=True)],
    )


def _standardized(X: Array, names: list[str], classes: Classes) -> Encoding:
    return Encoding(
        [NumberColumn.standardized(name, column) for name, column in zip(names, X.T, strict=True)], [classes]
    )


DOWNLOADED_SETS = {"mnist": mnist_problem, "letters": letters_problem}
SET_NAMES = (*datasets.TOY_SETS, *DOWNLOADED_SETS)
