"""The training loop turned inside out, so that it can pause after any neuron. The neurons do the arithmetic."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from neuronet.core.arrays import Array
from neuronet.core.graph import NeuronGraph
from neuronet.core.neuron import Neuron
from neuronet.core.samples import Samples, check_samples
from neuronet.debugging.stepping.curve import LossCurve
from neuronet.debugging.stepping.explaining import passes, updates
from neuronet.debugging.stepping.explaining.explanation import Working
from neuronet.debugging.stepping.program import Position, Program
from neuronet.debugging.stepping.step import Step
from neuronet.training import setup
from neuronet.training.backend import Backend, Plan
from neuronet.training.neuron_backend import sample_order, set_dropout
from neuronet.training.optimizers import GradientOptimizer


@dataclass
class Tally:
    """The loop's own variables."""

    position: Position
    shuffled: bool = False  # Whether this epoch is; changing the setting takes effect from the next.
    in_batch: int = 0  # Samples whose gradients are in the batch's sum.
    right: int = 0  # Right answers in this epoch.
    last_length: int = 0  # How many steps the sample before took.
    stale: bool = False  # An edit has outdated what the neurons computed for this sample.
    finite: bool = True  # False from the end of a sample that left a loss, gradient or weight not finite.


class Trainer:
    def __init__(
        self, network: NeuronGraph, X: Any, y: Any, optimizer: GradientOptimizer, validation: Any, engine: str
    ) -> None:
        self.network, self.optimizer, self.engine = network, optimizer, engine
        self.neurons, self.program = list(network), Program(network)
        given = check_samples(network, X, y)
        self.given = _copy(given), _copy(setup.check_validation(network, validation, given))
        self.count = len(given)
        self.plan = Plan(batch_size=1)
        self.tally = Tally(Position(network.epochs_trained + 1))
        self.gradient_sum = np.zeros(len(network.parameters))
        self.losses = np.zeros(2)  # This sample's loss, and the sum over this epoch's finished samples.
        self.curve = LossCurve()
        self._data = {network.loss.name: self.given}
        self._order: tuple[object, Array] = None, np.arange(0)
        self._backend: tuple[object, Backend] | None = None

    @property
    def position(self) -> Position:
        return self.tally.position

    @property
    def data(self) -> tuple[Samples, Samples | None]:
        """The training and validation samples, checked against the loss that is now in use."""
        name = self.network.loss.name
        if name not in self._data:
            training, held_out = self.given
            samples = check_samples(self.network, *_as_arrays(training))
            self._data[name] = samples, setup.check_validation(self.network, held_out and _as_arrays(held_out), samples)
        return self._data[name]

    @property
    def samples(self) -> Samples:
        return self.data[0]

    @property
    def backend(self) -> Backend:
        activations = [layer.activation for layer in self.network.layers]
        if self._backend is None or self._backend[0] != activations:
            self._backend = activations, setup.choose_backend(self.network, self.engine)
        return self._backend[1]

    @property
    def order(self) -> Array:
        """The rows in the order of this epoch."""
        key = self._is_shuffled and (self.network.seed, self.network.epochs_trained)
        if key != self._order[0]:
            self._order = key, sample_order(self.network, self.count, self._is_shuffled)
        return self._order[1]

    @property
    def _is_shuffled(self) -> bool:
        return self.plan.shuffle and self.count > 1 if self.position.starts_epoch else self.tally.shuffled

    @property
    def row(self) -> int:
        return int(self.order[self.position.sample - 1])

    @property
    def batch_size(self) -> int:
        """Of the batch that this sample is in. The epoch's last batch may be short."""
        done = self.tally.in_batch
        return max(done + 1, min(self.plan.batch_size, done + self.count - self.position.sample + 1))

    @property
    def length(self) -> int:
        """How many steps this sample takes. Only the last sample of a batch has an update."""
        updates = self.position.steps >= self.program.first_update or self.batch_size == self.tally.in_batch + 1
        return len(self.program.tasks) if updates else self.program.first_update

    def after(self, steps: int) -> Position:
        """The position once this many of the sample's steps are done."""
        if steps < self.length:
            return self.position._replace(steps=steps)
        return Position.of_ordinal(self.position.ordinal(self.count) + 1, self.count)

    def take_over(self, other: "Trainer") -> None:
        """Stand at the start of the other's sample, with the same plan and the same open batch."""
        self.plan, self.gradient_sum, self.losses = other.plan, other.gradient_sum.copy(), other.losses.copy()
        self.tally = replace(other.tally, position=other.position._replace(steps=0), stale=False)

    def run_to(self, stop: Position) -> Step:
        """Step until `stop` or the end of the sample, and give the last step."""
        stop = min(stop, self.after(self.length))
        with np.errstate(all="ignore"):
            self.redo()
            while True:
                index = self.position.steps
                then = self.after(index + 1)
                step = self._do(index, explain=then >= stop)
                if not then.steps:
                    self._finish_sample(index + 1)
                self.move_to(then)
                if step:
                    return step

    def redo(self) -> Step | None:
        """After an edit, compute the sample's steps so far again. Once weights have moved it is too late."""
        step, done = None, self.position.steps
        if self.tally.stale and done <= self.program.first_update:
            self.tally.stale = False
            with np.errstate(all="ignore"):
                for index in range(done):
                    step = self._do(index, explain=index == done - 1)
        return step

    def _do(self, index: int, explain: bool) -> Step | None:
        if index == 0:
            self._show_sample()
        phase, neuron = self.program.tasks[index]
        if neuron is None:
            working = self._loss(explain)
        else:
            work = {"forward": self._forward, "backward": self._backward, "update": self._update}[phase]
            working = work(neuron, explain)
        return Step(phase, neuron, self.position, self.row, self.network, working) if working else None

    def _show_sample(self) -> None:
        """Wipe what the sample before left on the neurons, and put this one on the inputs."""
        for neuron in self.neurons:
            neuron.z = neuron.activation = neuron.delta = 0.0
        self.network.parameters.gradients[:] = 0
        set_dropout(self.network, self.plan.dropout, self.position.sample - 1)
        self.network.set_input(self.samples.inputs[self.row])
        self.network.forget_forward_pass()

    def _forward(self, neuron: Neuron, explain: bool) -> Working | None:
        if not neuron.layer.activation.needs_whole_layer:
            neuron.weigh()
        elif neuron.index == 0:
            for peer in neuron.layer:
                peer.weigh()
        neuron.activate()
        return passes.forward(neuron) if explain else None

    def _loss(self, explain: bool) -> Working | None:
        loss, output, target = self.network.loss, self.network.layers[-1], self.samples.target(self.row)
        self.losses[0] = loss(output.z, output.activations, target)
        if not explain:
            return None
        working = passes.loss(loss, output, target, float(self.losses[0]))
        if np.isfinite(self.losses).all() and not math.isfinite(self.losses.sum()):
            passes.add_epoch_sum(working, float(self.losses[1]))
        return working

    def _backward(self, neuron: Neuron, explain: bool) -> Working | None:
        loss, layer, target = self.network.loss, neuron.layer, self.samples.target(self.row)
        if neuron.outputs:
            neuron.backward()
        else:
            neuron.set_delta(float(loss.deltas(layer.z, layer.activations, target, layer.activation)[neuron.index]))
        if neuron is self.network.layers[1][-1]:  # The backward pass is complete.
            self.network.last_target = target
        if not explain:
            return None
        working = passes.hidden_delta(neuron) if neuron.outputs else passes.output_delta(neuron, loss, target)
        if self.batch_size > 1:
            updates.add_batch_sums(working, neuron, self.gradient_sum, self.tally.in_batch + 1, self.batch_size)
        return working

    def _update(self, neuron: Neuron, explain: bool) -> Working | None:
        network, plan, state = self.network, self.plan, self.optimizer.state(self.network)
        is_first = self.position.steps == self.program.first_update
        if is_first:
            self._add_to_batch()
        if is_first or not state.steps:  # A new optimizer may take over in the middle of an update.
            state.steps += 1
        own, samples = neuron.positions, self.tally.in_batch
        network.parameters.gradients[own] = self.gradient_sum[own] / samples
        free = network.trainable()[own]
        before = updates.Share.of(network, state, own) if explain else None
        self.optimizer.move(network, own[free], l1=plan.l1, l2=plan.l2)
        if before is None:
            return None
        sums = self.gradient_sum[own] if samples > 1 or self.tally.stale else None
        return updates.Update(network, neuron, self.optimizer, plan, before, free, sums, samples).working()

    def _add_to_batch(self) -> None:
        self.gradient_sum += self.network.parameters.gradients
        self.losses[1] += self.losses[0]
        self.tally.right += self.samples.is_right(self.row, self.network.layers[-1].activations)
        self.tally.in_batch += 1

    def _finish_sample(self, length: int) -> None:
        if length == self.program.first_update:
            self._add_to_batch()
        else:
            self.gradient_sum[:], self.tally.in_batch = 0, 0
        self.tally.last_length, self.tally.stale = length, False
        set_dropout(self.network, 0)
        self.check_finite()

    def check_finite(self) -> None:
        self.tally.finite &= math.isfinite(self.losses[1]) and self._are_parameters_finite()

    def is_sample_finite(self) -> bool:
        """Whether the sample just finished had a finite loss, and left finite weights."""
        return self.tally.finite or (math.isfinite(self.losses[0]) and self._are_parameters_finite())

    def _are_parameters_finite(self) -> bool:
        gradients = self.gradient_sum[self.network.trainable()] if self.tally.in_batch else 0
        return bool(np.isfinite(self.network.parameters.values).all() and np.isfinite(gradients).all())

    def move_to(self, position: Position) -> None:
        """Note that the work up to `position` is done. It lies in this epoch, or starts the next."""
        tally = self.tally
        tally.shuffled = self._is_shuffled
        if position.epoch > tally.position.epoch:
            self.network.epochs_trained += 1
            self.optimizer.state(self.network).epochs += 1
            self.record(tally.position.epoch, self.losses[1] / self.count, tally.right / self.count)
            self.losses[1], tally.right = 0, 0
        tally.position = position

    def record(self, epoch: int, loss: float, accuracy: float) -> None:
        """Put an epoch on the curve. The validation samples are scored by the weights as they are now."""
        if epoch <= self.curve.last or not self.tally.finite:
            return
        (samples, validation), scores = self.data, {"loss": float(loss)}
        if self.given[0].classes is not None:
            scores["accuracy"] = accuracy if samples.classes is not None else math.nan
        if validation is not None:
            held_out = self.backend.evaluate(validation, lambda _: False)
            scores["validation_loss"] = held_out.loss[0]
            if all(given and given.classes is not None for given in self.given):
                scores["validation_accuracy"] = held_out.accuracy[0] if held_out.accuracy else math.nan
        self.curve.add(epoch, scores)


def _copy(samples: Any) -> Any:
    """Samples of our own: a replay must not depend on what the caller does to the arrays later."""
    return samples and samples.part(np.arange(len(samples)))


def _as_arrays(samples: Samples) -> tuple[Array, Array]:
    """X and y, with one-hot rows for class indices, which every loss accepts."""
    if samples.targets is not None:
        return samples.inputs, samples.targets
    return samples.inputs, np.array([samples.target(row) for row in range(len(samples))])
