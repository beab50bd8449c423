"""Start-up time, compile time, scaling, peak memory and the answer to Ctrl-C. For Linux and macOS.

Run `python benchmarks/scale.py` on an idle machine. It downloads MNIST unless NEURONET_DATA has it.
"""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from typing import Any

import numpy as np

from neuronet import SGD, LevenbergMarquardt, Network

FIRST_FIT = "from neuronet import Network; Network([1, 1]).fit([0], [0])"


def run(label: str, *arguments: str, cache: str) -> None:
    """Time a new Python process, with its compiled code and its output in the folder `cache`."""
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    if "NEURONET_DATA" in environment:
        environment["NEURONET_DATA"] = os.path.realpath(environment["NEURONET_DATA"])
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], cwd=cache, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{label} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print(f"{label}: {time.perf_counter() - started:.2f} s, peak {megabytes:.0f} MB")


def start_up() -> None:
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        run("neuronet --help", "-m", "neuronet", "--help", cache=first)
        run("the smallest fit, compiling", "-c", FIRST_FIT, cache=first)
        run("the smallest fit, compiled", "-c", FIRST_FIT, cache=first)
        for label in ("first time", "after that"):
            run(f'neuronet fit "x^2", {label}', "-m", "neuronet", "fit", "x^2", cache=second)
        run("neuronet fit mnist", "-m", "neuronet", "fit", "mnist", cache=second)


def scaling() -> None:
    random = np.random.default_rng(0)
    Network([1, 1]).fit([0], [0])
    for rows, epochs in ((100_000, 5), (1_000_000, 5), (100_000, 50)):
        X, y = random.normal(size=(rows, 20)), random.normal(size=rows)
        started = time.perf_counter()
        Network([20, 32, 32, 1]).fit(X, y, epochs=epochs, batch_size=32)
        print(f"20-32-32-1, {rows:,} rows, {epochs} epochs: {time.perf_counter() - started:.2f} s")


def ctrl_c(label: str, network: Network, rows: int, **options: Any) -> None:
    X, pressed = np.random.default_rng(0).normal(size=(rows, network.sizes[0])), []

    def press() -> None:
        pressed.append(time.perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    threading.Timer(1.0, press).start()
    with warnings.catch_warnings(action="ignore"):
        network.fit(X, X[:, 0], epochs=10**9, **options)
    print(f"Ctrl-C, {label}: {time.perf_counter() - pressed[0]:.3f} s")


def main() -> None:
    start_up()
    scaling()
    ctrl_c("inside one full batch", Network([20, 2000, 2000, 1]), 200_000, batch_size=None, optimizer=SGD(1e-4))
    ctrl_c("among tiny epochs", Network([2, 4, 1]), 4, optimizer=SGD(0.01))
    ctrl_c("Levenberg–Marquardt at its largest", Network([4, 46, 46, 1]), 5000, optimizer=LevenbergMarquardt())


if __name__ == "__main__":
    main()
