"""Running a program under test, in any language. It reads and prints whitespace-separated numbers.

Standard input holds one problem after another until it ends:

    the number of layers, counting the input; then each layer's size
    the number of samples; then the learning rate
    for each layer after the input: its weights, row by row; then its biases
    for each sample: its inputs; then its targets

For each problem the program prints every layer's new weights and then its new biases, in the same order.
"""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, NamedTuple

import numpy as np

from neuronet.core.arrays import counted
from neuronet.core.limits import parameter_count
from neuronet.debugging.checking.answers import Answer, Failure, Form
from neuronet.debugging.checking.probes import Probe
from neuronet.errors import FileError, SettingError, shown

BYTES_PER_NUMBER = 400  # Enough for the largest double in fixed notation.


class Ending(NamedTuple):
    output: str
    last_error_line: str
    status: int
    timed_out: bool
    flooded: bool


class Program:
    """A command for `check_backprop`, such as Program("./step") or Program(["node", "step.js"]). No shell is used."""

    def __init__(self, command: str | os.PathLike[str] | Sequence[str | os.PathLike[str]]) -> None:
        if isinstance(command, os.PathLike) or (isinstance(command, str) and os.path.isfile(command)):  # noqa: PTH113
            command = [command]
        try:
            words = shlex.split(command, posix=os.name == "posix") if isinstance(command, str) else command
        except ValueError as error:
            raise SettingError(f"Cannot read the command {shown(command)}: {error}. Close the quotes.") from None
        self.words = [os.fspath(word) for word in words]
        if not self.words:
            raise SettingError('The command is empty. Give one such as "./step" or "node step.js".')

    def run(self, probes: list[Probe], form: Form, timeout: float | None) -> Iterator[Answer]:
        """One run of the program takes all of these probes, so that state kept between steps shows."""
        count = parameter_count(probes[0].sizes)
        ending = self._execute(
            "".join(problem_text(probe, form) for probe in probes), BYTES_PER_NUMBER * count * len(probes), timeout
        )
        words = ending.output.split()
        _require_clean_end(ending, probes[min(len(words) // count, len(probes) - 1)], timeout)
        numbers = _numbers(words, probes[0])
        if len(numbers) != count * len(probes):
            problems = counted(len(probes), "problem")
            hint = "; it must answer every problem until its input ends" * (len(numbers) == count)
            detail = f"printed {counted(len(numbers), 'number')} for {problems} of {count:,} weights and biases{hint}"
            raise Failure("shape", probes[0], detail)
        stream = iter(numbers)
        for probe in probes:
            layers = [
                [np.fromiter(stream, float, part.size).reshape(part.shape) for part in layer]
                for layer in zip(form.matrices(probe), probe.biases, strict=True)
            ]
            yield form.read(probe, *zip(*layers, strict=True))

    def _execute(self, text: str, limit: int, timeout: float | None) -> Ending:
        with tempfile.TemporaryFile() as problems:
            problems.write(text.encode())
            problems.seek(0)
            process = self._start(problems)
        assert process.stdout and process.stderr
        errors, late = deque[bytes](maxlen=2), threading.Event()

        def give_up() -> None:
            late.set()
            _kill(process)

        chunks = iter(lambda stream=process.stderr: stream.read(4096), b"")  # type: ignore[misc]
        drain = threading.Thread(target=errors.extend, args=(chunks,), daemon=True)
        timer = threading.Timer(timeout or threading.TIMEOUT_MAX, give_up)
        with process:
            drain.start()
            timer.start()
            try:
                output = process.stdout.read(limit + 1)
                if len(output) <= limit:
                    process.wait()
            finally:
                timer.cancel()
                _kill(process)
                drain.join(1)
        lines = b"".join(errors).decode(errors="replace").splitlines()
        telling = [line for line in lines if "Error" in line or "Exception" in line] or list(filter(str.strip, lines))
        last_line = "".join(telling[-1:]).strip()
        return Ending(
            output.decode(errors="replace"), last_line, process.returncode, late.is_set(), len(output) > limit
        )

    def _start(self, problems: IO[bytes]) -> "subprocess.Popen[bytes]":
        pipe = subprocess.PIPE
        try:
            return subprocess.Popen(self.words, stdin=problems, stdout=pipe, stderr=pipe, start_new_session=True)
        except OSError as error:
            raise FileError(
                f"Cannot run {shown(self.words[0], 200)}: {error.strerror or error}. Give a compiled program, "
                'with ./ if it is in this folder, or a command such as "node step.js".'
            ) from None


def problem_text(probe: Probe, form: Form) -> str:
    rows: list[Sequence[float]] = [[len(probe.sizes), *probe.sizes], [probe.samples, probe.rate]]
    for matrix, bias in zip(form.matrices(probe), probe.biases, strict=True):
        rows += [*matrix.tolist(), bias.tolist()]
    rows += np.hstack([probe.inputs, probe.targets]).tolist()
    return "".join(" ".join(f"{number:.12g}" for number in row) + "\n" for row in rows)


def _kill(process: "subprocess.Popen[bytes]") -> None:
    """End the program, and whatever it started."""
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def _require_clean_end(ending: Ending, probe: Probe, timeout: float | None) -> None:
    if ending.flooded:
        raise Failure("hang", probe, "kept printing; it must stop when its input ends")
    if ending.timed_out:
        raise Failure("hang", probe, f"did not finish within {timeout:g} s")
    if ending.status:
        how = f"exited with status {ending.status}"
        if ending.status < 0:
            how = f"crashed ({signal.strsignal(-ending.status)})"
        raise Failure("crash", probe, f"{how}: {shown(ending.last_error_line, 200)}" if ending.last_error_line else how)


def _numbers(words: list[str], probe: Probe) -> list[float]:
    numbers = []
    for word in words:
        try:
            numbers.append(float(word))
        except ValueError:
            detail = f"printed {shown(word)}. Print only numbers, with decimal points; send the rest to standard error"
            raise Failure("shape", probe, detail) from None
    return numbers
