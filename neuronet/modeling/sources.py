"""From what a user names (a formula, a table or a data set) to a problem."""

import difflib
import os
import re
from collections.abc import Callable
from typing import Any, Unpack

from neuronet.data.formula import parse_formula, parse_range
from neuronet.data.tables import ReadOptions
from neuronet.errors import DataError, SettingError, shown
from neuronet.modeling.curves import formula_problem
from neuronet.modeling.model import Model
from neuronet.modeling.named_sets import DOWNLOADED_SETS, SET_NAMES, toy_problem
from neuronet.modeling.problem import Problem
from neuronet.modeling.reencoding import in_encoding, table_in_encoding
from neuronet.modeling.tables import table_problem

_OPTIONS = {
    "formula": {"domain", "points", "noise"},
    "toy set": {"points", "noise", "test_share"},
    "data set": set(),
    "table": {"target", "task", "inputs", "ignore", "test_share", *ReadOptions.__annotations__},
}


def source_kind(source: str | os.PathLike[str]) -> str:
    """ "table" for a file or what looks like one, "toy set" or "data set" for a name, or else "formula"."""
    text = os.fspath(source)
    is_file = os.path.exists(text) and not os.path.isdir(text)  # noqa: PTH110, PTH112 (Path raises on a long formula)
    if is_file or not isinstance(source, str) or re.search(r"\.[A-Za-z][A-Za-z0-9]{1,7}$|^(?:~|\.{0,2})/|\\", text):
        is_constant = not is_file and re.search(r"\b(?:np|numpy|math)\.pi$|\d\.e\d+$", text)
        return "formula" if is_constant else "table"
    name = text.strip().lower()
    return "data set" if name in DOWNLOADED_SETS else "toy set" if name in SET_NAMES else "formula"


def load_problem(source: str | os.PathLike[str], *, seed: int = 0, **options: Any) -> Problem:
    """A formula, the path of a table, or one of SET_NAMES, as a problem.

    An option that is None or empty counts as not given; one that does not suit the source is an error.
    """
    kind, name = source_kind(source), os.fspath(source).strip()
    given = {key: value for key, value in options.items() if not (value is None or value in ([], ()))}
    if unsuited := [key for key in given if key not in _OPTIONS[kind]]:
        flags = ", ".join("--" + {"domain": "range"}.get(key, key).replace("_", "-") for key in unsuited)
        raise SettingError(f"{shown(name)} is a {kind}, to which {flags} does not apply. Leave that out.")
    if kind == "table":
        return table_problem(source, seed=seed, **given)
    if kind == "data set":
        return DOWNLOADED_SETS[name.lower()]()
    if kind == "toy set":
        return toy_problem(name.lower(), seed=seed, **given)
    _check_formula(name)
    if isinstance(given.get("domain"), str):
        given["domain"] = parse_range(given["domain"])
    return formula_problem(name, seed=seed, **given)


def problem_for(model: Model, data: Any = None, **reading: Unpack[ReadOptions]) -> Problem | None:
    """Data in a model's own encoding, or None if there is none to be had.

    `data` is a table (a path or a DataFrame) with the model's inputs and targets, or a data set's name. Without
    it, the result is what the model was fitted to, if that is still at hand or can be made again.
    """
    if isinstance(data, str) and source_kind(data) in ("toy set", "data set"):
        return in_encoding(load_problem(data), model.encoding)
    if data is not None:
        return table_in_encoding(data, model, reading)
    if model.problem is not None:
        return model.problem
    sampling: dict[str, Any] = dict(model.sampling)
    if model.source == "dataset" and model.title.lower() in SET_NAMES:
        name = model.title.lower()
        make: Callable[[], Problem] = DOWNLOADED_SETS.get(name) or (lambda: toy_problem(name, **sampling))
        return in_encoding(make(), model.encoding)
    if model.source == "formula" and model.encoding.is_curve:
        (x,) = model.encoding.input_neurons
        return in_encoding(formula_problem(model.title, domain=(x.low, x.high), **sampling), model.encoding)
    return None


def _check_formula(text: str) -> None:
    """A mistyped file or set name ends up here, so the error has to speak of those too."""
    try:
        parse_formula(text)
    except DataError:
        if not re.fullmatch(r"[\w-]{3,}", text) or re.search(r"\d|-x|x-", text):
            raise
        close = difflib.get_close_matches(text.lower(), SET_NAMES, n=1)
        raise DataError(
            f"{shown(text)} is not a file, a data set or a formula.{f' Did you mean {close[0]}?' if close else ''} "
            f"Give the path of a table, a formula such as 'y = x^2', or one of: {', '.join(SET_NAMES)}."
        ) from None
