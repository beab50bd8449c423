"""Find what separates the cells: the separator that gives even rows of sensible cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from neuronet.data.tables.cells import NO_NUMBER, is_blank, read_number
from neuronet.data.tables.options import option
from neuronet.errors import DataError, SettingError, shown

WHITESPACE = " "  # any run of spaces and tabs
WIDE_GAPS = "  "  # tabs or two spaces and more, so that a cell can hold single spaces
ONE_COLUMN = "\x1f"  # a character that no table holds

_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " ", "whitespace": " "}
_LETTER_OR_DIGIT = re.compile(rb"\w")
_RUN_TOGETHER = re.compile(r"[,;\t|]|[0-9]\s+[-0-9]")


def split_rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == WIDE_GAPS:
        lines, separator = map(gaps_to_tabs, lines), "\t"
    elif separator == WHITESPACE:
        lines = (line.replace("\t", " ").strip(" \n") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        yield from reader
    except csv.Error as error:
        raise DataError(
            f"A cell is longer than the limit of {csv.field_size_limit():,} characters. "
            "Look for a quotation mark that is never closed."
        ) from error


def has_even_rows(content: bytes, separator: str, width: int) -> bool:
    """The usual case, proved in one quick pass: every line holds `width` cells."""
    mark = separator.encode()
    skeleton = content.translate(None, bytes(set(range(256)) - set(b'\n"' + mark))).replace(b'""', b"")
    return separator != WHITESPACE and set(skeleton.split(b"\n")) == {mark * (width - 1)}


def unusual_rows(content: bytes, separator: str, width: int) -> Iterator[tuple[int, list[str]]]:
    """The place and cells of each row that may be blank or not `width` long. Counting spares splitting the rest."""
    mark, lines = separator.encode(), io.BytesIO(content)
    for place, line in enumerate(lines):
        parts = line.split(b'"')
        bare = line if len(parts) == 1 else b"_".join(parts[::2])
        cells = len(bare.split()) if separator == WHITESPACE else bare.count(mark) + 1
        if cells != width or len(parts) % 2 == 0 or not _LETTER_OR_DIGIT.search(line):
            yield place, next(split_rows(map(bytes.decode, chain([line], lines)), separator))


def gaps_to_tabs(text: str) -> str:
    return "\n".join(re.sub(r"[ \t]{2,}", "\t", line.strip(" \t")) for line in text.split("\n"))


def usual_width(rows: list[list[str]]) -> int:
    """The commonest number of cells, with the later rows settling a tie."""
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def named_separator(name: str) -> str:
    separator = _NAMES.get(str(name).lower(), str(name))
    if len(separator) != 1 or separator in '"\r\n' or not separator.isascii():
        raise SettingError(f"separator is {shown(name)}. Give one character, 'tab' or 'whitespace'.")
    return separator


def find_separator(lines: list[str], decimal: str | None) -> str:
    """The best separator for the first lines of a file. Of equally good ones, the earlier wins."""
    if stated := re.fullmatch(r'"?sep=([,;\t|])"?\s*', lines[0]):
        return stated[1]
    candidates = ["\t", ";", "|", ",", WIDE_GAPS, WHITESPACE]
    if decimal == "," and not any('"' in line for line in lines):
        candidates.remove(",")
    scores = {separator: _score(lines, separator) for separator in candidates}
    best = max(scores, key=scores.__getitem__)
    if best == "," and decimal is None:
        _refuse_lone_decimal_commas(lines)
    return best if scores[best] > 0 else ONE_COLUMN


def _score(lines: list[str], separator: str) -> float:
    try:
        rows = [row for row in split_rows(lines, separator) if not is_blank(row)]
    except DataError:
        return 0.0
    width = usual_width(rows) if rows else 0
    if width < 2 or (separator == WHITESPACE and _is_one_column_of_words(rows)):
        return 0.0
    even = [row for row in rows if len(row) == width]
    cells = [cell.strip() for row in even[-20:] for cell in row[:50]]
    sense = [_sense(cell) for cell in cells if cell]
    # Uneven rows weigh heavily: a few of them are what tells doubled tabs from missing cells.
    return (len(even) / len(rows)) ** 2 * sum(sense) / max(len(sense), 1)


def _sense(cell: str) -> float:
    if cell.lower() in NO_NUMBER or read_number(cell):
        return 1.0
    return 0.2 if _RUN_TOGETHER.search(cell) else 0.8


def _is_one_column_of_words(rows: list[list[str]]) -> bool:
    """Such as a column of "12 kg" or "New York" under a one-word name."""
    return len(rows[0]) == 1 and usual_width(rows) == 2 and not read_number(rows[-1][-1])


def _refuse_lone_decimal_commas(lines: list[str]) -> None:
    filled = [line.strip() for line in lines if line.strip()]
    if "," not in filled[0] and all(re.fullmatch(r"-?[0-9]+(,[0-9]+)?", line) for line in filled[1:]):
        raise DataError(
            f"{shown(filled[-1])} could be one number with a decimal comma, or two columns. "
            f"For one column give {option('decimal', ',')}; for two, {option('decimal', '.')}."
        )
