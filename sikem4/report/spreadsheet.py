"""CSV files as spreadsheets save them: any usual separator and way of writing whole numbers."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sikem4.errors import UserError
from sikem4.files import decode, read_limited
from sikem4.records import MAX_TEXT
from sikem4.report.table import from_csv_text

MAX_BYTES = 8 << 20
MAX_COLUMNS = 16_384  # as in a spreadsheet
SEPARATORS = ",;\t|"
NAME_COLUMNS = ("scheme", "implementation")

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_BLANKS = {"", "-", "\N{EN DASH}", "\N{EM DASH}", "na", "n/a", "#n/a", "unknown"}
_MAX_NUMBER_LENGTH = 40
_NUMBER = re.compile(r"[0-9][0-9.,' \N{RIGHT SINGLE QUOTATION MARK}]*(?:[eE]\+?[0-9]+)?%?")
_NAME = re.compile(r"[^ ]+(?: \(.*)?")  # pqm4 adds the count of executions
_BREAKS_OFF = "the file ends in the middle of this row; if the row is whole, end its line"
_TOTALS = {"total", "totals", "sum", "average", "mean"}
# No-break and thin spaces, and full-width forms. NFKC would also make 106 of a 10 with a raised 6.
_PLAIN_FORMS = dict.fromkeys((0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000), " ") | {
    0xFEE0 + code: chr(code) for code in range(0x21, 0x7F)
}
_OTHER_MARK = {".": ",", ",": "."}


@dataclass(frozen=True)
class Row:
    """The trimmed cells of one row, each on one line. Indexing gives lower case, and a blank past the end."""

    line: int
    cells: Sequence[str]

    def __getitem__(self, column: int) -> str:
        return self.text(column).lower()

    def text(self, column: int) -> str:
        return from_csv_text(self.cells[column]) if column < len(self.cells) else ""

    @property
    def is_head(self) -> bool:
        return set(NAME_COLUMNS) <= {cell.lower() for cell in self.cells}

    @property
    def has_figures(self) -> bool:
        """Whether this looks like a table's row, with two names and a number, rather than a title or a remark."""
        texts = [cell for cell in self.cells if cell and not _NUMBER.fullmatch(cell)]
        numbers = sum(map(bool, self.cells)) - len(texts)
        names = texts if numbers > 2 else [text for text in texts if _NAME.fullmatch(text)]
        return numbers > 0 and len(names) >= len(NAME_COLUMNS)

    @property
    def is_remark(self) -> bool:
        """A lone cell, or a line of totals."""
        cells = [cell for cell in self.cells if cell]
        return len(cells) == 1 or (cells[0].lower().rstrip(":") in _TOTALS and not self.has_figures)


