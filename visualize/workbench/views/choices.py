"""What the controls offer, and what they are set to."""

import functools
import re
from contextlib import suppress
from typing import Any

import numpy as np

from neuronet.core.activations import ACTIVATIONS
from neuronet.core.losses import LOSSES, loss_for
from neuronet.core.samples import out_of_reach
from neuronet.data.tables import TABLE_SUFFIXES
from neuronet.data.toys import TOY_SETS
from neuronet.debugging.stepping.program import UNITS
from neuronet.errors import SettingError
from visualize.figures import palette
from visualize.workbench import limits
from visualize.workbench.dataset import Dataset
from visualize.workbench.problems import FEATURES
from visualize.workbench.run import Run
from visualize.workbench.sources import FormulaSource, ToySource
from visualize.workbench.speeds import SPEEDS

EXAMPLES = {"mazur": "Mazur's example", "han_kamber_pei": "Han, Kamber and Pei"}
NO_DATA = "There is no data, so the neurons show made-up inputs, and Step follows a made-up sample."


def options(run: Run) -> dict[str, Any]:
    per_neuron = [name for name, activation in ACTIVATIONS.items() if not activation.needs_whole_layer]
    return {
        "recorded": False,
        "optimizers": ["sgd", "adam", "rmsprop"],
        "activations": per_neuron,
        "output_activations": _output_activations(run),
        "losses": _losses(run),
        "toys": _toys(),
        "examples": [{"name": name, "label": label} for name, label in EXAMPLES.items()],
        "speeds": [{"label": speed.label, "seconds": speed.seconds} for speed in SPEEDS],
        "units": UNITS,
        "upload_bytes": limits.UPLOAD_BYTES,
        "table_suffixes": sorted(TABLE_SUFFIXES),
        "palette": {name: getattr(palette, name.upper()) for name in ("positive", "negative", "focus", "mark")},
    }


def settings(run: Run) -> dict[str, Any]:
    optimizer, plan = run.debugger.optimizer, run.debugger.plan
    return {
        "optimizer": optimizer.name,
        "learning_rate": optimizer.learning_rate,
        "momentum": getattr(optimizer, "momentum", None),
        "batch_size": None if 1 < plan.batch_size == len(run.train.inputs) else plan.batch_size,
        "loss": run.network.loss.name,
        "l1": plan.l1,
        "l2": plan.l2,
        "seed": run.network.seed,
    }


def data(dataset: Dataset, remarks: list[str]) -> dict[str, Any]:
    source, problem, encoding = dataset.source, dataset.problem, dataset.base.encoding
    train_rows, test_rows = len(problem.train.inputs), len(problem.test.inputs) if problem.test else 0
    is_table, is_example = source.kind == "table", source.name in EXAMPLES and dataset.is_bare
    share = getattr(source, "test_share", None)
    if hasattr(source, "test_share") and (share is None or not dataset.is_from_source):
        share = test_rows / (train_rows + test_rows)
    features = FEATURES if dataset.takes_features else {}
    return {
        "kind": "toy" if is_example else "table" if dataset.is_awaited else source.kind,
        "name": source.name,
        "title": problem.title,
        "formula": getattr(source, "formula", ""),
        "range": getattr(source, "range", ""),
        "noise": getattr(source, "noise", None),
        "most_noise": _most_noise(dataset),
        "test_share": share,
        "columns": encoding.table_columns if is_table else [],
        "target": encoding.targets[0].name,
        "task": encoding.task,
        "features": [
            {"name": name, "label": feature.label.format(*encoding.input_names), "on": name in dataset.features}
            for name, feature in features.items()
        ],
        "train_rows": train_rows,
        "test_rows": test_rows,
        "notes": [*_table_notes(dataset), *[NO_DATA] * dataset.is_awaited, *remarks],
    }


def _table_notes(dataset: Dataset) -> list[str]:
    """What was done to the table, without the advice about command-line options."""
    notes = dataset.base.notes if dataset.base.source == "table" else []
    return [re.sub(r"(?<=\.) [^.]* --[a-z][^.]*\.", "", note) for note in notes if not note.startswith("Held out")]


def _most_noise(dataset: Dataset) -> float:
    """A round number of about a quarter of the data's extent."""
    source, encoding = dataset.source, dataset.base.encoding
    if isinstance(source, ToySource):
        return max(2.5 if source.name == "clouds" else 0.5, source.noise)
    if not isinstance(source, FormulaSource):
        return 1.0
    clean = FormulaSource(formula=source.formula, range=source.range).problem().encoding if source.noise else encoding
    target = clean.output_neurons[0]
    wanted = max((target.high - target.low) / 4, source.noise) or 1.0
    power = 10 ** np.floor(np.log10(wanted))
    return float(next(multiple * power for multiple in (1, 2.5, 5, 10) if multiple * power >= 0.99 * wanted))


def _output_activations(run: Run) -> list[str]:
    """Those that can reach the targets."""
    targets = run.train.targets[:1000] if run.train.targets.ndim == 2 else np.array([0, 1])
    usable = {name: each for name, each in ACTIVATIONS.items() if not out_of_reach(targets, each)}
    return [name for name, each in usable.items() if run.network.sizes[-1] > 1 or not each.needs_whole_layer]


def _losses(run: Run) -> list[str]:
    """Those that suit the output layer. A cross-entropy needs classes too."""
    output, names = run.network.layers[-1], []
    has_classes = run.dataset.is_bare or run.dataset.base.encoding.classes is not None
    for name, loss in LOSSES.items():
        with suppress(SettingError):
            if loss_for(loss, output.activation, len(output)).is_cross_entropy <= has_classes:
                names.append(name)
    return names


@functools.cache
def _toys() -> list[dict[str, Any]]:
    """A few points of each set in the unit square, for its thumbnail."""
    toys = []
    for name, make in TOY_SETS.items():
        X, y = make(120, noise=ToySource.named(name).noise * 0.6)
        x, height = ((X - X.min(axis=0)) / np.ptp(X, axis=0)).round(2).T.tolist()
        toys.append({"name": name, "points": {"x": x, "y": height, "shade": y.tolist()}})
    return toys
