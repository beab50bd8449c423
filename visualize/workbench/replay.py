"""One self-contained HTML file that replays a run and one stepped sample, with no Python behind it."""

import gzip
from collections.abc import Iterator
from contextlib import suppress
from os import PathLike
from typing import Any

import msgspec
import numpy as np

from neuronet.debugging.diagnosis import diagnose
from neuronet.debugging.stepping import Position
from neuronet.errors import TrainingDiverged
from neuronet.modeling.model import Model
from neuronet.modeling.problem import Problem
from neuronet.network import Network
from neuronet.storage.files import write_atomically
from neuronet.training.history import History, Snapshot
from visualize.workbench import bundle
from visualize.workbench.commands import Preferences
from visualize.workbench.opening import dataset_for, network_of
from visualize.workbench.retracing import affordable_epochs, retraced
from visualize.workbench.run import Run
from visualize.workbench.session import Session
from visualize.workbench.views.screen import Screen
from visualize.workbench.views.timeline import MOST_CURVE_POINTS
from visualize.workbench.views.viewer import Viewer, findings

View = dict[str, Any]

MOST_FRAMES = 48
MOST_NEW_EPOCHS = 200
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
    if dataset.is_empty:
        page = _page_without_data(run, subject.history if isinstance(subject, Model) else History())
    elif isinstance(subject, Model) and (history := retraced(subject, dataset.problem)):
        page = _page(run, PREFERENCES, list(_snapshot_frames(run, history)), -1, "The run that made this model.")
    else:
        page = _page_of_further_training(run)
    write_atomically(path, page)


def of_run(run: Run, preferences: Preferences) -> str:
    """The page for a live run, up to where it stands."""
    preferences = msgspec.structs.replace(PREFERENCES, edges=preferences.edges)
    return _page(run, preferences, list(_run_frames(run, preferences)), -1, "A run from the workbench.")


def _page_without_data(run: Run, history: History) -> str:
    frame = Viewer(run).view(Screen(), PREFERENCES)
    if history.epochs:
        frame = _as_recorded(frame, history, history.epochs)
        frame["status"] |= {
            f"{part}_loss": losses[-1] for part in ("train", "test") if (losses := frame["curve"][part])
        }
    return _page(run, PREFERENCES, [frame], 0, "Export it with --data to see the fit too.")


def _page_of_further_training(run: Run) -> str:
    with suppress(TrainingDiverged):
        run.debugger.train(int(np.clip(affordable_epochs(run.network, len(run.train.inputs)), 1, MOST_NEW_EPOCHS)))
    frames = list(_run_frames(run, PREFERENCES))
    run.debugger.goto(run.debugger.start)
    return _page(run, PREFERENCES, frames, 0, "It opens on the saved weights. Play shows further training from them.")


def _snapshot_frames(run: Run, history: History) -> Iterator[View]:
    """The run ends up with the weights that it had."""
    viewer, values = Viewer(run), run.network.parameters.values
    snapshots = [*history.snapshots[:-1], Snapshot(history.snapshots[-1].epoch, values.copy())]
    for index in np.unique(np.linspace(0, len(snapshots) - 1, MOST_FRAMES).round().astype(int)):
        epoch, values[:] = snapshots[index]
        yield _as_recorded(viewer.view(Screen(), PREFERENCES), history, epoch)


def _as_recorded(view: View, history: History, epoch: int) -> View:
    """With the loss curve and the settings of a fit, in place of the workbench's own."""
    epochs = np.unique(np.linspace(1, history.epochs, MOST_CURVE_POINTS).round().astype(int)).tolist()
    curve: View = {"epochs": [0, *epochs], "changes": []}
    for part, losses in (("train", history.loss), ("test", history.validation_loss)):
        curve[part] = [None, *(losses[at - 1] for at in epochs)] if len(losses) == history.epochs else []
    settings = view["settings"] | {
        "optimizer": history.optimizer_name,
        "momentum": history.optimizer_settings.get("momentum"),
        "learning_rate": history.learning_rate,
        "batch_size": history.batch_size,
        "l1": None,  # A history does not record it.
        "l2": history.l2,
    }
    return view | {"status": view["status"] | {"epoch": epoch}, "curve": curve, "settings": settings}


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
        base["findings"] = findings(diagnose(run.network, *run.train, validation=run.test))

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
