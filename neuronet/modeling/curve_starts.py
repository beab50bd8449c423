"""Starting weights for a curve, and short trials that choose among them."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from neuronet.core.arrays import Array
from neuronet.modeling.problem import Problem, Rows
from neuronet.modeling.settings import Settings
from neuronet.network import Network

SHARPNESSES = (0.7, 1.4, 3.0, 7.0)  # Gentle neurons suit noisy trends, and steep ones suit many turns.
TRIAL_EPOCHS = 50
GOOD_LOSS, POOR_LOSS = 1e-9, 0.02  # In variances of y.


@dataclass(frozen=True)
class Start:
    sharpness: float = 1.4  # The steepness of the first layer's neurons, per standard deviation of x.
    frequency: float | None = None  # If set, the first layer is of sine neurons, and two of them have this frequency.

    def network(self, problem: Problem, settings: Settings) -> Network:
        """Unless `init` is given, each neuron of the first hidden layer bends over its own share of the points."""
        if self.frequency:
            settings = dataclasses.replace(settings, activation=["sin", *["tanh"] * (len(settings.hidden_sizes) - 1)])
        network = settings.make_network(problem)
        first = network.layers[1]
        if settings.init is None and first.role == "hidden":
            random, count = np.random.default_rng([network.seed, 0]), len(first)
            slopes = self.sharpness * random.uniform(0.5, 1, count) * random.choice([-1, 1], count)
            biases = -slopes * np.quantile(problem.train.inputs, (np.arange(count) + random.random(count)) / count)
            if self.frequency:
                slopes[:2], biases[:2] = self.frequency, (0, np.pi / 2)[:count]
                network.weights[-1][:] = 0  # So that the first step finds the amplitudes and leaves the frequency.
            first.set_values(slopes[:, None], biases)
        return network


def best_start(problem: Problem, settings: Settings, rows: Rows, *, may_use_sines: bool) -> Start:
    """The start with the most evidence, which weighs fit against complexity and so needs no held-out rows."""
    trials: dict[Start, tuple[float, Network]] = {}

    def settles_it(start: Start) -> bool:
        network, optimizer = start.network(problem, settings), settings.make_optimizer()
        history = network.fit(*rows, optimizer=optimizer, epochs=TRIAL_EPOCHS, target_loss=GOOD_LOSS)
        trials[start] = optimizer.state(network).log_evidence, network
        return history.stop_reason in ("target_loss", "interrupted")

    def leader() -> Start:
        return max(trials, key=lambda start: trials[start][0])

    for start in map(Start, SHARPNESSES):
        if settles_it(start):
            return start
    residuals = (rows.targets - trials[leader()][1].predict(rows.inputs))[:, 0]
    if may_use_sines and np.mean(residuals**2) > POOR_LOSS and (frequency := _cycle(rows.inputs[:, 0], residuals)):
        for sharpness in SHARPNESSES[:2]:
            settles_it(Start(sharpness, frequency))
    return leader()


def _cycle(x: Array, residuals: Array) -> float | None:
    """The frequency of a cycle that was left unfitted, such as the seasons, if one stands out from chance."""
    count = len(np.unique(x))
    frequencies = np.pi / np.ptp(x) * np.arange(4, count, 0.5)  # From two cycles in all to two points a cycle.
    powers = np.array([abs(residuals @ np.exp(1j * frequency * x)) ** 2 for frequency in frequencies])
    # In pure noise, the strongest of them passes this about once in a hundred times.
    if not len(powers) or powers.max() < (np.log(count) + 5) * (residuals @ residuals):
        return None
    return float(frequencies[powers.argmax()])
