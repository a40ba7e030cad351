"""Read the KEMs' figures from a benchmarks.csv of pqm4's, also after a spreadsheet has saved it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sikem4.errors import UserError
from sikem4.report.pqm4_writer import CAPTION_SEPARATOR, KEM_OPERATIONS, SIZE_HEADS, SPEED_TITLE
from sikem4.report.results import Origin, Result
from sikem4.report.spreadsheet import SEPARATORS, Row, Sheet

# The columns that each table must have. Those of signatures and of hashing match none, and are skipped.
_REQUIRED = {
    "cycles": [f"{operation} [cycles] (mean)" for operation in KEM_OPERATIONS],
    "stack": [f"{operation} [bytes]" for operation in KEM_OPERATIONS],
    "flash": list(SIZE_HEADS[:2]),
}
_TOTALS = {"total", "sum", "average", "mean"}


@dataclass(frozen=True)
class _Section:
    """One table of the file: whose figures it holds, which ones, and where."""

    origin: Origin
    figure: str
    head: Row
    columns: dict[str, int]

    def column(self, head: str) -> int | None:
        return self.columns.get(_words(head))


def read(path: Path, source: str | None = None) -> list[Result]:
    """The file's KEMs. Board and clock stay unknown unless `sikem4 convert` wrote them into its caption."""
    sheet = Sheet(path)
    results: dict[tuple[Origin, str, str], Result] = {}
    seen: dict[tuple[Origin, str, str, str], tuple[int, list[int | None]]] = {}
    for section, row in _data_rows(sheet, source or path.name):
        scheme = re.sub(r"\s*\([0-9., ']+ executions?\)$", "", row[section.columns["scheme"]])
        implementation = row[section.columns["implementation"]]
        if scheme in _TOTALS and not implementation:
            continue
        if not (scheme and implementation):
            raise sheet.error(row.line, "the scheme or the implementation is missing")
        values = _values(sheet, section, row)
        key = (section.origin, scheme, implementation)
        line, earlier = seen.setdefault((*key, section.figure), (row.line, values))
        if earlier != values:
            raise sheet.error(row.line, f"{scheme}/{implementation} has other figures on line {line}; keep one row")
        result = results.get(key, Result(scheme, implementation, section.origin))
        results[key] = _with_figure(result, section.figure, values)
    if not results:
        raise UserError(f"{path} holds no cycles, stack or size of any KEM under pqm4's column heads")
    return list(results.values())


def _words(head: str) -> str:
    return " ".join(re.findall("[a-z]+|%", head.lower()))


def _data_rows(sheet: Sheet, source: str) -> Iterator[tuple[_Section, Row]]:
    origin, section, among_signatures = Origin(source), None, False
    for row in sheet.rows:
        cells = [cell for cell in row.cells if cell]
        title = cells[0].lower()
        if row.is_head:
            section = None if among_signatures else _section(sheet, origin, row)
        elif title.endswith((" evaluation", " schemes")) and not any(map(str.isdigit, cells)):
            section, among_signatures = None, title.startswith("signature")
            if title == SPEED_TITLE.lower():
                origin = _origin(source, cells[1:])
        elif len(cells) > 1:  # a lone cell is a remark
            if section:
                yield section, row
        elif re.search(f"([{SEPARATORS}] *[0-9]+){{3}}", title):
            raise sheet.error(row.line, "its figures stand in one cell; use one separator throughout the file")


def _origin(source: str, caption: Sequence[str]) -> Origin:
    pattern = CAPTION_SEPARATOR.join(
        ("(modelled|measured|no) cycles", "(.*?)", "(?:([0-9]{1,4}) MHz|no clock)", "(.*)")
    )
    found = re.fullmatch(pattern, caption[0], re.IGNORECASE) if caption else None
    if not found:
        return Origin(source)
    timing = "none" if found[1].lower() == "no" else found[1].lower()
    compiler, _, flags = found[4].partition(CAPTION_SEPARATOR)
    return Origin(source, found[2], int(found[3]) if found[3] else None, timing, compiler, flags)


def _section(sheet: Sheet, origin: Origin, head: Row) -> _Section | None:
    heads = [_words(cell) for cell in head.cells]
    if any(words.startswith(("sign", "verify")) for words in heads):
        return None
    for figure, required in _REQUIRED.items():
        counts = {name: heads.count(_words(name)) for name in required}
        if any(counts.values()):
            for name, count in counts.items():
                if count != 1:
                    raise sheet.error(head.line, f"expected one column {name!r}, found {count}")
            return _Section(origin, figure, head, {words: column for column, words in enumerate(heads)})
    if not any(words.endswith((" %", " s")) for words in heads):
        raise sheet.error(head.line, f"these are not pqm4's column heads, such as {_REQUIRED['cycles'][0]!r}")
    return None


def _values(sheet: Sheet, section: _Section, row: Row) -> list[int | None]:
    def count(head: str) -> int | None:
        column = section.column(head)
        return None if column is None else sheet.count(row, column)

    sheet.check_width(section.head, row)
    # The redundant columns give away cells that have slipped or been misread.
    if section.figure == "cycles":
        for name in KEM_OPERATIONS:
            low, mean, high = (count(f"{name} [cycles] ({what})") for what in ("min", "mean", "max"))
            if mean is not None and not (low or 0) <= mean <= (mean if high is None else high):
                raise sheet.error(row.line, f"the mean cycles of {name} are not between the minimum and the maximum")
    return [count(head) for head in _REQUIRED[section.figure]]


def _with_figure(result: Result, figure: str, values: Sequence[int | None]) -> Result:
    if figure == "cycles":
        return replace(result, cycles=tuple(values))
    if figure == "stack":
        return replace(result, stack=tuple(values))
    return replace(result, flash=None if None in values else sum(filter(None, values)))
