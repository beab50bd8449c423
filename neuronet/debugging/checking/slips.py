"""The arithmetic of the mistakes.

A layer's share of a training step is a few small operations. Each has a right form, listed first, and the
forms that people write by mistake. A Slip is one such form; `combined` chains one form of each operation.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from neuronet.core.activations import ACTIVATIONS, LEAK, SOFTMAX, Activation
from neuronet.core.arrays import Array
from neuronet.core.losses import Loss


class Slip(NamedTuple):
    apply: Callable[..., Any]
    codes: tuple[str, ...] = ()
    detail: str = ""
    # From the samples and the layer's width: factors by which natural spellings of this mistake differ.
    scalings: Callable[[int, int], Sequence[float]] = lambda samples, width: (1,)


class Chain(NamedTuple):
    slips: tuple[Slip, ...]
    codes: frozenset[str]


def combined(*operations: Sequence[Slip]) -> list[Chain]:
    """Every way to take one form of each operation, those with the fewest mistakes first."""
    chains = (Chain(slips, frozenset(code for slip in slips for code in slip.codes)) for slips in product(*operations))
    return sorted(chains, key=lambda chain: len(chain.codes))


def unchanged(values: Array) -> Array:
    return values


def _if_square(matrix: Array) -> Array:
    """Elsewhere a transposed matrix does not fit, so code that gives numbers there has put it right."""
    return matrix.T if matrix.shape[0] == matrix.shape[1] else matrix


def _padded(matrix: Array) -> Array:
    """Swapped indices into arrays that are larger than needed, and zero elsewhere, as is common in C."""
    swapped, size = np.zeros(matrix.shape), min(matrix.shape)
    swapped[:size, :size] = matrix[:size, :size].T
    return swapped


def repeat_row(matrix: Array, row: int) -> Array:
    return np.broadcast_to(matrix[row], matrix.shape)


# --- The output's error, ∂loss/∂a, from the loss, z, a and the targets ---


def _error(loss: Loss, z: Array, a: Array, targets: Array) -> Array:
    if loss.name == "cross_entropy":
        gradient = -targets / a
    elif loss.name == "binary_cross_entropy":
        gradient = (a - targets) / (a * (1 - a))
    else:
        gradient = loss.gradient(z, a, targets)
    return gradient * loss.share(a.shape[1])


def _broadcast(flatten: Callable[[Array], Array | None], *, summed: bool) -> Slip:
    """Each sample's output is compared with every row of `flatten(targets)`; None leaves these targets alone."""

    def error(loss: Loss, z: Array, a: Array, targets: Array) -> Array:
        if (rows := flatten(targets)) is None:
            return _error(loss, z, a, targets)
        return np.mean([_error(loss, z, a, row) for row in rows], axis=0) * (len(rows) if summed else 1)

    return Slip(error, ("target_broadcast",))


def _broadcast_outputs(*, summed: bool) -> Slip:
    """The same n × n error, reduced along its other axis: each target is compared with every sample's output."""

    def error(loss: Loss, z: Array, a: Array, targets: Array) -> Array:
        if targets.shape[1] > 1:
            return _error(loss, z, a, targets)
        return _error(loss, z, a, targets.T).T.sum(axis=1, keepdims=True) / (1 if summed else len(a))

    return Slip(error, ("target_broadcast",))


_FLATTENINGS: list[Callable[[Array], Array | None]] = [
    lambda targets: targets if targets.shape[1] == 1 else None,
    unchanged,
    lambda targets: targets[:, :1],
    lambda targets: targets.reshape(-1, 1),
]
OUTPUT_ERRORS = [
    Slip(_error),
    *(_broadcast(flatten, summed=summed) for flatten in _FLATTENINGS for summed in (False, True)),
    *(_broadcast_outputs(summed=summed) for summed in (False, True)),
]

# --- A hidden layer's error: which weights carry it back, which way round, and along which paths ---

CARRIERS = [Slip(lambda old, new: old), Slip(lambda old, new: new, ("update_before_backprop",))]
ORIENTATIONS = [
    Slip(unchanged),
    Slip(_if_square, ("missing_transpose",)),
    Slip(_padded, ("missing_transpose",)),
    Slip(lambda matrix: matrix.reshape(matrix.shape[::-1]).T, ("missing_transpose",)),  # Swapped flat indices.
]
PATHS = [Slip(np.matmul), Slip(lambda deltas, matrix: deltas[:, -1:] @ matrix[-1:], ("last_path_only",))]

# --- From error to delta ---

# Slopes written in terms of the activation a.
SHORTCUTS: dict[str, Callable[[Array], Array]] = {
    "sigmoid": lambda a: a * (1 - a),
    "tanh": lambda a: 1 - a**2,
    "bipolar_sigmoid": lambda a: (1 - a**2) / 2,
    "relu": lambda a: np.where(a > 0, 1.0, 0.0),
    "leaky_relu": lambda a: np.where(a > 0, 1.0, LEAK),
    "softplus": lambda a: 1 - np.exp(-a),
}


def _slope(function: Callable[[Array], Array], argument: str, *codes: str, detail: str = "") -> Slip:
    return Slip(lambda error, z, a: error * function(z if argument == "z" else a), codes, detail)


