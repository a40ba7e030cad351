"""What has changed since earlier results."""

import csv
import json
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from sikem4 import records
from sikem4.errors import UserError
from sikem4.report import pqm4_reader
from sikem4.report.formats import JSON_VERSION, Document
from sikem4.report.results import FIGURES, OWN_SOURCE, Origin, Result, group_by, pool
from sikem4.report.spreadsheet import read_text
from sikem4.report.table import Cell, Column, Number, Table

_OWN_CSV_START = "level,scheme,implementation,"


@dataclass(frozen=True)
class Change:
    """One figure of a current result, then and now."""

    result: Result
    baseline: Origin
    figure: str
    before: int
    after: int

    @property
    def percent(self) -> float | None:
        return 100 * (self.after - self.before) / self.before if self.before else None

    def exceeds(self, threshold: Fraction) -> bool:
        return 100 * (self.after - self.before) > threshold * self.before


@dataclass(frozen=True)
class Difference:
    changes: Sequence[Change]
    only_before: Sequence[str]
    only_now: Sequence[str]
    threshold: Fraction  # in percent

    @property
    def regressions(self) -> list[Change]:
        return [change for change in self.changes if change.exceeds(self.threshold)]

    def verdict(self, change: Change) -> str:
        if change.exceeds(self.threshold):
            return "REGRESSED"
        return "same" if change.after == change.before else "better" if change.after < change.before else "tolerated"

    def document(self) -> Document:
        columns = [Column(title) for title in ("Implementation", "Figure", "Before", "Now", "Change", "Verdict")]
        changed = [change for change in self.changes if change.after != change.before]
        tables = [
            Table(f"Changes: {origin.describe()}", columns, [self._cells(change) for change in alike])
            for origin, alike in group_by(changed, lambda change: change.result.origin).items()
        ]
        rows: list[dict[str, str | float | None]] = [
            {
                "scheme": change.result.scheme,
                "implementation": change.result.implementation,
                "figure": change.figure,
                "before": change.before,
                "now": change.after,
                "percent": change.percent,
                "verdict": self.verdict(change),
                "conditions": change.result.origin.describe(),
            }
            for change in self.changes
        ]
        others = (c.baseline for c in self.changes if c.baseline.describe() != c.result.origin.describe())
        notes = [
            f"{len(changed)} of {len(self.changes)} figures changed; "
            f"{len(self.regressions)} grew by more than {float(self.threshold):g}%.",
            *(f"The baseline has {origin.describe()}." for origin in dict.fromkeys(others)),
            *(f"Only in the baseline: {name}." for name in self.only_before),
            *(f"Not in the baseline: {name}." for name in self.only_now),
        ]
        return Document(tables, rows, notes)

    def _cells(self, change: Change) -> list[Cell]:
        percent = None if change.percent is None else Number(change.percent, f"{change.percent:+.2f}%")
        return [change.result.name, change.figure, change.before, change.after, percent, self.verdict(change)]


def read(path: Path) -> list[Result]:
    """Earlier results: a folder of them, pqm4's CSV, or our own rows of `sikem4 compare` as JSON or CSV."""
    if path.is_dir():
        return pool(records.load(path))
    text = read_text(path)
    form = "json" if path.suffix.lower() == ".json" or text.lstrip().startswith("{") else "csv"
    if form == "csv" and not text.startswith(_OWN_CSV_START):
        return pqm4_reader.read(path)
    try:
        if form == "csv":
            rows = csv.DictReader(text.splitlines(), restval="")
            return [_from_json(_typed(row)) for row in rows if row["source"] == OWN_SOURCE]
        document = json.loads(text)
        if document["format"] != JSON_VERSION:
            raise ValueError(f"its format, {document['format']!r}, needs a newer sikem4")
        return [_from_json(row) for row in document["results"] if row["source"] == OWN_SOURCE]
    except (ValueError, LookupError, TypeError, RecursionError, csv.Error) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise UserError(f"{path} is not the output of `sikem4 compare --format {form}`: {cause}") from None


def difference(earlier: Sequence[Result], current: Sequence[Result], threshold: Fraction) -> Difference:
    changes, only_before, only_now, matched = [], [], [], set()
    for now in current:
        candidates = [old for old in earlier if old.name.lower() == now.name.lower() and _alike(old.origin, now.origin)]
        # A new compiler is a change worth seeing, unless the baseline has the same one too.
        candidates = [old for old in candidates if old.origin.compiler == now.origin.compiler] or candidates
        if not candidates:
            only_now.append(f"{now.name} ({now.origin.describe()})")
        matched.update(candidates)
        for old in candidates:
            pairs = {figure: (old.figures[figure], now.figures[figure]) for figure in FIGURES}
            changes += [
                Change(now, old.origin, f, a, b) for f, (a, b) in pairs.items() if a is not None and b is not None
            ]
            if lost := [figure for figure, (a, b) in pairs.items() if a is not None and b is None]:
                only_before.append(f"{', '.join(lost)} of {now.name}")
    only_before += [f"{old.name} ({old.origin.describe()})" for old in earlier if old not in matched]
    if not changes:
        raise UserError(
            "the baseline and the current results share no figure of one implementation on the same board, "
            "clock and flags, so nothing was compared"
        )
    return Difference(changes, only_before, only_now, threshold)


def _alike(first: Origin, second: Origin) -> bool:
    """Whether nothing known, the compiler apart, tells the two conditions apart."""
    pairs = [
        (first.timing, second.timing),
        (first.board, second.board),
        (first.clock_mhz, second.clock_mhz),
        (first.flags, second.flags),
    ]
    return all(a is None or b is None or str(a).lower() == str(b).lower() for a, b in pairs)


def _typed(row: dict[str, str]) -> dict[str, str | int | None]:
    """A row of our CSV as our JSON has it."""
    texts = ("scheme", "implementation", "board", "timing", "compiler", "flags")
    numbers = {name: int(row[name]) if row[name] else None for name in (*FIGURES, "clock_mhz")}
    return {name: row[name].removeprefix("'") or None for name in texts} | numbers


def _from_json(row: Any) -> Result:
    def field(name: str, kind: type, *, optional: bool = True) -> Any:
        if type(row[name]) is not kind and not (optional and row[name] is None):
            raise ValueError(f"{row[name]!r} is no valid {name}")
        return row[name]

    timing, compiler, flags = (field(name, str) for name in ("timing", "compiler", "flags"))
    origin = Origin(OWN_SOURCE, field("board", str), field("clock_mhz", int), timing, compiler, flags)
    scheme, implementation = (field(name, str, optional=False) for name in ("scheme", "implementation"))
    return Result.from_figures(scheme, implementation, origin, [field(figure, int) for figure in FIGURES])
