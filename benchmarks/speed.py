"""neuronet, JAX, PyTorch, scikit-learn and micrograd, side by side on the same training.

Run `python benchmarks/speed.py` on an idle machine, after `pip install ".[bench]"`. Each tool is tried on one
core and on all of them, in a process of its own, and keeps its better time. Compile time is left out.
"""

import argparse
import dataclasses
import math
import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from speed_contenders import CONTENDERS, Job, Train
from threadpoolctl import threadpool_limits

from neuronet.core.arrays import Array
from neuronet.core.limits import parameter_count

WIDEST = Job((784, 128, 10), batch=64, rows=6400)
JOBS = [
    Job((2, 4, 1), batch=2, rows=4),
    Job((1, 15, 15, 1), batch=1, rows=200),
    Job((4, 8, 1), batch=100, rows=400),
    Job((16, 16, 26), batch=16, rows=16000),
    Job((784, 16, 16, 10), batch=1, rows=6400),
    Job((784, 16, 16, 10), batch=32, rows=6400),
    WIDEST,
    Job((1, 3, 1), batch=1, rows=200),
    Job((2, 8, 8, 1), batch=1, rows=200),
    Job((3, 5, 2), batch=4, rows=200),
    Job((10, 32, 32, 3), batch=8, rows=800),
    Job((256, 512, 512, 10), batch=128, rows=2560),
]
MOST_MICROGRAD_WORK = 200_000  # Rows × weights; above it, one epoch takes micrograd too long.
CORES = os.cpu_count() or 1


class Result(NamedTuple):
    microseconds: float  # Per sample.
    weights: Array  # The first layer's, after one epoch.


def best_seconds(work: Callable[[], Any], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def measure(train: Train, rows: int, seconds: float) -> Result:
    """Trains for as many epochs as take about `seconds`. The best of several runs leaves compiling out."""
    weights, epochs = train(1).copy(), 1
    while (taken := best_seconds(lambda: train(epochs), 2)) < seconds / 2:  # noqa: B023
        epochs = math.ceil(epochs * seconds / taken)
    return Result(min(taken, best_seconds(lambda: train(epochs), 3)) / epochs / rows * 1e6, weights)


def run_tool(tool: str, jobs: list[Job], threads: int, seconds: float) -> dict[Job, Result]:
    if hasattr(os, "sched_setaffinity"):  # JAX sizes its thread pool by the cores that it may use.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    trainers = {job: CONTENDERS[tool](job, threads) for job in jobs}
    with threadpool_limits(threads):
        return {job: measure(train, job.rows, seconds) for job, train in trainers.items()}


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def compare(tools: list[str], jobs: list[Job], seconds: float) -> dict[tuple[str, int], dict[Job, Result]]:
    """Print one table, after checking that every tool ends an epoch with the same weights."""
    results: dict[tuple[str, int], dict[Job, Result]] = {}
    for tool in tools + ["neuronet", "JAX"] * 2:  # The two that come close take turns, since a machine's pace drifts.
        able = [j for j in jobs if tool != "micrograd" or j.rows * parameter_count(j.sizes) <= MOST_MICROGRAD_WORK]
        for threads in {1} if tool == "micrograd" else {1, CORES}:
            best = results.setdefault((tool, threads), {})
            for job, result in in_new_process(run_tool, tool, able, threads, seconds).items():
                best[job] = min(result, best.get(job, result), key=lambda run: run.microseconds)
    print(f"\n| Network | Batch | neuronet, {jobs[0].dtype} | {' | '.join(tools[1:])} |\n|{'---|' * (len(tools) + 2)}")
    for job in jobs:
        times = []
        for tool in tools:
            runs = [by_job[job] for (name, _), by_job in results.items() if name == tool and job in by_job]
            for run in runs:
                ours, tolerance = results["neuronet", 1][job].weights, 1e-10 if job.dtype == "float64" else 1e-4
                np.testing.assert_allclose(run.weights, ours, rtol=0, atol=tolerance, err_msg=f"{tool} on {job}")
            times.append(min((run.microseconds for run in runs), default=0))
        cells = [f"{figure(time)} ({figure(time / times[0], 2)}×)" if time else "" for time in times[1:]]
        print(f"| {'-'.join(map(str, job.sizes))} | {job.batch} | {figure(times[0])} | {' | '.join(cells)} |")
    return results


def figure(value: float, digits: int = 3) -> str:
    return f"{float(f'{value:.{digits}g}'):,g}"


def report_widest(results: dict[tuple[str, int], dict[Job, Result]]) -> None:
    inputs, hidden, outputs = WIDEST.sizes
    operations = 2 * (2 * inputs * hidden + 3 * hidden * outputs)  # The inputs need no deltas.
    matrix = np.random.default_rng(0).random((2048, 2048))
    for threads in sorted({1, CORES}):
        with threadpool_limits(threads):
            machine = 2 * len(matrix) ** 3 / best_seconds(lambda: matrix @ matrix) / 1e9
        microseconds = results["neuronet", threads][WIDEST].microseconds
        ours = operations / microseconds / 1e3
        print(
            f"784-128-10 on {threads} thread(s): {microseconds:.2f} µs "
            f"(JAX {results['JAX', threads][WIDEST].microseconds:.2f}), {ours:.0f} GFLOP/s, "
            f"{ours / machine:.0%} of NumPy's {machine:.0f} GFLOP/s on 2048 × 2048 matrices"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.1, help="the length of one timed run")
    parser.add_argument("--peers", nargs="+", choices=list(CONTENDERS)[1:], default=list(CONTENDERS)[1:])
    options = parser.parse_args()
    print("Microseconds per sample, and how many times neuronet's time that is.")
    results = compare(["neuronet", *options.peers], JOBS, options.seconds)
    compare(["neuronet", "JAX"], [dataclasses.replace(job, dtype="float32") for job in JOBS], options.seconds)
    print("\nAll tools agree on the weights after one epoch.")
    report_widest(results)


if __name__ == "__main__":
    main()
