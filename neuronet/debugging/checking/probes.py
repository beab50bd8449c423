"""The small problems that the code under test is given. They are the same on every check."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from neuronet.core.activations import SOFTMAX
from neuronet.core.arrays import Array, counted
from neuronet.debugging.checking.claim import Claim
from neuronet.network import Network

# Large rates lift the deepest layer's update well above the rounding of six printed digits.
RATE, OTHER_RATE = 2.0, 0.5
LARGE = 1000.0  # exp overflows past 710, or past 89 in float32.
MAZUR_SIZES = (2, 2, 2)

# Sizes, samples and rate. Square layers let a transposed matrix give numbers where it would otherwise crash.
# The most revealing shape is first, for code that allocates its buffers once.
PLAN = (
    ((3, 3, 3, 3), 5, RATE),
    ((3, 3, 3, 3), 1, OTHER_RATE),
    ((3, 3, 3), 6, OTHER_RATE),
    ((3, 3, 3), 1, RATE),
    ((2, 4, 3), 5, RATE),
    ((4, 3, 2), 1, RATE),
    ((4, 3, 1), 6, RATE),
    ((2, 3, 1), 1, OTHER_RATE),
    ((3, 3, 3, 1), 5, RATE),
    ((3, 2, 4, 2), 6, RATE),
)


@dataclass(frozen=True, eq=False)
class Probe:
    weights: list[Array]
    biases: list[Array]
    inputs: Array
    targets: Array
    rate: float
    name: str = ""

    @property
    def sizes(self) -> tuple[int, ...]:
        return (self.inputs.shape[1], *map(len, self.biases))

    @property
    def samples(self) -> int:
        return len(self.inputs)

    def passes(self, claim: Claim) -> Iterator[Network]:
        """This probe's network after the forward and backward pass of each sample in turn, made by its neurons."""
        activations = claim.activations(len(self.weights))
        network = Network.from_weights(self.weights, self.biases, activation=activations, loss=claim.loss.name)
        for inputs, target in zip(self.inputs, self.targets, strict=True):
            network.forward(inputs)
            network.backpropagate(claim.loss, target)
            yield network

    def __str__(self) -> str:
        facts = f"{'-'.join(map(str, self.sizes))}, {counted(self.samples, 'sample')}, rate {self.rate:g}"
        return f"{self.name} ({facts})" if self.name else facts


def ordinary_probes(claim: Claim) -> list[list[Probe]]:
    """Series of three calls of one shape: a probe, another, and the first again."""
    random, series = np.random.default_rng(0), []
    plan = _plan(claim)
    for sizes, samples, rate in plan:
        first, second = (_draw(claim, sizes, samples, rate, random) for _ in range(2))
        series.append([first, second, first])
    wide, other = (_draw(claim, *plan[3], random) for _ in range(2))
    wide = replace(wide, inputs=wide.inputs * 100, weights=[wide.weights[0] / 100, *wide.weights[1:]])
    series.append([wide, other, wide])  # Large gradients, which show clipping.
    if claim.sizes in (None, MAZUR_SIZES):
        mazur = _mazur(claim)
        series.append([mazur, _draw(claim, MAZUR_SIZES, 1, mazur.rate, random), mazur])
    return series


def _plan(claim: Claim) -> list[tuple[tuple[int, ...], int, float]]:
    if claim.sizes:
        # A batch as long as a layer is wide would let a sum along the wrong axis pass for the right shape.
        few, more, *_ = (count for count in range(5, 20) if count not in claim.sizes)
        plan = [(claim.sizes, *case) for case in ((few, RATE), (1, OTHER_RATE), (more, OTHER_RATE), (1, RATE))]
    else:
        fewest = 2 if claim.output is SOFTMAX else 1
        plan = [((*sizes[:-1], max(sizes[-1], fewest)), samples, rate) for sizes, samples, rate in PLAN]
    return [(sizes, samples if claim.batch else 1, rate) for sizes, samples, rate in plan]


def _mazur(claim: Claim) -> Probe:
    weights = [np.array([[0.15, 0.20], [0.25, 0.30]]), np.array([[0.40, 0.45], [0.50, 0.55]])]
    targets = np.array([[0.0, 1.0] if claim.loss.is_cross_entropy else [0.01, 0.99]])
    return Probe(
        weights, [np.full(2, 0.35), np.full(2, 0.60)], np.array([[0.05, 0.10]]), targets, 0.5, "Mazur's example"
    )


def _draw(claim: Claim, sizes: tuple[int, ...], samples: int, rate: float, random: np.random.Generator) -> Probe:
    """Short decimals, which survive printing, and none near 0, where a mistake could hide."""

    def numbers(*shape: int) -> Array:
        return random.choice([-1, 1], shape) * random.integers(20, 100, shape) / 100

    inputs = values = numbers(samples, sizes[0])
    weights, biases = [], []
    for (before, size), activation in zip(pairwise(sizes), claim.activations(len(sizes) - 1), strict=True):
        gain = (2 if activation.name in ("sigmoid", "bipolar_sigmoid") else 1) * min(1, 2 / np.sqrt(before))
        for _ in range(50):
            matrix, bias = (gain * numbers(size, before)).round(3), numbers(size)
            z = values @ matrix.T + bias
            if _is_revealing(z):
                break
        weights.append(matrix)
        biases.append(bias)
        values = activation(z)
    return Probe(weights, biases, inputs, _targets(claim, samples, sizes[-1], random), rate)


def _is_revealing(z: Array) -> bool:
    """Clear of ReLU's kink, with most z above it, in the last sample too, and some below."""
    has_both_signs = z.size < 3 or (z < 0).any()
    return bool(np.abs(z).min() > 1e-3 and has_both_signs and min(np.mean(z > 0), np.mean(z[-1] > 0)) >= 0.5)


def _targets(claim: Claim, samples: int, outputs: int, random: np.random.Generator) -> Array:
    turns = np.arange(samples) + random.integers(6)
    if claim.output is SOFTMAX:
        return np.eye(outputs)[turns % outputs]
    if claim.loss.is_cross_entropy:
        return ((turns[:, None] + np.arange(outputs)) % 2).astype(float)
    low, high = max(claim.output.low, -2), min(claim.output.high, 2)
    return (low + (high - low) * random.uniform(0.05, 0.95, (samples, outputs))).round(2)


def large_probes(claim: Claim, like: Probe) -> list[Probe]:
    """Every z near +1,000; every z near −1,000; and for softmax, logits that lie far apart."""
    probes = [
        _with_z(claim, like, LARGE, 0.5, "large logits"),
        _with_z(claim, like, -LARGE, 0.5, "large negative logits"),
    ]
    if claim.output is SOFTMAX:
        probes.append(_with_z(claim, like, LARGE, LARGE, "logits far apart"))
    return probes


def _with_z(claim: Claim, like: Probe, first: float, spacing: float, name: str) -> Probe:
    """The first sample of `like`, with each layer's weights moved so that its z are first, first + spacing, …"""
    weights, biases, values = [], [], like.inputs[0]
    for matrix, bias, activation in zip(like.weights, like.biases, claim.activations(len(like.weights)), strict=True):
        z = first + (spacing if activation is SOFTMAX else 0.5) * (np.arange(len(bias)) % 3)
        lacking, length = z - matrix @ values - bias, values @ values
        weights.append(matrix + np.outer(lacking, values) / length if length > 0.01 else matrix)
        biases.append(bias if length > 0.01 else bias + lacking)
        values = activation(z)
    rows = np.zeros(like.samples, int)
    return Probe(weights, biases, like.inputs[rows], like.targets[rows], like.rate, name)
