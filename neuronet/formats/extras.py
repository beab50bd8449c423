"""Importing the libraries that are optional."""

from collections.abc import Iterator
from contextlib import contextmanager

from neuronet.errors import MissingExtraError

LIBRARIES = {"onnx": "onnx", "sklearn": "scikit-learn", "torch": "PyTorch"}


@contextmanager
def needs(extra: str, purpose: str) -> Iterator[None]:
    """Turns a failed import inside the block into an error that says what to install."""
    try:
        yield
    except ImportError as error:
        raise MissingExtraError(
            f"{purpose} needs {LIBRARIES[extra]}, which cannot be imported ({error}). "
            f'Install it with: pip install "neuronet[{extra}]"'
        ) from None
