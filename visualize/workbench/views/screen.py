"""The state of the page that is no part of the run."""

from dataclasses import dataclass, field

from neuronet.debugging.diagnosis import Finding
from visualize.workbench.commands import Select


@dataclass
class Screen:
    playing: bool = False
    stepping: bool = False  # Whether the current step's formula and numbers show.
    stopped: str = ""  # Why training stopped by itself.
    selection: Select = field(default_factory=Select)
    findings: list[Finding] = field(default_factory=list)
    diagnosing: bool = False
    can_undo: bool = False

    def stop(self, *, stepping: bool) -> None:
        self.playing, self.stepping, self.stopped = False, stepping, ""
