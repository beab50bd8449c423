"""Running a PyTorch module once, and following every operation on its input.

PyTorch reduces modules, functions and tensor methods to the same few `aten` operations, so watching those covers
any way of writing `forward`, and hooks and parametrizations too.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from neuronet.errors import shown
from neuronet.formats import signals
from neuronet.formats.assembly import blaming
from neuronet.formats.signals import SOFTPLUS_THRESHOLD, Signal, Unsupported

REARRANGING = {
    "view", "_unsafe_view", "reshape", "t", "transpose", "permute", "squeeze", "unsqueeze", "select", "slice", "expand",
}  # fmt: skip


def _times(value: Any, factor: float) -> Any:
    return value if factor == 1 else value.scaled(factor) if isinstance(value, Signal) else value * factor


def _addmm(biases: Any, left: Any, right: Any, *, beta: float = 1, alpha: float = 1) -> Signal:
    if not isinstance(left, Signal) and not isinstance(right, Signal):
        return biases.scaled(beta).shifted(alpha * left @ right)
    return signals.add(signals.matmul(left, right).scaled(alpha), _times(biases, beta))


def _divide(left: Any, right: Any, *, rounding_mode: str | None = None) -> Signal:
    if rounding_mode:
        raise Unsupported("rounds the values")
    return signals.divide(left, right)


def _softplus(signal: Signal, beta: float = 1, threshold: float = SOFTPLUS_THRESHOLD) -> Signal:
    if beta != 1 or threshold < SOFTPLUS_THRESHOLD:
        raise Unsupported(f"has beta {beta:g} and threshold {threshold:g}, but only the defaults match softplus")
    return signal.activated("softplus")


def _batch_norm(
    signal: Signal, gain: Any, bias: Any, mean: Any, variance: Any, is_training: bool, momentum: float, epsilon: float
) -> Signal:
    if is_training:
        raise Unsupported("uses the statistics of each batch; it needs running statistics and module.eval()")
    return signal.normalized(mean, variance, epsilon, 1 if gain is None else gain, 0 if bias is None else bias)


def _convert(signal: Signal, *, dtype: Any = None, **placement: Any) -> Signal:
    if dtype not in (None, torch.float32, torch.float64):
        raise Unsupported(f"rounds the values to {dtype}")
    return signal


OPERATIONS: dict[str, Callable[..., Signal]] = {
    "addmm": _addmm,
    "mm": signals.matmul,
    "mv": signals.matmul,
    "add": lambda left, right, alpha=1: signals.add(left, _times(right, alpha)),
    "sub": lambda left, right, alpha=1: signals.subtract(left, _times(right, alpha)),
    "rsub": lambda right, left, alpha=1: signals.subtract(left, _times(right, alpha)),
    "mul": signals.multiply,
    "div": _divide,
    "neg": lambda signal: signal.scaled(-1),
    **{name: partial(Signal.activated, name=name) for name in ("relu", "sigmoid", "tanh", "silu", "sin")},
    "leaky_relu": lambda signal, slope=0.01: signal.leaky(slope),
    **dict.fromkeys(("clamp", "clamp_min"), lambda signal, low=None, high=None: signal.clipped(low, high)),
    "softplus": _softplus,
    "_softmax": lambda signal, axis, widen: signal.activated("softmax", axis),
    "_log_softmax": lambda signal, axis, widen: signal.activated("log_softmax", axis),
    "log": Signal.logarithm,
    **dict.fromkeys(("native_batch_norm", "cudnn_batch_norm"), _batch_norm),
    **dict.fromkeys(("_to_copy", "clone", "detach", "alias"), _convert),
}


class Tracer(TorchDispatchMode):
    """Keeps a Signal for each tensor that depends on the input."""

    def __init__(self) -> None:
        super().__init__()
        self.followed: dict[int, tuple[torch.Tensor, Signal | None]] = {}  # By id. None: overwritten through a view.
        self.running = ["forward"]  # The modules that have been entered and not left.

    def signal_of(self, value: Any) -> Signal:
        _, signal = self.followed[id(value)]
        if signal is None:
            raise Unsupported("uses values that were changed in place through another view")
        return signal

    def depends_on_input(self, value: Any) -> bool:
        return any(map(self.depends_on_input, value)) if isinstance(value, list | tuple) else id(value) in self.followed

    def __torch_dispatch__(self, operation: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        name, options = operation.overloadpacket.__name__.removesuffix("_"), options or {}
        with blaming(f"{name.strip('_')} in {self.running[-1]}"):
            if torch.Tag.nondeterministic_seeded in operation.tags:
                raise Unsupported("is a random operation that eval mode does not remove")
            if name.endswith("_like") or not self.depends_on_input([arguments, *options.values()]):
                return operation(*arguments, **options)
            signal = self._follow(name, operation, arguments, options)
        result = operation(*arguments, **options)
        tensor = result[0] if isinstance(result, tuple) else result
        if operation._schema.is_mutable and name not in REARRANGING:
            self._forget_views(tensor)
        self.followed[id(tensor)] = tensor, signal
        return result

    def _follow(self, name: str, operation: Any, arguments: Any, options: dict[str, Any]) -> Signal:
        if name in REARRANGING and not any(isinstance(argument, torch.dtype) for argument in arguments):
            return self.signal_of(arguments[0]).rearranged(
                lambda places: operation(torch.from_numpy(places.copy()), *arguments[1:], **options).numpy()
            )
        if name == "_local_scalar_dense":
            raise Unsupported("takes a number out of a tensor, as a branch on the input does")
        if name not in OPERATIONS:
            raise Unsupported("has no counterpart")
        return OPERATIONS[name](*map(self._operand, arguments), **options)

    def _operand(self, value: Any) -> Any:
        if id(value) in self.followed:
            return self.signal_of(value)
        return value.detach().cpu().double().numpy() if isinstance(value, torch.Tensor) else value

    def _forget_views(self, changed: torch.Tensor) -> None:
        for key, (tensor, _) in self.followed.items():
            if tensor.untyped_storage().data_ptr() == changed.untyped_storage().data_ptr():
                self.followed[key] = tensor, None


class _EscapeGuard(TorchFunctionMode):
    """Values that leave PyTorch cannot be followed."""

    def __init__(self, tracer: Tracer) -> None:
        super().__init__()
        self.tracer = tracer

    def __torch_function__(self, function: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        name = getattr(function, "__name__", "")
        if name in ("numpy", "tolist", "__array__") and self.tracer.depends_on_input(arguments):
            raise Unsupported(f"{name} in {self.tracer.running[-1]} takes the values out of PyTorch")
        return function(*arguments, **(options or {}))


def _describe(name: str, part: Any) -> str:
    return type(part).__name__ + (f" (module {shown(name)})" if name else "")


def foreign_layers(module: Any) -> list[str]:
    """The module's built-in layers that have weights of another kind, such as convolutions."""
    nn = torch.nn
    known = nn.Linear, nn.BatchNorm1d, nn.BatchNorm2d, nn.ParameterList, nn.ParameterDict
    return [
        _describe(name, part)
        for name, part in module.named_modules()
        if type(part).__module__.startswith("torch.nn.modules")
        and type(part) is not nn.Module
        and not isinstance(part, known)
        and list(part.parameters(recurse=False))
    ]


