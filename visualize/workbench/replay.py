"""One self-contained HTML file that replays a run and one stepped sample, with no Python behind it."""

import dataclasses
import gzip
from collections.abc import Iterator
from contextlib import suppress
from os import PathLike
from typing import Any

import msgspec
import numpy as np

from neuronet.debugging.diagnosis import diagnose
from neuronet.debugging.stepping import Position
from neuronet.errors import NeuronetError, TrainingDiverged
from neuronet.modeling.fitting import fit_problem
from neuronet.modeling.model import Model
from neuronet.modeling.problem import Problem
from neuronet.modeling.settings import Settings
from neuronet.network import Network
from neuronet.storage.files import write_atomically
from neuronet.training.history import History
from visualize.workbench import bundle
from visualize.workbench.commands import Preferences
from visualize.workbench.opening import dataset_for, network_of
from visualize.workbench.run import Run
from visualize.workbench.session import Session
from visualize.workbench.views.screen import Screen
from visualize.workbench.views.timeline import MOST_CURVE_POINTS
from visualize.workbench.views.viewer import Viewer

View = dict[str, Any]

MOST_FRAMES = 48
MOST_NEW_EPOCHS = 200
MOST_WORK = 3e9  # Weights × samples × epochs that an export may spend on training.
SPEEDS = [
    {"label": label, "seconds": seconds}
    for label, seconds in (("neuron by neuron", 1.2), ("slow", 0.4), ("medium", 0.15), ("fast", 0.05))
]
PREFERENCES = Preferences(speed=2, rows=17, columns=7)


def export_html(
    subject: Model | Network,
    path: str | PathLike[str],
    *,
    X: Any = None,
    y: Any = None,
    problem: Problem | None = None,
) -> None:
    """Write the page for a model or a network, which stays as it is. The page holds the points that it plots.

    The run is the one that made the model, if its weights were kept along the way or the same fit gives them
    again. Otherwise it is further training from the saved weights, and the page says so.
    """
    dataset = dataset_for(subject, X, y, problem)
    run = Session(dataset, network_of(subject).copy()).run
    history = _with_snapshots(subject, run) if isinstance(subject, Model) else None
    if history:
        page = _page(run, PREFERENCES, list(_snapshot_frames(run, history)), -1, "The run that made this model.")
    else:
        page = _page_of_further_training(run)
    write_atomically(path, page)


def of_run(run: Run, preferences: Preferences) -> str:
    """The page for a live run, up to where it stands."""
    preferences = msgspec.structs.replace(PREFERENCES, edges=preferences.edges)
    return _page(run, preferences, list(_run_frames(run, preferences)), -1, "A run from the workbench.")


def _page_of_further_training(run: Run) -> str:
    if run.dataset.is_empty:
        return _page(run, PREFERENCES, list(_run_frames(run, PREFERENCES)), 0, "")
    work = len(run.train.inputs) * _cost_of_a_sample(run.network)
    with suppress(TrainingDiverged):
        run.debugger.train(int(np.clip(MOST_WORK / work, 1, MOST_NEW_EPOCHS)))
    frames = list(_run_frames(run, PREFERENCES))
    run.debugger.goto(run.debugger.start)
    return _page(run, PREFERENCES, frames, 0, "It opens on the saved weights. Play shows further training from them.")


def _cost_of_a_sample(network: Network) -> float:
    is_compiled = all(layer.activation.built_in for layer in network.layers)
    return (len(network.parameters) + 200) * (1 if is_compiled else 5000)


def _with_snapshots(model: Model, run: Run) -> History | None:
    """A history that holds weights from along the way, and ends in the model's."""
    network, history = model.network, model.history
    work = len(run.train.inputs) * _cost_of_a_sample(network) * history.epochs
    if not history.snapshots and not run.dataset.is_empty and 0 < work <= MOST_WORK:
        shape = Settings(hidden=network.sizes[1:-1], seed=network.seed, dtype=network.dtype.name)
        activations = [layer.activation for layer in network.layers[1:-1]] or None
        with suppress(NeuronetError):
            history = fit_problem(run.dataset.problem, dataclasses.replace(shape, activation=activations)).history
    if len(history.snapshots) < 2 or run.dataset.is_empty:
        return None
    return history if np.array_equal(history.snapshots[-1].values, network.parameters.values) else None


