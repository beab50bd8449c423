"""Model: a network with its scaling and encoding."""

import math
import sys
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

from neuronet.core.activations import softmax
from neuronet.core.arrays import Array
from neuronet.core.details import Table
from neuronet.errors import SettingError
from neuronet.modeling.encoding import Encoding
from neuronet.modeling.problem import Problem
from neuronet.network import Network
from neuronet.storage import model_file
from neuronet.storage.files import write_atomically
from neuronet.training.history import History

SAVED_HISTORY = (
    "loss", "validation_loss", "accuracy", "validation_accuracy", "stop_reason", "best_epoch",
    "loss_name", "optimizer", "learning_rate", "batch_size", "engine",
)  # fmt: skip


class ModelRecord(model_file.Record):
    """The "model" part of a model file. It holds no training rows, so sharing a model shares no data."""

    title: str
    source: str
    encoding: Encoding
    metrics: dict[str, float]
    history: dict[str, Any]
    notes: list[str]
    image_shape: tuple[model_file.Count, model_file.Count] | None = None


@dataclass(repr=False, eq=False)
class Model:
    """Speaks in the user's units and labels. `network` works on the scaled numbers."""

    network: Network
    encoding: Encoding
    history: History = field(default_factory=History)
    metrics: dict[str, float] = field(default_factory=dict)
    title: str = "model"
    source: str = "arrays"  # As in Problem.
    notes: list[str] = field(default_factory=list)
    image_shape: tuple[int, int] | None = None
    problem: Problem | None = None  # The data that it was fitted to; not saved.

    def __post_init__(self) -> None:
        sizes = len(self.encoding.input_names), len(self.encoding.output_names)
        if sizes != (self.network.sizes[0], self.network.sizes[-1]):
            raise SettingError(
                f"The encoding has {sizes[0]} inputs and {sizes[1]} outputs, but the network is {self.network.shape}."
            )

    def predict(self, x: Any) -> Array:
        """Amounts in the user's units, or labels; flat for one target."""
        return self.encoding.decode_outputs(self.network.predict(self.encoding.encode_inputs(x)))

    def predict_probabilities(self, x: Any) -> Array:
        """For a classifier: (samples, classes), in the order of `encoding.classes.labels`."""
        if not self.encoding.classes:
            raise SettingError("This model predicts amounts, so it has no class probabilities. Use predict.")
        outputs = self.network.predict(self.encoding.encode_inputs(x))
        return softmax(outputs) if self.network.loss.name == "cross_entropy_logits" else outputs

    def save(self, path: str | PathLike[str]) -> None:
        """Write readable JSON that `load` restores bit for bit."""
        write_atomically(path, self.to_json())

    def to_json(self) -> bytes:
        history = {name: getattr(self.history, name) for name in SAVED_HISTORY}
        for name in ("loss", "validation_loss"):  # JSON has no infinity.
            history[name] = [value if math.isfinite(value) else sys.float_info.max for value in history[name]]
        metrics = {name: float(value) for name, value in self.metrics.items() if math.isfinite(value)}
        record = ModelRecord(self.title, self.source, self.encoding, metrics, history, self.notes, self.image_shape)
        return model_file.encode(self.network, record)

    def _summary(self) -> Table:
        rows = [["metric", "value"], *([name, f"{value:.6g}"] for name, value in self.metrics.items())]
        return Table(f"Model of {self.title}: network {self.network.shape}", rows, " ".join(self.notes))

    def __repr__(self) -> str:
        return f"<Model of {self.title!r}: network {self.network.shape}>"

    def __str__(self) -> str:
        return self._summary().as_text()

    def _repr_html_(self) -> str:
        return self._summary().as_html()
