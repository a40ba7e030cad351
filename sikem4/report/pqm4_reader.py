"""Read pqm4's benchmarks.csv, also after a spreadsheet has saved it, and its benchmarks.md."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sikem4.catalog.primitives import KEM, PRIMITIVES, Primitive
from sikem4.errors import UserError
from sikem4.records import OWN_LIBRARY
from sikem4.report.pqm4_writer import CAPTION_SEPARATOR, SIZE_HEADS, SPEED_TITLE, headings
from sikem4.report.results import Origin, Result
from sikem4.report.spreadsheet import Row, Sheet, read_text
from sikem4.report.table import csv_text

_STATISTICS = ("mean", "min", "max")
_BY_HEADING = {primitive.heading.lower(): primitive for primitive in PRIMITIVES.values()}
_CAPTION = re.compile(
    CAPTION_SEPARATOR.join(
        ("(modelled|measured|no) cycles", "(.*?)", "(?:([0-9]{1,4}) MHz|no clock)", "(.*?)(?: / common library (.*))?")
    ),
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Section:
    """One table of the file: whose figures it holds, which ones, and where."""

    origin: Origin
    primitive: Primitive
    figure: str | None  # None for hashing and seconds, which no comparison needs
    head: Row
    columns: dict[str, int]


def read(path: Path, source: str | None = None) -> list[Result]:
    return parse(sheet_of(path, read_text(path)), source or path.name)


def sheet_of(path: Path, text: str) -> Sheet:
    is_markdown = re.search(r"(?<![^\r\n])\| *scheme *\| *implementation *\|", text, re.IGNORECASE)
    return Sheet(path, _markdown_as_csv(path, text) if is_markdown else text)


def parse(sheet: Sheet, source: str) -> list[Result]:
    """The file's schemes. Board and clock stay unknown unless `sikem4 convert` wrote them into its caption."""
    results: dict[tuple[Origin, str, str, Primitive], Result] = {}
    seen: dict[tuple[object, ...], tuple[int, list[int | None]]] = {}
    rows = []
    for section, row in _data_rows(sheet, source):
        sheet.check_width(section.head, row, last_needed=len(section.head.cells) - 1)
        rows += [(section, row)] if section.figure else []
    cased = _told_apart_by_case(sheet, rows)
    for section, row in rows:
        scheme, implementation, runs = _names(sheet, section, row)
        if (scheme.lower(), implementation.lower()) not in cased:
            scheme, implementation = scheme.lower(), implementation.lower()
        names, primitive = (section.origin, scheme, implementation), section.primitive
        if section.figure == "flash":  # its heads are the same for all primitives, and its title may be gone
            primitive = next((p for p in (primitive, *PRIMITIVES.values()) if (*names, p) in results), primitive)
        key, values = (*names, primitive), _values(sheet, section, row)
        line, earlier = seen.setdefault((*key, section.figure), (row.line, values))
        if earlier != values:
            raise sheet.error(row.line, f"{scheme}/{implementation} has other figures on line {line}; keep one row")
        result = results.get(key) or Result(scheme, implementation, section.origin, primitive=primitive)
        if section.figure == "cycles":
            result = replace(result, runs=runs, ranges=_ranges(sheet, section, row))
        results[key] = _with_figure(result, section.figure, values)
    if not results:
        raise UserError(f"{sheet.path} holds no cycles, stack or size of any scheme under pqm4's column heads")
    return list(results.values())


def _names(sheet: Sheet, section: _Section, row: Row) -> tuple[str, str, int | None]:
    """The scheme, the implementation, and the number of runs that pqm4 adds to the former."""
    scheme, implementation = sheet.names(row, section.columns)
    if counted := re.fullmatch(r"(.+?) *\(([0-9][0-9., ']{0,20}) executions?\)", scheme, re.IGNORECASE):
        return counted[1], implementation, int(re.sub("[^0-9]", "", counted[2])) or None
    return scheme, implementation, None


def _told_apart_by_case(sheet: Sheet, rows: Sequence[tuple[_Section, Row]]) -> set[tuple[str, ...]]:
    """The names that one table spells in two ways, such as Toy and toy. Elsewhere, letter case means nothing."""
    spellings = {(section.head.line, *_names(sheet, section, row)[:2]) for section, row in rows}
    counts = Counter((line, scheme.lower(), implementation.lower()) for line, scheme, implementation in spellings)
    return {key[1:] for key, count in counts.items() if count > 1}


