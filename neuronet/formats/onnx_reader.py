"""Walking an ONNX graph from its input to its outputs."""

from typing import Any

import msgspec
import numpy as np
from onnx import helper

from neuronet.errors import shown
from neuronet.formats.assembly import as_model, as_network, blaming, imported_model, network_of
from neuronet.formats.onnx_operators import CONSTANTS_ONLY, JOINING, OPERATORS, Above, Step, Verdict
from neuronet.formats.onnx_tensors import Tensors
from neuronet.formats.onnx_writer import METADATA_KEY, Metadata, write_graph
from neuronet.formats.signals import Dense, Signal, Unsupported
from neuronet.modeling.model import Model
from neuronet.network import Network

SAMPLES = 3  # The batch that is followed through the graph, where the file leaves its size open.
DEFAULT_DOMAINS = ("", "ai.onnx")


def read_own_export(proto: Any, tensors: Tensors, title: str) -> Network | Model | None:
    """What `to_onnx` was given, with its names and categories; None for any other file.

    The metadata is believed only if it leads to exactly the graph that is in the file.
    """
    entries = {entry.key: entry.value for entry in proto.metadata_props}
    stored = {tensor.name: tensor for tensor in proto.graph.initializer}
    try:
        metadata = msgspec.json.decode(entries[METADATA_KEY], type=Metadata)
        layers = []
        for index, activation in enumerate(metadata.activations, start=1):
            weights, biases = stored[f"layer{index}.weights"], stored.get(f"layer{index}.biases")
            layers.append(Dense(tensors.read(weights), biases and tensors.read(biases), activation))
        network = network_of(layers)
        network.loss, network.labels = metadata.loss, metadata.labels
        subject = imported_model(network, metadata.encoding, title) if metadata.encoding else network
        return subject if write_graph(subject, metadata.outside, metadata.inside).graph == proto.graph else None
    except (LookupError, ValueError, msgspec.MsgspecError):
        return None


def read_graph(proto: Any, tensors: Tensors, title: str) -> Network | Model:
    graph = proto.graph
    unknown = dict.fromkeys(name for name in map(_operator, graph.node) if name not in OPERATORS)
    if unknown:
        raise Unsupported(f"it uses {shown(', '.join(unknown), 200)}, for which there is no counterpart")
    opset = max(entry.version for entry in proto.opset_import if entry.domain in DEFAULT_DOMAINS)
    values: dict[str, Any] = {tensor.name: tensors.read(tensor) for tensor in graph.initializer}
    inputs = [entry for entry in graph.input if entry.name not in values]
    if len(inputs) != 1:
        names = shown([entry.name for entry in inputs])
        raise Unsupported(f"it has {len(inputs)} inputs, {names}, but a network takes one table of numbers")
    values[inputs[0].name] = Signal.entering(*_input_shape(inputs[0], graph, values))
    for node in graph.node:
        attributes = {entry.name: helper.get_attribute_value(entry) for entry in node.attribute}
        operands = [values[name] if name else None for name in node.input]
        with blaming(f"the operator {node.op_type} (node {shown(node.name or node.output[0])})"):
            values[node.output[0]] = result = _apply(_operator(node), Step(attributes, opset, tensors), operands)
        tensors.reserve(_size(result))
    return _assemble([values[entry.name] for entry in graph.output], title)


def _operator(node: Any) -> str:
    return node.op_type if node.domain in DEFAULT_DOMAINS else f"{node.domain}.{node.op_type}"


def _input_shape(entry: Any, graph: Any, constants: dict[str, Any]) -> tuple[int, tuple[int, ...]]:
    """The number of samples, and the shape of the tensor that holds them. The first axis is the batch."""
    sizes = [max(dimension.dim_value, 0) for dimension in entry.type.tensor_type.shape.dim] or [0, 0]
    if len(sizes) == 1:
        is_one_sample = sizes[0] == _first_layer_inputs(graph, constants)
        return (1, (sizes[0],)) if is_one_sample else (sizes[0] or SAMPLES, (sizes[0] or SAMPLES,))
    samples, *rest = sizes
    if rest == [0]:
        rest = [_first_layer_inputs(graph, constants)]
    if 0 in rest:
        raise Unsupported(f"its input {shown(entry.name)} does not have a fixed number of values per sample")
    return samples or SAMPLES, (samples or SAMPLES, *rest)


def _first_layer_inputs(graph: Any, constants: dict[str, Any]) -> int:
    """How many values the first stored matrix weighs; 0 if there is none."""
    for node in graph.node:
        if node.op_type in ("Gemm", "MatMul") and node.input[1] in constants:
            is_transposed = any(entry.name == "transB" and entry.i for entry in node.attribute)
            return int(constants[node.input[1]].shape[is_transposed])
    return 0


def _apply(name: str, step: Step, operands: list[Any]) -> Any:
    fixed = operands if name in CONSTANTS_ONLY else [] if name in JOINING else operands[1:]
    if any(isinstance(operand, Signal | Verdict | Above) for operand in fixed):
        raise Unsupported("is only supported on fixed numbers, but here they depend on the input")
    if name not in ("Where", "Cast", "Identity"):
        for operand in operands:
            if isinstance(operand, Above):
                raise Unsupported(f"uses the result of {operand.operator}, a step function")
    try:
        return OPERATORS[name](step, *operands)
    except (AttributeError, TypeError):
        raise Unsupported("is given a kind of input that it is not supported for") from None


def _size(value: Any) -> int:
    """About how many new values a step can have made."""
    if isinstance(value, Signal):
        return max([value.places.size, *(layer.weights.size for layer in value.layers[-2:])])
    return value.size if isinstance(value, np.ndarray) else 0


def _assemble(outputs: list[Any], title: str) -> Network | Model:
    """A classifier may give its scores and its labels. Anything else has one output."""
    verdicts = [output for output in outputs if isinstance(output, Verdict)]
    scores = [output for output in outputs if isinstance(output, Signal)] + [verdict.scores for verdict in verdicts]
    for output in outputs:
        if isinstance(output, Above) and output.signal not in scores:
            raise Unsupported(f"its output comes from the operator {output.operator}, a step function")
    if len(set(scores)) != 1 or len(verdicts) > 1:
        raise Unsupported(f"it has {len(set(scores))} outputs that depend on the input, but a network has one")
    signal = scores[0]
    if verdicts:
        return as_model(signal, title=title, labels=verdicts[0].labels)
    if signal.input_scaling is None or signal.input_scaling.equals(1, 0):
        return as_network(signal)
    return as_model(signal, title=title)
