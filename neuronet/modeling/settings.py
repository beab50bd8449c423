"""The options of a fit. Python, the command line, sweeps and the workbench all use these names."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from neuronet.core.activations import ActivationLike
from neuronet.errors import SettingError, choose, whole_number
from neuronet.modeling.problem import Problem
from neuronet.network import Network
from neuronet.training.loop import Callback, Progress
from neuronet.training.optimizers import OPTIMIZERS, LevenbergMarquardt, Optimizer
from neuronet.training.schedules import make_schedule

OPTIMIZER_OPTIONS = ("learning_rate", "bias_learning_rate", "momentum", "nesterov", "schedule")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """None, or "auto" for the batch size, leaves the choice to the recipe for the problem."""

    hidden: Sequence[int] | None = None
    activation: ActivationLike | Sequence[ActivationLike] | None = None
    init: str | None = None
    bias: bool = True
    loss: str | None = None
    optimizer: str | Optimizer | None = None  # "lm", "adam", "sgd" or "rmsprop"
    learning_rate: float | None = None
    bias_learning_rate: float | None = None
    momentum: float | None = None
    nesterov: bool | None = None
    schedule: str | None = None  # "constant", "linear", "step" or "cosine"
    epochs: int | None = None
    batch_size: int | Literal["auto"] | None = "auto"  # None is the full batch, as in Network.fit.
    l1: float | None = None
    l2: float | None = None
    dropout: float | None = None
    patience: int | None = None
    target_loss: float | None = None
    seed: int = 0
    dtype: str = "float64"
    engine: str = "compiled"
    threads: int | None = None
    callback: Callback | None = None
    progress: Progress | None = None

    @classmethod
    def of(cls, options: dict[str, Any]) -> Self:
        """Settings from a user's keywords, with a clear error for one that is not known."""
        known = [setting.name for setting in dataclasses.fields(cls)]
        return cls(**{choose("option", name, known): value for name, value in options.items()})

    def with_defaults(self, **defaults: Any) -> Self:
        """Fill in what the user left open."""
        open_ones = {name: value for name, value in defaults.items() if not self.is_given(name)}
        return dataclasses.replace(self, **open_ones)

    def is_given(self, name: str) -> bool:
        return self.batch_size != "auto" if name == "batch_size" else getattr(self, name) is not None

    @property
    def optimizer_name(self) -> str | None:
        """The optimizer that the user named, or implied by asking for momentum."""
        if isinstance(self.optimizer, Optimizer):
            return self.optimizer.name
        if self.optimizer is None:
            return "sgd" if self.momentum is not None or self.nesterov else None
        spelled_out = str(self.optimizer).lower().startswith("levenberg")
        return "lm" if spelled_out else choose("optimizer", self.optimizer, OPTIMIZERS)

    @property
    def hidden_sizes(self) -> list[int]:
        hidden = (15, 15) if self.hidden is None else self.hidden
        return [
            whole_number("Each hidden size", size) for size in (hidden if isinstance(hidden, Iterable) else [hidden])
        ]

    def make_network(self, problem: Problem) -> Network:
        """An untrained network of the right width for the problem, with its column names as labels."""
        inputs, outputs = problem.encoding.input_names, problem.encoding.output_names
        is_softmax = problem.encoding.classes and self.loss != "cross_entropy_logits"
        network = Network(
            [len(inputs), *self.hidden_sizes, len(outputs)],
            activation=self.activation or "tanh",
            output_activation="softmax" if is_softmax else "linear",
            loss=self.loss,
            init=self.init,
            bias=self.bias,
            seed=self.seed,
            dtype=self.dtype,
        )
        for layer, names in ((network.layers[0], inputs), (network.layers[-1], outputs)):
            network.labels |= {neuron.name: name for neuron, name in zip(layer, names, strict=True)}
        return network

    def make_optimizer(self) -> Optimizer:
        options = {name: getattr(self, name) for name in OPTIMIZER_OPTIONS if self.is_given(name)}
        if isinstance(self.optimizer, Optimizer):
            if options:
                raise SettingError(f"Set {', '.join(options)} on the optimizer object, or give its name instead.")
            return self.optimizer
        kind = OPTIMIZERS[self.optimizer_name or "adam"]
        if unknown := [name for name in options if name not in kind.__dataclass_fields__]:
            raise SettingError(
                f"The optimizer {kind.name!r} has no {' or '.join(unknown)}. Leave that out, or use 'sgd'."
            )
        if kind is LevenbergMarquardt:
            return LevenbergMarquardt(evidence=self.l2 is None)
        if self.schedule is not None:
            options["schedule"] = make_schedule(self.schedule, max(self.epochs or 0, 1))
        return kind(**options)

    def fit_options(self) -> dict[str, Any]:
        """The keywords for `Network.fit`, with a new optimizer unless an object was given."""
        names = (
            "epochs",
            "batch_size",
            "l1",
            "l2",
            "dropout",
            "patience",
            "target_loss",
            "engine",
            "threads",
        )
        given = {name: getattr(self, name) for name in (*names, "callback", "progress") if self.is_given(name)}
        return {**given, "optimizer": self.make_optimizer()}
