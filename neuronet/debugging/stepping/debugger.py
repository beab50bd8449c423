"""Debugger: real training on the real neurons, which can be paused, questioned, edited and run backwards."""

import dataclasses
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from neuronet.core.arrays import Array
from neuronet.core.neuron import Neuron
from neuronet.debugging.stepping.breakpoints import Breakpoint
from neuronet.debugging.stepping.curve import LossCurve
from neuronet.debugging.stepping.gradient import Gradient
from neuronet.debugging.stepping.navigator import Navigator, check_optimizer
from neuronet.debugging.stepping.program import PHASES, Phase, Position, Task
from neuronet.debugging.stepping.quantities import parse_condition, parse_quantity
from neuronet.debugging.stepping.state import restore, weights_of
from neuronet.debugging.stepping.step import Step
from neuronet.debugging.stepping.timeline import Timeline
from neuronet.debugging.stepping.trainer import Trainer
from neuronet.errors import NeuronetError, SettingError, choose, shown, whole_number
from neuronet.network import Network
from neuronet.training import setup
from neuronet.training.backend import Plan
from neuronet.training.history import Snapshot
from neuronet.training.neuron_backend import set_dropout
from neuronet.training.optimizers import GradientOptimizer, Optimizer

PLAN_SETTINGS = ("batch_size", "shuffle", "l1", "l2", "dropout")


