"""What can still be said about code that fails, or that is wrong in a way that no known mistake reproduces."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np

from neuronet.core.activations import ACTIVATIONS
from neuronet.debugging.checking.claim import SQUARED_ERROR, Claim
from neuronet.debugging.checking.functions import Function
from neuronet.debugging.checking.observations import WEIGHTS, Call, right_conventions
from neuronet.debugging.checking.probes import Probe
from neuronet.debugging.checking.search import explain
from neuronet.debugging.checking.session import Session
from neuronet.errors import SettingError

FIXED = "If the architecture is fixed, give its sizes."
CALL = "It is called as step(weights, biases, X, Y, learning_rate)."
PROTOCOL = "The starters of neuronet check --template show how to read and print the numbers."
# A kind of probe, how to tell it, and what trouble on that kind alone points to.
KINDS: list[tuple[str, Callable[[Probe], bool], str]] = [
    ("several samples", lambda probe: probe.samples > 1,
     "Look at the sum over the batch, and for flat targets against a column of outputs. "
     "Code that updates after each sample needs the option batch=False (--no-batch)."),
    ("one sample", lambda probe: probe.samples == 1, "Look for a squeeze that drops the batch axis."),
    ("two hidden layers", lambda probe: len(probe.sizes) == 4, f"Look at the loop over the layers. {FIXED}"),
    ("one hidden layer", lambda probe: len(probe.sizes) == 3, FIXED),
    ("one output", lambda probe: probe.sizes[-1] == 1,
     "Look for a squeeze or ravel that leaves flat targets against a column of outputs."),
    ("several outputs", lambda probe: probe.sizes[-1] > 1, f"Look for targets that are made flat. {FIXED}"),
    ("non-square layers", lambda probe: len(set(probe.sizes)) > 1,
     "That points to a missing or extra transpose, or to swapped indices."),
]  # fmt: skip


def clues(session: Session) -> list[str]:
    if session.has_hung:
        return ["Look for a loop that never ends. If the code is only slow, raise the timeout."]
    is_unexplained = session.explanation is None
    if is_unexplained and (option := _option_that_passes(session) or _claim_that_passes(session)):
        return [f"The code is right for {option}. If that is what you meant, check it so."]
    found = [_where_it_fails(session), *([_how_it_is_wrong(session)] if is_unexplained and session.series else [])]
    return list(filter(None, found))


def _where_it_fails(session: Session) -> str:
    failed = [failure.probe for failure in session.failures if not failure.probe.name.endswith("logits")]
    worked = [series[-1].probe for series in session.series if len(series) > 1]
    if not failed:
        return ""
    if not worked and session.claim.sizes and isinstance(session.runner, Function):
        return f"It fails on every probe. {CALL} If the matrices do not fit, look for a missing or extra transpose."
    if not worked:
        how = CALL if isinstance(session.runner, Function) else PROTOCOL
        return f"It fails on every probe. {how}" + f" {FIXED}" * (session.claim.sizes is None)
    if session.claim.sizes is None and len({probe.sizes for probe in worked}) == 1:
        return f"It works at one size only. {FIXED} Otherwise look for arrays that are kept from an earlier call."
    kinds = [kind for kind in KINDS if all(map(kind[1], failed)) and not all(map(kind[1], worked))]
    if not kinds:
        return ""
    name, _, advice = min(kinds, key=lambda kind: sum(map(kind[1], worked)))
    return f"It fails only on probes with {name}. {advice}"


def _how_it_is_wrong(session: Session) -> str:
    calls = [call for series in session.series for call in series]
    if not any(call.step(layer, WEIGHTS).size.any() for call in calls for layer in range(len(call.probe.weights))):
        return "No weight moved. Return the new weights and biases, or change the given arrays in place."
    if all((matrix == matrix[0]).all() for call in calls for matrix in call.answer.weights):
        return "All neurons of a layer come back with the same weights. Look for a list or an array that they share."
    repeats = [(series[0], series[2]) for series in session.series if len(series) == 3]
    if any(not np.allclose(first.answer.weights[-1], again.answer.weights[-1], 1e-4, 1e-5) for first, again in repeats):
        return "The same call gave different answers. Switch off momentum, dropout and decay for the check."
    for name, is_kind, advice in KINDS if session.is_small else ():
        others = [series for series in session.series if not is_kind(series[0].probe)]
        if 0 < len(others) < len(session.series) and (found := explain(session.claim, others, 1)):
            verdict = f"its numbers are those of {min(found.codes)}" if found.codes else "it is right"
            return f"Except on probes with {name}, {verdict}. {advice}"
    return ""


def _option_that_passes(session: Session) -> str:
    """Calls the function again, as each of the other options would."""
    form, claim = session.form, session.claim
    layout, returns = "out_in" if form.in_out else "in_out", "weights" if form.gradients else "gradients"
    options = {
        f"layout={layout!r}": (replace(form, in_out=not form.in_out), claim),
        f"returns={returns!r}": (replace(form, gradients=not form.gradients), claim),
    }
    if claim.batch and not session.series:
        options["batch=False"] = replace(form, flat=True), replace(claim, batch=False)
    for option, (form, claim) in options.items() if isinstance(session.runner, Function) and session.is_small else ():
        other = Session(session.runner, claim, form, session.timeout).ask_ordinary()
        if other.ok:
            return option
        if other.has_hung:
            break
    return ""


def _claim_that_passes(session: Session) -> str:
    """Judges the same answers by each other pair of activations, and each usual loss."""
    hidden = [name for name, activation in ACTIVATIONS.items() if not activation.needs_whole_layer]
    endings = [(name, SQUARED_ERROR) for name in (*hidden, "softmax")]
    endings += [("sigmoid", "binary_cross_entropy"), ("softmax", "cross_entropy")]
    suited = [series for series in session.series if series[0].probe.sizes[-1] > 1] or session.series
    for activation, (output, loss) in product(hidden, endings) if suited and session.is_small else ():
        with suppress(SettingError):  # Softmax does not suit one output.
            claim = Claim.checked(activation, output, loss, session.claim.sizes, session.claim.batch)
            if _passes(claim, [suited[-1][:1]]) and _passes(claim, suited):
                return f"activation={activation!r}, output_activation={output!r}, loss={loss!r}"
    return ""


def _passes(claim: Claim, all_series: list[list[Call]]) -> bool:
    return bool(right_conventions(claim, [[replace(call, claim=claim) for call in series] for series in all_series]))
