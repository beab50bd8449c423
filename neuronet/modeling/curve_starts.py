"""Starting weights for a curve, and short trials that choose among them."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neuronet.core.arrays import Array
from neuronet.modeling.problem import Problem, Rows
from neuronet.modeling.settings import Settings
from neuronet.network import Network

SHARPNESSES = (0.35, 1.0, 3.0, 7.0)  # Gentle neurons suit noisy trends, and steep ones suit many turns.
SINE_SHARPNESSES = (0.2, 0.35, 0.7)
TRIAL_EPOCHS = 50
DECISIVE = 5.0  # A lead in log evidence: odds of about 150 to 1.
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
                network.weights[1] *= 0.3  # Nearly linear, so that it makes few harmonics to fit the noise with.
                network.weights[-1][:] = 0  # So that the first step finds the amplitudes and leaves the frequency.
            first.set_values(slopes[:, None], biases)
        return network


class _Trial(NamedTuple):
    start: Start
    log_evidence: float
    residuals: Array
    is_enough: bool  # The fit is all but exact, or Ctrl-C was pressed.


def best_start(problem: Problem, settings: Settings, rows: Rows, *, may_use_sines: bool) -> Start:
    """Judged by the evidence, which weighs fit against complexity and so needs no held-out rows."""
    best = _gentlest_good(map(Start, SHARPNESSES), problem, settings, rows)
    is_poor = not best.is_enough and np.mean(best.residuals**2) > POOR_LOSS
    if may_use_sines and is_poor and (frequency := _cycle(rows.inputs[:, 0], best.residuals)):
        sines = _gentlest_good((Start(sharpness, frequency) for sharpness in SINE_SHARPNESSES), problem, settings, rows)
        best = min(best, sines, key=lambda trial: trial.residuals @ trial.residuals)
    return best.start


def _gentlest_good(starts: Iterable[Start], problem: Problem, settings: Settings, rows: Rows) -> _Trial:
    """A steeper start follows noise more readily, so it has to win decisively."""
    trials = []
    for start in starts:
        network, optimizer = start.network(problem, settings), settings.make_optimizer()
        history = network.fit(*rows, optimizer=optimizer, epochs=TRIAL_EPOCHS, target_loss=GOOD_LOSS)
        residuals = (rows.targets - network.predict(rows.inputs))[:, 0]
        is_enough = history.stop_reason in ("target_loss", "interrupted")
        trials.append(_Trial(start, optimizer.state(network).log_evidence, residuals, is_enough))
        if is_enough:
            return trials[-1]
    most = max(trial.log_evidence for trial in trials)
    return next((trial for trial in trials if trial.log_evidence >= most - DECISIVE), trials[0])


def _cycle(x: Array, residuals: Array) -> float | None:
    """The frequency of a cycle that was left unfitted, such as the seasons, if one stands out from chance."""
    count = len(np.unique(x))
    frequencies = np.pi / np.ptp(x) * np.arange(4, count, 0.5)  # From two cycles in all to two points a cycle.
    powers = np.array([abs(residuals @ np.exp(1j * frequency * x)) ** 2 for frequency in frequencies])
    # In pure noise, the strongest of them passes this about once in a hundred times.
    if not len(powers) or powers.max() < (np.log(count) + 5) * (residuals @ residuals):
        return None
    return float(frequencies[powers.argmax()])