def _slopes_of(activation: Activation, *codes: str, detail: str = "") -> list[Slip]:
    slips = [
        _slope(activation.slope, "z", *codes, detail=detail),
        _slope(activation.slope, "a", *codes, "derivative_of_activated", detail=detail),
    ]
    if shortcut := SHORTCUTS.get(activation.name):
        slips.append(_slope(shortcut, "z", *codes, "output_form_on_z", detail=detail))
        slips += [_slope(shortcut, "a", *codes, detail=detail)] * bool(codes)
    return slips


def _jacobian(error: Array, shares: Array) -> Array:
    return shares * (error - (error * shares).sum(axis=1, keepdims=True))


def _softmax_slopes(loss: Loss) -> list[Slip]:
    diagonal, shortcut = "softmax_diagonal_only", SHORTCUTS["sigmoid"]
    slips = [
        Slip(lambda error, z, a: _jacobian(error, a)),
        Slip(lambda error, z, a: _jacobian(error, SOFTMAX(a)), ("derivative_of_activated",)),
        Slip(lambda error, z, a: _jacobian(error, z), ("output_form_on_z",)),
        _slope(shortcut, "a", diagonal),
        _slope(SOFTMAX.slope, "a", diagonal, "derivative_of_activated"),
        _slope(shortcut, "z", diagonal, "output_form_on_z"),
    ]
    if loss.is_cross_entropy:  # (a − target), which is already the delta, times the diagonal.
        slips.append(Slip(lambda error, z, a: _jacobian(error, a) * shortcut(a), (diagonal,)))
    return slips


@cache
def slopes(activation: Activation, loss: Loss) -> list[Slip]:
    """Each takes the error, z and a. Where two give the same numbers, the earlier one is named."""
    own = _softmax_slopes(loss) if activation is SOFTMAX else _slopes_of(activation)
    if activation.name in ("relu", "leaky_relu"):  # With the other slope at 0, which is where a often is.
        own.append(_slope(lambda z: activation.slope(z + 1e-30), "z"))
        own.append(_slope(lambda a: activation.slope(a + 1e-30), "a", "derivative_of_activated"))
    others = [
        slip
        for other in ACTIVATIONS.values()
        if other is not activation and other.name != "linear" and not other.needs_whole_layer
        for slip in _slopes_of(other, "wrong_derivative", detail=other.name)
    ]
    own.insert(1, _slope(np.ones_like, "z", "missing_derivative"))
    # Another activation's slope may be one of those in disguise: ReLU's, given a sigmoid's output, is always 1.
    z = np.linspace(-2.1, 1.9, 6)[None]
    known = [slip.apply(z, z, activation(z)) for slip in own]
    return own + [slip for slip in others if not any(np.allclose(slip.apply(z, z, activation(z)), k) for k in known)]


# --- From deltas to gradients ---

SOURCES = [Slip(lambda z, a: a), Slip(lambda z, a: z, ("wrong_cached_value",))]
SAMPLES = [
    Slip(unchanged),
    Slip(lambda rows: rows[-1:], ("last_sample_only",), scalings=lambda samples, width: (1, samples)),
]
OUTER_PRODUCTS = [
    Slip(unchanged),
    Slip(_if_square, ("transposed_gradient",)),
    Slip(_padded, ("transposed_gradient",)),
    Slip(lambda matrix: matrix.T.reshape(matrix.shape), ("transposed_gradient",)),
]
# What a shared list of weights starts from, and what it is moved by.
SHARED_STARTS = [
    Slip(unchanged),
    Slip(lambda matrix: repeat_row(matrix, -1), ("shared_weights",)),
    Slip(lambda matrix: repeat_row(matrix, 0), ("shared_weights",)),
]
SHARED_STEPS = [
    *SHARED_STARTS,
    Slip(
        lambda matrix: np.broadcast_to(matrix.sum(axis=0), matrix.shape),
        ("shared_weights",),
        scalings=lambda samples, width: (1, 1 / width),
    ),
]
BIAS_SUMS = [
    Slip(unchanged),
    Slip(np.zeros_like, ("bias_not_updated",)),
    Slip(
        lambda sums: np.full_like(sums, sums.sum()),
        ("bias_gradient_wrong_axis",),
        scalings=lambda samples, width: (1, samples, 1 / width, 1 / (width * samples)),
    ),
]
# The share of the last call's gradient that is still there: none, all, or all but a division by the batch size.
LEFTOVERS = [
    Slip(lambda samples: 0.0),
    Slip(lambda samples: 1.0, ("gradients_not_reset",)),
    Slip(lambda samples: 1 / samples, ("gradients_not_reset",)),
]

WEIGHT_CHAINS = combined(LEFTOVERS, SOURCES, SAMPLES, OUTER_PRODUCTS, SHARED_STARTS, SHARED_STEPS)
BIAS_CHAINS = combined(LEFTOVERS, SAMPLES, BIAS_SUMS)


@cache
def delta_chains(activation: Activation, loss: Loss, *, is_output: bool) -> list[Chain]:
    errors = [OUTPUT_ERRORS] if is_output else [CARRIERS, ORIENTATIONS, PATHS]
    return combined(*errors, slopes(activation, loss))
