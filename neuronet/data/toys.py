"""Small two-class problems in the plane. Each returns X of shape (samples, 2) and class indices y."""

from collections.abc import Callable

import numpy as np

from neuronet.errors import LimitError, finite_number, whole_number

MAX_SAMPLES = 10_000_000

Points = tuple[np.ndarray, np.ndarray]


def xor(samples: int = 4, *, noise: float = 0.0, seed: int = 0) -> Points:
    """The truth table of exclusive or. With more samples and some noise, a cloud at each corner."""
    row = np.arange(_count(samples)) % 4
    a, b = row // 2, row % 2
    return _blurred(a, b, noise, seed), a ^ b


def clouds(samples: int = 300, *, noise: float = 1.0, seed: int = 0) -> Points:
    """Normal clouds around (1, 2) and (3, 5), with `noise` as their standard deviation."""
    y, _ = _classes(samples)
    return _blurred(1 + 2 * y, 2 + 3 * y, noise, seed), y


def circles(samples: int = 400, *, noise: float = 0.08, seed: int = 0) -> Points:
    """A ring of radius 1 around a ring of radius ½."""
    y, along = _classes(samples)
    radius, angle = 1 - y / 2, 2 * np.pi * along
    return _blurred(radius * np.cos(angle), radius * np.sin(angle), noise, seed), y


def moons(samples: int = 400, *, noise: float = 0.1, seed: int = 0) -> Points:
    """Two half circles that hook into each other."""
    y, along = _classes(samples)
    flip, angle = 1 - 2 * y, np.pi * along
    return _blurred(y + flip * np.cos(angle), y / 2 + flip * np.sin(angle), noise, seed), y


def spirals(samples: int = 600, *, noise: float = 0.03, seed: int = 0) -> Points:
    """Two arms that wind round each other, out to radius 1 in one and three quarter turns."""
    y, along = _classes(samples)
    radius, angle = 0.1 + 0.9 * along, np.pi * (3.5 * along + y)
    return _blurred(radius * np.cos(angle), radius * np.sin(angle), noise, seed), y


TOY_SETS: dict[str, Callable[..., Points]] = {make.__name__: make for make in (xor, clouds, circles, moons, spirals)}


def _count(samples: int) -> int:
    if whole_number("samples", samples) > MAX_SAMPLES:
        raise LimitError(f"samples is {samples:,}; the limit is {MAX_SAMPLES:,}. Ask for fewer.")
    return samples


def _classes(samples: int) -> Points:
    """Each point's class, and its place along that class's shape, from 0 to 1.

    Steps of the golden ratio spread the places evenly in any run of rows, so X[:n] is a fair sample.
    """
    row = np.arange(_count(samples))
    return row % 2, (row // 2 * (np.sqrt(5) - 1) / 2) % 1


def _blurred(x0: np.ndarray, x1: np.ndarray, noise: float, seed: int) -> np.ndarray:
    random = np.random.default_rng(whole_number("seed", seed, least=0))
    return random.normal(np.column_stack([x0, x1]), finite_number("noise", noise, least=0))
