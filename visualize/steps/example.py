"""What a worked example says, apart from how it is written down."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from neuronet.core.arrays import Array, counted
from neuronet.core.layer import Layer
from neuronet.debugging.stepping import Debugger, Step
from neuronet.debugging.stepping.explaining.explanation import Explanation
from neuronet.debugging.stepping.explaining.notation import number
from visualize.steps.walk import Walk

MOST_STEPS = 3000
MOST_TABLE_INPUTS = 6
MOST_LISTED = 12
HEADINGS = {"forward": "Forward pass", "loss": "Loss", "backward": "Backward pass", "update": "Update"}
NOTATION = (
    "Each neuron has weights w and a bias b. From the activations of the layer before, it computes the weighted "
    "sum z and its own activation a. Its delta δ is the derivative of the loss L with respect to z, g is the "
    "gradient of one weight, and η is the learning rate. Numbers are rounded for display only."
)


class Heading(NamedTuple):
    level: int
    text: str


class Table(NamedTuple):
    rows: list[list[str]]  # The first is the header.


Block = Heading | Table | Explanation | str


def blocks(debugger: Debugger, digits: int) -> Iterator[Block]:
    walk = Walk(debugger, most_steps=MOST_STEPS)
    twin, network = walk.debugger, walk.debugger.network
    yield Heading(1, f"One step of backpropagation in a {network.shape} network")
    yield from (NOTATION, Heading(2, "The network"), _setup(walk))
    yield from _weights(twin, digits)
    loss = 0.0
    for (sample, phase), steps in groupby(walk, key=lambda step: (step.sample, step.phase)):
        yield Heading(2, HEADINGS[phase] + f", sample {sample:,}" * (walk.samples > 1 and phase != "update"))
        for index, step in enumerate(steps):
            if index == 0 and phase in ("forward", "loss"):
                yield _sample(twin, step, digits)
            if step.neuron:
                yield Heading(3, _named(twin, step.neuron.name))
            yield step.explain(digits=digits)
            loss = step.value if phase == "loss" else loss
    yield Heading(2, "After the update")
    yield from _weights(twin, digits)
    if not twin.plan.dropout:  # With it, the two losses would be those of different networks.
        x, target = twin.sample(step.row)
        network.forward(x)
        after = number(network.backpropagate(network.loss, target), digits)
        which = "The last sample's loss" if walk.batch_size > 1 else "The loss"
        yield f"{which} was {number(loss, digits)}. With the new weights it is {after}."


def _setup(walk: Walk) -> str:
    debugger, plan = walk.debugger, walk.debugger.plan
    words = f"The loss is {debugger.network.loss.name}, and the optimizer is {_optimizer(debugger)}."
    extras = [f"{name} = {getattr(plan, name):g}" for name in ("l1", "l2", "dropout") if getattr(plan, name)]
    words += f" Training uses {' and '.join(extras)}." * bool(extras)
    if walk.batch_size > 1:
        words += f" The batch has {walk.batch_size:,} samples."
    if earlier := walk.batch_size - walk.samples:
        words += f" G already holds the summed gradients of {counted(earlier, 'earlier sample')}."
    return words


def _optimizer(debugger: Debugger) -> str:
    optimizer = debugger.optimizer
    words = f"{type(optimizer).__name__} with learning rate {optimizer.learning_rate:g}"
    momentum = getattr(optimizer, "momentum", 0)
    return f"{words} and momentum {momentum:g}" if momentum else words


def _weights(debugger: Debugger, digits: int) -> Iterator[Block]:
    for layer in debugger.network.layers[1:]:
        name = "The output layer" if layer.next is None else f"Hidden layer {layer.index}"
        about = f"{name} has {counted(len(layer), f'{layer.activation.name} neuron')}"
        if len(layer.neurons[0].inputs) > MOST_TABLE_INPUTS or len(layer) > 2 * MOST_LISTED:
            yield f"{about}, with too many weights to list."
        else:
            yield from (f"{about}:", _table(layer, digits))


def _table(layer: Layer, digits: int) -> Table:
    header = ["neuron", *(f"from {source.name}" for source in layer.neurons[0].inputs), *["bias"] * layer.has_bias]
    rows = [
        [neuron.name, *(number(float(value), digits) for value in layer.parameters.values[neuron.positions])]
        for neuron in layer
    ]
    return Table([header, *rows])


def _sample(debugger: Debugger, step: Step, digits: int) -> str:
    x, target = debugger.sample(step.row)
    if step.phase == "forward":
        return f"The input is {_listed(debugger, debugger.network.layers[0], x, digits)}."
    return f"The target is {_listed(debugger, debugger.network.layers[-1], target, digits)}."


def _listed(debugger: Debugger, layer: Layer, values: Array, digits: int) -> str:
    pairs = zip(layer.neurons[:MOST_LISTED], values.tolist(), strict=False)
    listed = ", ".join(f"{_named(debugger, neuron.name)} = {number(value, digits)}" for neuron, value in pairs)
    return listed + f" and {len(layer) - MOST_LISTED:,} more" * (len(layer) > MOST_LISTED)


def _named(debugger: Debugger, name: str) -> str:
    label = debugger.network.labels.get(name, name)
    return name if label == name else f"{name} ({label})"
