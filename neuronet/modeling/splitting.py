"""Choose the rows that are held out. A split is a mask that is True for them."""

import numpy as np

from neuronet.core.arrays import Array
from neuronet.errors import SettingError, finite_number, whole_number

DEFAULT_TEST_SHARE = 0.2
FEWEST_ROWS = 10
FEWEST_POINTS = 20  # A curve misses a point sooner than a table misses a row.


def stratified(classes: Array, share: float, seed: int) -> Array:
    """The same share of every class, at random, but never a class's last row."""
    random = _random(seed)
    order = random.permutation(len(classes))
    order = order[np.argsort(classes[order], kind="stable")]
    held_out = _every_so_often(order, share, random)
    lost = np.setdiff1d(classes[held_out], classes[~held_out])
    for label in lost:
        held_out[(classes == label).argmax()] = False
    return held_out


def along_curve(x: Array, share: float, seed: int) -> Array:
    """Points spread evenly along x, so that no long gap opens. The two ends stay in training."""
    held_out = _every_so_often(np.argsort(x, kind="stable"), share, _random(seed))
    held_out[[x.argmin(), x.argmax()]] = False
    return held_out


def folds(ranking: Array, count: int, seed: int) -> Array:
    """A fold number for each row, such that each fold spans all the classes or amounts in `ranking`."""
    random = _random(seed)
    order = random.permutation(len(ranking))
    fold = np.empty(len(ranking), dtype=int)
    fold[order[np.argsort(ranking[order], kind="stable")]] = np.arange(len(ranking)) % count
    return fold


def share_to_hold_out(given: float | None, rows: int, *, is_curve: bool = False) -> float:
    """The share that the user gave, or else a fifth if there are rows enough to spare."""
    if given is None:
        return DEFAULT_TEST_SHARE if rows >= (FEWEST_POINTS if is_curve else FEWEST_ROWS) else 0.0
    if rows - round(finite_number("test_share", given, least=0, below=1) * rows) < min(rows, 2):
        raise SettingError(f"A test_share of {given} leaves fewer than 2 of the {rows:,} rows to train on. Lower it.")
    return given


def describe(held_out: Array, *, is_stratified: bool) -> str:
    if not held_out.any():
        return f"All {len(held_out):,} rows were used for training, so the score is not from held-out rows."
    evenly = ", the same share of each class" if is_stratified else ""
    return f"Held out {held_out.sum():,} of {len(held_out):,} rows for the score{evenly}."


def _random(seed: int) -> np.random.Generator:
    return np.random.default_rng(whole_number("seed", seed, least=0))


def _every_so_often(order: Array, share: float, random: np.random.Generator) -> Array:
    count = max(round(share * len(order)), 1) if share else 0
    held_out = np.zeros(len(order), dtype=bool)
    held_out[order[((np.arange(count) + random.random()) * len(order) / max(count, 1)).astype(int)]] = True
    return held_out
