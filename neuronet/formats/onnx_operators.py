"""What each ONNX operator does to a Signal, or to the constants that exporters compute shapes with."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from neuronet.core.arrays import Array
from neuronet.formats import signals
from neuronet.formats.onnx_tensors import Tensors
from neuronet.formats.signals import SOFTPLUS_THRESHOLD, Signal, Unsupported


@dataclass(frozen=True)
class Step:
    """One node of the graph, apart from its inputs."""

    attributes: dict[str, Any]
    opset: int
    tensors: Tensors

    def get(self, name: str, default: Any = None) -> Any:
        return self.attributes.get(name, default)


@dataclass(frozen=True)
class Verdict:
    """A classifier's last word on its scores: the label of the largest."""

    scores: Signal
    labels: list[Any]


@dataclass(frozen=True)
class Above:
    """Whether a signal exceeds a threshold. PyTorch writes softplus with it, and skl2onnx several labels."""

    signal: Signal
    threshold: float
    operator: str


def _move(value: Any, move: Callable[[Array], Array]) -> Any:
    if isinstance(value, Verdict):
        return value
    return value.rearranged(move) if isinstance(value, Signal) else move(value)


def _reshape(step: Step, value: Any, shape: Array) -> Any:
    def move(array: Array) -> Array:
        keeps = not step.get("allowzero")  # A size of 0 stands for the old size.
        return array.reshape([array.shape[axis] if keeps and not size else size for axis, size in enumerate(shape)])

    return _move(value, move)


def _flatten(step: Step, value: Any) -> Any:
    return _move(value, lambda array: array.reshape(math.prod(array.shape[: step.get("axis", 1)]), -1))


def _axes(step: Step, axes: Any) -> tuple[int, ...] | None:
    """An attribute in older files, and an input in newer ones."""
    axes = step.get("axes", axes)
    return None if axes is None else tuple(np.ravel(axes).tolist())


def _with_axes(move: Callable[..., Array], step: Step, value: Any, axes: Any = None) -> Any:
    return _move(value, lambda array: move(array, _axes(step, axes)))


def _shape(step: Step, value: Any) -> Array:
    shape = value.places.shape if isinstance(value, Signal) else value.shape
    return np.array(shape[step.get("start") : step.get("end")], np.int64)


def _constant(step: Step) -> Array:
    (value,) = step.attributes.values()
    return step.tensors.read(value) if isinstance(value, TensorProto) else np.array(value)