class Sheet:
    """The rows that are not blank, of a file whose tables each start with a row of column heads."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        lines = list(io.StringIO(unicodedata.normalize("NFC", text).translate(_PLAIN_FORMS), newline=None))
        separator, width = self._find_head("".join(lines))
        self.rows = list(self._split(lines, separator, width))
        if not any(row.is_head for row in self.rows):
            raise UserError(f"{path}: the column heads stand inside quotation marks")
        self._open_ended = None if lines[-1].endswith("\n") else len(lines)
        self._decimal_marks, self._grouping_marks = _marks_in_use(cell for row in self.rows for cell in row.cells)
        if separator == "," and "," not in self._decimal_marks:
            self._grouping_marks.add(",")

    def tables(self) -> list[tuple[Row, list[Row]]]:
        """Each head with its rows, without remarks. A lone number stays: it may be a figure that lost its names."""

        def counts(row: Row) -> bool:
            return bool(_NUMBER.fullmatch("".join(row.cells))) or not self.is_remark(row)

        starts = [index for index, row in enumerate(self.rows) if row.is_head]
        self.check_placed(self.rows[: starts[0]])
        ends = [*starts[1:], len(self.rows)]
        return [
            (self.rows[start], list(filter(counts, self.rows[start + 1 : end])))
            for start, end in zip(starts, ends, strict=True)
        ]

    def is_remark(self, row: Row) -> bool:
        """A row that breaks off in its first cell, or has another separator, is a lone cell too, but no remark."""
        if row.is_remark and len(cells := list(filter(None, row.cells))) == 1:
            if Row(row.line, [part.strip(' "') for part in re.split(f"[{SEPARATORS}]", cells[0])]).has_figures:
                raise self.error(row.line, "its figures stand in one cell; use one separator throughout the file")
            if row.line == self._open_ended and len(row.cells) <= len(NAME_COLUMNS) and _NAME.fullmatch(cells[0]):
                raise self.error(row.line, _BREAKS_OFF)
        return row.is_remark

    def check_placed(self, headless: Iterable[Row]) -> None:
        """Refuse the rows with figures among these, which stand under no column heads."""
        if lost := [row for row in headless if row.has_figures]:
            more = f" and of {len(lost) - 1} more, up to line {lost[-1].line}," if len(lost) > 1 else ""
            raise self.error(
                lost[0].line,
                f"the figures of this row{more} stand under no column heads; "
                "put back the row that begins with Scheme and Implementation",
            )

    def columns(self, head: Row) -> dict[str, int]:
        """Where each head stands, by its name in lower case with underscores."""
        names = [(re.sub("[ -]+", "_", head[column]), column) for column in range(len(head.cells)) if head[column]]
        if len(dict(names)) < len(names):
            raise self.error(head.line, "a column head stands twice")
        return dict(names)

    def names(self, row: Row, columns: Mapping[str, int]) -> tuple[str, str]:
        scheme, implementation = (row.text(columns[name]) for name in NAME_COLUMNS)
        if not (scheme and implementation):
            raise self.error(row.line, "the scheme or the implementation is missing")
        return scheme, implementation

    def error(self, line: int, cause: str) -> UserError:
        return UserError(f"{self.path}, line {line}: {cause}")

    def check_width(self, head: Row, row: Row, last_needed: int) -> None:
        """Refuse a last row that breaks off, and a number under no head: that row's cells have probably slipped."""
        if row.line == self._open_ended and len(row.cells) <= last_needed:
            raise self.error(row.line, _BREAKS_OFF)
        for column, cell in enumerate(row.cells):
            if not head[column] and _NUMBER.fullmatch(cell):
                raise self.error(
                    row.line,
                    f"{cell!r} in column {column + 1} stands under no column head; "
                    "a number with thousands commas needs quotes",
                )

    def count(self, row: Row, column: int) -> int | None:
        """The whole number in a cell, or None if the cell is blank."""
        cell = row[column]
        if cell in _BLANKS:
            return None
        try:
            return self._parse_count(cell)
        except ValueError as cause:
            raise self.error(row.line, f"{cell[:_MAX_NUMBER_LENGTH]!r} in column {column + 1} {cause}") from None

    def _parse_count(self, cell: str) -> int:
        if len(cell) > _MAX_NUMBER_LENGTH:
            raise ValueError("is not a whole number")
        if scientific := re.fullmatch(r"([0-9])(?:[.,]([0-9]+))?e\+?([0-9]{1,2})", cell):
            first, rest, exponent = scientific[1], scientific[2] or "", int(scientific[3])
            if len(rest) < exponent:
                raise ValueError("has lost digits to scientific notation; format the column as whole numbers")
            return _whole(first + rest[:exponent], rest[exponent:])
        readings = _readings(cell)
        if not readings:
            raise ValueError("is not a whole number")
        if len(readings) == 1:
            return _whole(*readings.popitem()[1])
        # Like 6.208: the file's other numbers have to say what the mark is.
        mark = cell[-4]
        groups = mark in self._grouping_marks or _OTHER_MARK[mark] in self._decimal_marks
        if groups and not (mark in self._decimal_marks and cell.endswith("000")):
            return _whole(*readings[_OTHER_MARK[mark]])
        if not groups and mark in self._decimal_marks and cell.endswith("000"):
            return _whole(*readings[mark])
        raise ValueError(
            f"is ambiguous: {mark!r} may be a decimal mark or a thousands separator here; write plain digits"
        )

    def _find_head(self, text: str) -> tuple[str, int]:
        """The separator, and how many column heads the first table has."""
        unwrapped = re.sub('"[^"]*"', lambda quoted: quoted[0].replace("\n", " "), text)
        for line in f"{unwrapped}\n{text}".lower().split("\n"):  # a stray quotation mark spoils the former
            if all(name in line for name in NAME_COLUMNS):
                for separator in SEPARATORS:
                    if (row := _unquoted(line, separator)).is_head:
                        return separator, sum(map(bool, row.cells))
        raise UserError(f"{self.path}: no line holds the column heads Scheme and Implementation")

    def _split(self, lines: Sequence[str], separator: str, width: int) -> Iterator[Row]:
        unclosed = "a quotation mark that opens here is never closed"
        # Only a cell that is still open at the end takes in the added line.
        reader = csv.reader([*lines, "\n"], delimiter=separator, skipinitialspace=True)
        line = 1
        try:
            for cells in reader:
                if line <= len(lines) < reader.line_num:
                    raise self.error(line, unclosed)
                if reader.line_num > line and _takes_in_a_row(lines[line - 1 : reader.line_num], separator, width):
                    raise self.error(
                        line, f"a quotation mark that opens here takes in the table's rows up to line {reader.line_num}"
                    )
                if len(cells) > MAX_COLUMNS or max(map(len, cells), default=0) > MAX_TEXT:
                    raise self.error(line, f"a row may hold {MAX_COLUMNS} cells of {MAX_TEXT} characters at most")
                if any(cells := [" ".join(cell.split()) if "\n" in cell else cell.strip() for cell in cells]):
                    yield Row(line, cells)
                line = reader.line_num + 1
        except csv.Error as cause:
            raise self.error(line, unclosed if reader.line_num > line else f"not CSV ({cause})") from None


