"""From the word that a user typed to a model file, an ONNX file or a source of data."""

from pathlib import Path

from neuronet.cli.options import SourceOptions, TableOptions
from neuronet.errors import SettingError, shown
from neuronet.formats import opening
from neuronet.modeling.model import Model
from neuronet.modeling.problem import Problem
from neuronet.modeling.sources import load_problem
from neuronet.network import Network

RUN_MODEL = "model.json"


def is_model(word: str) -> bool:
    """Whether the word names a model file, an ONNX file or the folder of a run, and not a source."""
    return word.lower().endswith((*opening.MODEL_SUFFIXES, *opening.ADVICE)) or _run_model(word) is not None


def open_model(word: str) -> Network | Model:
    return opening.open_model(_run_model(word) or word)


def open_source(word: str, source: SourceOptions, table: TableOptions, seed: int) -> Problem:
    """A formula, a table or the name of a data set, ready for a network."""
    if word.lower().endswith(opening.MODEL_SUFFIXES):
        raise SettingError(
            f"{shown(word, 200)} looks like a model, but this needs a formula, a table (CSV, text or xlsx) or a data "
            "set's name. To use a model, run neuronet predict or neuronet show."
        )
    return load_problem(word, seed=seed, **source.given(), **table.given())


def network_of(opened: Network | Model) -> Network:
    return opened.network if isinstance(opened, Model) else opened


def _run_model(word: str) -> Path | None:
    path = Path(word, RUN_MODEL)
    try:
        return path.expanduser() if path.expanduser().is_file() else None
    except (OSError, RuntimeError):  # A formula may be no valid path.
        return None
