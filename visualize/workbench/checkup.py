"""Running `diagnose` on a copy and in a thread, since it takes longer than a frame."""

from concurrent.futures import Future, ThreadPoolExecutor

from neuronet.debugging.diagnosis import Finding, diagnose
from neuronet.training.history import History
from visualize.workbench.histories import history_of
from visualize.workbench.run import Run


class Checkup:
    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1)
        self._job: Future[list[Finding]] | None = None
        self._findings: list[Finding] = []

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    def begin(self, run: Run, *, has_diverged: bool = False) -> None:
        if self._job:
            self._job.cancel()
        if not run.dataset.is_empty:
            history = history_of(run, History())
            history.stop_reason = "diverged" if has_diverged else "epochs"
            self._job = self._worker.submit(
                diagnose, run.network.copy(), *run.train, history=history, validation=run.test
            )

    def findings(self) -> list[Finding]:
        """Those of the last checkup that has finished."""
        if self._job and self._job.done():
            job, self._job = self._job, None
            self._findings = job.result()
        return self._findings

    def forget(self) -> None:
        self._job, self._findings = None, []
