"""Finding the data for a network that already exists."""

import dataclasses
from contextlib import suppress
from typing import Any

import numpy as np

from neuronet.data.toys import TOY_SETS
from neuronet.errors import DataError, FileError, NeuronetError, SettingError, shown
from neuronet.modeling.model import Model
from neuronet.modeling.problem import Problem, Rows
from neuronet.modeling.sources import problem_for
from neuronet.network import Network
from visualize.figures.subject import subject_of
from visualize.workbench import limits
from visualize.workbench.dataset import Dataset, bare_dataset
from visualize.workbench.problems import FEATURES
from visualize.workbench.sources import FormulaSource, Source, ToySource, empty_problem


def network_of(subject: Network | Model) -> Network:
    if not isinstance(subject, Network | Model):
        raise SettingError(f"The workbench takes a Network or a Model, not {shown(repr(subject))}.")
    network = subject.network if isinstance(subject, Model) else subject
    network.require_layers()
    return network


def dataset_for(subject: Network | Model, X: Any = None, y: Any = None, problem: Problem | None = None) -> Dataset:
    """The problem or the rows that are given; or else what a model was fitted to, if that can be had."""
    network = network_of(subject)
    if (X is None) != (y is None):
        raise DataError(f"Got {'X without y' if y is None else 'y without X'}. Pass both, or neither.")
    if isinstance(subject, Network):
        return bare_dataset(network, *(problem.train if problem else (X, y)), title=problem.title if problem else "")
    if X is not None:
        given = subject_of(subject, X, y).train
        assert given is not None
        rows = Rows(given.inputs, np.array(given.classes if given.targets is None else given.targets))
        problem = dataclasses.replace(empty_problem(subject.title, subject.encoding), train=rows)
    if problem:
        return Dataset(Source(), problem)
    points = int(subject.sampling.get("points", 0))
    limits.require_within(points, limits.MAX_ROWS, "points", "Fit the model to fewer.")
    if with_features := _toy_with_features(subject):
        return with_features
    with suppress(FileError):  # A data set that cannot be downloaded leaves the model waiting for data.
        problem = problem_for(subject)
    if problem is None:
        return Dataset(Source(), dataclasses.replace(empty_problem(subject.title, subject.encoding), source="table"))
    return _recognised(subject, problem)


def was_fitted_to(model: Model, dataset: Dataset) -> bool:
    """As far as a model file tells: the same scaling, and as many training rows."""
    problem = dataset.problem
    return problem.encoding == model.encoding and model.metrics.get("train_rows") == len(problem.train.inputs)


def table_for(network: Network, waiting: Dataset, table: Any, name: str, **reading: Any) -> Dataset:
    """A table for a network that was waiting for data, in that network's own units."""
    if waiting.is_bare:
        columns = table.to_numpy()
        inputs = network.sizes[0]
        if columns.shape[1] <= inputs:
            raise DataError(f"The network needs {inputs:,} columns of inputs and then its targets, in that order.")
        return bare_dataset(network, columns[:, :inputs], columns[:, inputs:], title=name)
    problem = problem_for(Model(network, waiting.base.encoding, title=name), table, **reading)
    assert problem is not None
    return Dataset(Source(), problem)


def unscaled(network: Network, problem: Problem) -> Dataset:
    """A problem's rows in the user's own units, which is how a bare network takes them."""
    encoding = problem.encoding

    def of(rows: Rows) -> Dataset:
        targets = rows.targets if encoding.classes else encoding.decode_outputs(rows.targets)
        if encoding.classes and network.sizes[-1] > 1 and not network.loss.is_cross_entropy:
            targets = np.eye(len(encoding.output_names))[targets]
        return bare_dataset(network, encoding.decode_inputs(rows.inputs), targets, title=problem.title)

    dataset, test = of(problem.train), problem.test and of(problem.test).base.train
    return dataclasses.replace(dataset, base=dataclasses.replace(dataset.base, test=test))


def _recognised(model: Model, problem: Problem) -> Dataset:
    """With the source that the model names, so that its formula or its noise can be changed."""
    source = Source(model.title.lower() if model.source == "dataset" else "")
    sampling: dict[str, Any] = dict(model.sampling)
    if model.source == "formula":
        x = model.encoding.input_neurons[0]
        ends = "..".join(np.format_float_positional(end, trim="-") for end in (x.low, x.high))
        train, test = (model.metrics.get(f"{part}_rows", 0) for part in ("train", "test"))
        sampling["test_share"] = round(test / max(1, train + test), 2)
        source = FormulaSource(formula=model.title.removeprefix("y = "), range=ends, **sampling)
    elif source.name in TOY_SETS:
        source = ToySource.named(source.name, **sampling)
    if source.code():
        with suppress(NeuronetError):
            if was_fitted_to(model, made := Dataset.of(source)):
                return made
    return Dataset(source, problem)


def _toy_with_features(model: Model) -> Dataset | None:
    """A model that the workbench saved names its toy set in its title, and its features as its inputs."""
    name, features = model.title.removesuffix(" with features"), tuple(model.encoding.input_names)
    if name == model.title or name not in TOY_SETS or set(features) - set(FEATURES):
        return None
    made = dataclasses.replace(Dataset.of(ToySource.named(name, **model.sampling)), features=features)
    return made if was_fitted_to(model, made) else None
