"""How the workbench feels: frames a second, how soon controls answer, and whether memory stays flat.

python benchmarks/workbench.py [--seconds 10] [--minutes 10]

It runs the real command and the system's Chromium, headless at 1366 × 768 and without a GPU.
"""

import argparse
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from chromium import LAPTOP, launched

from neuronet import Network

SPEEDS = {"default": "5", "full": "6"}
WARM_UP_MS = 3000
ROUNDS = 15

# A frame counts only if it shows new weights, so a page that repaints old numbers scores nothing.
FRAME_TIMES = """milliseconds => new Promise(resolve => {
  const epoch = document.querySelector('[aria-label=Epoch]'), times = [], end = performance.now() + milliseconds;
  let shown = epoch.textContent;
  const look = now => {
    if (epoch.textContent !== shown) times.push(now);
    shown = epoch.textContent;
    now < end ? requestAnimationFrame(look) : resolve(times);
  };
  requestAnimationFrame(look);
})"""

# From the click until the frame that shows Python's answer has been drawn.
LATENCY = """([control, watched]) => new Promise(resolve => {
  const read = () => { const node = document.querySelector(watched); return node.outerHTML + node.value; };
  const before = read(), started = performance.now();
  const finish = () => resolve(performance.now() - started);
  const look = () => read() === before ? requestAnimationFrame(look) : setTimeout(finish);
  document.querySelector(control).click();
  requestAnimationFrame(look);
})"""

# The control, and what its answer changes. In this order they leave the run as they found it: playing.
RATE, NEURON = ".ladder:has([aria-label='Learning rate'])", "[aria-label='Neuron h1.1']"
CONTROLS = [
    ("rate", f"{RATE} [title=Less]", f"{RATE} input"),
    ("rate", f"{RATE} [title=More]", f"{RATE} input"),
    ("edges", "[aria-label='Edges show'] :last-child", "[aria-label='Edges show']"),
    ("edges", "[aria-label='Edges show'] :first-child", "[aria-label='Edges show']"),
    ("inspect", NEURON, NEURON),
    ("edit", ".inspector .chip", ".inspector .chip"),
    ("edit", ".inspector .chip", ".inspector .chip"),
    ("inspect", "[aria-label=Close]", NEURON),
    ("Pause", ".pause", ".play"),
    ("Step", ".step", ".formula"),
    ("Step", ".step", ".formula"),
    ("Back", ".back", ".formula"),
    ("Play", ".play", ".play"),
]


@contextmanager
def training(browser: Any, case: str, speed: str) -> Iterator[tuple[Any, psutil.Process]]:
    """A page in which the case is training, and the process that serves it."""
    with tempfile.TemporaryDirectory() as folder:
        words = []
        if case == "2-8-8-1":
            path = Path(folder, "network.json")
            Network([2, 8, 8, 1], output_activation="sigmoid", loss="binary_cross_entropy").save(path)
            words = [str(path), "--data", "spirals"]
        command = [sys.executable, "-m", "neuronet", "workbench", *words, "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            assert server.stdout is not None
            page = browser.new_page(viewport=LAPTOP)
            try:
                page.goto(server.stdout.readline())
                page.get_by_label("Speed").fill(SPEEDS[speed])
                page.get_by_role("button", name="Play").click()
                page.wait_for_timeout(WARM_UP_MS)
                yield page, psutil.Process(server.pid)
            finally:
                page.close()
                server.terminate()


def epoch_of(page: Any) -> int:
    return int(page.get_by_label("Epoch").inner_text().replace(",", ""))


def measure_feel(browser: Any, case: str, speed: str, seconds: float) -> None:
    with training(browser, case, speed) as (page, _):
        first = epoch_of(page)
        frames = len(page.evaluate(FRAME_TIMES, 1000 * seconds))
        epochs = epoch_of(page) - first
        waits: dict[str, list[float]] = {}
        for name, control, watched in CONTROLS * ROUNDS:
            waits.setdefault(name, []).append(page.evaluate(LATENCY, [control, watched]))
            page.wait_for_timeout(30)
    median, high, worst = np.percentile(np.concatenate(list(waits.values())), [50, 95, 100])
    slowest = max(waits, key=lambda name: float(np.median(waits[name])))
    print(
        f"| {case} | {speed} | {frames / seconds:.0f} | {epochs / seconds:,.0f} | {median:.0f} | {high:.0f} "
        f"| {worst:.0f} | {slowest}, {np.median(waits[slowest]):.0f} |"
    )


def measure_memory(browser: Any, case: str, minutes: float) -> None:
    with training(browser, case, "full") as (page, server):
        page.locator(NEURON).click()
        tools, whole = page.context.new_cdp_session(page), browser.new_browser_cdp_session()
        for tenth in range(1, 11):
            frames = len(page.evaluate(FRAME_TIMES, 6000 * minutes))
            tools.send("HeapProfiler.collectGarbage")
            heap, nodes = tools.send("Runtime.getHeapUsage")["usedSize"], tools.send("Memory.getDOMCounters")["nodes"]
            processes = whole.send("SystemInfo.getProcessInfo")["processInfo"]
            renderer = max(psutil.Process(p["id"]).memory_info().rss for p in processes if p["type"] == "renderer")
            print(
                f"| {minutes * tenth / 10:g} | {epoch_of(page):,} | {frames / (6 * minutes):.0f} "
                f"| {server.memory_info().rss / 1e6:.0f} | {renderer / 1e6:.0f} | {heap / 1e6:.1f} | {nodes:,} |",
                flush=True,
            )


def print_head(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=10, help="how long frames are counted; 0 skips that part")
    parser.add_argument("--minutes", type=float, default=1, help="how long memory is watched; 0 skips that part")
    options = parser.parse_args()
    with launched() as browser:
        print(f"Chromium {browser.version}, {psutil.cpu_count()} cores, {platform.machine()}")
        if options.seconds:
            waits = "Control, median ms", "95th percentile", "Worst", "Slowest control, median"
            print_head("Network", "Speed", "Frames/s", "Epochs/s", *waits)
            for case in ("1-15-15-1", "2-8-8-1"):
                for speed in SPEEDS:
                    measure_feel(browser, case, speed, options.seconds)
        if options.minutes:
            print_head("Minute", "Epoch", "Frames/s", "Python, MB", "Tab, MB", "JavaScript heap, MB", "DOM nodes")
            measure_memory(browser, "1-15-15-1", options.minutes)


if __name__ == "__main__":
    main()
