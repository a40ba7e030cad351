"""pqm4's benchmarks.md and benchmarks.csv, byte for byte.

Results that say where they came from get a caption beside the first title, and one set of tables per set-up.
"""

import csv
import io
import statistics
from collections.abc import Iterator, Sequence
from typing import Protocol

from sikem4.catalog.primitives import PRIMITIVES, Primitive
from sikem4.records import PQM4_SETUP, Kind, Row, Setup
from sikem4.report.results import BENCHMARK_CLOCKS, Origin, by_setup, truncated_mean
from sikem4.report.table import csv_text, escape_markdown, markdown_row

SPEED_TITLE = "Speed Evaluation"
CAPTION_SEPARATOR = " / "
SIZE_HEADS = (".text [bytes]", ".data [bytes]", ".bss [bytes]", "Total [bytes]")

_NAME_HEADS = ("Scheme", "Implementation")
_TITLES: dict[Kind, str] = {
    "speed": SPEED_TITLE,
    "stack": "Memory Evaluation",
    "hashing": "Hashing Evaluation",
    "size": "Size Evaluation",
}


class Dialect(Protocol):
    """How one file format writes lines and cells."""

    def title(self, text: str, level: int, caption: str = "") -> str: ...
    def heads(self, heads: Sequence[str]) -> str: ...
    def row(self, names: Sequence[str], figures: Sequence[str]) -> str: ...
    def speed_heads(self, operations: Sequence[str]) -> list[str]: ...
    def cycles(self, values: Sequence[int]) -> list[str]: ...
    def count(self, value: int) -> str: ...
    def percentage(self, share: float) -> str: ...


class Markdown:
    def title(self, text: str, level: int, caption: str = "") -> str:
        return f"{'#' * level} {text}\n" + (f"> {escape_markdown(caption)}\n" if caption else "")

    def heads(self, heads: Sequence[str]) -> str:
        return self.row((), heads) + self.row((), ["-" * len(head) for head in heads])

    def row(self, names: Sequence[str], figures: Sequence[str]) -> str:
        return markdown_row([*map(escape_markdown, names), *figures]) + "\n"

    def speed_heads(self, operations: Sequence[str]) -> list[str]:
        return [head.lower() for head in (*_NAME_HEADS, *(f"{operation} [cycles]" for operation in operations))]

    def cycles(self, values: Sequence[int]) -> list[str]:
        return [f"AVG: {truncated_mean(values):,} <br /> MIN: {min(values):,} <br /> MAX: {max(values):,}"]

    def count(self, value: int) -> str:
        return f"{value:,}"

    def percentage(self, share: float) -> str:
        return f"{share * 100:.1f}%"


class Csv:
    _FIELDS = 11

    def title(self, text: str, level: int, caption: str = "") -> str:
        return self.row((text, caption), ())

    def heads(self, heads: Sequence[str]) -> str:
        return self.row(heads, ())

    def row(self, names: Sequence[str], figures: Sequence[str]) -> str:
        cells = [*map(csv_text, names), *figures]
        line = io.StringIO()
        csv.writer(line, lineterminator="\n").writerow(cells + [""] * (self._FIELDS - len(cells)))
        return line.getvalue()

    def speed_heads(self, operations: Sequence[str]) -> list[str]:
        return [*_NAME_HEADS, *(f"{name} [cycles] ({what})" for name in operations for what in ("mean", "min", "max"))]

    def cycles(self, values: Sequence[int]) -> list[str]:
        return [str(value) for value in (truncated_mean(values), min(values), max(values))]

    def count(self, value: int) -> str:
        return str(value)

    def percentage(self, share: float) -> str:
        return f"{share * 100:.1f}"


DIALECTS: dict[str, Dialect] = {"md": Markdown(), "csv": Csv()}


def convert(dialect: Dialect, rows: Sequence[Row]) -> str:
    return "".join(line for setup, alike in by_setup(rows).items() for line in _tables(dialect, setup, alike))


def headings(primitive: Primitive) -> list[str]:
    return [operation.heading for operation in primitive.operations]


def _caption(setup: Setup) -> str:
    if setup == PQM4_SETUP:
        return ""
    origin = Origin.of(setup)
    timing = "no" if origin.timing == "none" else origin.timing
    clock = f"{origin.clock_mhz} MHz" if origin.clock_mhz else "no clock"
    facts = [f"{timing} cycles", origin.board, clock, origin.compiler, origin.flags]
    return CAPTION_SEPARATOR.join(map(str, [*facts, origin.foreign_library] if origin.foreign_library else facts))


def _tables(dialect: Dialect, setup: Setup, alike: Sequence[Row]) -> Iterator[str]:
    for kind, title in _TITLES.items():
        yield dialect.title(title, 1, _caption(setup) if kind == "speed" else "")
        for primitive in PRIMITIVES.values():
            yield dialect.title(primitive.heading, 2)
            yield dialect.heads(_heads(dialect, kind, headings(primitive)))
            for row in alike:
                if row.primitive is primitive and (values := row.samples(kind)):
                    name = f"{row.scheme} ({len(values[0])} executions)" if kind == "speed" else row.scheme
                    yield dialect.row((name, row.implementation_label), _figures(dialect, kind, values))
    if setup.clock_mhz and setup.clock_mhz not in BENCHMARK_CLOCKS:
        yield from _seconds(dialect, setup.clock_mhz, [row for row in alike if row.runs("speed")])


def _heads(dialect: Dialect, kind: Kind, operations: Sequence[str]) -> list[str]:
    if kind == "speed":
        return dialect.speed_heads(operations)
    if kind == "size":
        return [*_NAME_HEADS, *SIZE_HEADS]
    return [*_NAME_HEADS, *(f"{operation} [{'bytes' if kind == 'stack' else '%'}]" for operation in operations)]


def _figures(dialect: Dialect, kind: Kind, values: Sequence[Sequence[int]]) -> list[str]:
    if kind == "speed":
        return [cell for runs in values for cell in dialect.cycles(runs)]
    if kind == "hashing":
        return [
            dialect.percentage(statistics.mean(part / max(total, 1) for total, part in zip(totals, parts, strict=True)))
            for totals, parts in zip(values[::2], values[1::2], strict=True)
        ]
    return [dialect.count(max(runs)) for runs in values]


def _seconds(dialect: Dialect, clock_mhz: int, timed: Sequence[Row]) -> Iterator[str]:
    if timed:
        yield dialect.title("Time Evaluation", 1)
    for primitive in PRIMITIVES.values():
        if own := [row for row in timed if row.primitive is primitive]:
            yield dialect.title(primitive.heading, 2)
            yield dialect.heads([*_NAME_HEADS, *(f"{operation} [s]" for operation in headings(primitive))])
        for row in own:
            seconds = [f"{truncated_mean(runs) / (clock_mhz * 1e6):.6f}" for runs in row.samples("speed")]
            yield dialect.row((row.scheme, row.implementation_label), seconds)