def _gather(step: Step, value: Any, indices: Any) -> Any:
    if isinstance(indices, Verdict):
        return _look_up_labels(step, value, indices)
    axis = step.get("axis", 0)

    def move(array: Array) -> Array:
        step.tensors.reserve(indices.size * array.size // array.shape[axis])
        return np.take(array, indices, axis)

    if isinstance(value, Signal) and (indices.size != 1 or value.places.shape[axis] != 1):
        raise Unsupported("picks out some of the values")
    return _move(value, move)


def _slice(step: Step, value: Any, starts: Any = None, ends: Any = None, axes: Any = None, steps: Any = None) -> Any:
    starts, ends = step.get("starts", starts), step.get("ends", ends)
    strides = [1] * len(starts) if steps is None else steps
    cuts = dict(zip(_axes(step, axes) or range(len(starts)), map(slice, starts, ends, strides), strict=True))

    def move(array: Array) -> Array:
        for axis, cut in cuts.items():
            array = np.moveaxis(np.moveaxis(array, axis, 0)[cut], 0, axis)
        return array

    return _move(value, move)


def _concat(step: Step, *parts: Any) -> Any:
    if not any(isinstance(part, Signal) for part in parts):
        step.tensors.reserve(sum(part.size for part in parts))
        return np.concatenate(parts, step.get("axis"))
    if len(parts) == 1:
        return parts[0]
    if len(parts) == 2 and all(isinstance(part, Signal) and part.places.shape[1:] == (1,) for part in parts):
        no, yes = parts
        is_complement = no.layers is yes.layers and no.pending.equals(-1, 1) and yes.is_plain
        if is_complement and yes.activation == "sigmoid" and step.get("axis") in (1, -1):
            return yes.as_two_classes()
    raise Unsupported("joins several paths through the network")


def _cast(step: Step, value: Any) -> Any:
    wanted = step.get("to")
    if isinstance(value, Signal) and wanted not in (TensorProto.FLOAT, TensorProto.DOUBLE):
        raise Unsupported(f"rounds the values to {TensorProto.DataType.Name(wanted)}")
    if isinstance(value, Verdict):
        return replace(value, labels=_cast(step, np.array(value.labels)).tolist())
    return value if isinstance(value, Signal | Above) else value.astype(helper.tensor_dtype_to_np_dtype(wanted))


def _arithmetic(on_signals: Callable[..., Signal], on_constants: Any, step: Step, left: Any, right: Any) -> Any:
    if step.get("axis") is not None:
        raise Unsupported("broadcasts in the manner of opset 6 and older")
    constants = [operand for operand in (left, right) if not isinstance(operand, Signal)]
    is_whole = any(constant.dtype.kind in "iu" for constant in constants)
    if len(constants) == 2:
        step.tensors.reserve(math.prod(np.broadcast_shapes(left.shape, right.shape)))
        result = np.asarray(on_constants(left, right))
        return result.astype(left.dtype) if is_whole else result
    if is_whole:
        raise Unsupported("works in whole numbers")
    return on_signals(left, right)


def _norm(step: Step, value: Array, axes: Any = None) -> Array:
    """Weight normalization leaves this in the graph."""
    squares = np.square(value, dtype=float)
    return np.sqrt(squares.sum(_axes(step, axes), keepdims=bool(step.get("keepdims", 1))))


def _gemm(step: Step, left: Any, right: Any, biases: Any = None) -> Signal:
    left = _move(left, np.transpose) if step.get("transA") else left
    right = _move(right, np.transpose) if step.get("transB") else right
    product = signals.matmul(left, right).scaled(step.get("alpha", 1.0))
    if biases is None:
        return product
    return signals.add(product, biases if isinstance(biases, Signal) else biases * float(step.get("beta", 1.0)))


def _softmax(name: str, step: Step, signal: Signal) -> Signal:
    if step.opset >= 13:
        return signal.activated(name, step.get("axis", -1))
    # Older files flatten the tensor from the axis onwards.
    return _flatten(step, signal).activated(name).rearranged(lambda array: array.reshape(signal.places.shape))


def _where(step: Step, condition: Any, above: Any, below: Any) -> Signal:
    is_switch = isinstance(condition, Above) and condition.signal is above and isinstance(below, Signal)
    if not (is_switch and below.is_activation_of(above, "softplus") and condition.threshold >= SOFTPLUS_THRESHOLD):
        raise Unsupported("chooses between values in a way that no activation here does")
    return below


def _dropout(step: Step, value: Any, ratio: Any = None, is_training: Any = False) -> Any:
    if is_training:
        raise Unsupported("is in training mode, so the output is random")
    return value


def _batch_normalization(step: Step, signal: Signal, gain: Array, bias: Array, mean: Array, variance: Array) -> Signal:
    if step.get("training_mode") or not step.get("spatial", 1):
        raise Unsupported("is in training mode, or is not per channel")
    return signal.normalized(mean, variance, step.get("epsilon", 1e-5), gain, bias)


def _scaler(step: Step, signal: Signal) -> Signal:
    return signal.shifted(-np.array(step.get("offset", 0.0))).scaled(np.array(step.get("scale", 1.0)))


def _arg_max(step: Step, scores: Signal) -> Verdict:
    order = scores.neuron_order(step.get("axis", 0))
    if step.get("select_last_index") or (order != np.arange(scores.width)).any():
        raise Unsupported("counts the classes in another order")
    return Verdict(scores, list(range(scores.width)))


def _look_up_labels(step: Step, labels: Any, verdict: Any) -> Verdict:
    if not isinstance(verdict, Verdict) or labels.ndim != 1:
        raise Unsupported("picks out some of the values")
    return replace(verdict, labels=labels[verdict.labels].tolist())


def _activation(name: str, step: Step, signal: Signal) -> Signal:
    return signal.activated(name)


def _clip(step: Step, signal: Signal, low: Any = None, high: Any = None) -> Signal:
    return signal.clipped(step.get("min", low), step.get("max", high))


def _swish(step: Step, signal: Signal) -> Signal:
    if step.get("alpha", 1.0) != 1:
        raise Unsupported(f"has alpha {step.get('alpha'):g}, but silu's is 1")
    return signal.activated("silu")


OPERATORS: dict[str, Callable[..., Any]] = {
    "Gemm": _gemm,
    "MatMul": lambda step, left, right: signals.matmul(left, right),
    "Add": partial(_arithmetic, signals.add, operator.add),
    "Sub": partial(_arithmetic, signals.subtract, operator.sub),
    "Mul": partial(_arithmetic, signals.multiply, operator.mul),
    "Div": partial(_arithmetic, signals.divide, operator.truediv),
    "Neg": lambda step, value: value.scaled(-1) if isinstance(value, Signal) else -value,
    "BatchNormalization": _batch_normalization,
    **{name: partial(_activation, name.lower()) for name in ("Relu", "Sigmoid", "Tanh", "Softplus", "Sin")},
    "LeakyRelu": lambda step, signal: signal.leaky(step.get("alpha", 0.01)),
    "Clip": _clip,
    "Swish": _swish,
    "Softmax": partial(_softmax, "softmax"),
    "LogSoftmax": partial(_softmax, "log_softmax"),
    "Log": lambda step, signal: signal.logarithm(),
    "Greater": lambda step, signal, threshold: Above(signal, float(threshold.min()), "Greater"),
    "Where": _where,
    "Identity": lambda step, value: value,
    "Dropout": _dropout,
    "Cast": _cast,
    "Reshape": _reshape,
    "Flatten": _flatten,
    "Transpose": lambda step, value: _move(value, lambda array: array.transpose(step.get("perm"))),
    "Squeeze": partial(_with_axes, np.squeeze),
    "Unsqueeze": partial(_with_axes, np.expand_dims),
    "Shape": _shape,
    "Constant": _constant,
    "Gather": _gather,
    "Slice": _slice,
    "Concat": _concat,
    "ReduceL2": _norm,
    "Sqrt": lambda step, value: np.sqrt(value),
    "ArgMax": _arg_max,
    "ai.onnx.ml.Scaler": _scaler,
    "ai.onnx.ml.ArrayFeatureExtractor": _look_up_labels,
    "ai.onnx.ml.Binarizer": lambda step, signal: Above(signal, step.get("threshold", 0.0), "Binarizer"),
    "ai.onnx.ml.ZipMap": lambda step, scores: scores,
}
# Every other operator takes an input that depends on the model's input in its first place only.
JOINING = {
    "Gemm",
    "MatMul",
    "Add",
    "Sub",
    "Mul",
    "Div",
    "Concat",
    "Where",
    "Gather",
    "ai.onnx.ml.ArrayFeatureExtractor",
}
CONSTANTS_ONLY = {"ReduceL2", "Sqrt"}
