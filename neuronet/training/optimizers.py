"""The rules that turn a gradient into a change of weights."""

import math
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import numpy as np

from neuronet.core.arrays import Array
from neuronet.core.graph import NeuronGraph
from neuronet.errors import SettingError, finite_number, shown
from neuronet.training.schedules import Schedule


@dataclass
class OptimizerState:
    """What an optimizer remembers about one network. The arrays are laid out like its parameters."""

    velocity: Array  # Momentum's running sum of gradients, or Adam's running mean.
    square: Array  # The running mean of squared gradients.
    steps: int = 0
    epochs: int = 0  # Where the schedule stands.
    damping: float = 0.0  # Levenberg–Marquardt's μ.
    penalty: float = 0.0  # Its λ.
    scales: Array | None = None  # How much a unit of each parameter counts in μ and λ; fixed at its first step.
    log_evidence: float = -math.inf  # Under its evidence rule: how well this network explains the data.

    def copy(self) -> "OptimizerState":
        return OptimizerState(**{**vars(self), "velocity": self.velocity.copy(), "square": self.square.copy()})

    def restore(self, saved: "OptimizerState") -> None:
        vars(self).update(vars(saved.copy()))


class _States(WeakKeyDictionary[NeuronGraph, OptimizerState]):
    def __reduce__(self) -> Any:
        return _States, ()  # Weak references cannot travel to another process.


@dataclass(repr=False)
class Optimizer:
    """Keeps a separate state for each network that it trains, so passing it again continues the run."""

    name: ClassVar[str]
    _states: _States = field(default_factory=_States, init=False, compare=False)

    def __post_init__(self) -> None:
        self.check()

    def check(self) -> None:
        """Raise an error if a setting is not valid. Settings may be changed between epochs."""

    def state(self, network: NeuronGraph) -> OptimizerState:
        values = network.parameters.values
        if network not in self._states or len(self._states[network].velocity) != len(values):
            self._states[network] = OptimizerState(np.zeros_like(values), np.zeros_like(values))
        return self._states[network]

    def settings(self) -> dict[str, Any]:
        """The keywords that make this optimizer: the rate, and whatever differs from its default."""
        return {
            setting.name: getattr(self, setting.name)
            for setting in fields(self)
            if setting.init and (not setting.kw_only or getattr(self, setting.name) != setting.default)
        }

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.settings().items())})"


@dataclass(repr=False)
class GradientOptimizer(Optimizer):
    """An optimizer of the form w ← w − rate · direction(gradient)."""

    learning_rate: float = 0.01
    _: KW_ONLY
    bias_learning_rate: float | None = None  # By default, the same as for the weights.
    schedule: Schedule | None = None  # Scales both rates.

    def direction(self, gradient: Array, state: OptimizerState, where: Array) -> Array:
        """The step per unit of rate for the parameters at `where`. Updates their running means."""
        raise NotImplementedError

    def check(self) -> None:
        finite_number("The learning rate", self.learning_rate, least=0)
        finite_number("bias_learning_rate", self.base_rates[1], least=0)
        if self.schedule is not None and not callable(self.schedule):
            raise SettingError(
                f"schedule is {shown(self.schedule)}, but must be LinearDecay(epochs), StepDecay(every), "
                "CosineDecay(epochs), or a function from the epoch to a factor."
            )

    @property
    def base_rates(self) -> tuple[float, float]:
        """The rate for weights and the rate for biases, before the schedule."""
        return (
            self.learning_rate,
            self.learning_rate if self.bias_learning_rate is None else self.bias_learning_rate,
        )

    def factor(self, epoch: int) -> float:
        """What the schedule multiplies the rates by in this epoch."""
        return finite_number("The schedule's factor", self.schedule(epoch), least=0) if self.schedule else 1.0

    def step(self, network: NeuronGraph, *, l1: float = 0.0, l2: float = 0.0) -> None:
        """One update of the whole network, from the gradients that it holds."""
        self.state(network).steps += 1
        self.move(network, np.flatnonzero(network.trainable()), l1=l1, l2=l2)

    def move(self, network: NeuronGraph, where: Array, *, l1: float = 0.0, l2: float = 0.0) -> None:
        """The part of the current update that falls on the parameters at `where`."""
        state, parameters = self.state(network), network.parameters
        values, is_bias = parameters.values[where], parameters.is_bias[where]
        weight_rate, bias_rate = self.base_rates
        rates = np.where(is_bias, bias_rate, weight_rate) * self.factor(state.epochs)
        with np.errstate(all="ignore"):
            gradient = parameters.gradients[where] + np.where(is_bias, 0, l2 * values + l1 * np.sign(values))
            parameters.values[where] = values - rates * self.direction(gradient, state, where)


