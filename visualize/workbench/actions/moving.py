"""Playing, stepping and rewinding."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from neuronet.debugging.stepping import Debugger, Position
from neuronet.errors import DataError, TrainingDiverged
from neuronet.network import Network
from visualize.workbench import commands
from visualize.workbench.session import Session
from visualize.workbench.speeds import SPEEDS

SECONDS_PER_TICK = 0.009  # With the view and the journey, a tick then fits in one frame.
BLOWN_UP = 100  # A loss this many times the first one is no place to go on from.


def play(session: Session, _: commands.Play) -> None:
    _require_data(session)
    session.screen.playing, session.screen.stopped = True, ""


def pause(session: Session, _: commands.Pause) -> None:
    session.screen.playing = False


def tick(session: Session, _: commands.Tick) -> str | None:
    screen, move = session.screen, SPEEDS[session.preferences.speed].move
    if not screen.playing:
        return None
    with _forward(session) as debugger:
        screen.stepping = move in ("neuron", "layer")
        if debugger.breakpoints:
            debugger.run(until=lambda _: move == "neuron", epochs=1)
        elif move in ("epoch", "burst"):
            _train(session, debugger, most_epochs=1 if move == "epoch" else math.inf)
        else:
            debugger.step(move)
    if debugger.hit:
        screen.playing, screen.stepping = False, True
        return f"Paused at the breakpoint on {debugger.hit}."
    return None


def step(session: Session, _: commands.Step) -> str | None:
    """A network without data follows a made-up sample, but only until that would change a weight."""
    unit = session.preferences.unit
    if not session.dataset.is_awaited:
        _require_data(session)
    elif session.run.debugger.upcoming.phase == "update":
        return "This sample is made up, so the weights are not updated. Give the network data to train it."
    elif unit in ("sample", "epoch"):
        unit = "phase"
    session.screen.playing, session.screen.stepping = False, True
    with _forward(session) as debugger:
        debugger.step(unit)
    return None


def back(session: Session, _: commands.Back) -> None:
    with session.run.moving() as debugger:
        debugger.back(session.preferences.unit)
    session.screen.stop(stepping=True)


def rewind(session: Session, command: commands.Rewind) -> None:
    with session.run.moving() as debugger:
        epoch = min(command.epoch, debugger.end.epoch - 1)
        if command.roughly:  # In a long run, the way from the nearest checkpoint is too far to follow a drag.
            saved = max((snapshot.epoch for snapshot in debugger.snapshots() if snapshot.epoch < epoch), default=epoch)
            is_unnoticed = epoch - saved <= (debugger.end.epoch - debugger.start.epoch) / 200
            epoch = saved + 1 if is_unnoticed and session.run.first_epoch < epoch < debugger.end.epoch - 1 else epoch
        debugger.goto(max(debugger.start, Position(epoch + 1)))
    session.screen.stop(stepping=False)


def _require_data(session: Session) -> None:
    if session.dataset.is_empty:
        way_out = "Click some points onto the plot" if session.dataset.source.kind == "drawing" else "Load a table"
        raise DataError(f"There is nothing to train on yet. {way_out}, or choose other data.")


def _train(session: Session, debugger: Debugger, most_epochs: float) -> None:
    """As much as fits in a tick: whole epochs, or part of one if the data is large."""
    count, started, here = len(debugger.inputs), time.perf_counter(), debugger.position
    session.samples_per_tick = max(session.samples_per_tick, _fewest_samples(session.network))
    if session.samples_per_tick >= count / 2:
        debugger.train(int(max(1, min(most_epochs, session.samples_per_tick // count))))
    else:
        batch = debugger.plan.batch_size
        done = (here.sample - 1 + max(batch, int(session.samples_per_tick))) // batch * batch
        debugger.goto(Position(here.epoch, done + 1) if done < count else Position(here.epoch + 1), engine="compiled")
    samples = max(1, debugger.position.ordinal(count) - here.ordinal(count))
    session.samples_per_tick = samples * min(2, max(0.7, SECONDS_PER_TICK / (time.perf_counter() - started)))


def _fewest_samples(network: Network) -> float:
    """A tick has a fixed cost too, which for a large network is more than a frame. Doing less would not save it."""
    is_compiled = all(layer.activation.built_in for layer in network.layers)
    return 5e7 / (len(network.parameters) + 50_000) if is_compiled else 1


@contextmanager
def _forward(session: Session) -> Iterator[Debugger]:
    """A move that may diverge, which leaves the run paused at its last good state."""
    session.screen.stopped = ""
    with session.run.moving() as debugger:
        try:
            yield debugger
            if debugger.current and not debugger.current.is_finite:
                debugger.back()
                debugger.train()  # Raises, with the reason.
        except TrainingDiverged as error:
            session.screen.stop(stepping=False)
            debugger.goto(_last_good_position(session))
            reason = str(error).removesuffix(" The debugger stands just before that step.")
            session.screen.stopped = f"{reason} Paused at the last good state, epoch {session.run.epoch:,}."


def _last_good_position(session: Session) -> Position:
    """Weights can be finite and yet far too large to recover from, so this goes back to before the loss soared."""
    debugger, limit = session.run.debugger, BLOWN_UP * max(1.0, session.viewer.first_losses[0])
    curve = debugger.curve
    sound = (epoch for epoch, loss in zip(curve.epochs[::-1], curve.loss[::-1], strict=True) if loss <= limit)
    return Position(next(sound, session.run.first_epoch) + 1)
