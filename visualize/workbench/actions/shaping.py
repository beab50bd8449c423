"""Starting the run again: from the same weights, another seed or another shape."""

from collections.abc import Sequence

from neuronet.core.activations import Activation, get_activation
from neuronet.errors import OrderError, SettingError, whole_number
from visualize.workbench import commands
from visualize.workbench.actions.editing import set_activation
from visualize.workbench.networks import rebuilt
from visualize.workbench.session import Session

FIRST_LAYER_SIZE = 4


def reset(session: Session, _: commands.Reset) -> None:
    """The starting weights, with the activations and settings as they are now."""
    network, start = session.network, session.start.copy()
    start.chosen_loss = network.chosen_loss
    for layer, now in zip(start.layers[1:], network.layers[1:], strict=True):
        layer.activation = now.activation
    session.begin(start, session.dataset, session.run.training, into=network)
    session.screen.playing = False


def undo(session: Session, _: commands.Undo) -> None:
    if (old := session.replaced) is None:
        raise OrderError("There is nothing to undo.")
    session.begin(old.weights, old.dataset, old.training, start=old.start, into=old.network)
    session.replaced, session.earlier, session.screen.playing = None, old.history, False


def seed(session: Session, command: commands.Seed) -> None:
    network = session.network
    wanted = network.seed + 1 if command.seed is None else whole_number("The seed", command.seed, least=0)
    if wanted >= 2**53:
        raise SettingError(f"The seed must be below {2**53:,}, but it is {wanted:,}.")
    _rebuild(session, network.sizes[1:-1], _activations(session), wanted)
    session.choose(seed=wanted)


def layers(session: Session, command: commands.Layers) -> None:
    """A new layer is like the last one."""
    hidden, activations = session.network.sizes[1:-1], _activations(session)
    if command.by > 0:
        hidden += hidden[-1:] or [FIRST_LAYER_SIZE]
        activations += activations[-1:] or [get_activation("tanh")]
    elif not hidden:
        raise SettingError("There is no hidden layer left to remove.")
    elif command.by < 0:
        del hidden[-1], activations[-1]
    _reshape(session, hidden, activations)


def layer(session: Session, command: commands.Layer) -> None:
    sizes, index = session.network.sizes, command.layer
    if not 0 < index < len(sizes) - (command.activation is None):
        raise SettingError(f"Layer {index:,} cannot be changed in that way: the data sets the inputs and outputs.")
    if command.activation is not None:
        return set_activation(session, index, command.activation)
    wanted = sizes[index] + command.by if command.size is None else command.size
    if wanted == 0 and command.by:
        raise SettingError("A layer needs at least one neuron. To do without it, remove a layer.")
    sizes[index] = whole_number("A layer's size", wanted)
    _reshape(session, sizes[1:-1], _activations(session))


def _activations(session: Session) -> list[Activation]:
    return [layer.activation for layer in session.network.layers[1:-1]]


def _reshape(session: Session, hidden: Sequence[int], activations: Sequence[Activation]) -> None:
    if list(hidden) != session.network.sizes[1:-1]:
        _rebuild(session, hidden, activations, session.network.seed)
        session.choose(hidden=tuple(hidden), activation=list(activations) or None)


def _rebuild(session: Session, hidden: Sequence[int], activations: Sequence[Activation], seed: int) -> None:
    network = rebuilt(session.network, session.dataset, hidden, activations, seed)
    session.begin(network, session.dataset, session.run.training, into=session.network)
