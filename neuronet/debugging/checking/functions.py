"""Calling a Python function under test, which may crash or never return."""

import ctypes
import inspect
import numbers
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from neuronet.debugging.checking.answers import Answer, Failure, Form
from neuronet.debugging.checking.probes import Probe
from neuronet.errors import shown


@dataclass(frozen=True)
class Function:
    """Runs in this process, so that closures and a notebook's functions work as they do for their author."""

    step: Callable[..., Any]

    def run(self, probes: list[Probe], form: Form, timeout: float | None) -> Iterator[Answer]:
        return (self._call(probe, form, timeout) for probe in probes)

    def _call(self, probe: Probe, form: Form, timeout: float | None) -> Answer:
        weights, biases = form.matrices(probe), [bias.copy() for bias in probe.biases]
        data = [(rows[0] if form.flat else rows).copy() for rows in (probe.inputs, probe.targets)]
        rate = [] if form.gradients and not self._takes_five() else [probe.rate]
        outcome = within(timeout, lambda: self.step(weights, biases, *data, *rate))
        if outcome is None:
            raise Failure("hang", probe, f"did not return within {timeout:g} s")
        if (error := outcome.exception()) is not None:
            raise Failure("crash", probe, f"raised {described(error)}", type(error))
        result = outcome.result()
        if isinstance(result, tuple | list) and len(result) in (2, 3):  # A third value is taken to be the loss.
            return form.read(probe, *result[:2])
        if (result is None or isinstance(result, numbers.Real)) and not form.gradients:
            return form.read(probe, weights, biases)
        wanted = "(weight gradients, bias gradients)" if form.gradients else "(weights, biases) or None"
        raise Failure("shape", probe, f"returned {shown(result)} instead of {wanted}")

    def _takes_five(self) -> bool:
        """Code that returns gradients has no use for a learning rate, but may still ask for one."""
        try:
            inspect.signature(self.step).bind(*range(4))
        except (TypeError, ValueError):
            return True
        return False


def within(timeout: float | None, call: Callable[[], Any]) -> Future[Any] | None:
    """The finished call, or None if it ran out of time. With no timeout it runs here, where a debugger can stop it."""
    outcome: Future[Any] = Future()

    def work() -> None:
        try:
            with np.errstate(all="ignore"):
                outcome.set_result(call())
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            outcome.set_exception(error)

    if timeout is None:
        work()
        return outcome
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    try:
        return outcome if wait([outcome], timeout).done else None
    finally:
        if not outcome.done():
            # Ends a loop of Python code. A thread that is asleep or waiting for input ends when it wakes.
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit))


def described(error: BaseException) -> str:
    """The error, and the last line outside installed libraries that it passed through."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((str(Path(__file__).parent), "<frozen"))
        and "site-packages" not in frame.filename
    ]
    text = f"{type(error).__name__}: {shown(error, 240)}"
    if not frames:
        return text
    frame = frames[-1]
    return f"{text}\n    at {Path(frame.filename).name}, line {frame.lineno}: {(frame.line or frame.name)[:120]}"
