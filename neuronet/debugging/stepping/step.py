"""One step of training, with the numbers that went into it."""

import math
from typing import Any

from neuronet.core.graph import NeuronGraph
from neuronet.core.neuron import Neuron
from neuronet.debugging.stepping.explaining.explanation import Explained, Working
from neuronet.debugging.stepping.program import Phase, Position


class Step(Explained):
    """What one neuron did. A step keeps its numbers when training moves on; its `neuron` is the live one.

    `value` is the activation, the loss, the delta, or in an update the largest change of a weight or bias.
    """

    def __init__(
        self, phase: Phase, neuron: Neuron | None, position: Position, row: int, network: NeuronGraph, working: Working
    ) -> None:
        super().__init__(f"{phase:<8}  {neuron.name if neuron else ''}".rstrip(), working)
        self.phase, self.neuron, self.value = phase, neuron, float(working.value)
        self.epoch, self.sample, self.row = position.epoch, position.sample, row
        self._outputs = network.layers[-1].neurons

    @property
    def is_finite(self) -> bool:
        return math.isfinite(self.value) and all(math.isfinite(part.value) for part in self.working.equations)

    @property
    def neurons(self) -> list[str]:
        """The names to light in a picture: the step's neuron, or every output for the loss."""
        return [neuron.name for neuron in ([self.neuron] if self.neuron else self._outputs)]

    @property
    def edges(self) -> list[tuple[str, str]]:
        """The (source, target) connections that the step reads or changes."""
        if self.neuron is None:
            return []
        if self.phase == "backward":
            return [(self.neuron.name, target.name) for target in self.neuron.outputs]
        return [(source.name, self.neuron.name) for source in self.neuron.inputs]

    def as_dict(self) -> dict[str, Any]:
        """The step as data that JSON can hold."""
        explanation = self.explanation
        return {
            **{name: getattr(self, name) for name in ("phase", "epoch", "sample", "row", "neurons", "edges")},
            "neuron": self.neuron.name if self.neuron else None,
            "value": self.value if math.isfinite(self.value) else None,
            "title": " ".join(explanation.title.split()),
            "lines": [{**line.text._asdict(), "heading": line.heading.text} for line in explanation.lines],
            "notes": explanation.notes,
        }

    def __repr__(self) -> str:
        return f"<Step {' '.join(self.title.split())}: {self.value:.6g} (epoch {self.epoch:,}, sample {self.sample:,})>"
