"""Everything that the page can ask for. A request that does not fit one of these is refused before it is acted on.

Files travel as content. Their `name` is only a title, and never a path.
"""

import functools
import operator
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType

from visualize.workbench.speeds import DEFAULT_SPEED, SPEEDS

Name = Annotated[str, Meta(max_length=1000)]
Count = Annotated[int, Meta(ge=0, le=2**53)]
Change = Literal[-1, 0, 1]
Speed = Annotated[int, Meta(ge=0, lt=len(SPEEDS))]
Room = Annotated[int, Meta(ge=3, le=20)]
Unit = Literal["neuron", "layer", "phase", "sample", "epoch"]
Edges = Literal["weights", "gradients"]
Theme = Literal["auto", "light", "dark"]
Action = Literal["set", "freeze", "unfreeze", "cut", "reconnect", "switch_off", "switch_on"]


class Preferences(msgspec.Struct, frozen=True):
    """How the page is set up. Python keeps it, so that a reload loses nothing."""

    speed: int = DEFAULT_SPEED
    unit: Unit = "neuron"
    edges: Edges = "weights"
    theme: Theme = "auto"
    brush: int = 0  # The class of the points that a click adds.
    rows: int = 20  # The room for neurons in the picture.
    columns: int = 8


class Command(msgspec.Struct, tag=str.lower, forbid_unknown_fields=True):
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in msgspec.structs.asdict(self).items() if value is not UNSET}


class Hello(Command):
    """A page has opened, and needs the whole view."""


class Look(Command):
    """Only what has changed since the last reply."""


class Diagnose(Command): ...


class Play(Command): ...


class Pause(Command): ...


class Tick(Command):
    """Train for one frame, at the chosen speed."""


class Step(Command): ...


class Back(Command): ...


class Reset(Command): ...


class Undo(Command):
    """Return to the run that a change of data, shape or seed replaced."""


class Rewind(Command):
    epoch: Count
    roughly: bool = False


class Prefer(Command):
    speed: Speed | UnsetType = UNSET
    unit: Unit | UnsetType = UNSET
    edges: Edges | UnsetType = UNSET
    theme: Theme | UnsetType = UNSET
    brush: Count | UnsetType = UNSET
    rows: Room | UnsetType = UNSET
    columns: Room | UnsetType = UNSET


class Select(Command):
    """A neuron, the edge to it from `source`, or nothing."""

    neuron: Name | None = None
    source: Name | None = None


class Edit(Command):
    neuron: Name
    action: Action
    source: Name | None = None  # A neuron that feeds it, or "bias".
    value: float = 0.0


class Breakpoint(Command):
    neuron: Name
    on: bool


class Configure(Command):
    optimizer: Name | UnsetType = UNSET
    learning_rate: float | UnsetType = UNSET
    momentum: float | UnsetType = UNSET
    batch_size: int | float | UnsetType | None = UNSET
    loss: Name | UnsetType = UNSET
    l1: float | UnsetType = UNSET
    l2: float | UnsetType = UNSET


class Layers(Command):
    """Add or remove the last hidden layer."""

    by: Change


class Layer(Command):
    layer: Count
    by: Change = 0
    size: int | float | None = None
    activation: Name | None = None


class Seed(Command):
    seed: int | float | None = None  # None takes the next one.


class Formula(Command):
    formula: Name
    range: Name


class Toy(Command):
    name: Name


class Example(Command):
    name: Name


class Drawing(Command):
    shape: Literal["curve", "classes"]


class Point(Command):
    x: float
    y: float


class Table(Command):
    name: Name
    content: bytes


class Adjust(Command):
    noise: float | UnsetType = UNSET
    test_share: float | UnsetType = UNSET
    target: Name | UnsetType = UNSET
    task: Name | UnsetType = UNSET
    features: Annotated[tuple[Name, ...], Meta(max_length=20)] | UnsetType = UNSET


class Open(Command):
    name: Name
    content: bytes


class Download(Command):
    what: Literal["model", "picture", "script", "recording"]


class Request(msgspec.Struct, forbid_unknown_fields=True):
    """The command is read second, so that the reply to a bad one still carries the id."""

    id: Name
    command: msgspec.Raw


def read_command(request: Request) -> Command:
    return _DECODER.decode(request.command)


_DECODER = msgspec.json.Decoder(functools.reduce(operator.or_, Command.__subclasses__()))
