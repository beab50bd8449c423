"""Taking the work away: the model, a picture, a script or a recording."""

import dataclasses
import re
from typing import Any

import visualize
from neuronet.modeling.fitting import make_model
from neuronet.modeling.model import Model
from neuronet.network import Network
from neuronet.storage import model_file
from neuronet.training.history import History
from visualize.workbench import commands, replay
from visualize.workbench.run import SCORES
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
    return {"name": name + ending, "media_type": media_type, "content": make(session)}


def result(session: Session) -> Network | Model:
    """The network as it stands, in a Model if the data is scaled or has labels."""
    dataset, network = session.dataset, session.network
    if dataset.is_bare:
        return network
    history, spacing = _history(session)
    if dataset.is_empty:
        return Model(network, dataset.base.encoding, history, title=dataset.base.title, source=dataset.base.source)
    model = make_model(dataset.problem, network, history)
    model.notes += [f"The history holds one epoch in every {spacing:,}."] * (spacing > 1)
    return model


def _history(session: Session) -> tuple[History, int]:
    """The run's, after that of an opened model."""
    earlier, (history, spacing) = session.earlier, session.run.history()
    if not history.epochs:
        return earlier, 1
    if spacing > 1 or not earlier.epochs or earlier.epochs != session.run.first_epoch:
        return history, spacing
    pairs = {name: (getattr(earlier, name), getattr(history, name)) for name in SCORES}
    joined: dict[str, Any] = {name: old + new if old and new else [] for name, (old, new) in pairs.items()}
    return dataclasses.replace(history, **joined), 1


def _model_file(session: Session) -> bytes:
    saved = result(session)
    return saved.to_json() if isinstance(saved, Model) else model_file.encode(saved)


def _picture(session: Session) -> bytes:
    from visualize.figures.saving import figure_bytes  # Loads matplotlib.

    (history, spacing), dataset = _history(session), session.dataset
    X, y = session.dataset.rows_for(session.network)[0] if dataset.is_bare and not dataset.is_empty else (None, None)
    figure: Any = visualize.report(result(session), X=X, y=y, history=history, findings=session.checkup.findings())
    if spacing > 1:  # The report takes each value of a history for one epoch.
        true_words = {"epoch": f"epoch ÷ {spacing:,}"}
        for text in figure.findobj(lambda artist: hasattr(artist, "set_text")):
            words = text.get_text().replace(f"{history.epochs:,} epochs", f"{session.run.epoch:,} epochs")
            text.set_text(true_words.get(words, words))
    return figure_bytes(figure, "png")
