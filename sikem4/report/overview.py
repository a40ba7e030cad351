"""Our results beside the published figures of the same parameter sets."""

from collections.abc import Iterable, Sequence

from sikem4.records import Record
from sikem4.report import cited
from sikem4.report.results import OPERATIONS, STANDARD_CLOCK_MHZ, Origin, Result, group_by, pool
from sikem4.report.table import Cell, Column, Number, Table, as_text, significant


def summary(records: Iterable[Record]) -> str:
    """The text that ends a benchmark run."""
    return "\n".join(map(as_text, tables(pool(records)))).rstrip("\n")


def tables(results: Iterable[Result]) -> list[Table]:
    """One table for each set of conditions."""
    return [_table(origin, alike) for origin, alike in group_by(results, lambda result: result.origin).items()]


def headline(results: Sequence[Result]) -> Table:
    """A short table for a front page, of results that share their conditions."""
    origin = results[0].origin
    columns = [
        Column("Set"),
        Column("Implementation"),
        *(Column(operation.capitalize(), "M cycles") for operation in OPERATIONS),
        Column("Speed-up"),
        Column("Stack", "bytes"),
        Column("Flash", "bytes"),
    ]
    rows: list[list[Cell]] = []
    for scheme, own in group_by(results, lambda result: result.scheme).items():
        best = [rival for rival in cited.published(scheme, origin.clock_mhz) if rival.origin == cited.PQM4_2022]
        for result in (*best, *(result for result in own if result.implementation != "ref")):
            millions = [None if n is None else Number(n, f"{n / 1e6:,.1f}") for n in result.cycles]
            speed_up = _speed_up(result) if result.origin == origin else None
            rows.append([scheme, _label(result, origin), *millions, speed_up, result.peak_stack, result.flash])
    note = (
        f"Ours: {origin.describe()}. pqm4 2022: measured on an {cited.PQM4_2022.place}. "
        "Speed-up is per operation; stack is the largest of the three."
    )
    return Table("", columns, rows, [note])


def _table(origin: Origin, alike: Sequence[Result]) -> Table:
    has_cycles = any(any(result.cycles) for result in alike)
    has_seconds = has_cycles and origin.clock_mhz not in (None, STANDARD_CLOCK_MHZ)
    has_speed_up = any(any(cited.speed_up(result)) for result in alike)

    def cells(result: Result) -> dict[Column, Cell]:
        row: dict[Column, Cell] = {Column("Scheme"): result.scheme, Column("Implementation"): _label(result, origin)}
        if has_cycles:
            row.update(zip((Column(name, "cycles") for name in OPERATIONS), result.cycles, strict=True))
        if has_seconds:
            seconds = map(significant, result.seconds)
            row.update(zip((Column(name, "s") for name in OPERATIONS), seconds, strict=True))
        if has_speed_up:
            row[Column("Speed-up", "each operation")] = _speed_up(result) if result.origin == origin else None
        row.update(zip((Column(name, "stack") for name in OPERATIONS), result.stack, strict=True))
        return row | {Column("Flash", "bytes"): result.flash}

    shown = [
        result
        for scheme, own in group_by(alike, lambda result: result.scheme).items()
        for result in (*cited.published(scheme, origin.clock_mhz or STANDARD_CLOCK_MHZ), *own)
    ]
    notes = ["Stack is in bytes."]
    if len(shown) > len(alike):
        notes[0] += f" Rows with a source in brackets were measured on an {cited.PAPER.board} and published."
    if has_speed_up:
        notes.append("Speed-up is over the fastest published row, for key generation, encapsulation and decapsulation.")
    rows = [cells(result) for result in shown]
    modelled = {index for index, result in enumerate(shown) if result.origin.modelled}
    return Table(f"Ours: {origin.describe()}", list(rows[0]), [list(row.values()) for row in rows], notes, modelled)


def _label(result: Result, ours: Origin) -> str:
    return result.implementation if result.origin == ours else f"{result.implementation} ({result.origin.source})"


def _speed_up(result: Result) -> Number | None:
    ratios = [ratio for ratio in cited.speed_up(result) if ratio]
    return Number(min(ratios), " ".join(f"{ratio:.2f}x" for ratio in ratios)) if ratios else None
