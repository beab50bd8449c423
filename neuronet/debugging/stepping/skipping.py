"""Passing over many samples with the compiled engine, from the start of one sample to the start of another."""

import dataclasses
import math
from collections.abc import Callable

import numpy as np

from neuronet.core.arrays import Array
from neuronet.debugging.stepping.curve import next_kept
from neuronet.debugging.stepping.program import Position
from neuronet.debugging.stepping.trainer import Trainer
from neuronet.training.optimizers import SGD, Adam, GradientOptimizer, RMSprop

MOST_EPOCHS_AT_ONCE = 1 << 16


def can_skip(trainer: Trainer) -> bool:
    """A user's own activation or optimizer cannot be compiled."""
    is_built_in = all(layer.activation.built_in for layer in trainer.network.layers)
    return trainer.engine == "compiled" and is_built_in and type(trainer.optimizer) in (SGD, Adam, RMSprop)


def skip_to(trainer: Trainer, stop: Position, checkpoint: Callable[[], None]) -> None:
    """`checkpoint` is called between batches, where going on later gives the same bits as going on now."""
    while trainer.position < stop:
        epoch, sample, _ = trainer.position
        left = (stop.sample if epoch == stop.epoch else trainer.count + 1) - sample
        batch_left = trainer.batch_size - trainer.tally.in_batch
        if sample == 1 and epoch < stop.epoch:
            # Checkpoints get closer towards the stop, which makes going back from there quick.
            _train_epochs(trainer, min(MOST_EPOCHS_AT_ONCE, stop.epoch - epoch - (stop.epoch - epoch) // 8))
        elif left < batch_left:
            _add_to_batch(trainer, left)
        elif trainer.tally.in_batch == 0:
            _train_batches(trainer, left if epoch < stop.epoch else left - left % trainer.plan.batch_size)
        elif batch_left > 1:
            _add_to_batch(trainer, batch_left - 1)
        else:  # The neurons close a batch that they opened.
            trainer.run_to(trainer.after(trainer.length))
        if trainer.tally.in_batch == 0:
            checkpoint()


def _train_epochs(trainer: Trainer, epochs: int) -> None:
    network, state, first = trainer.network, trainer.optimizer.state(trainer.network), trainer.position.epoch
    if trainer.given[1] is not None:  # Pause wherever the curve needs a validation loss.
        epochs = min(epochs, next_kept(max(first, trainer.curve.last + 1)) - first + 1)
    counters = network.epochs_trained + epochs, state.epochs + epochs
    scores = trainer.backend.train(trainer.samples, trainer.optimizer, trainer.plan, epochs, lambda _: False)
    network.epochs_trained, state.epochs = counters  # The engine stops early if the loss is not finite.
    trainer.tally.position = Position(first + epochs)
    trainer.tally.finite &= math.isfinite(scores.loss[-1])
    trainer.check_finite()
    epoch = next_kept(max(first, trainer.curve.last + 1))
    while epoch < first + len(scores.loss):
        trainer.record(epoch, scores.loss[epoch - first], scores.accuracy[epoch - first] if scores.accuracy else 0)
        epoch = next_kept(epoch + 1)


def _train_batches(trainer: Trainer, samples: int) -> None:
    state = trainer.optimizer.state(trainer.network)
    _run_part(trainer, samples, trainer.optimizer, trainer.plan.batch_size, trainer.plan.l1, trainer.plan.l2)
    state.epochs -= 1
    _pass(trainer, samples)


def _add_to_batch(trainer: Trainer, samples: int) -> None:
    """One update with momentum, from rest and at a rate of zero, leaves the mean gradient as the velocity."""
    gatherer = SGD(0.0, momentum=0.5)
    values: Array = trainer.network.parameters.values.copy()
    _run_part(trainer, samples, gatherer, samples, 0.0, 0.0)
    trainer.network.parameters.values[:] = values  # Zero times an infinite gradient is not zero.
    with np.errstate(all="ignore"):
        trainer.gradient_sum += gatherer.state(trainer.network).velocity.astype(float) * samples
    trainer.tally.in_batch += samples
    _pass(trainer, samples)


def _run_part(trainer: Trainer, samples: int, optimizer: GradientOptimizer, batch: int, l1: float, l2: float) -> None:
    """Hand the engine the next samples of this epoch, as if they were a whole epoch."""
    first = trainer.position.sample - 1
    part = trainer.samples.part(trainer.order[first : first + samples])
    plan = dataclasses.replace(trainer.plan, shuffle=False, batch_size=batch, l1=l1, l2=l2, first_position=first)
    scores = trainer.backend.train(part, optimizer, plan, 1, lambda _: False)
    trainer.network.epochs_trained -= 1
    trainer.losses[1] = float(trainer.losses[1]) + scores.loss[0] * samples
    trainer.tally.right += round(sum(scores.accuracy) * samples)


def _pass(trainer: Trainer, samples: int) -> None:
    trainer.check_finite()
    trainer.move_to(Position.of_ordinal(trainer.position.ordinal(trainer.count) + samples, trainer.count))
