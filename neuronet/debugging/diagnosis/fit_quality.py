"""Telling a poor fit from a good fit to noisy data.

Noise cannot be predicted. So if a smoother can predict each row's error from the errors of the other rows,
there is a pattern that the network has yet to learn.
"""

from functools import cached_property

import numpy as np

from neuronet.core.activations import softmax
from neuronet.core.arrays import Array
from neuronet.network import Network

FAR = 0.06  # A fit is poor if this share of the targets' variance is pattern that it has missed.
SMOOTHED_ROWS = 300
WIDTHS = (1.0, 0.3, 0.08, 0.02)  # Of the smoother's bell, relative to the usual distance between two rows.
RIDGES = np.array([1e-4, 1e-2, 0.1, 1.0, 10.0])
UNDECIDED = 0.05  # An output this near the border between two classes picks neither.
CHANCE = 14.0  # rows × log(error before / error after) that smoothing pure noise seldom reaches.


class FitQuality:
    """A network's errors on some rows. Shares are of the variance of the targets, or of one-hot labels."""

    def __init__(self, network: Network, inputs: Array, targets: Array, has_classes: bool) -> None:
        outputs = network.predict(inputs).astype(float)
        if network.loss.is_cross_entropy and network.layers[-1].activation.low < 0:  # Logits, or log-probabilities.
            outputs = softmax(outputs)
        variance = targets.var(axis=0).mean() if np.ptp(targets, axis=0).any() else max(1.0, np.mean(targets**2))
        self.inputs, self.targets, self.errors = inputs, targets, outputs - targets
        self.has_classes, self.can_memorise = has_classes, network.parameter_count >= len(inputs)
        self.squares = self.errors**2 / variance
        self.unexplained = float(np.nan_to_num(self.squares.mean(), nan=np.inf, posinf=np.inf))

    @cached_property
    def missed(self) -> float:
        """The share that is left unexplained although it is not noise. For classes, it must cost accuracy."""
        if self.unexplained > 1.25:
            return self.unexplained  # Far worse than answering with the mean.
        if self._is_exact_table():
            return self.unexplained if not self.has_classes or self._wrong(self.targets, self.errors) else 0.0
        rows = np.linspace(0, len(self.inputs) - 1, min(len(self.inputs), SMOOTHED_ROWS)).astype(int)
        targets, errors = self.targets[rows], self.errors[rows]
        noise = _unpredictable_part(self.inputs[rows].astype(float), errors)
        share_of_noise = np.mean(noise**2) / np.mean(errors**2)
        if not -len(rows) * np.log(share_of_noise) > CHANCE:
            return 0.0
        if self.has_classes and self._wrong(targets, errors) - self._wrong(targets, noise) < FAR:
            return 0.0
        return float(self.unexplained * (1 - share_of_noise))

    @property
    def is_poor(self) -> bool:
        """The noisier the data, the more a fit may wobble and still be good."""
        return self.unexplained > FAR and self.missed > FAR + 0.15 * min(self.unexplained, 1)

    @property
    def is_good(self) -> bool:
        """A network that explains nothing, of data with no visible pattern, is neither good nor poor."""
        return self.unexplained < 0.97 and not self.is_poor

    def _wrong(self, targets: Array, errors: Array) -> float:
        """The share of rows that these errors would put in the wrong class, or in none."""
        outputs = targets + errors
        if targets.shape[1] == 1:
            border = 0.0 if self.targets.min() < 0 else 0.5
            return float(np.mean((outputs - border) * np.sign(targets - border) < UNDECIDED))
        is_right = targets == targets.max(axis=1, keepdims=True)
        lead = np.where(is_right, outputs, -np.inf).max(axis=1) - np.where(is_right, -np.inf, outputs).max(axis=1)
        return float(np.mean(lead < UNDECIDED))

    def _is_exact_table(self) -> bool:
        """A truth table such as XOR, or a handful of rows, is meant to be learned by heart."""
        rows, columns = self.inputs.shape
        is_binary = ((self.inputs == self.inputs.min(axis=0)) | (self.inputs == self.inputs.max(axis=0))).all()
        is_table = is_binary and (rows <= 16 or rows == 2**columns)
        return bool(is_table or (rows <= 7 and self.can_memorise)) and len(np.unique(self.inputs, axis=0)) == rows


def _unpredictable_part(inputs: Array, errors: Array) -> Array:
    """What is left of each row's error after kernel ridge regression on all the other rows."""
    points = (inputs - inputs.mean(axis=0)) / np.where(np.ptp(inputs, axis=0) > 0, np.ptp(inputs, axis=0), 1)
    lengths = (points**2).sum(axis=1)
    distances = np.maximum(lengths[:, None] + lengths - 2 * points @ points.T, 0)
    kernels = (np.exp(-distances / (width**2 * (distances.mean() or 1))) for width in WIDTHS)
    return min((left for kernel in kernels for left in _left_out(kernel, errors)), key=np.linalg.norm)


def _left_out(kernel: Array, errors: Array) -> Array:
    """For each ridge: with G = (kernel + ridge · I)⁻¹, leaving out row i misses it by (G · errors)ᵢ / Gᵢᵢ."""
    values, vectors = np.linalg.eigh(np.where(kernel < 1e-12, 0, kernel))
    inverses = 1 / (values + RIDGES[:, None])[..., None]
    return vectors @ (inverses * (vectors.T @ errors)) / (vectors**2 @ inverses)
