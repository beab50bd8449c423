"""Data sets to learn from: MNIST and UCI letters, downloaded once, and toy sets in the plane."""

import string

import numpy as np

from neuronet.data.downloads import fetch
from neuronet.data.idx import read_idx
from neuronet.data.toys import TOY_SETS, circles, clouds, moons, spirals, xor
from neuronet.errors import choose

__all__ = ["LETTERS", "TOY_SETS", "circles", "clouds", "letters", "mnist", "moons", "read_idx", "spirals", "xor"]

LETTERS = string.ascii_uppercase

MNIST_ADDRESS = "https://ossci-datasets.s3.amazonaws.com/mnist/"
MNIST_FILES = {
    "train-images-idx3-ubyte.gz": "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
    "train-labels-idx1-ubyte.gz": "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
    "t10k-images-idx3-ubyte.gz": "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
    "t10k-labels-idx1-ubyte.gz": "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
}
LETTERS_ADDRESS = "https://archive.ics.uci.edu/ml/machine-learning-databases/letter-recognition/"
LETTERS_FILES = {
    "letter-recognition.data": "2b89f3602cf768d3c8355267d2f13f2417809e101fc2b5ceee10db19a60de6e2",
}

Split = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def mnist(*, dtype: str = "float64", address: str = MNIST_ADDRESS) -> Split:
    """X_train, y_train, X_test, y_test: 60,000 and 10,000 handwritten digits.

    A row is 28 × 28 pixels in [0, 1]. By LeCun and Cortes, CC BY-SA 3.0. `address` can name a mirror.
    """
    images, labels, test_images, test_labels = map(read_idx, fetch("mnist", address, MNIST_FILES))
    return _rows(images, 255, dtype), labels.astype(int), _rows(test_images, 255, dtype), test_labels.astype(int)


def letters(*, dtype: str = "float64", address: str = LETTERS_ADDRESS) -> Split:
    """X_train, y_train, X_test, y_test: 16,000 and 4,000 printed capitals, with y an index into LETTERS.

    A row is 16 measurements in [0, 1]. By David Slate (UCI Letter Recognition), CC BY 4.0.
    """
    (path,) = fetch("letters", address, LETTERS_FILES)
    table = np.loadtxt(path, dtype=int, delimiter=",", converters={0: LETTERS.index})
    X, y = _rows(table[:, 1:], 15, dtype), table[:, 0].copy()
    return X[:16_000], y[:16_000], X[16_000:], y[16_000:]


def _rows(values: np.ndarray, largest: int, dtype: str) -> np.ndarray:
    """One flat row for each sample, scaled to [0, 1] with a single allocation."""
    precision = choose("dtype", getattr(dtype, "__name__", dtype), ["float64", "float32"])
    return np.divide(values.reshape(len(values), -1), largest, dtype=precision)
