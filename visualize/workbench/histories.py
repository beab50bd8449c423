"""A History, with its one value for each epoch, from the debugger's curve, which skips epochs in a long run."""

import dataclasses
from typing import Any

import numpy as np

from neuronet.training.history import History
from visualize.workbench import limits
from visualize.workbench.run import Run

SCORES = ("loss", "validation_loss", "accuracy", "validation_accuracy")


def history_of(run: Run, earlier: History, *, most_epochs: int = limits.MAX_HISTORY_EPOCHS) -> History:
    """The scores up to where the run stands, after `earlier` if that leads up to its start.

    Skipped epochs are interpolated. Past `most_epochs` there are no scores, since fewer would count wrongly.
    """
    curve, optimizer, plan = run.debugger.curve, run.debugger.optimizer, run.debugger.plan
    if run.has_trained and run.epoch > most_epochs:
        return History()
    if run.epoch == run.first_epoch:
        return earlier
    history = History(loss_name=run.network.loss.name, l2=plan.l2, batch_size=plan.batch_size, engine="compiled")
    history.note_optimizer(optimizer)
    epochs = np.arange(run.first_epoch, run.epoch) + 1
    is_continued = 0 < earlier.epochs == run.first_epoch
    for name in SCORES:
        recorded, before = getattr(curve, name), getattr(earlier, name) if is_continued else []
        if recorded and np.isfinite(recorded).all() and (before or not is_continued):
            setattr(history, name, before + np.interp(epochs, curve.epochs, recorded).tolist())
    return history


def up_to(history: History, epoch: int) -> History:
    """The first epochs of a history; an empty one if it does not reach that far."""
    if epoch == history.epochs:
        return history
    if not 0 < epoch < history.epochs:
        return History()
    scores: dict[str, Any] = {name: getattr(history, name)[:epoch] for name in SCORES}
    return dataclasses.replace(history, **scores, snapshots=[], best_epoch=None)
