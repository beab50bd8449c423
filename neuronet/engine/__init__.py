"""The same arithmetic as the neurons', compiled with Numba. Numba loads on the first call of `kernels()`."""

import functools
import importlib
from types import ModuleType

import numpy as np


@functools.cache
def kernels() -> ModuleType:
    return importlib.import_module("neuronet.engine.epochs")


def stream(seed: int) -> np.uint64:
    """The key from which a network's shuffling and dropout are drawn."""
    return np.uint64(seed % 2**64)
