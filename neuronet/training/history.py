"""What a training run leaves on record."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from neuronet.core.arrays import Array
from neuronet.training.optimizers import Optimizer

StopReason = Literal["epochs", "target_loss", "early_stopping", "converged", "callback", "interrupted", "diverged"]
MAX_SNAPSHOTS = 128
SNAPSHOT_BYTES = 32 << 20


class Snapshot(NamedTuple):
    """The flat parameters after `epoch` epochs; `layer.block.weights(values)` gives a layer's matrix."""

    epoch: int
    values: Array


@dataclass(repr=False)
class History:
    """One value per epoch in each list. A list that does not apply, such as a regression's accuracy, is empty."""

    loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)
    accuracy: list[float] = field(default_factory=list)
    validation_accuracy: list[float] = field(default_factory=list)
    snapshots: list[Snapshot] = field(default_factory=list, compare=False)
    stop_reason: StopReason = "epochs"
    best_epoch: int | None = None  # The epoch, counted from 1, whose weights early stopping restored.
    loss_name: str = ""
    optimizer: str = ""  # For people: the optimizer as it would be typed.
    optimizer_name: str = ""  # "sgd", "adam", "rmsprop" or "lm"
    optimizer_settings: dict[str, float | bool] = field(default_factory=dict)  # Its keywords, but for the schedule.
    schedule: str = "constant"  # Or "linear", "step", "cosine", or "own" for any other function.
    learning_rate: float | None = None
    l2: float = 0.0
    batch_size: int = 0
    engine: str = ""
    seconds: float = field(default=0.0, compare=False)

    @property
    def epochs(self) -> int:
        return len(self.loss)

    @property
    def kept_epoch(self) -> int:
        """The epoch whose weights the network has: the last, unless early stopping went back."""
        return self.best_epoch or self.epochs

    def note_optimizer(self, optimizer: Optimizer) -> None:
        self.optimizer, self.optimizer_name = repr(optimizer), optimizer.name
        settings = optimizer.settings()
        schedule = settings.pop("schedule", None)
        self.schedule = "constant" if schedule is None else getattr(schedule, "name", "own")
        self.optimizer_settings = {
            name: value if isinstance(value, bool) else float(value) for name, value in settings.items()
        }
        self.learning_rate = self.optimizer_settings.get("learning_rate")

    def snapshots_due(self, until: int) -> Iterator[int]:
        """The epochs up to `until` to keep next: close together early on, when the weights move most."""
        epoch = self.snapshots[-1].epoch
        while (epoch := epoch + max(1, epoch // 6)) <= until:
            yield epoch

    def add_snapshot(self, values: Array, epoch: int | None = None) -> None:
        """Keep the weights, by default as the latest epoch's. Past the limits, every other snapshot goes."""
        epoch = self.epochs if epoch is None else epoch
        if self.snapshots and self.snapshots[-1].epoch == epoch:
            self.snapshots.pop()
        self.snapshots.append(Snapshot(epoch, values.copy()))
        if len(self.snapshots) > max(2, min(MAX_SNAPSHOTS, SNAPSHOT_BYTES // values.nbytes)):
            del self.snapshots[1:-1:2]

    def __repr__(self) -> str:
        last = {
            name: getattr(self, name)[-1]
            for name in ("loss", "validation_loss", "accuracy", "validation_accuracy")
            if getattr(self, name)
        }
        values = "".join(f", {name} {value:.4g}" for name, value in last.items())
        return f"<History: {self.epochs:,} epochs{values}; stopped by {self.stop_reason}>"
