"""The linear algebra of a least-squares step: the Jacobian by backpropagation, and solving with JᵀJ."""

import functools
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from neuronet.core.arrays import Array
from neuronet.core.graph import NeuronGraph
from neuronet.core.losses import CHOSEN_OUTPUT
from neuronet.core.samples import Samples
from neuronet.training.backend import Backend, Pulse

ROWS_AT_ONCE = 512


@functools.cache
def _libraries() -> tuple[Any, Any, ThreadpoolController]:
    from scipy.linalg import blas, lapack

    return blas, lapack, ThreadpoolController()


def one_thread() -> AbstractContextManager[Any]:
    """Threads slow down matrices of this size, and would make the result depend on their number."""
    return _libraries()[2].limit(limits=1, user_api="blas")


class LinearModel:
    """A network's outputs as a linear function of its parameters, near their current values.

    The large arrays are made once: fresh memory for every step would cost as much as the arithmetic.
    """

    def __init__(self, graph: NeuronGraph, backend: Backend, inputs: Array) -> None:
        self.graph, self.backend, self.inputs = graph, backend, inputs
        self.blas, self.lapack, _ = _libraries()
        count = len(graph.parameters)
        self.outputs = np.empty((graph.sizes[-1], len(inputs)))
        self.jacobian = np.empty((self.outputs.size, count))  # J: a row per entry of `outputs`
        self.curvature = np.zeros((count, count), order="F")  # The lower half of JᵀJ
        self._factor = np.zeros((count, count), order="F")

    def refresh(self, trainable: Array, pulse: Pulse) -> bool:
        """Take the derivatives at the current weights; zero for what may not move. False if stopped."""
        self.curvature[:] = 0
        for output, derivatives in enumerate(np.split(self.jacobian, len(self.outputs))):
            for start in range(0, len(self.inputs), ROWS_AT_ONCE):
                if pulse(0.0):
                    return False
                rows = slice(start, start + ROWS_AT_ONCE)
                self.outputs[output, rows] = self._backpropagate(self.inputs[rows], output, derivatives[rows])
                derivatives[rows, ~trainable] = 0
                self.blas.dsyrk(1.0, derivatives[rows].T, 1.0, self.curvature, lower=True, overwrite_c=True)
        return True

    def _backpropagate(self, inputs: Array, output: int, derivatives: Array) -> Array:
        """Fill in one output's derivatives for each sample, and return its values."""
        chosen = Samples(inputs, None, np.full(len(inputs), output), len(self.outputs))
        trace = self.backend.trace(chosen, CHOSEN_OUTPUT)
        for layer, fed, deltas in zip(self.graph.layers[1:], [inputs, *trace.activations], trace.deltas, strict=False):
            block = layer.block
            by_weight = derivatives[:, block.start : block.bias_start].reshape(-1, block.neurons, block.inputs)
            np.multiply(deltas[:, :, None], fed[:, None, :], out=by_weight)
            derivatives[:, block.bias_start : block.stop] = deltas
        return trace.activations[-1][:, output]

    def factor(self, diagonal: Array) -> bool:
        """Prepare to solve with JᵀJ plus this diagonal. False if rounding leaves that matrix indefinite."""
        self._factor[:] = self.curvature
        np.fill_diagonal(self._factor, self.curvature.diagonal() + diagonal)
        return not self.lapack.dpotrf(self._factor, lower=True, overwrite_a=True, clean=False)[1]

    def solve(self, right_side: Array) -> Array:
        return self.lapack.dpotrs(self._factor, right_side, lower=True)[0]

    def invert(self) -> tuple[float, Array]:
        """The factored matrix's log-determinant, and its inverse's diagonal. This uses the factor up."""
        log_determinant = 2 * float(np.log(self._factor.diagonal()).sum())
        self.lapack.dtrtri(self._factor, lower=True, overwrite_c=True)
        return log_determinant, np.einsum("ij,ij->j", self._factor, self._factor)
