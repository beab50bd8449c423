"""Write CSV in which text stays text when a spreadsheet opens it."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from neuronet.storage.files import write_atomically

if TYPE_CHECKING:
    import pandas as pd

# Where a formula could begin: at the start, or where a spreadsheet set to another separator would split.
_FORMULA_START = re.compile(r"(^|[;\t\n])(?=[ \"]*[=+\-@＝＋－＠])")
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]*)?(e[-+]?[0-9]+)?")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def csv_text(table: pd.DataFrame) -> str:
    """The table as CSV. Text that would be run as a formula gets an apostrophe in front."""
    safe = table.copy(deep=False)
    for place, dtype in enumerate(table.dtypes):
        if dtype.kind == "O":
            safe.isetitem(place, table.iloc[:, place].astype(object).map(_as_text))
    return safe.to_csv(index=False, header=[_as_text(str(name)) for name in table.columns], lineterminator="\n")


def write_csv(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write `csv_text`, replacing the file. Excel needs a byte-order mark to read more than ASCII."""
    text = csv_text(table)
    write_atomically(path, text.encode("ascii" if text.isascii() else "utf-8-sig", errors="replace"))


def _as_text(cell: object) -> object:
    if not isinstance(cell, str) or _NUMBER.fullmatch(cell):
        return cell
    return _FORMULA_START.sub(r"\1'", _CONTROL.sub(" ", cell))
