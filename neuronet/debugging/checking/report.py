"""The result of `check_backprop`, as data and as text."""

import textwrap
from dataclasses import dataclass
from typing import Self

from neuronet.core.arrays import counted
from neuronet.debugging.checking.answers import Failure
from neuronet.debugging.checking.claim import describe
from neuronet.debugging.checking.clues import clues
from neuronet.debugging.checking.difference import Difference, first_difference
from neuronet.debugging.checking.mistakes import MISTAKES
from neuronet.debugging.checking.observations import nearest_convention
from neuronet.debugging.checking.search import Fault
from neuronet.debugging.checking.session import Session
from neuronet.network import Network

WIDTH = 100
MOST_FAILURES = 2


@dataclass(frozen=True, repr=False)
class BackpropReport:
    """True if the code is right. Printing it gives the whole story."""

    ok: bool
    mistakes: list[str]  # Only those whose arithmetic reproduces the code's numbers.
    first_difference: str | None  # The first neuron, in backward order, whose update is wrong.
    network: Network | None  # The probe on which it is wrong, after the right backward pass of its first sample.
    conventions: list[str]
    failures: list[Failure]  # Each has a `kind`: "crash", "hang", "shape" or "not_finite".
    text: str

    @classmethod
    def of(cls, session: Session) -> Self:
        claim, found = session.claim, session.explanation.conventions if session.explanation else frozenset()
        difference, conventions = None, describe(found)
        if session.series and not session.right_conventions:
            nearest = nearest_convention([c for c in claim.conventions if c in found or not found], session.series)
            difference = first_difference(session.series, nearest)
            conventions = conventions if found else describe([nearest])
        failures = [*session.overflows, *session.failures]
        places = [(difference.name, difference.call.probe)] if difference else []
        places += [(failure.neuron, failure.probe) for failure in failures if failure.neuron]
        if not claim.batch:  # One sample at a time shows nothing about a batch.
            conventions = [words for words in conventions if "batch" not in words]
        return cls(
            ok=session.ok,
            mistakes=session.mistakes,
            first_difference=places[0][0] if places else None,
            network=next(places[0][1].passes(claim)) if places else None,
            conventions=conventions,
            failures=failures,
            text=_text(session, difference, conventions, is_found=bool(found)),
        )

    @property
    def marks(self) -> dict[str, str]:
        """For the picture: draw_network(report.network, marks=report.marks)."""
        return {self.first_difference: "first wrong update"} if self.first_difference else {}

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return self.text


def _text(session: Session, difference: Difference | None, conventions: list[str], *, is_found: bool) -> str:
    calls = sum(map(len, session.series))
    facts = [f"Checked on {counted(calls, 'call')} as: {session.claim}."]
    if conventions:
        facts.append(f"{'Conventions found' if is_found else 'Nearest convention'}: {', '.join(conventions)}.")
    paragraphs = [
        "\n".join(map(_wrapped, [_headline(session), *facts])),
        *(_mistake(session, code) for code in session.mistakes),
        _failures(session),
        *(_wrapped(f"Clue: {clue}") for clue in ([] if session.ok else clues(session))),
        str(difference or ""),
        *(_wrapped(f"Note: {remark}") for remark in session.remarks),
    ]
    return "\n\n".join(filter(None, paragraphs))


def _headline(session: Session) -> str:
    if session.ok:
        return "The backpropagation is right."
    if session.mistakes:
        return f"The backpropagation is wrong: {' and '.join(session.mistakes)}."
    if not session.right_conventions:
        return "The backpropagation is wrong, in a way that no known mistake reproduces."
    verbs = {"crash": "crashes", "hang": "hangs", "shape": "returns the wrong shape", "not_finite": "gives NaN or inf"}
    what = " and ".join(dict.fromkeys(verbs[failure.kind] for failure in session.failures))
    return f"The code {what} on some probes, and is right on the rest." if session.series else f"The code {what}."


def _mistake(session: Session, code: str) -> str:
    faults = [fault for fault in session.explanation.faults if fault.code == code] if session.explanation else []
    others = sorted({fault.detail for fault in faults if fault.detail})
    meaning = MISTAKES[code].meaning + f" It is the derivative of {' and '.join(others)}." * bool(others)
    lines = [f"{code}{_place(session, faults)}", _wrapped(meaning, "  "), _wrapped(f"Fix: {MISTAKES[code].fix}", "  ")]
    return "\n".join(lines)


def _place(session: Session, faults: list[Fault]) -> str:
    if not faults:
        return ""
    depths = {len(series[0].probe.weights) for series in session.series}
    hidden = {(fault.layer, fault.layers) for fault in faults if fault.layer < fault.layers - 1}
    places = ["the output layer"] * any(fault.layer == fault.layers - 1 for fault in faults)
    if hidden and len(hidden) == sum(depths) - len(depths):
        return ", in every layer" if places else ", in every hidden layer"
    if len(hidden) > 1 and all(layer == layers - 2 for layer, layers in hidden):
        places.append("the last hidden layer")
    else:
        places += [f"hidden layer {layer + 1}" for layer in sorted({layer for layer, _ in hidden})]
    return f", in {' and '.join(places)}"


def _failures(session: Session) -> str:
    failures = [*session.overflows, *session.failures]
    lines = [str(failure) for failure in failures[:MOST_FAILURES]]
    if len(failures) > MOST_FAILURES:
        lines.append(f"It also fails on {counted(len(failures) - MOST_FAILURES, 'more probe')}.")
    return "\n".join(lines)


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(text, WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)