def read_text(path: Path) -> str:
    data = read_limited(path, MAX_BYTES)
    if data.startswith(_WORKBOOK_SIGNATURES):
        raise UserError(f"{path} is a workbook or an archive; save the sheet as CSV")
    return decode(data)


def _unquoted(line: str, separator: str) -> Row:
    return Row(0, [cell.strip(' \t\n"') for cell in line.split(separator)])


def _takes_in_a_row(lines: Sequence[str], separator: str, width: int) -> bool:
    """Whether the lines that quotation marks join into one row are several rows, with a stray mark in two of them.

    A cell of text may hold names and numbers too. But it ends at a separator, and no line of it is as wide as the
    table, or ends in the very column where the cell began, as it does between two ditto marks.
    """
    try:
        cells, is_sound = next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)), True
    except csv.Error:
        cells, is_sound = next(csv.reader(lines, delimiter=separator, skipinitialspace=True)), False
    for column, cell in enumerate(cells):
        inner = [_unquoted(line, separator) for line in cell.split("\n")] if "\n" in cell else []
        for row in inner:
            is_ditto = row is inner[-1] and len(row.cells) == column + 1 and not _NUMBER.fullmatch(row.cells[-1])
            if row.is_head or (row.has_figures and (len(row.cells) >= width or is_ditto or not is_sound)):
                return True
    return False


def _readings(cell: str) -> dict[str, tuple[str, str]]:
    """The digits before and after the decimal mark, for each mark under which the cell is a number."""
    readings: dict[str, tuple[str, str]] = {}
    for decimal, grouping in _OTHER_MARK.items():
        separator = f"[{grouping} '\N{RIGHT SINGLE QUOTATION MARK}]"
        grouped = f"[1-9][0-9]{{0,2}}(?:{separator}[0-9]{{2,3}})*{separator}[0-9]{{3}}"
        if number := re.fullmatch(f"([0-9]+|{grouped})(?:[{decimal}]([0-9]+))?", cell):
            reading = re.sub("[^0-9]", "", number[1]), number[2] or ""
            if reading not in readings.values():
                readings[decimal] = reading
    return readings


def _marks_in_use(cells: Iterable[str]) -> tuple[set[str], set[str]]:
    """The decimal marks and the thousands separators of the numbers that can be read in only one way."""
    decimal_marks, grouping_marks = set(), set()
    for cell in {cell.rstrip("% ") for cell in cells if len(cell) <= _MAX_NUMBER_LENGTH and not cell.isdigit()}:
        readings = _readings(cell)
        if len(readings) == 1:
            (decimal,) = readings
            decimal_marks |= {decimal} & set(cell)
            grouping_marks |= {_OTHER_MARK[decimal]} & set(cell)
    return decimal_marks, grouping_marks


def _whole(digits: str, decimals: str) -> int:
    if decimals.strip("0"):
        raise ValueError("is not a whole number")
    return int(digits)