@dataclass(repr=False, kw_only=True)
class SGD(GradientOptimizer):
    """Gradient descent: w ← w − rate · g. With momentum μ, v ← μ·v + g takes the place of g."""

    name = "sgd"
    momentum: float = 0.0
    nesterov: bool = False

    def direction(self, gradient: Array, state: OptimizerState, where: Array) -> Array:
        if not self.momentum:
            return gradient
        velocity = state.velocity[where] = self.momentum * state.velocity[where] + gradient
        return gradient + self.momentum * velocity if self.nesterov else velocity

    def check(self) -> None:
        super().check()
        finite_number("momentum", self.momentum, least=0, below=1)
        if self.nesterov and not self.momentum:
            raise SettingError("nesterov looks ahead along the momentum, which is 0. Add momentum=0.9.")


@dataclass(repr=False, kw_only=True)
class RMSprop(GradientOptimizer):
    """Divides each gradient by the root of its running mean square."""

    name = "rmsprop"
    decay: float = 0.99
    epsilon: float = 1e-8

    def direction(self, gradient: Array, state: OptimizerState, where: Array) -> Array:
        square = state.square[where] = self.decay * state.square[where] + (1 - self.decay) * gradient**2
        return gradient / (np.sqrt(square) + self.epsilon)

    def check(self) -> None:
        super().check()
        finite_number("decay", self.decay, least=0, below=1)
        finite_number("epsilon", self.epsilon, least=1e-30)


@dataclass(repr=False, kw_only=True)
class Adam(GradientOptimizer):
    """The running mean of the gradient over its running root mean square, both corrected for starting at 0."""

    name = "adam"
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8

    def direction(self, gradient: Array, state: OptimizerState, where: Array) -> Array:
        mean = state.velocity[where] = self.beta1 * state.velocity[where] + (1 - self.beta1) * gradient
        square = state.square[where] = self.beta2 * state.square[where] + (1 - self.beta2) * gradient**2
        mean, square = mean / (1 - self.beta1**state.steps), square / (1 - self.beta2**state.steps)
        return mean / (np.sqrt(square) + self.epsilon)

    def check(self) -> None:
        super().check()
        finite_number("beta1", self.beta1, least=0, below=1)
        finite_number("beta2", self.beta2, least=0, below=1)
        finite_number("epsilon", self.epsilon, least=1e-30)


@dataclass(repr=False, kw_only=True)
class LevenbergMarquardt(Optimizer):
    """Damped Gauss–Newton steps on a squared loss. It always takes the full batch, one step an epoch.

    With `evidence=True` it chooses its own weight penalty by MacKay's evidence rule, so that it follows
    clean data closely and smooths noisy data.
    """

    name = "lm"
    damping: float = 0.01  # At the first step; it adapts from there.
    evidence: bool = False

    def check(self) -> None:
        finite_number("damping", self.damping, least=1e-30, below=1e9)


OPTIMIZERS: dict[str, type[Optimizer]] = {kind.name: kind for kind in (SGD, Adam, RMSprop, LevenbergMarquardt)}
