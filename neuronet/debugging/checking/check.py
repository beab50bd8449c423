"""`check_backprop`: is this training step right and, if not, what is the mistake?"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neuronet.core.activations import ActivationLike
from neuronet.debugging.checking.answers import Form, Runner
from neuronet.debugging.checking.claim import Claim
from neuronet.debugging.checking.functions import Function
from neuronet.debugging.checking.programs import Program
from neuronet.debugging.checking.report import BackpropReport
from neuronet.debugging.checking.session import Session
from neuronet.errors import SettingError, choose, finite_number, shown


def check_backprop(
    step: Callable[..., Any] | Program,
    *,
    activation: ActivationLike | Sequence[ActivationLike] = "sigmoid",
    output_activation: ActivationLike | None = None,
    loss: str | None = None,
    sizes: Sequence[int] | None = None,
    batch: bool = True,
    layout: str = "out_in",
    returns: str = "weights",
    timeout: float | None = 3.0,
) -> BackpropReport:
    """Check one step of plain gradient descent, `step(weights, biases, X, Y, learning_rate)`.

    `weights` is a list of (neurons, inputs) arrays, `biases` a list of flat arrays, and X and Y have one row per
    sample. The step returns the new weights and biases, or changes them in place.

    output_activation: by default the one that a cross-entropy needs, and otherwise sigmoid.
    loss: a loss's name, or "squared_error" for any usual scaling of it. That is the default, except for softmax.
    sizes: the layer sizes, for code with a fixed architecture.
    batch: False for code that takes one sample at a time, as one row or as flat arrays.
    layout: "in_out" for (inputs, neurons) matrices.
    returns: "gradients" for code that returns those instead. It need not take a learning rate.
    timeout: the seconds after which a call counts as a hang. None waits for ever, as a debugger needs.
    """
    if not callable(step) and not isinstance(step, Program):
        raise SettingError(
            f"check_backprop takes a function step(weights, biases, X, Y, learning_rate), not {shown(step)}. "
            "Pass the function itself, without calling it."
        )
    claim = Claim.checked(activation, output_activation, loss, sizes, batch)
    form = Form(
        in_out=choose("layout", layout, ("out_in", "in_out")) == "in_out",
        gradients=choose("returns", returns, ("weights", "gradients")) == "gradients",
    )
    timeout = None if timeout is None else finite_number("timeout", timeout, least=0.001, below=1e6)
    with np.errstate(all="ignore"):
        session = _best_session(step if isinstance(step, Program) else Function(step), claim, form, timeout)
        session.ask_large()
        return BackpropReport.of(session)


def assert_backprop(step: Callable[..., Any] | Program, **options: Any) -> None:
    """For tests and for marking: raises AssertionError, with the report, unless `check_backprop` passes."""
    __tracebackhide__ = True  # pytest then points at the caller's line.
    report = check_backprop(step, **options)
    if not report.ok:
        raise AssertionError(str(report))


def _best_session(runner: Runner, claim: Claim, form: Form, timeout: float | None) -> Session:
    """A function of one sample may want it as a row or as flat arrays. It gets whichever suits it."""
    as_row = Session(runner, claim, form, timeout).ask_ordinary()
    if claim.batch or isinstance(runner, Program) or as_row.has_hung or (as_row.explanation and not as_row.failures):
        return as_row
    as_flat = Session(runner, claim, replace(form, flat=True), timeout).ask_ordinary()
    return min(as_flat, as_row, key=lambda session: (session.explanation is None, len(session.failures)))
