"""How kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

# No reference counting, since kernels allocate nothing; no fast-math, so NaN and infinity keep their meaning.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

# For functions that only kernels call.
inner = numba.njit(no_cpython_wrapper=True, **_OPTIONS)
inlined = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
# Numba optimises each function together with all that it calls. Pasting one into its caller saves that round.
pasted = numba.njit(inline="always", **_OPTIONS)

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_EDITION = hashlib.sha256(_SOURCES).hexdigest()[:12]


def entry_point(function: Callable[..., Any], signature: Any = None) -> Any:
    """A kernel that Python calls, kept on disk between runs."""
    # Numba watches only the function's own file. Its name makes the cache depend on the whole engine.
    function.__qualname__ = f"{function.__name__}_{_EDITION}"
    try:
        return numba.njit(signature, cache=True, nogil=True, **_OPTIONS)(function)
    except (RuntimeError, OSError):  # No folder is writable.
        return numba.njit(signature, nogil=True, **_OPTIONS)(function)
