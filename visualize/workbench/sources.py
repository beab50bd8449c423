"""Where data can come from. A source holds its options, so that one of them can be changed and the rest kept."""

import dataclasses
import inspect
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from neuronet.data.formula import parse_range
from neuronet.data.toys import TOY_SETS
from neuronet.errors import choose
from neuronet.modeling.curves import formula_problem
from neuronet.modeling.encoding import Classes, Encoding, NumberColumn
from neuronet.modeling.named_sets import DOWNLOADED_SETS, toy_problem
from neuronet.modeling.problem import Problem, Rows
from neuronet.modeling.splitting import DEFAULT_TEST_SHARE
from neuronet.modeling.tables import table_problem
from visualize.workbench.problems import with_test_share

XOR_CLOUDS = {"points": 200, "noise": 0.15}  # Four points alone would leave nothing to test on.


@dataclass(frozen=True)
class Source:
    """Data that was handed over as it is, or one of the downloaded sets."""

    kind: ClassVar[str] = "given"
    name: str = ""

    def problem(self) -> Problem:
        return DOWNLOADED_SETS[self.name]()

    def code(self) -> str:
        """An expression for a script that makes the same rows again; empty if there is none."""
        return f"load_problem({self.name!r})" if self.name in DOWNLOADED_SETS else ""


@dataclass(frozen=True, kw_only=True)
class FormulaSource(Source):
    kind = "formula"
    formula: str = "x²"
    range: str = "-1..1"
    points: int | None = None
    noise: float = 0.0
    test_share: float = DEFAULT_TEST_SHARE
    seed: int = 0

    def problem(self) -> Problem:
        return with_test_share(formula_problem(self.formula, **self._options()), self.test_share, seed=self.seed)

    def code(self) -> str:
        sampled = f"formula_problem({self.formula!r}, {keywords(self._options())})"
        return f"with_test_share({sampled}, {self.test_share!r}, seed={self.seed})"

    def _options(self) -> dict[str, Any]:
        return {"domain": parse_range(self.range), "points": self.points, "noise": self.noise, "seed": self.seed}


@dataclass(frozen=True, kw_only=True)
class ToySource(Source):
    kind = "toy"
    points: int | None = None
    noise: float = 0.0
    test_share: float = DEFAULT_TEST_SHARE
    seed: int = 0

    @classmethod
    def named(cls, name: str, **options: Any) -> "ToySource":
        """With the set's usual noise, unless the options say otherwise."""
        name = choose("toy set", name, TOY_SETS)
        usual = (
            XOR_CLOUDS if name == "xor" else {"noise": inspect.signature(TOY_SETS[name]).parameters["noise"].default}
        )
        return cls(name, **(usual | options))

    def problem(self) -> Problem:
        problem = toy_problem(self.name, **self._options())
        renamed = [
            NumberColumn(n, c.mean, c.scale, c.low, c.high)
            for n, c in zip("xy", problem.encoding.input_neurons, strict=True)
        ]
        return dataclasses.replace(problem, encoding=Encoding([*renamed], problem.encoding.targets))

    def code(self) -> str:
        return f"load_problem({self.name!r}, {keywords(self._options())})"

    def _options(self) -> dict[str, Any]:
        return {"points": self.points, "noise": self.noise, "test_share": self.test_share, "seed": self.seed}


@dataclass(frozen=True, kw_only=True, eq=False)
class TableSource(Source):
    kind = "table"
    table: Any  # An uploaded DataFrame, or the path from the command line.
    target: Any = None
    task: str | None = None
    test_share: float | None = None
    options: dict[str, Any] = field(default_factory=dict)

    def problem(self) -> Problem:
        own = {"target": self.target, "task": self.task, "test_share": self.test_share}
        return table_problem(self.table, title=self.name, **own, **self.options)

    def code(self) -> str:
        return ""


@dataclass(frozen=True)
class DrawingSource(Source):
    """An empty square, named "curve" or "classes"."""

    kind = "drawing"

    def problem(self) -> Problem:
        x, y = (NumberColumn(name, 0.0, 0.5, -1.0, 1.0) for name in "xy")
        encoding = Encoding([x], [y]) if self.name == "curve" else Encoding([x, y], [Classes("class", [0, 1])])
        return empty_problem("drawn points", encoding)


def empty_problem(title: str, encoding: Encoding) -> Problem:
    targets = np.empty(0, int) if encoding.classes else np.empty((0, len(encoding.output_names)))
    rows = Rows(np.empty((0, len(encoding.input_names))), targets)
    return Problem(title=title, source="arrays", encoding=encoding, train=rows)


def keywords(options: dict[str, Any]) -> str:
    """As they are written in a call."""
    return ", ".join(f"{name}={value!r}" for name, value in options.items())
