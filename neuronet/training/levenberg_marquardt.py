"""Levenberg–Marquardt: solve (JᵀJ + λ + μ)·step = −(Jᵀr + λw), with J from backpropagation."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from neuronet.core.arrays import Array
from neuronet.core.graph import NeuronGraph
from neuronet.core.losses import CHOSEN_OUTPUT, SQUARED_LOSSES
from neuronet.core.samples import Samples
from neuronet.errors import LimitError, SettingError
from neuronet.training.backend import Backend, Plan, Pulse, Scores
from neuronet.training.optimizers import LevenbergMarquardt

MAX_PARAMETERS = 2_500  # Each step takes time cubic in this number.
JACOBIAN_ROWS = 1024  # Held in memory at once.
MAX_DAMPING = 1e10


class Linearized(NamedTuple):
    """The least-squares problem around the current weights; r is output − target."""

    curvature: Array  # JᵀJ
    gradient: Array  # Jᵀr
    squared_error: float  # rᵀr


@functools.cache
def _linear_algebra() -> tuple[Any, ThreadpoolController]:
    from scipy.linalg import lapack

    return lapack, ThreadpoolController()


def check(graph: NeuronGraph, optimizer: LevenbergMarquardt, plan: Plan) -> None:
    if graph.loss.name not in SQUARED_LOSSES:
        raise SettingError(
            f"Levenberg–Marquardt minimises squared errors, but the loss is {graph.loss.name!r}. "
            f"Use one of {', '.join(SQUARED_LOSSES)}, or another optimizer such as Adam."
        )
    if plan.l1 or plan.dropout:
        raise SettingError("Levenberg–Marquardt cannot use l1 or dropout. Use l2, or another optimizer.")
    if plan.l2 and optimizer.evidence:
        raise SettingError("evidence=True chooses the weight penalty itself. Leave out l2, or evidence.")
    if (count := int(graph.trainable().sum())) > MAX_PARAMETERS:
        raise LimitError(
            f"Levenberg–Marquardt handles up to {MAX_PARAMETERS:,} weights, but this network has {count:,}. "
            "Use Adam, or smaller layers."
        )


def train(
    graph: NeuronGraph,
    backend: Backend,
    samples: Samples,
    optimizer: LevenbergMarquardt,
    plan: Plan,
    epochs: int,
    pulse: Pulse,
) -> Scores:
    """One step an epoch. Stops early when no step lowers the loss."""
    scores = Scores([], [])
    # Threads slow down matrices of this size, and would make the result depend on their number.
    with _linear_algebra()[1].limit(limits=1, user_api="blas"), np.errstate(all="ignore"):
        solver = _Solver(graph, backend, samples, optimizer, plan, pulse)
        for _ in range(epochs):
            before = backend.evaluate(samples, pulse)
            if not before.loss or (math.isfinite(before.loss[0]) and not solver.step()):
                break
            graph.epochs_trained += 1
            scores.loss.extend(before.loss)
            scores.accuracy.extend(before.accuracy)
            if not math.isfinite(scores.loss[-1]) or scores.loss[-1] <= (plan.target_loss or -math.inf):
                break
    return scores


def linearize(graph: NeuronGraph, backend: Backend, samples: Samples, free: Array, pulse: Pulse) -> Linearized | None:
    """Sum JᵀJ and Jᵀr over the samples and outputs, for the parameters at `free`. None if stopped."""
    assert samples.targets is not None
    curvature, gradient, squared_error = np.zeros((len(free), len(free))), np.zeros(len(free)), 0.0
    for start in range(0, len(samples), JACOBIAN_ROWS):
        rows = slice(start, start + JACOBIAN_ROWS)
        for output in range(samples.outputs):
            if pulse(start / len(samples)):
                return None
            values, jacobian = output_derivatives(graph, backend, samples.inputs[rows], output)
            jacobian = jacobian if len(free) == jacobian.shape[1] else jacobian[:, free]
            residuals = values - samples.targets[rows, output]
            curvature += jacobian.T @ jacobian
            gradient += jacobian.T @ residuals
            squared_error += float(residuals @ residuals)
    return Linearized(curvature, gradient, squared_error)


def output_derivatives(graph: NeuronGraph, backend: Backend, inputs: Array, output: int) -> tuple[Array, Array]:
    """One output's value for each sample, and its derivative by every parameter."""
    chosen = Samples(inputs, None, np.full(len(inputs), output), graph.sizes[-1])
    trace = backend.trace(chosen, CHOSEN_OUTPUT)
    columns = []
    for fed, deltas in zip([inputs, *trace.activations], trace.deltas, strict=False):
        columns += [np.einsum("sn,si->sni", deltas, fed).reshape(len(inputs), -1), deltas]
    return trace.activations[-1][:, output].astype(float), np.hstack(columns, dtype=float)


