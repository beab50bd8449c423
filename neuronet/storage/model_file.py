"""The model file: versioned, readable JSON. docs/model-file.md describes it."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from neuronet.core.activations import Activation, ActivationLike, get_activation
from neuronet.core.arrays import Array
from neuronet.core.graph import NeuronGraph
from neuronet.core.layer import Layer
from neuronet.core.limits import check_size
from neuronet.errors import DataError, ModelFileError, NeuronetError, shown
from neuronet.storage.files import write_atomically

FORMAT = "neuronet"
VERSION = 1
MAX_BYTES = 512 << 20

Count = Annotated[int, msgspec.Meta(ge=0, le=2**62)]


class Record(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A part of the file. A key that is not known is an error, since ignoring it could change predictions."""


class LayerRecord(Record):
    activation: str
    weights: list[list[float]]
    biases: list[float] | None
    own_activation: bool = False
    frozen_weights: list[tuple[Count, Count]] = []
    frozen_biases: list[Count] = []
    cut: list[tuple[Count, Count]] = []
    off: list[Count] = []


class NetworkRecord(Record):
    sizes: list[Count]
    loss: str
    dtype: Literal["float64", "float32"]
    seed: Annotated[int, msgspec.Meta(ge=0)]
    epochs_trained: Count
    layers: list[LayerRecord]
    inputs_off: list[Count] = []
    labels: dict[str, str] = {}


class ModelFile(Record):
    format: str
    version: int
    network: NetworkRecord
    model: dict[str, Any] | None = None  # What a Model adds to its network.


def write_model_file(path: str | PathLike[str], graph: NeuronGraph, model: Any = None) -> None:
    write_atomically(path, encode(graph, model))


def encode(graph: NeuronGraph, model: Any = None) -> bytes:
    if not np.isfinite(graph.parameters.values).all():
        raise DataError("A weight or bias is not finite, so the network cannot be saved. Set it to a number.")
    graph.parameters.hold_cuts()
    network = NetworkRecord(
        sizes=graph.sizes,
        loss=graph.loss.name,
        dtype="float32" if graph.dtype == np.float32 else "float64",
        seed=graph.seed,
        epochs_trained=graph.epochs_trained,
        layers=[_layer_record(layer) for layer in graph.layers[1:]],
        inputs_off=np.flatnonzero(graph.layers[0].off).tolist(),
        labels={str(name): str(label) for name, label in graph.labels.items()},
    )
    text = msgspec.json.format(msgspec.json.encode(ModelFile(FORMAT, VERSION, network, model)), indent=2)
    # Put each list of numbers on one line, so that a neuron's weights are one row.
    return re.sub(rb"\[\n([-+.,\de\s]*)\]", lambda row: b"[" + b" ".join(row[1].split()) + b"]", text) + b"\n"


def _layer_record(layer: Layer) -> LayerRecord:
    block, parameters = layer.block, layer.parameters
    return LayerRecord(
        activation=layer.activation.name,
        own_activation=not layer.activation.built_in,
        weights=layer.weights.tolist(),
        biases=layer.biases.tolist() if layer.has_bias else None,
        frozen_weights=_pairs(block.weights(parameters.frozen)),
        frozen_biases=np.flatnonzero(block.biases(parameters.frozen)).tolist(),
        cut=_pairs(block.weights(parameters.cut)),
        off=np.flatnonzero(layer.off).tolist(),
    )


def _pairs(flags: Array) -> list[tuple[int, int]]:
    return [(neuron, source) for neuron, source in np.argwhere(flags).tolist()]


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turns whatever is wrong with a file's content into one error that names the file."""
    try:
        yield
    except ModelFileError:
        raise
    except (NeuronetError, msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise ModelFileError(
            f"{name} is damaged or is not a neuronet model file: {shown(error, 300).rstrip('.')}. "
            "Restore it from a copy, or save the model again."
        ) from None


def decode(content: bytes, name: str) -> ModelFile:
    """Check the format and version first: a newer file may differ in every other way."""
    document = json.loads(content)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'it has no "format": "{FORMAT}"')
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise ModelFileError(
            f"{name} has format version {shown(version)}, which is newer than this neuronet reads (up to {VERSION}). "
            "Upgrade neuronet to open it."
        )
    if version != VERSION:
        raise ValueError(f"its version is {shown(version)}")
    return msgspec.convert(document, ModelFile)


def restore(graph: NeuronGraph, record: NetworkRecord, activations: Iterable[ActivationLike]) -> None:
    """Add the record's layers and edits to an empty network."""
    check_size(record.sizes)
    if len(record.sizes) != len(record.layers) + 1:
        raise ValueError(f"it lists {len(record.sizes)} sizes for an input and {len(record.layers)} layers")
    own = {activation.name: activation for activation in map(get_activation, activations)}
    graph.add(Layer(record.sizes[0]))
    _mark(graph.layers[0].off, record.inputs_off)
    for size, saved in zip(record.sizes[1:], record.layers, strict=True):
        function, has_bias = _activation(saved, own), saved.biases is not None
        layer = Layer(size, activation=function, bias=has_bias, weights=saved.weights, biases=saved.biases)
        graph.add(layer)
        _mark(layer.block.weights(graph.parameters.frozen), saved.frozen_weights)
        _mark(layer.block.biases(graph.parameters.frozen), saved.frozen_biases)
        _mark(layer.block.weights(graph.parameters.cut), saved.cut)
        _mark(layer.off, saved.off)
    graph.loss = record.loss
    if graph.layers[-1].off.any():
        raise ValueError("an output neuron is switched off")
    if not np.isfinite(graph.parameters.values).all():
        raise ValueError(f"a weight is too large for {record.dtype}")
    graph.parameters.hold_cuts()
    graph.labels, graph.epochs_trained = record.labels, record.epochs_trained


def _activation(saved: LayerRecord, own: dict[str, Activation]) -> Activation:
    if not saved.own_activation:
        return get_activation(saved.activation)
    if saved.activation not in own:
        raise ModelFileError(
            f"This network uses your own activation {shown(saved.activation)}, and model files hold no code. "
            "Open it in Python with load(path, activations=[that_activation])."
        )
    return own[saved.activation]


def _mark(flags: Array, places: list[Any]) -> None:
    indices = np.array(places, dtype=np.int64).reshape(-1, flags.ndim)
    if (indices >= flags.shape).any():
        raise ValueError("an edit names a neuron or a connection that is not there")
    flags[tuple(indices.T)] = True