@contextmanager
def _watching(module: Any, running: list[str]) -> Iterator[None]:
    """Switches dropout off and keeps `running` up to date; then leaves the module as it was."""

    def leave(*_: Any) -> None:
        running.pop()

    with ExitStack() as undo:
        for name, part in module.named_modules():
            undo.callback(setattr, part, "training", part.training)
            # In training mode, batch normalization predicts something else, so it is left to be refused.
            part.training = part.training and hasattr(part, "running_mean")
            if not isinstance(part, torch.jit.ScriptModule):
                label = _describe(name, part)
                undo.enter_context(part.register_forward_pre_hook(lambda *_, label=label: running.append(label)))
                undo.enter_context(part.register_forward_hook(leave))
        yield


def trace(module: Any, shape: tuple[int, ...], like: torch.Tensor) -> Signal:
    """The module's output for a batch of this shape, on the device and in the type of `like`."""
    tracer = Tracer()
    with _watching(module, tracer.running), torch.inference_mode(False), torch.no_grad():
        signal = Signal.entering(shape[0], shape)
        batch = like.new_zeros(shape)
        tracer.followed[id(batch)] = batch, signal
        with _EscapeGuard(tracer), tracer:
            output = module(batch)
    if id(output) not in tracer.followed:
        raise Unsupported(f"forward returns a {type(output).__name__} that is not one tensor made from the input")
    with blaming("forward"):
        return tracer.signal_of(output)
