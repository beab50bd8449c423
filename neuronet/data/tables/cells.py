"""What one cell holds: nothing, a number in one of its many spellings, or text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

MISSING = {"", "?", "na", "n/a", "#n/a", "#na", "<na>", "nan", "-nan", "null", "\\n"}
MISSING |= {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
# Among text these can be real categories; among numbers they cannot.
NO_NUMBER = MISSING | {"-", "--", "–", "—", ".", "..", "none", "missing", "n.a.", "n.d."}

UNIT = r"%|°[CFK]?|[$€£¥]|[kcmμn]?m[23]?|[kmμ]?g|[mμn]?s|m?l|min|h|lbs?|ft|[kM]?(?:Hz|Pa|W|Wh)|m?V|mA"

_NUMBER = re.compile(
    rf"""(?P<open>\()? (?P<sign>[-+]?) (?P<currency>[$€£¥]?) \ ? (?P<late_sign>-?)
         (?P<digits>[.,]?[0-9](?:[0-9.,]|[\ '’](?=[0-9]{{3}}))*) (?:(?:[eE]|[dD](?=[-+]))(?P<exponent>[-+]?[0-9]+))?
         (?:(?P<unit>{UNIT}|\ (?:{UNIT}|[^\W\d]+(?:/\w+)?)))? (?(open)\)|(?P<minus>-?))""",
    re.VERBOSE,
)
_STYLES = {
    ".": re.compile(r"(?:[0-9]*|[1-9][0-9]{0,2}(?:[, '’][0-9]{3})+)(?:\.[0-9]*)?"),
    ",": re.compile(r"(?:[0-9]*|[1-9][0-9]{0,2}(?:[. '’][0-9]{3})+)(?:,[0-9]+)?"),
}


class Number(NamedTuple):
    """The value under each decimal mark that makes sense of the cell: "1,234" has two."""

    values: dict[str, float]
    unit: str


def clean(cell: str) -> str:
    """Without outer spaces, and with one spelling of each accent and of the space."""
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip()


def is_blank(row: Iterable[str]) -> bool:
    return not "".join(row).strip()


def read_number(cell: str) -> Number | None:
    """Reads 1.5, 1,5, 1 234.5, −3, (3), 3-, 1e-3, $5 and 12 kg."""
    text = unicodedata.normalize("NFKC", cell).strip().replace("−", "-").replace("–", "-")
    if len(text) > 100 or not (match := _NUMBER.fullmatch(text)):
        return None
    sign = "-" if match["open"] or "-" in (match["sign"], match["late_sign"], match["minus"]) else ""
    values = {
        mark: float(f"{sign}{_plain(match['digits'], mark)}e{match['exponent'] or 0}")
        for mark, style in _STYLES.items()
        if style.fullmatch(match["digits"])
    }
    unit = re.sub(r"(?<=\w{3})s$", "", (match["unit"] or "").strip())  # 1 year, 2 years
    return Number(values, match["currency"] + unit) if values else None


def _plain(digits: str, mark: str) -> str:
    return re.sub(f"[^0-9{mark}]", "", digits).replace(",", ".")


def decimal_mark(numbers: Iterable[Number | None]) -> str | None:
    """The mark that most numbers require, or None if none of them tells."""
    votes = Counter(mark for number in numbers if number and len(number.values) == 1 for mark in number.values)
    return None if not votes else "," if votes[","] > votes["."] else "."
