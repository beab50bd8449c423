"""Model: a network with its scaling and encoding."""

import math
import sys
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Literal, Unpack

import numpy as np

from neuronet.core.activations import softmax
from neuronet.core.arrays import Array
from neuronet.core.details import Table
from neuronet.data.tables import ReadOptions
from neuronet.errors import DataError, SettingError
from neuronet.modeling.encoding import Encoding
from neuronet.modeling.matching import is_table
from neuronet.modeling.predictions import cautions, prediction_table
from neuronet.modeling.problem import Problem
from neuronet.network import Network
from neuronet.storage import model_file
from neuronet.storage.files import write_atomically
from neuronet.training.history import History

SAVED_HISTORY = (
    "loss", "validation_loss", "accuracy", "validation_accuracy", "stop_reason", "best_epoch",
    "loss_name", "optimizer", "optimizer_name", "optimizer_settings", "schedule",
    "learning_rate", "batch_size", "l2", "engine",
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
    sampling: dict[Literal["points", "noise", "test_share", "seed"], int | float] = {}  # noqa: RUF012 (msgspec copies it)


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
    sampling: dict[Any, int | float] = field(default_factory=dict)  # As in Problem.
    problem: Problem | None = None  # The data that it was fitted to; not saved.

    def __post_init__(self) -> None:
        if self.problem is not None:
            self.sampling = self.sampling or self.problem.sampling
        sizes = len(self.encoding.input_names), len(self.encoding.output_names)
        if sizes != (self.network.sizes[0], self.network.sizes[-1]):
            raise SettingError(
                f"The encoding has {sizes[0]} inputs and {sizes[1]} outputs, but the network is {self.network.shape}."
            )

    @property
    def task(self) -> str:
        """ "regression" or "classification"; with targets of both kinds, "classification and regression"."""
        return self.encoding.task

    def predict(self, x: Any, *, allow_unseen: bool = False) -> Array:
        """Amounts in the user's units, or labels; flat for one target.

        `x` is numbers in the order of the inputs, or a table whose columns are matched by name: a DataFrame, a
        dict or a path. A category that the model has not seen is an error, unless `allow_unseen` is set.
        """
        return self.encoding.decode_outputs(self._outputs(self.encoding.encode_inputs(x, allow_unseen=allow_unseen)))

    def predict_probabilities(self, x: Any, *, allow_unseen: bool = False) -> Array:
        """For a classifier: (samples, classes), in the order of `encoding.classes.labels`."""
        return self._probabilities(self._outputs(self.encoding.encode_inputs(x, allow_unseen=allow_unseen)))

    def predict_table(
        self, table: Any, *, probabilities: bool = False, allow_unseen: bool = False, **reading: Unpack[ReadOptions]
    ) -> Any:
        """A DataFrame with one row for each row of `table`, and a column for each target.

        Its `attrs["notes"]` tell of gaps, unseen categories and rows outside the training range.
        """
        encoding = self.encoding
        if is_table(table):
            table = encoding.read(table, **reading)
        values = encoding.input_values(table, allow_unseen=allow_unseen)
        outputs = self._outputs(encoding.encode_values(values))
        notes = [
            *getattr(table, "attrs", {}).get("notes", []),
            *cautions(encoding, values, knows_range=self.source != "imported"),
        ]
        result = prediction_table(encoding, outputs, self._probabilities(outputs) if probabilities else None, notes)
        return result.set_axis(table.index) if is_table(table) else result

    def _outputs(self, inputs: Array) -> Array:
        if len(inputs) == 0:
            raise DataError("There are no rows to predict. Give at least one.")
        gaps = np.isnan(inputs[:, 0])  # Only a curve leaves a gap open: without its x there is no y.
        outputs = self.network.predict(np.nan_to_num(inputs) if gaps.any() else inputs)
        outputs[gaps] = np.nan
        return outputs

    def _probabilities(self, outputs: Array) -> Array:
        if not self.encoding.classes:
            raise SettingError("Only a model with one target of classes has probabilities. Predict without them.")
        if self.network.layers[-1].activation.name == "log_softmax":
            return np.exp(outputs)
        return softmax(outputs) if self.network.loss.name == "cross_entropy_logits" else outputs

    def save(self, path: str | PathLike[str]) -> None:
        """Write readable JSON that `load` restores bit for bit."""
        write_atomically(path, self.to_json())

    def to_json(self) -> bytes:
        history = {name: getattr(self.history, name) for name in SAVED_HISTORY}
        for name in ("loss", "validation_loss"):  # JSON has no infinity.
            history[name] = [value if math.isfinite(value) else sys.float_info.max for value in history[name]]
        metrics = {name: float(value) for name, value in self.metrics.items() if math.isfinite(value)}
        record = ModelRecord(
            self.title, self.source, self.encoding, metrics, history, self.notes, self.image_shape, self.sampling
        )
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
