"""The grid: every combination of some options' values."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from neuronet.errors import LimitError, SettingError, choose, shown, whole_number

MAX_RUNS = 10_000


def plan(grid: Any, seeds: Any, first_seed: int, known: list[str]) -> tuple[list[dict[str, Any]], list[int]]:
    """Every combination of the grid's values, the last name changing fastest; and the seeds for each."""
    if not isinstance(grid, Mapping):
        raise SettingError(f"grid must be a dict such as {{'learning_rate': [0.01, 0.1]}}, but it is {shown(grid)}.")
    if "seed" in grid:
        raise SettingError("The seed is no part of the grid. Use seeds=5 (--seeds 5) to repeat each setting.")
    axes = {choose("option", name, known): _values(name, values) for name, values in grid.items()}
    if not isinstance(seeds, Iterable) or isinstance(seeds, str):
        seeds = range(first_seed, first_seed + whole_number("seeds", seeds))
    seeds = [whole_number("A seed", seed, least=0) for seed in _values("seeds", seeds)]
    if math.prod(map(len, axes.values())) * len(seeds) > MAX_RUNS:
        raise LimitError(f"This sweep has more runs than the limit of {MAX_RUNS:,}. Use fewer values or seeds.")
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())], seeds


def table_value(name: str, value: Any) -> str | float:
    """A setting's value as a table shows it, such as "15-15" or "full"."""
    if value is None:
        return "full" if name == "batch_size" else "default"
    if isinstance(value, list | tuple | np.ndarray):
        return "-".join(str(table_value(name, part)) for part in value) or "none"
    return value if isinstance(value, int | float) else getattr(value, "__name__", str(value))


def _values(name: str, values: Any) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise SettingError(f"The grid needs a list of values for {name}, but it has {shown(values)}. Put it in [ ].")
    listed = [
        value.item() if isinstance(value, np.generic) else value for value in itertools.islice(values, MAX_RUNS + 1)
    ]
    if not listed:
        raise SettingError(f"{name} has no values. Give at least one.")
    return listed
