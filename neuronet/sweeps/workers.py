"""Calling one function many times: here, on every core, or on a Dask cluster."""

import signal
from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeVar

from neuronet.errors import FileError, MissingExtraError, SettingError, shown, whole_number

CONNECT_SECONDS = 10

Result = TypeVar("Result")


def results_as_they_come(
    function: Callable[[Any, Any], Result], shared: Any, jobs: Sequence[Any], workers: int | None, scheduler: str | None
) -> Generator[Result, None, None]:
    """`function(shared, job)` for every job, in any order. Closing the generator cancels the rest."""
    if scheduler is None:
        return _on_cores(function, shared, jobs, None if workers is None else whole_number("workers", workers))
    if workers is not None:
        raise SettingError("A Dask cluster has its own workers. Give either workers or scheduler.")
    return _on_cluster(function, shared, jobs, scheduler)


def _on_cores(
    function: Callable[[Any, Any], Result], shared: Any, jobs: Sequence[Any], workers: int | None
) -> Generator[Result, None, None]:
    import joblib

    parallel = joblib.Parallel(
        n_jobs=min(workers or joblib.cpu_count(), len(jobs)),
        return_as="generator_unordered",
        batch_size=1,  # So that no finished run waits for another.
        mmap_mode="c",  # Workers share one copy of large arrays.
        initializer=signal.signal,  # Ctrl-C is for this process, which then stops the workers.
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
    yield from parallel(joblib.delayed(function)(shared, job) for job in jobs)


def _on_cluster(
    function: Callable[[Any, Any], Result], shared: Any, jobs: Sequence[Any], address: str
) -> Generator[Result, None, None]:
    try:
        import distributed
    except ImportError:
        raise MissingExtraError('A sweep on a cluster needs Dask: pip install "neuronet[dask]".') from None
    try:
        with distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False) as client:
            (sent,) = client.scatter([shared], hash=False, broadcast=True)
            futures = [client.submit(function, sent, job, pure=False) for job in jobs]
            for future in distributed.as_completed(futures, loop=client.loop):
                yield future.result()
    except (OSError, ValueError) as error:
        raise FileError(
            f"Cannot use the Dask scheduler at {shown(address)}: {shown(error, 200)}. "
            "Check the address, and that the cluster is running and has workers."
        ) from None
