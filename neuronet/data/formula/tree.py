"""A formula as a tree of operations, and its value."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

CONSTANTS = {"π": math.pi, "τ": math.tau, "e": math.e}


def _power(base: np.ndarray, exponent: np.ndarray) -> np.ndarray:
    """As taught at school: an odd root of a negative number is real, so (−8)^(1/3) is −2."""
    if np.ndim(exponent) == 0 and np.isfinite(exponent):
        ratio = Fraction(float(exponent)).limit_denominator(99)
        if ratio.denominator % 2 and math.isclose(ratio, exponent, rel_tol=1e-14):
            return np.abs(base) ** exponent * (np.sign(base) if ratio.numerator % 2 else 1.0)
    return np.power(base, exponent)


OPERATORS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": _power,
    "negate": np.negative,
    "<": lambda a, b: np.heaviside(b - a, 0.0),
    "≤": lambda a, b: np.heaviside(b - a, 1.0),
    ">": lambda a, b: np.heaviside(a - b, 0.0),
    "≥": lambda a, b: np.heaviside(a - b, 1.0),
}

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "sec": lambda u: 1 / np.cos(u),
    "csc": lambda u: 1 / np.sin(u),
    "cot": lambda u: 1 / np.tan(u),
    "arcsin": np.arcsin,
    "arccos": np.arccos,
    "arctan": np.arctan,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "sech": lambda u: 1 / np.cosh(u),
    "arcsinh": np.arcsinh,
    "arccosh": np.arccosh,
    "arctanh": np.arctanh,
    "exp": np.exp,
    "ln": np.log,
    "sqrt": np.sqrt,
    "cbrt": np.cbrt,
    "abs": np.abs,
    "sign": np.sign,
    "floor": np.floor,
    "ceil": np.ceil,
    "round": lambda u: np.sign(u) * np.floor(np.abs(u) + 0.5),
    "step": lambda u: np.heaviside(u, 1.0),
    "sinc": lambda u: np.sinc(u / np.pi),
    "erf": np.vectorize(math.erf, otypes=[float]),
    "sigmoid": lambda u: 1 / (1 + np.exp(-u)),
    "softplus": lambda u: np.logaddexp(0, u),
    "relu": lambda u: np.maximum(u, 0),
}

FUNCTIONS_OF_TWO: dict[str, Callable[..., Any]] = {
    "min": np.minimum,
    "max": np.maximum,
    "mod": np.mod,
    "log": lambda u, base: np.log(u) / np.log(base),
}

_OPERATIONS = OPERATORS | FUNCTIONS | FUNCTIONS_OF_TWO


@dataclass(frozen=True)
class Node:
    """An operator or function with its operands, or a leaf: "x", a constant or a "number"."""

    name: str
    operands: tuple["Node", ...] = ()
    number: float = 0.0

    @cached_property
    def depth(self) -> int:
        return 1 + max((operand.depth for operand in self.operands), default=0)

    @cached_property
    def uses_x(self) -> bool:
        return self.name == "x" or any(operand.uses_x for operand in self.operands)

    def walk(self) -> Iterator["Node"]:
        yield self
        for operand in self.operands:
            yield from operand.walk()

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """The value at each x: NaN or infinite where there is none."""
        with np.errstate(all="ignore"):
            return self._value(x) + np.zeros_like(x)

    def _value(self, x: np.ndarray) -> Any:
        if self.operands:
            return _OPERATIONS[self.name](*[operand._value(x) for operand in self.operands])
        return x if self.name == "x" else np.float64(CONSTANTS.get(self.name, self.number))
