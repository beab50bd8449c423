"""Taking the work away: the model, a picture, a script or a recording."""

import re
from typing import Any

import visualize
from neuronet.debugging.stepping.curve import DENSE_BITS
from neuronet.modeling.fitting import make_model
from neuronet.modeling.model import Model
from neuronet.network import Network
from neuronet.storage import model_file
from visualize.workbench import commands, limits, replay
from visualize.workbench.dataset import Dataset
from visualize.workbench.histories import history_of
from visualize.workbench.problems import PLAIN
from visualize.workbench.script import write_script
from visualize.workbench.session import Session


def download(session: Session, command: commands.Download) -> dict[str, Any]:
    make, ending, media_type = {
        "model": (_model_file, ".json", "application/json"),
        "picture": (_picture, ".png", "image/png"),
        "script": (lambda session: write_script(session.run).encode(), "_run.py", "text/x-python"),
        "recording": (lambda session: replay.of_run(session.run, session.preferences).encode(), ".html", "text/html"),
    }[command.what]
    title = re.sub(r"^y = |\.[a-zA-Z]+$", "", session.dataset.problem.title).replace("²", "2")
    name = "_".join(re.findall(r"[A-Za-z0-9]+", title))[:40] or "network"
    notes = _notes(session) if command.what == "model" and not session.dataset.is_bare else []
    return {"name": name + ending, "media_type": media_type, "content": make(session), "notice": " ".join(notes)}


def result(session: Session) -> Network | Model:
    """The network as it stands, in a Model if the data is scaled or has labels."""
    dataset, network = session.dataset, session.network
    if dataset.is_bare:
        return network
    history = history_of(session.run, session.earlier)
    if dataset.is_empty:
        return Model(network, dataset.base.encoding, history, title=dataset.base.title, source=dataset.base.source)
    model = make_model(dataset.problem, network, history)
    model.notes += _notes(session)
    return model


def _notes(session: Session) -> list[str]:
    """What someone who uses the model would not expect."""
    return [*_feature_notes(session.dataset), *_history_notes(session)]


def _feature_notes(dataset: Dataset) -> list[str]:
    if dataset.features == PLAIN:
        return []
    features, plain = ", ".join(dataset.problem.encoding.input_names), " and ".join(dataset.base.encoding.input_names)
    return [f"This model's inputs are the features {features}. To predict, work those columns out from {plain}."]


def _history_notes(session: Session) -> list[str]:
    run, dense = session.run, 1 << DENSE_BITS
    if run.epoch <= dense or not run.has_trained:
        return []
    if run.epoch > limits.MAX_HISTORY_EPOCHS:
        return [f"Trained for {run.epoch:,} epochs, which is too many to save their history."]
    return [f"Past epoch {dense:,}, the history is interpolated between the epochs that were scored."]


def _model_file(session: Session) -> bytes:
    saved = result(session)
    return saved.to_json() if isinstance(saved, Model) else model_file.encode(saved)


def _picture(session: Session) -> bytes:
    from visualize.figures.saving import figure_bytes  # Loads matplotlib.

    dataset = session.dataset
    X, y = dataset.rows_for(session.network)[0] if dataset.is_bare and not dataset.is_empty else (None, None)
    figure = visualize.report(result(session), X=X, y=y, history=session.history(), findings=session.checkup.findings())
    return figure_bytes(figure, "png")