class _Solver:
    """Minimises rᵀr + λ·wᵀw, which is the loss and its penalty times a constant."""

    def __init__(
        self,
        graph: NeuronGraph,
        backend: Backend,
        samples: Samples,
        optimizer: LevenbergMarquardt,
        plan: Plan,
        pulse: Pulse,
    ) -> None:
        self.graph, self.backend, self.samples, self.pulse = graph, backend, samples, pulse
        self.evidence, self.state = optimizer.evidence, optimizer.state(graph)
        self.free = np.flatnonzero(graph.trainable())
        self.loss_per_square = SQUARED_LOSSES[graph.loss.name] * graph.loss.share(samples.outputs) / len(samples)
        self.penalized = np.ones(len(self.free)) if self.evidence else 1.0 * ~graph.parameters.is_bias[self.free]
        if self.state.damping is None:
            self.state.damping = optimizer.damping
        if not self.evidence or self.state.penalty is None:
            self.state.penalty = plan.l2 / (2 * self.loss_per_square)

    def step(self) -> bool:
        """Raise the damping until a step lowers the objective, and take it. False if none does."""
        state, values = self.state, self.graph.parameters.values
        assert state.damping is not None and state.penalty is not None
        problem = linearize(self.graph, self.backend, self.samples, self.free, self.pulse)
        if problem is None or not len(self.free):
            return False
        weights = values[self.free].astype(float)
        if self.evidence and state.steps:
            state.penalty = self._evidence_penalty(problem, weights, state.penalty)
        penalties = state.penalty * self.penalized
        objective = problem.squared_error + penalties @ weights**2
        downhill = -(problem.gradient + penalties * weights)
        damping, growth = state.damping, 2.0
        while damping < MAX_DAMPING and not self.pulse(1.0):
            if (factor := _cholesky(problem.curvature, penalties + damping)) is not None:
                step = _linear_algebra()[0].dpotrs(factor, downhill, lower=True)[0]
                values[self.free] = weights + step
                loss = self.backend.evaluate(self.samples, self.pulse).loss or [math.inf]
                gain = objective - (loss[0] / self.loss_per_square + penalties @ (weights + step) ** 2)
                if gain > 0:
                    # The closer the gain came to the linear model's promise, the less damping is needed.
                    agreement = min(gain / (step @ (downhill + damping * step)), 1)
                    state.damping = max(damping * max(1 / 3, 1 - (2 * agreement - 1) ** 3), 1e-30)
                    state.steps += 1
                    return True
                values[self.free] = weights
            damping, growth = damping * growth, growth * 2
        return False

    def _evidence_penalty(self, problem: Linearized, weights: Array, penalty: float) -> float:
        """MacKay's rule: λ = noise variance / weight variance, each counted over its degrees of freedom."""
        floor = 1e-15 * float(np.trace(problem.curvature))
        penalty = max(penalty, floor)
        factor = _cholesky(problem.curvature, penalty)
        if factor is None:
            return penalty * 10
        inverse = _linear_algebra()[0].dtrtri(factor, lower=True, overwrite_c=True)[0]
        used = len(weights) - penalty * float(np.einsum("ij,ij", inverse, inverse))  # γ
        spare = max(len(self.samples) * self.samples.outputs - used, 1.0)
        return max((problem.squared_error / spare) / (float(weights @ weights) / max(used, 1.0)), floor)


def _cholesky(curvature: Array, diagonal: Array | float) -> Array | None:
    """The lower factor of the matrix with this added to its diagonal, or None if rounding spoils it."""
    matrix = curvature.copy()
    matrix.flat[:: len(matrix) + 1] += diagonal
    factor, failed = _linear_algebra()[0].dpotrf(matrix.T, lower=True, overwrite_a=True)
    return None if failed else factor
