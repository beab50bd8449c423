"""Activation functions, each beside its derivative. Both take z: one number, or an array."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuronet.errors import SettingError, choose, shown

LEAK = 0.01


@dataclass(frozen=True)
class Activation:
    """A function f(z) with its derivative f′(z), and the range of its values.

    Make your own from plain functions of one number: `Activation("cube", lambda z: z**3, lambda z: 3 * z**2)`.
    """

    name: str
    function: Callable[[Any], Any]
    derivative: Callable[[Any], Any]
    low: float = -math.inf
    high: float = math.inf

    def __call__(self, z: Any) -> Any:
        return self._apply(self.function, z)

    def slope(self, z: Any) -> Any:
        """f′(z)."""
        return self._apply(self.derivative, z)

    @property
    def needs_whole_layer(self) -> bool:
        """Whether each activation depends on every z of the layer."""
        return self is SOFTMAX or self is LOG_SOFTMAX

    @property
    def built_in(self) -> bool:
        return ACTIVATIONS.get(self.name) == self

    def _apply(self, function: Callable[[Any], Any], z: Any) -> Any:
        with np.errstate(all="ignore"):
            return function(z) if self.built_in else np.vectorize(function, otypes=[float])(z)

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Copy and send a built-in by its name."""
        return (get_activation, (self.name,)) if self.built_in else super().__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return f"Activation({self.name!r})"


def sigmoid(z: Any) -> Any:
    return 1 / (1 + np.exp(-z))


def softmax(z: Any) -> Any:
    """Shares of one, from the z of a whole layer. Subtracting the largest z prevents overflow."""
    powers = np.exp(z - np.max(z, axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def log_softmax(z: Any) -> Any:
    lowered = z - np.max(z, axis=-1, keepdims=True)
    return lowered - np.log(np.exp(lowered).sum(axis=-1, keepdims=True))


# Each of these outputs depends on every z; the slope here is only the diagonal. See Loss.deltas for the rest.
SOFTMAX = Activation("softmax", softmax, lambda z: softmax(z) * (1 - softmax(z)), 0, 1)
LOG_SOFTMAX = Activation("log_softmax", log_softmax, lambda z: 1 - softmax(z), high=0)

ACTIVATIONS = {
    activation.name: activation
    for activation in (
        Activation("linear", lambda z: z, np.ones_like),
        Activation("sigmoid", sigmoid, lambda z: sigmoid(z) * (1 - sigmoid(z)), 0, 1),
        # 2σ(z) − 1 is tanh(z/2), which keeps its precision near zero.
        Activation("bipolar_sigmoid", lambda z: np.tanh(z / 2), lambda z: (1 - np.tanh(z / 2) ** 2) / 2, -1, 1),
        Activation("tanh", np.tanh, lambda z: 1 - np.tanh(z) ** 2, -1, 1),
        Activation("relu", lambda z: np.maximum(z, 0.0), lambda z: np.where(z > 0, 1.0, 0.0), 0),
        Activation("leaky_relu", lambda z: np.where(z > 0, z, LEAK * z), lambda z: np.where(z > 0, 1.0, LEAK)),
        Activation("softplus", lambda z: np.logaddexp(0.0, z), sigmoid, 0),
        Activation("silu", lambda z: z * sigmoid(z), lambda z: sigmoid(z) * (1 + z * (1 - sigmoid(z))), -0.2785),
        Activation("sin", np.sin, np.cos, -1, 1),
        SOFTMAX,
        LOG_SOFTMAX,
    )
}
ALIASES = {"binary_sigmoid": "sigmoid", "ramp": "relu"}

ActivationLike = str | Activation | tuple[Callable[[Any], Any], Callable[[Any], Any]]


def is_function_pair(value: object) -> bool:
    """Whether `value` is a user's (function, derivative)."""
    return (
        isinstance(value, tuple)
        and len(value) == 2
        and all(callable(part) and not isinstance(part, Activation) for part in value)
    )


def get_activation(activation: Any) -> Activation:
    """The Activation for a name, for a (function, derivative) pair, or itself."""
    if is_function_pair(activation):
        name = getattr(activation[0], "__name__", "").strip("<>")
        usable = name not in ("", "lambda", *ACTIVATIONS, *ALIASES)
        return Activation(name if usable else f"own_{name or 'function'}", *activation)
    if isinstance(activation, Activation):
        if not activation.built_in and activation.name in (*ACTIVATIONS, *ALIASES):
            raise SettingError(f"{shown(activation.name)} is a built-in activation. Give yours another name.")
        return activation
    if callable(activation):
        raise SettingError("Your own activation needs its derivative too: pass (function, derivative).")
    name = choose("activation", activation, [*ACTIVATIONS, *ALIASES])
    return ACTIVATIONS[ALIASES.get(name, name)]
