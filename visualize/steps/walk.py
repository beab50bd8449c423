"""The steps up to the next update of the weights, taken on a copy so that the user's debugger stays where it is."""

from collections.abc import Iterator

from neuronet.debugging.stepping import Debugger, Step
from neuronet.errors import LimitError, OrderError, SettingError, TrainingDiverged, shown

MOST_SAMPLES = 4  # Of a longer batch, only the last sample is worked through.


class Walk:
    """Iterate once. `debugger` stands just after each step as it is given."""

    def __init__(self, debugger: Debugger, *, most_steps: int) -> None:
        if not isinstance(debugger, Debugger):
            raise SettingError(f"Expected a Debugger, such as Debugger(net, X, y), but got {shown(repr(debugger))}.")
        neurons = sum(debugger.network.sizes[1:])
        if 3 * neurons + 1 > most_steps:
            raise LimitError(
                f"One sample takes {3 * neurons + 1:,} steps through the network {debugger.network.shape}, but this "
                f"export is limited to {most_steps:,}. Use a smaller network."
            )
        self.debugger = debugger.fork()
        place, self.batch_size = self.debugger.batch
        left = self.batch_size - place + 1
        if left > MOST_SAMPLES or left * (2 * neurons + 1) + neurons > most_steps:
            try:
                self.debugger.step("sample", left - 1)
            except TrainingDiverged:
                raise OrderError("Training diverges before this batch ends. Go back to an earlier batch.") from None
            left = 1
        self.samples = left
        self.length = left * (2 * neurons + 1) + neurons

    def __iter__(self) -> Iterator[Step]:
        return (self.debugger.step() for _ in range(self.length))
