"""Losses of one sample, each beside its derivative. z and a are the output layer's, and t is the target."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuronet.core.activations import ACTIVATIONS, LOG_SOFTMAX, SOFTMAX, Activation, log_softmax, softmax
from neuronet.core.arrays import Array
from neuronet.errors import SettingError, choose


@dataclass(frozen=True)
class Loss:
    """A loss, given as one term per output. The terms are summed, or averaged if `mean` is set."""

    name: str
    terms: Callable[[Array, Array, Array], Array]
    gradient: Callable[[Array, Array, Array], Array]  # ∂term/∂a; for a cross-entropy, ∂loss/∂z directly
    mean: bool = False
    output: str | None = None  # The output activation that a cross-entropy is made for.

    def __call__(self, z: Array, a: Array, t: Array) -> Any:
        with np.errstate(all="ignore"):
            return self.terms(z, a, t).sum(axis=-1) * self.share(a.shape[-1])

    def deltas(self, z: Array, a: Array, t: Array, activation: Activation) -> Array:
        """∂loss/∂z for each output."""
        with np.errstate(all="ignore"):
            gradient = self.gradient(z, a, t) * self.share(a.shape[-1])
            if self.is_cross_entropy:
                return gradient
            if activation is SOFTMAX:  # Raising one z lowers every other output.
                return a * (gradient - (gradient * a).sum(axis=-1, keepdims=True))
            return gradient * activation.slope(z)

    def share(self, outputs: int) -> float:
        """The weight of each output's term."""
        return 1 / outputs if self.mean else 1.0

    @property
    def is_cross_entropy(self) -> bool:
        return self.output is not None

    def __reduce__(self) -> Any:
        return get_loss, (self.name,)

    def __repr__(self) -> str:
        return f"Loss({self.name!r})"


def _huber(error: Array) -> Array:
    return np.where(np.abs(error) <= 1, error**2 / 2, np.abs(error) - 0.5)


def _log_error(a: Array, t: Array) -> Array:
    return np.log1p(a) - np.log1p(t)


def _surprise(z: Array, a: Array, t: Array) -> Array:
    """−t · log softmax(z), computed from z so that it cannot overflow."""
    return -t * log_softmax(z)


def _binary_surprise(z: Array, a: Array, t: Array) -> Array:
    """−t · log σ(z) − (1 − t) · log(1 − σ(z)), likewise from z."""
    return np.maximum(z, 0) - t * z + np.log1p(np.exp(-np.abs(z)))


LOSSES = {
    loss.name: loss
    for loss in (
        Loss("mse", lambda z, a, t: (a - t) ** 2, lambda z, a, t: 2 * (a - t), mean=True),
        Loss("sse", lambda z, a, t: (a - t) ** 2, lambda z, a, t: 2 * (a - t)),
        Loss("half_sse", lambda z, a, t: (a - t) ** 2 / 2, lambda z, a, t: a - t),
        Loss("mae", lambda z, a, t: np.abs(a - t), lambda z, a, t: np.sign(a - t), mean=True),
        Loss("huber", lambda z, a, t: _huber(a - t), lambda z, a, t: np.clip(a - t, -1, 1), mean=True),
        Loss(
            "msle",
            lambda z, a, t: _log_error(a, t) ** 2,
            lambda z, a, t: 2 * _log_error(a, t) / (1 + a),
            True,
        ),
        Loss("binary_cross_entropy", _binary_surprise, lambda z, a, t: a - t, mean=True, output="sigmoid"),
        Loss("cross_entropy", _surprise, lambda z, a, t: softmax(z) - t, output="softmax"),
        Loss("cross_entropy_logits", _surprise, lambda z, a, t: softmax(z) - t, output="linear"),
    )
}
# The losses that are a multiple of Σ (a − t)², and that multiple before any averaging.
SQUARED_LOSSES = {"mse": 1.0, "sse": 1.0, "half_sse": 0.5}
# Not for training: with a one-hot t, backpropagating this gives the derivatives of one output.
CHOSEN_OUTPUT = Loss("chosen_output", lambda z, a, t: t * a, lambda z, a, t: t)


def get_loss(name: object) -> Loss:
    return name if isinstance(name, Loss) else LOSSES[choose("loss", name, LOSSES)]


def default_loss(activation: Activation) -> Loss:
    return LOSSES["cross_entropy" if activation.needs_whole_layer else "mse"]


def loss_for(chosen: Loss | None, activation: Activation, outputs: int) -> Loss:
    """The chosen loss if it suits the output layer, or else an error; with none chosen, the default."""
    loss = chosen or default_loss(activation)
    if activation is LOG_SOFTMAX:
        if loss.name != "cross_entropy":
            raise SettingError(f"A log_softmax output needs loss='cross_entropy', not {loss.name!r}.")
    elif loss.output is not None and activation.name != loss.output:
        suited = next((other.name for other in LOSSES.values() if other.output == activation.name), "mse")
        raise SettingError(
            f"The loss {loss.name!r} needs a {loss.output} output, but the output is {activation.name}. "
            f"Use output_activation={loss.output!r}, or loss={suited!r}."
        )
    if outputs == 1 and (activation.needs_whole_layer or loss.name == "cross_entropy_logits"):
        raise SettingError(
            "A softmax over one output is always 1, so it cannot learn. Use one output per class, "
            "or output_activation='sigmoid' with loss='binary_cross_entropy'."
        )
    if loss.name == "msle" and activation.low <= -1:
        usable = ", ".join(name for name, other in ACTIVATIONS.items() if other.low > -1)
        raise SettingError(
            f"The loss 'msle' takes log(1 + output), but a {activation.name} output can reach −1. "
            f"Use loss='mse', or one of these outputs: {usable}."
        )
    return loss
