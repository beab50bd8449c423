"""What each column of a table is for: an input, a target of amounts or of classes, or nothing."""

import re
from typing import Any

import numpy as np

from neuronet.data.tables import spelling
from neuronet.data.tables.dates import holds_dates

DATES = "dates (to use them, name them in --inputs)"
_TARGET_NAMES = ("target", "label", "class")
_IDENTIFIER = re.compile(r"(?:.*[ _.-])?(?:id|uuid|index|idx|key|no|nr|number|serial)|id[ _.].*|row|#|unnamed: \d+")
_CLOCK = re.compile(r"\d+:\d\d[:.,\d]* ?(?:[AaPp][Mm])?")
_COUNTED_QUANTITY = re.compile(r"\b(?:[xtn]|time|year|month|week|day|hour|minute|second|step|age|epoch|cycle)s?\b")


def holds_numbers(cells: Any) -> bool:
    return cells.dtype.kind in "iuf"


def reason_to_leave_out(cells: Any) -> str | None:
    """Why a network could learn nothing from this column that would carry over to new rows."""
    present = cells.dropna()
    if present.empty:
        return "no values"
    if holds_numbers(cells):
        if present.min() == present.max() and len(present) == len(cells):
            return "one value only"
        return "identifiers" if _numbers_the_rows(present) else None
    distinct = present.unique()
    if len(distinct) == 1 and len(present) == len(cells):
        return "one value only"
    if holds_dates(cells):
        return DATES
    if len(distinct) > 24 and (cells.dtype.kind == "m" or all(_CLOCK.fullmatch(str(cell)) for cell in distinct[:50])):
        return "times (to use them, write them as a number of seconds, or in one cell with their date)"
    if len(distinct) > max(10, len(present) / 2) or len(distinct) == len(present) > 3:
        is_prose = np.mean([len(str(cell).split()) for cell in distinct[:50]]) > 4
        return "free text" if is_prose else "identifiers or names, different in most rows"
    return None


def default_target(table: Any) -> str:
    """A column called target, label or class; y in a table of x and y; or else the last useful column."""
    useful = [name for name in table.columns if not reason_to_leave_out(table[name])]
    spelled = {spelling(name): name for name in table.columns}
    if named := [spelled[name] for name in _TARGET_NAMES if name in spelled]:
        return named[0]
    if "y" in spelled and set(useful) <= {spelled.get("x"), spelled["y"]}:
        return spelled["y"]
    last = table.columns[-1]
    return useful[-1] if useful and (table.shape[1] > 2 or holds_dates(table[last])) else last


def holds_classes(cells: Any, *, only_if_two: bool) -> bool:
    """Text is classes. Numbers are if they look like codes: two values, or a few well-used whole numbers."""
    if not holds_numbers(cells):
        return True
    counts = cells.value_counts()
    values = counts.index.to_numpy()
    if len(values) == 2 and len(cells) >= 4:
        return True
    if only_if_two or len(values) < 2 or len(cells) < 3 * len(values) or (values % 1).any():
        return False
    # A count or a rating has rare values at its ends; a list of classes starts at 0 or 1 and uses them all.
    is_numbered = values.min() in (0, 1) and values.max() < 1.5 * len(values) and len(values) <= 50
    return len(values) <= 4 or bool(is_numbered and counts.min() >= 0.1 * counts.max())


def _numbers_the_rows(cells: Any) -> bool:
    name = spelling(re.sub(r"(?<=[a-z])(?=I[dD]$)", " ", str(cells.name)))
    is_named_so = bool(_IDENTIFIER.fullmatch(name))
    is_a_run = len(cells) >= 5 and int(cells.max()) - int(cells.min()) + 1 == len(cells)
    if not (is_named_so or is_a_run) or (cells % 1).any():
        return False
    if is_named_so:
        return bool(cells.nunique() > 0.8 * len(cells) or name == "id" or name.endswith((" id", "_id")))
    is_long_or_from_one = len(cells) >= 50 or (cells.min() in (0, 1) and cells.is_monotonic_increasing)
    return bool(cells.is_unique and is_long_or_from_one) and not _COUNTED_QUANTITY.search(name.replace("_", " "))
