"""From the words after `neuronet debug` to a paused debugger."""

import dataclasses
import re
from typing import Any

import numpy as np

from neuronet.cli.opening import is_model, network_of, open_model, open_source
from neuronet.cli.options import SourceOptions, TableOptions, TrainingOptions
from neuronet.cli.values import as_model, read_number, read_rows
from neuronet.debugging.stepping import Debugger
from neuronet.debugging.stepping.examples import han_kamber_pei, mazur
from neuronet.debugging.targets import suited_targets
from neuronet.errors import DataError, SettingError, shown, whole_number
from neuronet.modeling.fitting import make_model, resolve_settings, start_network
from neuronet.modeling.model import Model
from neuronet.modeling.problem import Rows
from neuronet.modeling.settings import Settings
from neuronet.modeling.sources import problem_for
from neuronet.network import Network
from neuronet.storage import model_file
from neuronet.training.history import History
from visualize.terminal.debugger.session import Reply, Session

EXAMPLES = {"mazur": ("Matt Mazur's example", mazur), "han": ("Han, Kamber and Pei's example", han_kamber_pei)}
PLAIN = {"optimizer": "sgd", "batch_size": 1}  # The updates that are easiest to follow.


def open_session(
    what: str,
    source: SourceOptions,
    table: TableOptions,
    training: TrainingOptions,
    data: str | None,
    sample: str | None,
) -> tuple[Session, Reply]:
    """The session, and what to say first."""
    settings = training.settings()
    _refuse(_changed(settings, "patience", "target_loss", "threads"), "The debugger stops at breakpoints")
    if what.lower() in EXAMPLES:
        given = {**source.given(), **table.given(), "data": data, "input": sample}
        _refuse([name for name in given if given[name]], "A worked example has its own sample")
        title, make = EXAMPLES[what.lower()]
        example = make()
        settings = _continuing(settings, example.network, {**PLAIN, "learning_rate": example.optimizer.learning_rate})
        return _session(title, example.network, Rows(example.inputs, example.targets), settings), Reply()
    if is_model(what):
        return _from_model(what, source, table, settings, data, sample)
    _refuse(["data"] * bool(data) + ["input"] * bool(sample), f"{shown(what)} is not a saved model")
    problem = open_source(what, source, table, settings.seed)
    if settings.optimizer is None and resolve_settings(problem, settings).optimizer_name == "lm":
        settings = settings.with_defaults(**PLAIN)
    model = make_model(problem, start_network(problem, settings), History())
    resolved = resolve_settings(problem, settings)
    return _session(problem.title, model, problem.train, resolved, settings.epochs), Reply(_units(model))


def _from_model(
    what: str, source: SourceOptions, table: TableOptions, settings: Settings, data: str | None, sample: str | None
) -> tuple[Session, Reply]:
    opened = open_model(what)
    model, unused = as_model(opened), [name for name in source.given() if name != "target" or sample is None]
    _refuse(unused + ["data"] * bool(data and sample), "A saved model trains on --data, or on --input and --target")
    message = _units(model)
    if sample is not None:
        rows = _given_sample(model, sample, source.target)
    elif (data or isinstance(opened, Model)) and (problem := problem_for(model, data, **table.given())):
        rows = problem.train
    else:
        rows = _made_up_sample(model.network)
        message = "A model file holds no rows, so this sample is made up. Give --data TABLE, or --input and --target."
        model = dataclasses.replace(model, history=dataclasses.replace(model.history, stop_reason="epochs"))
    settings = _continuing(settings, model.network, _last_settings(model.history, settings))
    session = _session(model.title if isinstance(opened, Model) else what, opened, rows, settings, settings.epochs)
    return session, session.execute("diverge 10") if model.history.stop_reason == "diverged" else Reply(message)


def _session(
    title: str, subject: Network | Model, rows: Rows, settings: Settings, epochs: int | None = None
) -> Session:
    options = {name: value for name, value in settings.fit_options().items() if name not in ("epochs", "target_loss")}

    def model_json() -> bytes:
        if isinstance(subject, Network):
            return model_file.encode(subject)
        return dataclasses.replace(subject, history=History(), metrics={}).to_json()  # Both are out of date.

    debugger = Debugger(network_of(subject), rows.inputs, suited_targets(as_model(subject), rows.targets), **options)
    session = Session(debugger, title, model_json)
    session.epochs = session.epochs if epochs is None else whole_number("--epochs", epochs)
    return session


def _continuing(settings: Settings, network: Network, defaults: dict[str, Any]) -> Settings:
    """The settings for a network that exists already."""
    _refuse(
        _changed(settings, "hidden", "activation", "init", "bias", "dtype", "seed"), "This network is already built"
    )
    if settings.loss:
        network.loss = settings.loss
    return settings.with_defaults(epochs=1000, **defaults)


def _last_settings(history: History, settings: Settings) -> dict[str, Any]:
    """How the model was trained, as far as its history tells and the user has not chosen otherwise."""
    name = history.optimizer_name
    if name not in ("sgd", "adam", "rmsprop") or settings.optimizer_name not in (None, name):
        return PLAIN
    kept = {key: value for key, value in history.optimizer_settings.items() if hasattr(settings, key)}
    return {"optimizer": name, "batch_size": history.batch_size or 1, **kept}


def _given_sample(model: Model, sample: str, target: list[str] | None) -> Rows:
    if not target:
        raise SettingError("A training step needs the right answer for --input. Give it with --target.")
    encoding, rows = model.encoding, read_rows([sample], model.encoding)
    if len(rows) > 1:
        raise DataError(f"--input takes one sample, but {shown(sample)} holds {len(rows):,}. For more, use --data.")
    amounts = (
        [] if encoding.classes else [read_number(part, "--target") for part in re.split(r"[,\s]+", ",".join(target))]
    )
    return Rows(encoding.encode_inputs(rows), encoding.encode_targets(target[0] if encoding.classes else amounts))


def _made_up_sample(network: Network) -> Rows:
    """Inputs from 0.1 to 0.9, and a target that suits every output and loss."""
    return Rows(np.linspace(0.1, 0.9, network.sizes[0] + 2)[None, 1:-1], np.eye(1, network.sizes[-1]))


def _units(model: Model) -> str:
    columns = [*model.encoding.input_neurons, *model.encoding.output_neurons]
    is_scaled = any((column.mean, column.scale) != (0, 1) for column in columns)
    return "The network works on scaled values, and these are shown." * is_scaled


def _changed(settings: Settings, *names: str) -> list[str]:
    return [name for name in names if getattr(settings, name) != getattr(Settings, name)]


def _refuse(options: list[str], reason: str) -> None:
    if options:
        flags = ", ".join("--" + {"domain": "range"}.get(name, name).replace("_", "-") for name in options)
        raise SettingError(f"{reason}, so {flags} does not apply. Leave that out.")
