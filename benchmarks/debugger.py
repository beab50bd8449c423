"""The time and memory of the debugger's long jumps, on 1-15-15-1 with 200 points.

Run `python benchmarks/debugger.py`. Times are CPU times, after the engine has been loaded.
"""

import time
import tracemalloc
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np

from neuronet import SGD, Adam, Debugger, Network

X = np.linspace(-1, 1, 200)
SETUPS: dict[str, Callable[[], dict[str, Any]]] = {
    "SGD, batch 1": lambda: {"optimizer": SGD(0.01)},
    "Adam, batch 1": lambda: {"optimizer": Adam(0.01)},
    "Adam, full batch": lambda: {"optimizer": Adam(0.01), "batch_size": None},
    "Adam, batch 1, validation": lambda: {"optimizer": Adam(0.01), "validation": (X, X**2)},
}


def start(setup: str) -> Debugger:
    return Debugger(Network([1, 15, 15, 1]), X, X**2, **SETUPS[setup]())


def milliseconds(action: Callable[..., object], *arguments: object) -> float:
    started = time.process_time()
    action(*arguments)
    return 1000 * (time.process_time() - started)


def jump(setup: str) -> list[float]:
    debugger = start(setup)
    there = milliseconds(debugger.step, "epoch", 1000)
    return [there, milliseconds(debugger.back), milliseconds(debugger.back, "epoch", 2)]


def peak_megabytes(setup: str) -> float:
    tracemalloc.start()
    jump(setup)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def distance_from_fit(setup: str) -> float:
    debugger, net = start(setup), Network([1, 15, 15, 1])
    debugger.step("epoch", 1000)
    net.fit(X, X**2, epochs=1000, **SETUPS[setup]())
    return float(np.abs(net.parameters.values - debugger.network.parameters.values).max())


def long_run() -> None:
    """Short bursts, as the workbench trains, each of which leaves checkpoints."""
    debugger = start("Adam, full batch")
    tracemalloc.start()
    for epochs in (10_000, 100_000, 1_000_000):
        while debugger.position.epoch <= epochs:
            debugger.train(1000)
        print(f"After {epochs:>9,} epochs the debugger holds {tracemalloc.get_traced_memory()[0] / 1e6:.1f} MB")
    tracemalloc.stop()
    rewinds = [milliseconds(debugger.goto, epoch) for epoch in range(987_654, 0, -50_000)]
    print(f"Rewinding among them takes {median(rewinds):.0f} ms (median), {max(rewinds):.0f} ms at most")


def main() -> None:
    start("SGD, batch 1").train()
    print(f"{'':26}{'1,000 epochs':>14}{'back a step':>13}{'back 2 epochs':>15}{'peak memory':>13}{'off fit by':>12}")
    for setup in SETUPS:
        there, step, epoch = np.median([jump(setup) for _ in range(5)], axis=0)
        memory, distance = peak_megabytes(setup), distance_from_fit(setup)
        print(f"{setup:26}{there:11.0f} ms{step:10.1f} ms{epoch:12.1f} ms{memory:10.1f} MB{distance:12.0e}")
    print(f"One neuron's step takes {milliseconds(start('SGD, batch 1').step, 'neuron', 5000) / 5000:.2f} ms")
    long_run()


if __name__ == "__main__":
    main()
