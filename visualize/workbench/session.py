"""Everything that a page shows. It lives in Python, so a page can be reloaded or opened twice."""

import dataclasses
from typing import Any, NamedTuple

from neuronet.errors import SettingError
from neuronet.modeling.model import Model
from neuronet.modeling.settings import Settings
from neuronet.network import Network
from neuronet.training.history import History
from visualize.workbench import limits
from visualize.workbench.checkup import Checkup
from visualize.workbench.commands import Preferences
from visualize.workbench.dataset import Dataset
from visualize.workbench.histories import history_of, up_to
from visualize.workbench.networks import become, new_network, with_defaults
from visualize.workbench.opening import network_of
from visualize.workbench.run import Run
from visualize.workbench.views.screen import Screen
from visualize.workbench.views.viewer import Viewer

OF_A_NEW_NETWORK = ("hidden", "activation", "init")
NOT_OFFERED = ("epochs", "schedule", "patience", "target_loss", "callback", "progress", "threads")


class Replaced(NamedTuple):
    """What Undo returns to."""

    network: Network
    weights: Network  # A copy, since `network` itself may have been changed in place.
    start: Network
    dataset: Dataset
    training: dict[str, Any]
    history: History


class Session:
    """Starts on `subject` itself, or else on a new network. `settings` holds only what the user has chosen."""

    def __init__(
        self, dataset: Dataset, subject: Network | Model | None = None, settings: Settings | None = None
    ) -> None:
        self.settings = settings or Settings()
        if unsuited := [
            *filter(self.settings.is_given, NOT_OFFERED),
            *["engine"] * (self.settings.engine != "compiled"),
        ]:
            raise SettingError(
                f"The option {unsuited[0]} is for a fit, and does not apply to the workbench. Leave that out."
            )
        if subject is not None and (unsuited := list(filter(self.settings.is_given, OF_A_NEW_NETWORK))):
            raise SettingError(f"The option {unsuited[0]} is for a new network, but one was given. Leave that out.")
        self.preferences = Preferences()
        self.replaced: Replaced | None = None
        self.checkup = Checkup()
        network = new_network(dataset, self.settings) if subject is None else network_of(subject)
        if self.settings.loss is not None:
            network.loss = self.settings.loss
        self._take(Run(network, dataset, self.training_for(dataset)), network.copy())
        self.earlier = subject.history if isinstance(subject, Model) else History()  # From before the run.

    @property
    def network(self) -> Network:
        return self.run.network

    @property
    def dataset(self) -> Dataset:
        return self.run.dataset

    def history(self) -> History:
        return history_of(self.run, self.earlier, most_epochs=limits.MAX_PICTURED_EPOCHS)

    def training_for(self, dataset: Dataset) -> dict[str, Any]:
        settings = with_defaults(dataset, self.settings)
        given = {name: getattr(settings, name) or 0.0 for name in ("l1", "l2", "dropout")}
        return {"optimizer": settings.make_optimizer(), "batch_size": settings.batch_size, **given}

    def choose(self, **settings: Any) -> None:
        """Remember a choice, so that it outlasts a change of data."""
        self.settings = dataclasses.replace(self.settings, **settings)

    def begin(
        self,
        network: Network,
        dataset: Dataset,
        training: dict[str, Any],
        *,
        start: Network | None = None,
        into: Network | None = None,
    ) -> None:
        """Replace the run, or change nothing if the new one cannot start.

        `start` is what Reset returns to, by default `network`. `into` is the object that is to become `network`.
        """
        old, history = self.run, self.history()
        run = Run(network, dataset, training)
        replaced = Replaced(old.network, old.network.copy(), self.start, old.dataset, old.training, history)
        if into is not None:
            become(into, network)
            run = Run(into, dataset, training)
        if old.debugger.position > old.debugger.start or old.changes or dataset is not old.dataset or not self.replaced:
            self.replaced = replaced
        if network.epochs_trained != self.earlier.epochs:
            self.earlier = up_to(history, network.epochs_trained) if history.epochs == old.epoch else History()
        screen = self.screen
        self._take(run, start or network.copy())
        self.screen.playing = screen.playing and not dataset.is_empty
        if network.sizes == replaced.weights.sizes:
            self.screen.selection = screen.selection
            for point in old.debugger.breakpoints:
                run.debugger.break_at(point.neuron and point.neuron.name)

    def catch_up(self) -> None:
        """A notebook's cell may have edited, trained or extended the network since the last request."""
        if not self.run.absorb_outside_changes():
            is_same_shape = self.network.sizes == self.start.sizes
            self.begin(self.network, self.dataset, self.run.training, start=self.start if is_same_shape else None)
            self.replaced = None

    def view(self) -> dict[str, Any]:
        self.screen.findings, self.screen.diagnosing = self.checkup.findings(), self.checkup.is_busy
        self.screen.can_undo = self.replaced is not None
        return self.viewer.view(self.screen, self.preferences)

    def _take(self, run: Run, start: Network) -> None:
        self.run, self.start, self.viewer = run, start, Viewer(run)
        self.screen = Screen()
        self.samples_per_tick = 0.0  # As many as have been found to fit.
        self.checkup.forget()
