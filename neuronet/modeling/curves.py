"""Fitting y = f(x), from a formula or from measured points."""

import math
from typing import Any

import numpy as np

from neuronet.core.arrays import Array, as_numbers
from neuronet.data.formula import Formula, parse_formula
from neuronet.errors import DataError, LimitError, SettingError, finite_number, shown, whole_number
from neuronet.modeling.encoding import Encoding, NumberColumn
from neuronet.modeling.fitting import fit_problem
from neuronet.modeling.model import Model
from neuronet.modeling.problem import Problem, Rows
from neuronet.modeling.settings import Settings

DEFAULT_DOMAIN = (-1.0, 1.0)
DEFAULT_POINTS = 200
MAX_POINTS = 1_000_000
TEST_POINTS = 1000
HALVINGS, MOST_REFINED_POINTS, MISS = 5, 400, 1e-4


def fit_formula(
    formula: str,
    *,
    domain: tuple[float, float] = DEFAULT_DOMAIN,
    points: int | None = None,
    noise: float = 0.0,
    **options: Any,
) -> Model:
    """Fit a network to a formula in x, such as "y = x²", sampled across `domain`.

    By default there are 200 even points, and more at peaks and kinks; `points` gives exactly that many.
    `noise` is the standard deviation of random errors added to y. The options are those of `Settings`.
    """
    settings = Settings.of(options)
    return fit_problem(
        formula_problem(formula, domain=domain, points=points, noise=noise, seed=settings.seed), settings
    )


def fit_curve(x: Any, y: Any, **options: Any) -> Model:
    """Fit a network to measured points, smoothing them as far as their noise calls for.

    The options are those of `Settings`.
    """
    names = (str(getattr(x, "name", None) or "x"), str(getattr(y, "name", None) or "y"))
    return fit_problem(curve_problem(x, y, names=names), Settings.of(options))


def curve_problem(x: Any, y: Any, *, names: tuple[str, str] = ("x", "y"), title: str | None = None) -> Problem:
    """Every point is a training point; x and y are standardised."""
    x, y = _column("x", x), _column("y", y)
    if len(x) != len(y):
        raise DataError(f"x has {len(x):,} values, but y has {len(y):,}. Give one y for each x.")
    if x.min() == x.max():
        raise DataError(f"Every x is {x[0]:g}, so there is no curve to fit. Give at least two different x.")
    x_column, y_column = NumberColumn.standardized(names[0], x), NumberColumn.standardized(names[1], y)
    return Problem(
        title=title or f"{names[1]} against {names[0]}",
        source="arrays",
        encoding=Encoding([x_column], [y_column]),
        train=Rows(x_column.encode(x)[:, None], y_column.encode(y)[:, None]),
    )


def formula_problem(
    formula: str,
    *,
    domain: tuple[float, float] = DEFAULT_DOMAIN,
    points: int | None = None,
    noise: float = 0.0,
    seed: int = 0,
) -> Problem:
    """The test rows are the formula's true values between the training points."""
    function, (low, high) = parse_formula(formula), _check_domain(domain)
    count = DEFAULT_POINTS if points is None else whole_number("points", points, least=2)
    if count > MAX_POINTS:
        raise LimitError(f"points is {count:,}, but the limit is {MAX_POINTS:,}. A few hundred are usually enough.")
    noise, seed = finite_number("noise", noise, least=0), whole_number("seed", seed, least=0)
    x = np.linspace(low, high, count)
    if not (np.diff(x) > 0).all():
        raise SettingError(f"The range {low!r} to {high!r} is too narrow for {count:,} different points. Widen it.")
    if points is None and not noise:
        x = _refined(function, x)
    y = function.sample(x) + np.random.default_rng(seed).normal(0, noise, len(x))
    problem = curve_problem(x, y, title=function.text)
    # An irrational offset keeps the test points off the training points.
    between = low + (high - low) * (np.arange(TEST_POINTS) + 1 / math.sqrt(5)) / TEST_POINTS
    (y_column,) = problem.encoding.output_neurons
    problem.test = Rows(problem.encoding.encode_inputs(between), y_column.encode(function.sample(between))[:, None])
    problem.source = "formula"
    problem.sampling = {"noise": noise, "seed": seed} | ({} if points is None else {"points": count})
    return problem


def _refined(function: Formula, x: Array) -> Array:
    """Halve the gaps in which a cubic through the four nearest points misses the formula: at peaks and kinks."""
    for _ in range(HALVINGS):
        middles = x[:-1] + np.diff(x) / 2
        y, middle_y = np.split(function.sample(np.concatenate([x, middles])), [len(x)])
        nearest = np.clip(np.arange(len(middles)) - 1, 0, len(x) - 4)[:, None] + np.arange(4)
        with np.errstate(all="ignore"):
            powers = ((x[nearest] - middles[:, None]) / np.diff(x)[:, None])[..., None] ** np.arange(4)
            cubic = np.linalg.solve(powers, y[nearest, None])[:, 0, 0]
            misses = np.abs(cubic - middle_y) / NumberColumn.standardized("y", y).scale
        # The gaps on either side are halved too, so that the spacing changes gradually.
        misses = np.lib.stride_tricks.sliding_window_view(np.pad(misses, 3), 7).max(axis=1)
        worst = np.argsort(-misses)[: min(int((misses > MISS).sum()), MOST_REFINED_POINTS - len(x))]
        if not len(worst):
            break
        x = np.union1d(x, middles[worst])
    return x


def _check_domain(domain: Any) -> tuple[float, float]:
    if isinstance(domain, str) or not hasattr(domain, "__len__") or len(domain) != 2:
        raise SettingError(f"domain must be a pair such as (-1, 1), but it is {shown(domain)}.")
    low, high = (finite_number("Each end of the range", end, least=-1e300, below=1e300) for end in domain)
    if low >= high:
        raise SettingError(f"The range runs from {low:g} to {high:g}. Give the lower end first.")
    return low, high


def _column(name: str, values: Any) -> Array:
    column = as_numbers(name, values)
    if column.size == 0:
        raise DataError(f"{name} is empty. Give at least two points.")
    if column.size != len(column):
        raise DataError(
            f"A curve has one {name} per point, but {name} has shape {column.shape}. "
            "For several columns, use fit_table."
        )
    return column.ravel()