class Debugger(Navigator):
    """Trains `network` itself, as `network.fit` would with the same options, one neuron's step at a time.

    Move with `step`, `back`, `goto`, `train` and `run`. While paused, read and edit the network as you like:
    the next move notices, and going back undoes the edit with everything else.
    """

    def __init__(
        self,
        network: Network,
        X: Any,
        y: Any,
        *,
        optimizer: Optimizer | None = None,
        batch_size: int | None = 1,
        shuffle: bool = True,
        validation: tuple[Any, Any] | None = None,
        l1: float = 0.0,
        l2: float = 0.0,
        dropout: float = 0.0,
        engine: str = "compiled",
    ) -> None:
        if not isinstance(network, Network):
            raise SettingError(
                f"Debugger takes a Network, not {shown(repr(network))}. "
                "For a Model, write Debugger(model.network, *model.problem.train)."
            )
        optimizer = check_optimizer(network.default_optimizer if optimizer is None else optimizer)
        trainer = Trainer(network, X, y, optimizer, validation, choose("engine", engine, setup.ENGINES))
        trainer.plan = setup.check_plan(
            trainer.count, batch_size=batch_size, shuffle=shuffle, l1=l1, l2=l2, dropout=dropout
        )
        setup.check_weights(network)
        super().__init__(trainer)
        self.network = network
        self.watches: list[str] = []

    @property
    def optimizer(self) -> GradientOptimizer:
        return self._trainer.optimizer

    @property
    def plan(self) -> Plan:
        """The batch size, shuffling, penalties and dropout now in use."""
        return self._trainer.plan

    @property
    def inputs(self) -> Array:
        return _read_only(self._trainer.samples.inputs)

    @property
    def targets(self) -> Array:
        """A row for each sample, or class indices if those were given."""
        given = self._trainer.given[0]
        return _read_only(given.classes if given.targets is None else given.targets)

    def sample(self, row: int) -> tuple[Array, Array]:
        """The input and the target of one row."""
        if whole_number("The row", row, least=0) >= self._trainer.count:
            raise SettingError(f"There is no row {row:,}: the rows are 0 to {self._trainer.count - 1:,}.")
        return self.inputs[row], self._trainer.samples.target(row)

    @property
    def row(self) -> int:
        """The row of X that the next step works on."""
        return self._trainer.row

    @property
    def batch(self) -> tuple[int, int]:
        """That sample's place in its batch, counted from 1, and the size of the batch."""
        if self.upcoming.phase == "update":
            size = self._trainer.tally.in_batch + (self.position.steps == self._trainer.program.first_update)
            return size, size
        return self._trainer.tally.in_batch + 1, self._trainer.batch_size

    @property
    def upcoming(self) -> Task:
        """The phase and the neuron of the next step."""
        return self._trainer.program.tasks[self.position.steps]

    @property
    def start(self) -> Position:
        return self._timeline.start

    @property
    def end(self) -> Position:
        """The furthest position on record."""
        return self._timeline.end

    @property
    def curve(self) -> LossCurve:
        """The loss of the epochs up to `end`."""
        return self._trainer.curve

    @property
    def events(self) -> list[Position]:
        """Where something was edited."""
        return [leg.start for leg in self._timeline.legs if leg.edit]

    @property
    def route(self) -> list[tuple[Position, str]]:
        """How the present position was reached: the end of each stretch, and the `engine` that `goto` needs."""
        legs = [leg for leg in self._timeline.legs if leg.start < self.position]
        ends = [*(leg.start for leg in legs[1:]), self.position]
        return [(end, "compiled" if leg.by_engine else "neurons") for leg, end in zip(legs, ends, strict=False)]

    def snapshots(self) -> list[Snapshot]:
        """The flat parameters at the checkpoints, at most one for each count of finished epochs."""
        states = {point.position.epoch: point.state for point in reversed(list(self._timeline.checkpoints))}
        states.setdefault(self.start.epoch, self._timeline.origin)
        return [Snapshot(epoch - 1, weights_of(self._trainer, states[epoch])) for epoch in sorted(states)]

    def computed(self) -> dict[str, Phase]:
        """The last phase that each neuron has been through in the sample of the current step."""
        if self.current is None:
            return {}
        program = self._trainer.program
        done = program.tasks[: program.index[Task(self.current.phase, self.current.neuron)] + 1]
        inputs = [Task("forward", neuron) for neuron in self.network.layers[0]]
        return {neuron.name: phase for phase, neuron in inputs + done if neuron}

    def refresh(self) -> Step | None:
        """Show the effect of an edit now, by computing the sample's steps so far again."""
        self._notice_edits()
        if step := self._trainer.redo():
            self._timeline.record_edit(step)
        return self.current

    def configure(self, **settings: Any) -> Step | None:
        """Change `optimizer`, `learning_rate`, `batch_size`, `shuffle`, `loss`, `l1`, `l2` or `dropout`."""
        known = ("optimizer", "learning_rate", "loss", *PLAN_SETTINGS)
        settings = {choose("setting", name, known): value for name, value in settings.items()}
        trainer, network = self._trainer, self.network
        self._notice_edits()
        try:
            plan = {name: settings.get(name, getattr(self.plan, name)) for name in PLAN_SETTINGS}
            trainer.plan = setup.check_plan(trainer.count, **plan)
            if "loss" in settings:
                network.loss = settings["loss"]
            if (optimizer := settings.get("optimizer", self.optimizer)) is not self.optimizer:
                trainer.optimizer = check_optimizer(optimizer)
                trainer.optimizer.state(network).restore(dataclasses.replace(optimizer).state(network))  # From rest.
            self.optimizer.learning_rate = settings.get("learning_rate", self.optimizer.learning_rate)
            return self.refresh()
        except NeuronetError:
            restore(trainer, self._timeline.seen)
            raise

    def restart(self) -> None:
        """Return to the first weights and settings, and forget all that happened. Breakpoints and watches stay."""
        restore(self._trainer, self._timeline.origin)
        self._trainer.curve.forget_from(0)
        self._timeline = Timeline(self._trainer)

    def fork(self) -> "Debugger":
        """An independent debugger on a copy of the network, from the start of the sample that is in work or next."""
        with self._before_update():
            network, optimizer = self.network.copy(), dataclasses.replace(self.optimizer)
            optimizer.state(network).restore(self.optimizer.state(self.network))
            twin = Debugger(network, self.inputs, self.targets, optimizer=optimizer, engine=self._trainer.engine)
            twin._trainer.take_over(self._trainer)
        twin._timeline = Timeline(twin._trainer)
        return twin

    @contextmanager
    def _before_update(self) -> Iterator[None]:
        """If some weights have moved and others not yet, look back for a moment to when none had."""
        self._notice_edits()
        here = self.position
        self._timeline.seek(here._replace(steps=min(here.steps, self._trainer.program.first_update)))
        try:
            yield
        finally:
            self._timeline.seek(here)

    def break_at(
        self,
        neuron: Neuron | str | None = None,
        *,
        phase: str | None = None,
        epoch: int | None = None,
        when: Callable[[Step], object] | str | None = None,
        not_finite: bool = False,
    ) -> Breakpoint:
        """Make `run` pause after a step that meets all of these. `when` may be text, such as "loss < 0.01"."""
        point = Breakpoint(
            None if neuron is None else self._neuron(neuron),
            None if phase is None else choose("phase", phase, PHASES),
            None if epoch is None else whole_number("The epoch", epoch),
            self._condition(when),
            bool(not_finite),
        )
        if not str(point):
            raise SettingError("Say where to pause: at a neuron, a phase, an epoch, a condition, or not_finite=True.")
        if point.neuron and (not point.neuron.inputs or point.phase == "loss"):
            reason = "the loss is a step of its own" if point.neuron.inputs else "an input computes nothing"
            raise SettingError(f"A breakpoint at {point} can never be hit: {reason}. Choose another neuron or phase.")
        self.breakpoints.append(point)
        return point

    def run(self, until: Callable[[Step], object] | str | None = None, *, epochs: int = 10_000) -> Step | None:
        """Go on until a breakpoint, until `until(step)` is true, or for this many epochs; see `stop_reason`."""
        return super().run(self._condition(until), epochs=epochs)

    def read(self, text: str) -> float | None:
        """A number such as "h1.0.delta" or "y0.w[h1.0]"; None if this sample has not computed it yet."""
        return parse_quantity(text, self._trainer).read(self._trainer, self.current)

    def watch(self, text: str) -> None:
        self.read(text)
        if text not in self.watches:
            self.watches.append(text)

    def unwatch(self, text: str) -> None:
        if text not in self.watches:
            raise SettingError(f"{shown(text)} is not watched. The watches are: {', '.join(self.watches) or 'none'}.")
        self.watches.remove(text)

    def watched(self) -> dict[str, float | None]:
        return {text: self.read(text) for text in self.watches}

    def set(self, text: str, value: float) -> Step | None:
        """Change a weight or a bias, named as for `read`, and show the effect."""
        quantity = parse_quantity(text, self._trainer)
        if quantity.field != "weight" or quantity.absolute:
            raise SettingError(f"{shown(text)} is computed, so it cannot be set. Set a weight or a bias instead.")
        assert quantity.task and quantity.task.neuron
        quantity.task.neuron.set_weight(quantity.source, value)
        return self.refresh()

    def gradient(self, neuron: Neuron | str, source: Neuron | str | int) -> Gradient:
        """The chain rule for the weight from `source`, or the "bias", on the sample that is in work or next."""
        with self._before_update():
            twin = self.network.copy()
        set_dropout(twin, self.plan.dropout, self.position.sample - 1)
        name = source.name if isinstance(source, Neuron) else source
        return Gradient(twin, self._neuron(neuron).name, name, *self.sample(self.row), self.row)

    def _neuron(self, neuron: Neuron | str) -> Neuron:
        return self.network[neuron.name if isinstance(neuron, Neuron) else neuron]

    def _condition(self, condition: Any) -> Callable[[Step], object] | None:
        if condition is None or callable(condition):
            return condition
        if isinstance(condition, str):
            return parse_condition(condition, self._trainer)
        raise SettingError(
            f"A condition must be a function of the step, or text such as 'loss < 0.01', but it is {shown(condition)}."
        )

    def __repr__(self) -> str:
        phase, neuron = self.upcoming
        upcoming = f"{phase} {neuron.name}" if neuron else phase
        return f"<Debugger of {self.network.shape} at {self.position}; next: {upcoming}>"


def _read_only(array: Any) -> Array:
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view
