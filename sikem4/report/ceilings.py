"""Hold results against a file of ceilings."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sikem4.errors import UserError
from sikem4.report.results import FIGURES, Origin, Result
from sikem4.report.spreadsheet import NAME_COLUMNS, Sheet
from sikem4.report.table import Cell, Column, Number, Table


@dataclass(frozen=True)
class Check:
    name: str
    figure: str
    ceiling: int
    value: int | None
    origin: Origin | None

    @property
    def exceeded(self) -> bool:
        return self.value is not None and self.value > self.ceiling


def read(path: Path) -> dict[str, dict[str, int]]:
    """For each `scheme/implementation`, the figures that have a ceiling."""
    sheet = Sheet(path)
    head, *rows = sheet.rows[next(i for i, row in enumerate(sheet.rows) if row.is_head) :]
    columns = {head[i].replace(" ", "_"): i for i in range(len(head.cells)) if head[i]}
    # A misspelt head must not switch a ceiling off.
    for name, column in columns.items():
        if name not in (*NAME_COLUMNS, *FIGURES) and any(row[column][:1].isdigit() for row in rows):
            raise sheet.error(head.line, f"unknown column {name!r}; ceilings can be set on {', '.join(FIGURES)}")
    if len(columns) < sum(map(bool, head.cells)):
        raise sheet.error(head.line, "a column head stands twice")
    ceilings: dict[str, dict[str, int]] = {}
    for row in rows:
        sheet.check_width(head, row)
        names = [row[columns[name]] for name in NAME_COLUMNS]
        if not all(names):
            raise sheet.error(row.line, "the scheme or the implementation is missing")
        if (name := "/".join(names)) in ceilings:
            raise sheet.error(row.line, f"a second row for {name}")
        limits = {figure: sheet.count(row, columns[figure]) for figure in FIGURES if figure in columns}
        ceilings[name] = {figure: limit for figure, limit in limits.items() if limit is not None}
    if not any(ceilings.values()):
        raise UserError(f"{path} sets no ceiling")
    return ceilings


def check(ceilings: dict[str, dict[str, int]], results: Sequence[Result]) -> list[Check]:
    """Every ceiling against every result for it; a ceiling without a result gets a check without a value."""
    checks = []
    for name, limits in ceilings.items():
        for figure, ceiling in limits.items():
            found = [result for result in results if result.name.lower() == name and result.figures[figure] is not None]
            checks += [Check(name, figure, ceiling, result.figures[figure], result.origin) for result in found]
            if not found:
                checks.append(Check(name, figure, ceiling, None, None))
    return checks


def table(origin: Origin, checks: Sequence[Check]) -> Table:
    columns = [Column(title) for title in ("Implementation", "Figure", "Result", "Ceiling", "Share", "Verdict")]
    rows: list[list[Cell]] = []
    for each in checks:
        share = (each.value or 0) / each.ceiling if each.ceiling else None
        cells = each.value, each.ceiling, None if share is None else Number(share, f"{share:.1%}")
        rows.append([each.name, each.figure, *cells, "EXCEEDED" if each.exceeded else "ok"])
    return Table(f"Ceilings: {origin.describe()}", columns, rows)
