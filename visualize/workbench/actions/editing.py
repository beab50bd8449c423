"""Changes in the middle of a run. Each is written down as the Python that makes it."""

import dataclasses
from typing import Any

import msgspec

from neuronet.core.activations import get_activation
from neuronet.core.losses import loss_for
from neuronet.core.samples import check_samples
from neuronet.errors import NeuronetError, SettingError, choose, finite_number
from neuronet.training.optimizers import SGD, Adam, GradientOptimizer, Optimizer, RMSprop
from visualize.workbench import commands
from visualize.workbench.session import Session
from visualize.workbench.sources import keywords

OPTIMIZERS: dict[str, type[GradientOptimizer]] = {kind.name: kind for kind in (SGD, Adam, RMSprop)}
LARGEST_WEIGHT = 1e30  # Past this, float32 overflows.


def prefer(session: Session, command: commands.Prefer) -> None:
    session.preferences = msgspec.structs.replace(session.preferences, **command.given())


def select(session: Session, command: commands.Select) -> None:
    if command.neuron is None:
        session.screen.selection = commands.Select()
        return
    neuron = session.network[command.neuron.lower()]
    source = None if command.source in (None, "bias") else _source_name(session, neuron.name, command.source)
    session.screen.selection = commands.Select(neuron.name, source)


def set_breakpoint(session: Session, command: commands.Breakpoint) -> None:
    debugger, neuron = session.run.debugger, session.network[command.neuron]
    others = [point for point in debugger.breakpoints if point.neuron is not neuron]
    debugger.breakpoints[:] = [*others, debugger.break_at(neuron)] if command.on else others


def diagnose(session: Session, _: commands.Diagnose) -> None:
    if not (session.screen.playing and session.checkup.is_busy):
        session.checkup.begin(session.run, has_diverged=bool(session.screen.stopped))


def edit(session: Session, command: commands.Edit) -> None:
    neuron, action = session.network[command.neuron], command.action
    if not neuron.inputs and not action.startswith("switch"):
        raise SettingError(f"{neuron.name} is an input, so it has no weights. It can only be switched off or on.")
    arguments: list[Any] = []
    if command.source is not None and not action.startswith("switch"):
        arguments.append(_source_name(session, neuron.name, command.source))
    elif action in ("set", "cut", "reconnect"):
        raise SettingError(f"Say which weight of {neuron.name} to {action}.")
    if arguments == ["bias"] and action == "reconnect":
        raise SettingError("A bias is not a connection, so it cannot be cut or reconnected.")
    if action == "set":
        arguments.append(finite_number("A weight", command.value, least=-LARGEST_WEIGHT, below=LARGEST_WEIGHT))
    method = "set_weight" if action == "set" else action
    getattr(neuron, method)(*arguments)
    code = f"net[{neuron.name!r}].{method}({', '.join(map(repr, arguments))})"
    session.run.record(code, f"{neuron.name} {arguments[0]}" if action == "set" else "")


def configure(session: Session, command: commands.Configure) -> None:
    debugger, chosen = session.run.debugger, command.given()
    if isinstance(batch_size := chosen.get("batch_size"), float) and batch_size.is_integer():
        chosen["batch_size"] = int(batch_size)
    changes, optimizer = dict(chosen), debugger.optimizer
    if "optimizer" in chosen:
        kind = OPTIMIZERS[choose("optimizer", chosen["optimizer"], OPTIMIZERS)]
        changes["optimizer"] = optimizer = kind(
            optimizer.learning_rate, bias_learning_rate=optimizer.bias_learning_rate
        )
        chosen = {"momentum": None, "nesterov": None} | chosen
    if "momentum" in changes:
        if not isinstance(optimizer, SGD):
            raise SettingError(f"The optimizer {optimizer.name!r} has no momentum. Choose SGD first.")
        changes["optimizer"] = dataclasses.replace(optimizer, momentum=changes.pop("momentum"))
        chosen["optimizer"] = optimizer.name
    code = f"debugger.configure({keywords(changes)})"
    debugger.configure(**changes)
    session.run.record(code)
    if isinstance(session.settings.optimizer, Optimizer):  # Settings takes an object or its options, not both.
        session.choose(optimizer=optimizer.name, learning_rate=optimizer.learning_rate)
    session.choose(**{name: value for name, value in chosen.items() if name != "loss"})


def set_activation(session: Session, index: int, name: str) -> None:
    """The weights stay. If the loss does not suit a new output activation, the usual one takes over."""
    network, activation = session.network, get_activation(name)
    layer = network.layers[index]
    if activation.needs_whole_layer and layer.next:
        raise SettingError(f"{activation.name} is for the output layer only. Choose another activation.")
    code, before = (
        f"net.layers[{index}].activation = get_activation({activation.name!r})",
        (layer.activation, network.chosen_loss),
    )
    try:
        layer.activation = activation
        if not layer.next:
            network.chosen_loss = _suited_loss(session)
            code += f"\nnet.loss = {network.loss.name!r}"
            check_samples(network, *session.dataset.rows_for(network)[0])
        session.run.record(code)
    except NeuronetError:
        layer.activation, network.chosen_loss = before
        raise
    if layer.next:
        session.choose(hidden=tuple(network.sizes[1:-1]), activation=[each.activation for each in network.layers[1:-1]])


def _suited_loss(session: Session) -> Any:
    output = session.network.layers[-1]
    try:
        return loss_for(session.network.chosen_loss, output.activation, len(output))
    except SettingError:
        return loss_for(None, output.activation, len(output))


def _source_name(session: Session, neuron: str, source: str | None) -> str:
    """The source as the network spells it; an error if it does not feed the neuron."""
    session.network[neuron].position(source or "")
    return str(source)
