"""Changing the data, and opening a model."""

import dataclasses
from contextlib import suppress

from neuronet.data.tables import read_table_bytes
from neuronet.debugging.stepping import examples
from neuronet.errors import DataError, SettingError, choose, finite_number, shown
from neuronet.formats.onnx_import import from_onnx
from neuronet.modeling.loading import from_json
from neuronet.modeling.model import Model
from visualize.workbench import commands, limits
from visualize.workbench.dataset import Dataset, Point, bare_dataset
from visualize.workbench.networks import new_network, rebuilt
from visualize.workbench.opening import dataset_for, network_of, table_for, unscaled, was_fitted_to
from visualize.workbench.problems import FEATURES
from visualize.workbench.session import Session
from visualize.workbench.sources import DrawingSource, FormulaSource, Source, TableSource, ToySource
from visualize.workbench.views.choices import EXAMPLES

FARTHEST_POINT = 1e100


def formula(session: Session, command: commands.Formula) -> None:
    old = session.dataset.source
    source = dataclasses.replace(old if isinstance(old, FormulaSource) else FormulaSource(), **command.given())
    _offer(session, source)


def toy(session: Session, command: commands.Toy) -> None:
    _offer(session, ToySource.named(command.name))


def drawing(session: Session, command: commands.Drawing) -> None:
    _start_on(session, Dataset.of(DrawingSource(command.shape)))


def example(session: Session, command: commands.Example) -> str:
    name = choose("example", command.name, EXAMPLES)
    debugger = getattr(examples, name)()
    dataset = bare_dataset(debugger.network, debugger.inputs, debugger.targets, title=EXAMPLES[name], name=name)
    session.begin(debugger.network, dataset, {"optimizer": debugger.optimizer, "shuffle": False})
    session.screen.playing = False
    return "Press Step, or →, to follow this example number by number."


def table(session: Session, command: commands.Table) -> str | None:
    """A network that is waiting for data keeps its weights if the table suits it."""
    frame = read_table_bytes(_upload(command.content), command.name)
    notice = None
    if session.dataset.is_awaited:
        try:
            _keep_network(session, table_for(session.network, session.dataset, frame, command.name))
            return None
        except DataError as error:
            notice = f"This table does not suit the open network, so it gets a new one. {error}"
    _start_on(session, Dataset.of(TableSource(command.name, table=frame)))
    return notice


def adjust(session: Session, command: commands.Adjust) -> None:
    """Other noise, test share or features keep the network's shape and seed. Another target or task does not."""
    dataset, network, options = session.dataset, session.network, command.given()
    features = options.pop("features", dataset.features)
    if unknown := [name for name in options if not hasattr(dataset.source, name)]:
        raise SettingError(f"This data has no {unknown[0].replace('_', ' ')} to change.")
    if features != dataset.features and not dataset.takes_features:
        raise SettingError("Features are for data with two columns of numbers as inputs.")
    if options.keys() & {"target", "task"}:  # Another target has its task worked out afresh.
        options.setdefault("task", None)
        return _start_on(session, Dataset.of(dataclasses.replace(dataset.source, **options)))
    if options:
        dataset = dataclasses.replace(Dataset.of(dataclasses.replace(dataset.source, **options)), points=dataset.points)
    if set(features) - set(FEATURES):
        raise SettingError(f"Unknown feature among {shown(list(features))}. Choose from: {', '.join(FEATURES)}.")
    dataset = dataclasses.replace(dataset, features=tuple(name for name in FEATURES if name in features))
    activations = [layer.activation for layer in network.layers[1:-1]]
    session.begin(
        rebuilt(network, dataset, network.sizes[1:-1], activations, network.seed), dataset, session.run.training
    )


def point(session: Session, command: commands.Point) -> None:
    """Training goes on from the weights as they are."""
    dataset = session.dataset
    if not dataset.takes_points:
        raise DataError("Points can be added to a curve, or to classes in a plane. Start an empty plot first.")
    x, y = (
        finite_number("A point's x and y", v, least=-FARTHEST_POINT, below=FARTHEST_POINT)
        for v in (command.x, command.y)
    )
    added = Point(x, y, min(session.preferences.brush, session.network.sizes[-1] - 1))
    _keep_network(session, dataclasses.replace(dataset, points=(*dataset.points, added)))


def open_model(session: Session, command: commands.Open) -> str | None:
    read = from_onnx if command.name.lower().endswith(".onnx") else from_json
    subject = read(_upload(command.content), name=command.name)
    network = network_of(subject)
    limits.check_shape(network.sizes)
    dataset = session.dataset
    if not isinstance(subject, Model) or not was_fitted_to(subject, dataset):
        dataset = dataset_for(subject)
    if not isinstance(subject, Model) and session.dataset.is_bare and not session.dataset.is_empty:
        with suppress(DataError):
            dataset = bare_dataset(network, *session.dataset.problem.train)
    session.begin(network, dataset, session.training_for(dataset))
    session.screen.playing = False
    if isinstance(subject, Model):
        session.earlier = subject.history
    return "A model file holds no data. Load its table to see the fit and to train." if dataset.is_empty else None


def _offer(session: Session, source: Source) -> None:
    """A bare network that is waiting for data takes these rows unscaled, if they suit it."""
    dataset, network = Dataset.of(source), session.network
    if session.dataset.is_awaited and session.dataset.is_bare:
        with suppress(DataError):
            return _keep_network(session, unscaled(network, dataset.base))
    _start_on(session, dataset)


def _start_on(session: Session, dataset: Dataset) -> None:
    """A new network object, so that one which a notebook holds stays as it is."""
    settings = dataclasses.replace(session.settings, loss=None)
    session.begin(new_network(dataset, settings), dataset, session.training_for(dataset))


def _keep_network(session: Session, dataset: Dataset) -> None:
    training = session.run.training
    if training["batch_size"] is None:  # Perhaps only because there were so few rows.
        training["batch_size"] = session.training_for(dataset)["batch_size"]
    session.begin(session.network, dataset, training, start=session.start)


def _upload(content: bytes) -> bytes:
    limits.require_within(len(content), limits.UPLOAD_BYTES, "bytes", "Give the file to neuronet workbench instead.")
    return content
