"""From typed text to a `Formula` or a range."""

import math
import re
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from neuronet.data.formula.gaps import Survey
from neuronet.data.formula.parser import Parser
from neuronet.data.formula.tree import Node
from neuronet.data.formula.writing import write
from neuronet.errors import DataError, LimitError, SettingError, shown

MAX_LENGTH = 2000

_LEFT_SIDE = re.compile(r"\s*(?:[a-z]\s*\(\s*(?P<variable>[a-zα-ω])\s*\)|[a-wyz])\s*:?=", re.IGNORECASE)
_RIGHT_SIDE = re.compile(r"=\s*(?:y|f\(x\))\s*$", re.IGNORECASE)
# Tried in turn; the last two take "-1 1" and "0-10".
_RANGE_SEPARATORS = (
    r";",
    r"\.{2,3}|…|:|\bto\b",
    r",",
    r"(?<![-−+*/^\s])\s+(?![-–+*/^]\s)",
    r"(?<=[\d\s])[-–]",
)


@dataclass(frozen=True)
class Formula:
    """A function of x. `text` is its tidy form, such as "y = x²"."""

    text: str
    tree: Node = field(repr=False)

    def __str__(self) -> str:
        return self.text

    def __call__(self, x: ArrayLike) -> np.ndarray:
        """The value at each x: NaN or infinite where there is none."""
        return self.tree(np.asarray(x, dtype=float))

    def sample(self, x: ArrayLike) -> np.ndarray:
        """The value at each x, or an error that says where between them the formula is undefined.

        A hole, such as that of sin(x)/x at 0, is filled with the limit.
        """
        points = np.asarray(x, dtype=float)
        if points.size == 0 or not math.isfinite(float(points.max()) - float(points.min())):
            raise DataError("A formula is sampled at one or more finite values of x. Give a finite range.")
        with np.errstate(all="ignore"):
            survey = Survey(self.tree, self.text, float(points.min()), float(points.max()))
            return survey.sample(points.ravel()).reshape(points.shape)


def parse_formula(text: str) -> Formula:
    """Read a formula such as "y = x²", "2x + 1" or "f(t) = e^-t sin(3t)"."""
    _check_text("formula", text, "y = x^2")
    left, right = _LEFT_SIDE.match(text), _RIGHT_SIDE.search(text)
    variable = (left and left["variable"]) or "x"
    start, end = (left.end(), len(text)) if left else (0, right.start() if right else len(text))
    tree = Parser(text, start, end, variable.lower()).parse()
    return Formula(f"y = {write(tree)}", tree)


def parse_range(text: str) -> tuple[float, float]:
    """Read a range such as "-1,1", "-1:1", "0..2pi", "-1 1" or "[-pi, pi]"."""
    _check_text("range", text, "-1,1")
    inner = text.strip()
    for candidate in (inner, inner[1:-1].strip() if inner[0] in "[(" and inner[-1] in ")]" else ""):
        if ends := _two_numbers(candidate):
            low, high = ends
            if low < high and math.isfinite(high - low):
                return low, high
            raise SettingError(f"The range {shown(text)} must run from a finite number to a higher one.")
    raise SettingError(f"Cannot read the range {shown(text)}. Give two numbers, such as -1,1 or 0..2pi.")


def _two_numbers(text: str) -> list[float] | None:
    parts = next((parts for mark in _RANGE_SEPARATORS if len(parts := re.split(mark, text)) > 1), [])
    try:  # any comma that is left is a decimal comma, as in "0,5; 1,5"
        trees = [Parser(part.replace(",", "."), 0, len(part)).parse() for part in parts]
    except DataError:
        return None
    if len(trees) != 2 or any(tree.uses_x for tree in trees):
        return None
    return [float(tree(np.zeros(()))) for tree in trees]


def _check_text(kind: str, text: object, example: str) -> None:
    if not isinstance(text, str) or not text.strip():
        raise DataError(f"The {kind} must be text such as {example!r}, but it is {shown(text)}.")
    if len(text) > MAX_LENGTH:
        raise LimitError(f"The {kind} has {len(text):,} characters; the limit is {MAX_LENGTH:,}. Shorten it.")
