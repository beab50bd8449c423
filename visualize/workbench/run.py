"""One run: a Debugger on a network and its data, with the user's changes written down as Python."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from neuronet.core.arrays import Array
from neuronet.debugging.stepping import Debugger, Position
from neuronet.network import Network
from visualize.workbench import limits
from visualize.workbench.dataset import Dataset

MOST_OUTSIDE_EDITS = 50


class Change(NamedTuple):
    position: Position
    code: str  # A line of Python that makes it, given `net` and `debugger`.
    subject: str  # A later change of the same subject, in the same pause, takes its place.


class Run:
    """`training` holds the keywords of Debugger."""

    def __init__(self, network: Network, dataset: Dataset, training: dict[str, Any]) -> None:
        limits.check_shape(network.sizes)
        self.network, self.dataset = network, dataset
        self.train, self.test = dataset.rows_for(network)
        own_optimizer = {"optimizer": dataclasses.replace(training["optimizer"])}
        self.debugger = Debugger(network, *self.train, validation=self.test, **(training | own_optimizer))
        self.origin, self.first_training = network.copy(), self.training
        self.changes: list[Change] = []
        self._seen = self._snapshot()

    @property
    def training(self) -> dict[str, Any]:
        """The settings as they are now, with an optimizer that starts from rest."""
        plan = self.debugger.plan
        return {
            "optimizer": dataclasses.replace(self.debugger.optimizer),
            "batch_size": None if plan.batch_size == len(self.train.inputs) else plan.batch_size,
            **{name: getattr(plan, name) for name in ("shuffle", "l1", "l2", "dropout")},
        }

    @property
    def epoch(self) -> int:
        """How many are finished."""
        return self.debugger.position.epoch - 1

    @property
    def first_epoch(self) -> int:
        return self.origin.epochs_trained

    @property
    def has_trained(self) -> bool:
        """Whether the workbench may have trained the network, in this run or before a point was added."""
        return self.epoch > self.first_epoch or bool(self.dataset.points)

    @contextmanager
    def moving(self) -> Iterator[Debugger]:
        """Every move goes through here, since moving on from a rewind drops the changes that lay ahead."""
        try:
            yield self.debugger
        finally:
            events = set(self.debugger.events)
            self.changes = [change for change in self.changes if change.position in events]
            self._seen = self._snapshot()

    def record(self, code: str, subject: str = "") -> None:
        """Tell the debugger of a change that has just been made, and write it down."""
        with self.moving() as debugger:
            debugger.refresh()
            change = Change(debugger.position, code, subject)
            self.changes = [earlier for earlier in self.changes if earlier.position <= change.position]
            if subject and self.changes and self.changes[-1]._replace(code=code) == change:
                self.changes.pop()
            self.changes.append(change)

    def absorb_outside_changes(self) -> bool:
        """Record weights that a notebook's cell has set. False if more has changed than this run can take in."""
        (values, rest), (seen_values, seen_rest) = self._snapshot(), self._seen
        if rest != seen_rest or len(changed := np.flatnonzero(values != seen_values)) > MOST_OUTSIDE_EDITS:
            return False
        if not np.isfinite(values[changed]).all():
            return False
        if len(changed):
            self.record(f"net.parameters.values[{changed.tolist()}] = {values[changed].tolist()}")
        return True

    def structure(self) -> list[object]:
        """The activations, and what is frozen, cut or off."""
        layers, stored = self.network.layers, self.network.parameters
        flags = [stored.frozen, stored.cut, *(layer.off for layer in layers)]
        return [*(layer.activation for layer in layers), *(array.tobytes() for array in flags)]

    def _snapshot(self) -> tuple[Array, list[object]]:
        network = self.network
        facts = [network.epochs_trained, network.seed, network.chosen_loss, *self.structure()]
        return network.parameters.values.copy(), facts