def _markdown_as_csv(path: Path, text: str) -> str:
    """Line for line, so that messages name the right one."""

    def cells(line: str) -> Iterator[str]:
        if line.startswith(">"):
            yield from (SPEED_TITLE, line[1:])
        elif not line.startswith("|"):
            yield line.lstrip("# ")
        elif line.strip("|-: "):
            for cell in map(str.strip, re.findall(r"(?:\\.|[^|\\])+", line)):
                if cell.lower().endswith("[cycles]"):
                    yield from (f"{cell} ({what})" for what in _STATISTICS)
                else:
                    cycles = re.fullmatch(r"AVG: (\S+) <br /> MIN: (\S+) <br /> MAX: (\S+)", cell, re.IGNORECASE)
                    yield from cycles.groups() if cycles else [cell]

    lines = [line.strip() for line in io.StringIO(text, newline=None)]
    if lines[-1].startswith("|") and not lines[-1].endswith("|"):
        raise UserError(f"{path}, line {len(lines)}: the file ends in the middle of this row")
    converted, rows = io.StringIO(), map(cells, lines)
    csv.writer(converted).writerows([csv_text(re.sub(r"\\(.)", r"\1", cell)) for cell in row] for row in rows)
    return converted.getvalue()


def _words(head: str) -> str:
    return " ".join(re.findall("[a-z]+|%", head.lower()))


def _required(figure: str, primitive: Primitive) -> list[str]:
    if figure == "flash":
        return list(SIZE_HEADS[:2])
    return [f"{name} {'[cycles] (mean)' if figure == 'cycles' else '[bytes]'}" for name in headings(primitive)]


def _data_rows(sheet: Sheet, source: str) -> Iterator[tuple[_Section, Row]]:
    origin, primitive, section, headless = Origin(source), KEM, None, []
    for row in sheet.rows:
        title, *rest = sorted(filter(None, row.cells), key=lambda cell: not _is_title(cell))
        if row.is_head:
            section = _section(sheet, origin, primitive, row)
        elif _is_title(title) and not row.has_figures:
            section, primitive = None, _BY_HEADING.get(title.lower(), KEM)
            if title.lower() == SPEED_TITLE.lower():
                origin = _origin(source, rest)
        elif not section:
            headless.append(row)
        elif not sheet.is_remark(row):
            yield section, row
    sheet.check_placed(headless)


def _is_title(cell: str) -> bool:
    return cell.lower().endswith((" evaluation", " schemes"))


def _origin(source: str, caption: Sequence[str]) -> Origin:
    found = _CAPTION.fullmatch(caption[0]) if caption else None
    if not found:
        return Origin(source)
    timing = "none" if found[1].lower() == "no" else found[1].lower()
    compiler, _, flags = f"{found[4]} ".partition(CAPTION_SEPARATOR)
    clock_mhz = int(found[3] or 0) or None
    return Origin(source, found[2], clock_mhz, timing, compiler.strip(), flags.strip(), found[5] or OWN_LIBRARY)


def _section(sheet: Sheet, origin: Origin, titled: Primitive, head: Row) -> _Section:
    heads = [_words(cell) for cell in head.cells]

    def matches(primitive: Primitive) -> int:
        return sum(words.startswith(f"{_words(name)} ") for name in headings(primitive) for words in heads)

    primitive = max((titled, *PRIMITIVES.values()), key=matches)
    columns = {words: column for column, words in enumerate(heads)}
    for figure in ("cycles", "stack", "flash"):
        counts = {name: heads.count(_words(name)) for name in _required(figure, primitive)}
        if any(counts.values()):
            for name, count in counts.items():
                if count != 1:
                    raise sheet.error(head.line, f"expected one column {name!r}, found {count}")
            return _Section(origin, primitive, figure, head, columns)
    if not any(words.endswith((" %", " s")) for words in heads):
        raise sheet.error(head.line, f"these are not pqm4's column heads, such as {_required('cycles', KEM)[0]!r}")
    return _Section(origin, primitive, None, head, columns)


def _count(sheet: Sheet, section: _Section, row: Row, head: str) -> int | None:
    column = section.columns.get(_words(head))
    return None if column is None else sheet.count(row, column)


def _values(sheet: Sheet, section: _Section, row: Row) -> list[int | None]:
    return [_count(sheet, section, row, head) for head in _required(str(section.figure), section.primitive)]


def _ranges(sheet: Sheet, section: _Section, row: Row) -> tuple[tuple[int, int], ...]:
    """Each operation's least and most cycles, if all are there. They give away cells that have slipped."""
    ranges = []
    for name in headings(section.primitive):
        mean, low, high = (_count(sheet, section, row, f"{name} [cycles] ({what})") for what in _STATISTICS)
        if mean is not None and not (low or 0) <= mean <= (mean if high is None else high):
            raise sheet.error(row.line, f"the mean cycles of {name} are not between the minimum and the maximum")
        ranges += [] if low is None or high is None else [(low, high)]
    return tuple(ranges) if len(ranges) == len(section.primitive.operations) else ()


def _with_figure(result: Result, figure: str | None, values: Sequence[int | None]) -> Result:
    if figure == "cycles":
        return replace(result, cycles=tuple(values))
    if figure == "stack":
        return replace(result, stack=tuple(values))
    return replace(result, flash=None if None in values else sum(filter(None, values)))
