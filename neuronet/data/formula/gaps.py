"""Find where a formula has no value: stretches, poles, and holes that a limit fills."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from neuronet.data.formula.tree import Node
from neuronet.errors import DataError

_GRID_POINTS = 4097
_MOST_ZEROS = 64  # followed up for each denominator
_STEPS = 10.0 ** -np.arange(3, 11)  # distances from a suspect point, as shares of the range
_COARSE = 4  # this many of the steps are clear of rounding noise


class Survey:
    """One formula on one range."""

    def __init__(self, tree: Node, text: str, low: float, high: float) -> None:
        self.tree, self.text, self.low, self.high = tree, text, low, high
        self.span = high - low
        self.grid = np.linspace(low, high, _GRID_POINTS)
        self.values = tree(self.grid)

    def sample(self, x: np.ndarray) -> np.ndarray:
        self._refuse_stretches()
        zeros = np.unique([zero for part in _risky_parts(self.tree) for zero in self._zeros(part)])
        if poles := [zero for zero in zeros if self._is_pole(zero)]:
            raise self._error(f"at x = {self._listed(poles)}, where it has no finite value", poles)
        y = self.tree(x)
        unreliable = ~np.isfinite(y)
        for zero in zeros:  # a hair from a hole, as in (1 − cos x)/x² at 1e-17, rounding gives nonsense
            unreliable |= (x != zero) & (np.abs(x - zero) < 1e-12 * self.span)
        for point in np.unique(x[unreliable]):
            y[x == point] = self._limit(point)
        return y

    def _refuse_stretches(self) -> None:
        undefined = ~np.isfinite(self.values)
        edges = np.flatnonzero(np.diff(undefined, prepend=False, append=False)).reshape(-1, 2)
        stretches = [(self._edge(a, -1), self._edge(b - 1, 1)) for a, b in edges[:_MOST_ZEROS] if b - a > 1]
        if not stretches:
            return
        places = [f"from x = {self._number(a)} to {self._number(b)}" for a, b in stretches]
        where = " and ".join(places[:3]) + (", among other places" if len(places) > 3 else "")
        if not np.isnan(self.values).any():
            where += ", where it is infinite or too large for a number"
        raise self._error(where, [end for stretch in stretches for end in stretch])

    def _edge(self, index: int, direction: int) -> float:
        """Bisect between an undefined grid point and its defined neighbour."""
        outside, inside = self.grid[index], self.grid[np.clip(index + direction, 0, _GRID_POINTS - 1)]
        for _ in range(40):
            middle = outside / 2 + inside / 2
            outside, inside = (outside, middle) if np.isfinite(self.tree(middle)) else (middle, inside)
        return float(outside)

    def _zeros(self, part: Node) -> np.ndarray:
        """Where `part` crosses or touches zero: zoom in on each dip of its size."""
        size = np.nan_to_num(np.abs(part(self.grid)), nan=np.inf, posinf=np.inf)
        padded = np.pad(size, 1, constant_values=np.inf)
        dips = np.flatnonzero((size < padded[:-2]) & (size <= padded[2:]))
        points = self.grid[dips[np.argsort(size[dips])[:_MOST_ZEROS]]]
        offsets = np.array([0, -1, 1, -2, 2, -3, 3, -4, 4]) / 4 * self.span / (_GRID_POINTS - 1)
        for zoom in range(26):
            trials = np.clip(points[:, None] + offsets / 4**zoom, self.low, self.high)
            best = np.nan_to_num(np.abs(part(trials)), nan=np.inf).argmin(axis=1)
            points = trials[np.arange(len(points)), best]
        beside = np.fmax(*(np.abs(part(points + side * 1e-6 * self.span)) for side in (-1, 1)))
        return points[np.abs(part(points)) <= 1e-3 * beside]

    def _approaches(self, point: float) -> list[np.ndarray]:
        """The values on the way to a point, from each side that lies in the range."""
        sides = [side for side in (-1, 1) if self.low <= point + side * 1e-6 * self.span <= self.high]
        return [self.tree(point + side * _STEPS * self.span) for side in sides]

    def _is_pole(self, point: float) -> bool:
        """Near a pole the values grow steadily; near a hole they settle, then turn to noise."""
        largest = np.abs(self.values[np.isfinite(self.values)]).max(initial=0)
        for values in self._approaches(point):
            changes = np.diff(values)
            growth = changes[1:] / changes[:-1]
            is_steady = (growth[1:] > 0.99) & (np.abs(growth[1:] / growth[:-1] - 1) < 0.1)
            is_jump = np.abs(changes[-1]) < 0.95 * np.abs(changes[-2])  # steep, but it levels off
            if (is_steady.any() and not is_jump) or not abs(values[_COARSE - 1]) <= 100 * largest:
                return True
        return False

    def _limit(self, point: float) -> float:
        limits = [_settled(values) for values in self._approaches(point)]
        if not limits or not np.isfinite(limits).all():
            raise self._error(f"at x = {self._number(point)}", [point])
        return float(np.mean(limits))

    def _error(self, where: str, borders: list[float]) -> DataError:
        return DataError(
            f"{self.text} is undefined {where}. The range is {self.low:g} to {self.high:g}; "
            f"choose one in which it is defined throughout{self._suggestion(borders)}."
        )

    def _suggestion(self, borders: list[float]) -> str:
        """The widest defined stretch between the borders, kept a little clear of them."""
        ends = np.unique([self.low, *borders, self.high])
        stretches = [(b - a, a, b) for a, b in pairwise(ends)]
        for width, a, b in sorted(stretches, key=lambda s: (round(s[0] / self.span, 6), s[1]), reverse=True):
            digits = 1 - int(np.floor(np.log10(width / 2)))
            a, b = (
                round(a + 0.1 * width * (a in borders), digits),
                round(b - 0.1 * width * (b in borders), digits),
            )
            if width > 0.01 * self.span and (np.abs(self.tree(np.linspace(a, b, 257))) < 1e100).all():
                return f", such as {a + 0:g} to {b + 0:g}"
        return ""

    def _number(self, value: float) -> str:
        return "0" if abs(value) < 1e-7 * self.span else f"{value:.6g}"

    def _listed(self, points: list[float]) -> str:
        names = list(dict.fromkeys(map(self._number, points)))
        return ", ".join(names[:4]) + (" and elsewhere" if len(names) > 4 else "")


def _settled(values: np.ndarray) -> float:
    """The last value before the changes stop shrinking, which is where noise takes over."""
    changes = np.abs(np.diff(values))
    shrinking = np.append(changes[1:] < changes[:-1], False)
    return float(values[shrinking.argmin() + 1])


def _risky_parts(tree: Node) -> Iterator[Node]:
    """The expressions at whose zeros the formula may lose its value."""
    for node in tree.walk():
        match node.name, node.operands:
            case ("/" | "mod", (_, part)) | ("ln" | "sqrt", (part,)) | ("^" | "log", (part, _)):
                pass
            case "tan" | "sec", _:
                part = Node("cos", node.operands)
            case "cot" | "csc", _:
                part = Node("sin", node.operands)
            case "arctanh", _:
                part = Node("-", (Node("abs", node.operands), Node("number", number=1.0)))
            case _:
                continue
        if part.uses_x:
            yield part
