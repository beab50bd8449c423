"""From a table's text to a DataFrame: the first rows settle the form, and pandas parses the rest."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from neuronet.core.arrays import counted
from neuronet.data.tables import dialects
from neuronet.data.tables.cells import decimal_mark, is_blank, read_number
from neuronet.data.tables.columns import ColumnReader, ambiguous, distinct_names
from neuronet.data.tables.dates import with_dates
from neuronet.data.tables.layout import Layout, find_layout, is_footer
from neuronet.data.tables.names import find_column
from neuronet.data.tables.options import MAX_CELLS, MAX_COLUMNS, ReadOptions, option
from neuronet.errors import DataError, LimitError, shown

if TYPE_CHECKING:
    import pandas as pd

_SAMPLE_LINES = 300
_COMMON_GAPS = ["", "NA", "?", "NaN", "nan", "N/A", "n/a", "#N/A", "null", "NULL"]


class TableText:
    """A table's text in UTF-8, with "\\n" ending its lines."""

    def __init__(self, content: bytes, options: ReadOptions) -> None:
        self.content, self.options = content, options
        self.notes: list[str] = []
        self.separator = self._find_separator()
        self._drop_comments()
        self._drop_footer()
        self.layout = self._find_layout()

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        body = self._body()
        sample = list(islice(self._rows(body), _SAMPLE_LINES))
        mark = self.options.get("decimal") or self._find_decimal_mark(sample)
        plain = self._plain_columns(sample, mark or ".")
        raw, blank = self._parse_checked(body, plain, mark or ".")

        names = self._names(raw, len(blank))
        chosen = self.options.get("text_columns") or ()
        as_text = set(
            filter(chosen, names.values()) if callable(chosen) else (find_column(names.values(), n) for n in chosen)
        )
        # A column is parsed again as text if its numbers turned out not to be plain, or are labels.
        if again := {i for i in plain if raw[i].dtype.kind not in "iuf" or names.get(i) in as_text}:
            raw = self._parse(body, raw.shape[1], plain - again, mark or ".")
        raw = raw.drop(index=blank) if blank else raw
        raw.index += self.layout.start + 1

        reader = ColumnReader(decimal=self.options.get("decimal"), likely_decimal=mark)
        columns = {name: reader.read(raw[i].rename(name), as_text=name in as_text) for i, name in names.items()}
        table = self._with_row_names(pd.DataFrame(columns, copy=False).reset_index(drop=True), min(names))
        table = with_dates(table, self.options.get("date_order"), text_columns=as_text)
        table.attrs["notes"] = self.notes + reader.notes
        return table

    def _lines(self) -> list[str]:
        """The first lines, down to a fair sample of those that are not blank."""
        lines: list[str] = []
        filled = size = 0
        for line in io.BytesIO(self.content):
            lines.append(line.decode())
            if len(lines) > (self.options.get("skip_rows") or 0):
                filled, size = filled + bool(line.strip(b" ,;\t\n")), size + len(line)
            if filled >= _SAMPLE_LINES or size > 4_000_000:
                break
        if not filled:
            raise DataError("It holds no rows. Check that it is the right file, and that it was saved.")
        return lines

    def _rows(self, content: bytes) -> Iterator[list[str]]:
        return dialects.split_rows(map(bytes.decode, io.BytesIO(content)), self.separator)

    def _find_separator(self) -> str:
        if given := self.options.get("separator"):
            return dialects.named_separator(given)
        lines = self._lines()[self.options.get("skip_rows") or 0 :]
        uncommented = [line for line in lines if not line.startswith(("# ", "% ", "// ", "```"))]
        separator = dialects.find_separator(uncommented or lines, self.options.get("decimal"))
        if separator != dialects.WIDE_GAPS:
            return separator
        self.content = dialects.gaps_to_tabs(self.content.decode()).encode()
        return "\t"

    def _drop_comments(self) -> None:
        """Blank out code fences, Excel's "sep=;" and comments. One above the data may be the header."""
        top = re.match(rb'\s*(?:"?sep=.*\n)?(?:#.*\n|\n)*', self.content)
        end = top.end() if top else 0
        comment = rb"^(?:```.*|(?:#|%%|//) [^\n%b]*)$" % re.escape(self.separator.strip(" ").encode())
        if self.content.find(b"#", end) >= 0 or b"`" in self.content or self.content.startswith((b"%", b"//")):
            self.content = self.content[:end] + re.sub(comment, b"", self.content[end:], flags=re.MULTILINE)
        if end:
            self.content = re.sub(rb'\A"?sep=.*', b"", self.content)

    def _drop_footer(self) -> None:
        rows = [row for row in dialects.split_rows(self._lines(), self.separator) if not is_blank(row)]
        width = dialects.usual_width(rows) if rows else 0
        start = max(0, len(self.content) - 100_000)
        lines = self.content[start:].split(b"\n")
        for _ in range(10):
            while lines and not lines[-1].strip(b' \t"' + self.separator.encode()):
                lines.pop()
            if len(lines) < 3 or lines[-1].count(b'"') % 2:
                break
            earlier = b"\n".join(lines[1:-1]).decode(errors="ignore")
            row = next(self._rows(lines[-1]))
            if is_blank(row) or not is_footer(row, width, earlier):
                break
            self.notes.append(f"Skipped a row below the data: {shown(lines.pop().decode())}.")
        self.content = self.content[: start + len(b"\n".join(lines))]

    def _find_layout(self) -> Layout:
        sample = list(dialects.split_rows(self._lines(), self.separator))
        header, skip_rows = self.options.get("header"), self.options.get("skip_rows")
        if all(map(is_blank, sample[skip_rows or 0 :])):
            raise DataError("It holds no rows. Check that it is the right file, and that it was saved.")
        if (widest := max(map(len, sample))) > MAX_COLUMNS:
            raise LimitError(f"It has {widest:,} columns; the limit is {MAX_COLUMNS:,}. Each row is one sample.")
        layout = find_layout(sample, header, skip_rows)
        if layout.skipped:
            first = " ".join(sample[layout.skipped[0]]).strip()
            self.notes.append(f"Skipped {counted(len(layout.skipped), 'row')} above the data: {shown(first)}.")
        if layout.names is None and header is None:
            self.notes.append("Found no header, so the columns are called column1, column2 and so on.")
        return layout

    def _body(self) -> bytes:
        file = io.BytesIO(self.content)
        for _ in islice(dialects.split_rows(map(bytes.decode, file), self.separator), self.layout.start):
            pass
        self.content = body = file.read()  # The rest is no longer needed, and may be large.
        if not body:
            raise DataError("It has a header but no rows of data. If its only row is data, give --no-header.")
        return body

    def _find_decimal_mark(self, sample: list[list[str]]) -> str | None:
        numbers = {cell: read_number(cell) for row in sample[:: 1 + self.layout.width // 30] for cell in row}
        mark = decimal_mark(numbers.values())
        if mark is None and self.separator == ";":  # Where semicolons are usual, so are points between thousands.
            for cell, number in numbers.items():
                if number and "." in cell:
                    raise ambiguous("A cell", cell, number)
        return mark

    def _plain_columns(self, sample: list[list[str]], mark: str) -> set[int]:
        """The columns that pandas can turn into numbers by itself, at full speed."""
        plain = re.compile(rf"\s*(?:[-+]?[0-9{mark}]+(?:[eE][-+]?[0-9]+)?)?\s*")
        columns = zip(*(row for row in sample[:30] if len(row) == self.layout.width), strict=True)
        return {i for i, cells in enumerate(columns) if all(c in _COMMON_GAPS or plain.fullmatch(c) for c in cells)}

    def _parse_checked(self, body: bytes, plain: set[int], mark: str) -> tuple[pd.DataFrame, list[int]]:
        """The cells, and which rows are blank."""
        width, lines = self.layout.width, body.count(b"\n") + 1
        _check_cells(lines * width)
        if dialects.has_even_rows(body, self.separator, width):
            raw = self._parse(body, width, plain, mark)
            return raw, self._check_rows(body)[1] if raw[raw[0].isna()].isna().all(axis=1).any() else []
        widest, blank = self._check_rows(body)
        _check_cells(lines * widest)
        return self._parse(body, widest, plain, mark), blank

    def _check_rows(self, body: bytes) -> tuple[int, list[int]]:
        """The most cells in a row, and which rows are blank. pandas would pad a short row in silence."""
        width = widest = self.layout.width
        needed = len(self.layout.names or []) or width
        blank = []
        for place, row in dialects.unusual_rows(body, self.separator, width):
            widest = max(widest, len(row))
            if is_blank(row):
                blank.append(place)
            elif len(row) < min(width, needed) or not is_blank(row[width:]):
                raise DataError(
                    f"Row {self.layout.start + place + 1} has {counted(len(row), 'cell')}, but most have "
                    f"{width}: {shown(self.separator.join(row))}. Write NA for a missing value, and put "
                    "quotation marks around text that holds the separator. If the cells are split wrongly, "
                    "give --separator; if the table starts lower down, --skip-rows."
                )
        return widest, blank

    def _parse(self, body: bytes, width: int, plain: set[int], mark: str) -> pd.DataFrame:
        import pandas as pd

        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                return pd.read_csv(
                    io.BytesIO(body),
                    sep=r"\s+" if self.separator == dialects.WHITESPACE else self.separator,
                    names=range(width),
                    dtype={i: object for i in range(width) if i not in plain},
                    decimal=mark,
                    na_values=_COMMON_GAPS,
                    keep_default_na=False,
                    skip_blank_lines=False,
                    skipinitialspace=True,
                )
        except ValueError as error:
            raise DataError(
                f"Its cells cannot be told apart ({shown(error, 120)}). Look for a quotation mark that is "
                "never closed, or give --separator (separator=)."
            ) from error

    def _names(self, raw: pd.DataFrame, blank_rows: int) -> dict[int, str]:
        """The name for each column's place. Columns with neither a name nor values are left out."""
        header = self.layout.names or []
        if not is_blank(header[raw.shape[1] :]) or 0 < len(header) < self.layout.width - 1:
            raise DataError(
                f"The header has {counted(len(header), 'name')}, but rows have {self.layout.width} cells. "
                f"Correct the header, or skip it: --skip-rows with {option('header', False)}."
            )
        given = [*header, *[""] * raw.shape[1]]
        kept = [i for i in range(raw.shape[1]) if given[i] or raw[i].notna().any()]
        if not kept or len(raw) == blank_rows:
            raise DataError("Every cell is empty or missing. Check that it is the right file.")
        return dict(zip(kept, distinct_names([given[i] for i in kept]), strict=True))

    def _with_row_names(self, table: pd.DataFrame, first_place: int) -> pd.DataFrame:
        """R and pandas write each row's name first, in a column that has no name of its own."""
        header: Sequence[str] = self.layout.names or []
        first = table.iloc[:, 0]
        is_unnamed = len(header) > first_place and not header[first_place] and table.shape[1] > 1
        if not (is_unnamed and first.dtype.kind != "f" and first.is_unique):
            return table
        self.notes.append("Took the first column, which has no name, for the names of the rows.")
        return table.set_index(first.name).rename_axis(None)


def _check_cells(cells: int) -> None:
    if cells > MAX_CELLS:
        raise LimitError(f"It has {cells:,} cells; the limit is {MAX_CELLS:,}. Use a part of it.")