def _snapshot_frames(run: Run, history: History) -> Iterator[View]:
    viewer, values = Viewer(run), run.network.parameters.values
    chosen = np.unique(np.linspace(0, len(history.snapshots) - 1, MOST_FRAMES).round().astype(int))
    epochs = np.unique(np.linspace(1, history.epochs, MOST_CURVE_POINTS).round().astype(int)).tolist()
    curve: dict[str, Any] = {"changes": []}
    for epoch, weights in (history.snapshots[index] for index in chosen):
        values[:] = weights
        view = viewer.view(Screen(), PREFERENCES)
        if "epochs" not in curve:
            status, lists = view["status"], {"train": history.loss, "test": history.validation_loss}
            curve["epochs"] = [0, *epochs]
            for part, losses in lists.items():
                curve[part] = [status[f"{part}_loss"], *(losses[at - 1] for at in epochs)] if losses else []
        trained_by = {"optimizer": history.optimizer.partition("(")[0], "learning_rate": history.learning_rate}
        settings = view["settings"] | trained_by | {"batch_size": history.batch_size, "l1": None, "l2": None}
        yield view | {"status": view["status"] | {"epoch": epoch}, "curve": curve, "settings": settings}


def _run_frames(run: Run, preferences: Preferences) -> Iterator[View]:
    """Closer together early on, when the weights move most. The run ends up where it stood."""
    here, first = run.debugger.position, run.first_epoch
    epochs = first + np.unique((np.linspace(0, 1, MOST_FRAMES) ** 2 * (run.epoch - first)).round().astype(int))
    with run.moving() as debugger:
        try:
            debugger.goto(debugger.start)
            viewer = Viewer(run)
            for position in [*(Position(epoch + 1) for epoch in epochs[:-1].tolist()), here]:
                debugger.goto(position)
                view = viewer.view(Screen(), preferences)
                shown = sum(epoch <= here.epoch - 1 for epoch in view["curve"]["epochs"])
                yield view | {"curve": {name: column[:shown] for name, column in view["curve"].items()}}
        finally:
            debugger.goto(here)


def _steps(run: Run, preferences: Preferences, frame: View) -> Iterator[View]:
    """One sample on a copy, as a batch of its own so that it ends in an update. Only drawn neurons' steps are kept."""
    twin = Run(run.network.copy(), run.dataset, run.training | {"batch_size": 1, "shuffle": False})
    viewer, debugger = Viewer(twin), twin.debugger
    drawn = viewer.layout(preferences, []).positions
    while debugger.position.steps or debugger.position == debugger.start:
        step = debugger.step()
        if step.neuron is None or step.neuron.name in drawn:
            view = viewer.view(Screen(stepping=True), preferences, follow_step=False)
            status = view["status"] | {"epoch": frame["status"]["epoch"]}
            yield view | {"status": status, **{name: frame[name] for name in ("options", "data", "curve", "findings")}}


def _page(run: Run, preferences: Preferences, frames: list[View], start: int, remark: str) -> str:
    """The page opens on frames[start], which is where `run` stands. The rest is stored as differences from that."""
    options = frames[0]["options"] | {"recorded": True, "speeds": SPEEDS, "toys": [], "examples": []}
    data = frames[0]["data"] | {"notes": [*frames[0]["data"]["notes"], *[remark] * bool(remark)]}
    frames = [frame | {"options": options, "data": data} for frame in frames]
    base = frames[start]
    if not run.dataset.is_empty:
        findings = diagnose(run.network, *run.train, validation=run.test)
        base["findings"] = [{"code": f.code, "neurons": f.neurons, "message": f.message} for f in findings]

    def differences(view: View) -> View:
        encode = msgspec.json.encode
        return {name: section for name, section in view.items() if encode(section) != encode(base[name])}

    recording = {
        "base": base,
        "start": start % len(frames),
        "frames": [differences(frame) for frame in frames],
        "steps": [differences(step) for step in _steps(run, preferences, base)],
    }
    return bundle.document("replay", recording=gzip.compress(msgspec.json.encode(recording), mtime=0))
