"""A progress bar for terminals and notebooks that shows only on long runs."""

import math
import sys
import time
from typing import Any, Self


class ProgressBar:
    """Called as `bar(done, total, loss)`. It clears itself when done reaches total, or on leaving a `with` block."""

    def __init__(self, unit: str, delay: float) -> None:
        self.unit, self.delay = unit, delay
        self.started: float | None = None
        self._bar: Any = None

    def __call__(self, done: float, total: int, loss: float) -> None:
        if self.started is None:
            self.started = time.monotonic()
        if self._bar is not None and (done >= total or done < self._bar.n or total != self._bar.total):
            self.close()  # The run is over, or another has begun.
        if done < total and time.monotonic() - self.started >= self.delay:
            postfix = f"loss {loss:.3g}" if math.isfinite(loss) else ""
            if self._bar is None:
                self._bar = self._open(done, total, postfix)
            self._bar.set_postfix_str(postfix, refresh=False)
            self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def _open(self, done: float, total: int, postfix: str) -> Any:
        from tqdm import tqdm

        return tqdm(
            initial=done,
            total=total,
            postfix=postfix,
            unit=self.unit,
            leave=False,
            miniters=0,
            mininterval=0 if sys.stderr.isatty() else 1.0,  # A log keeps every redrawing.
            bar_format="{percentage:3.0f}% |{bar:24}| {unit} {n:,.0f} of {total:,}{postfix}, {remaining} left",
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def progress_bar(*, unit: str = "epoch", delay: float = 2.0) -> ProgressBar:
    """For the `progress=` of any fit or sweep. It shows on standard error after `delay` seconds."""
    return ProgressBar(unit, delay)
