"""Our results, the cited ones and those of users' tables, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from sikem4.report import cited
from sikem4.report.cited import Scheme
from sikem4.report.formats import Document
from sikem4.report.results import OPERATIONS, OWN_SOURCE, Origin, Result, group_by
from sikem4.report.table import UNKNOWN, Cell, Column, Number, Table, significant

BROKEN = "SIKE was broken in 2022 and protects nothing; its levels are those that it once claimed."
KEY = (
    "Stack is the largest of the three operations. Flash is the scheme's own code and constants, without hashing. "
    "Wire is a public key plus a ciphertext. Modelled cycles come from an emulator, not from hardware."
)
_ROWS_PER_PAGE = 32


@dataclass(frozen=True)
class Comparison:
    results: Sequence[Result]
    schemes: Mapping[str, Scheme]

    @property
    def ours(self) -> list[Result]:
        return [result for result in self.results if result.origin.source == OWN_SOURCE]

    def scheme(self, result: Result) -> Scheme:
        return self.schemes.get(result.scheme.lower(), Scheme())

    def by_level(self) -> dict[int | None, list[Result]]:
        """Levels in rising order, the unknown last; within one, by scheme, and the fastest first."""
        ordered = sorted(self.results, key=lambda result: (result.scheme, result.total_cycles or float("inf")))
        levels = group_by(ordered, lambda result: self.scheme(result).level)
        return {level: levels[level] for level in sorted(levels, key=lambda level: level or float("inf"))}

    def sources(self) -> dict[Origin, str]:
        """A label for each origin, numbered where source, board and clock do not tell two apart."""
        origins = dict.fromkeys(result.origin for result in self.results)
        return {
            origin: origin.source if len(twins) == 1 else f"{origin.source} ({number})"
            for twins in group_by(origins, lambda origin: (origin.source, origin.place)).values()
            for number, origin in enumerate(twins, 1)
        }

    def notes(self) -> list[str]:
        sources = self.sources()
        notes = [
            f"{label}: {cited.REFERENCES.get(origins[0].source) or _conditions(origins)}"
            for label, origins in group_by(sources, sources.__getitem__).items()
        ]
        return [KEY, *notes, BROKEN]

    def tables(self) -> list[Table]:
        sources = self.sources()
        return [self._table(level, results, sources) for level, results in self.by_level().items()]

    def rows(self) -> list[dict[str, str | float | None]]:
        """Every fact in full precision, for programs."""
        return [
            {
                "level": level,
                "scheme": result.scheme,
                "implementation": result.implementation,
                **result.figures,
                **{f"{name}_seconds": value for name, value in zip(OPERATIONS, result.seconds, strict=True)},
                "public_key_bytes": self.scheme(result).public_key,
                "ciphertext_bytes": self.scheme(result).ciphertext,
                "wire_bytes": self.scheme(result).wire_bytes,
                **asdict(result.origin),
            }
            for level, results in self.by_level().items()
            for result in results
        ]

    def document(self) -> Document:
        return Document(self.tables(), self.rows(), self.notes())

    def for_print(self) -> Document:
        """Tables that fit a paper's page: a key stands for a row's source, board and clock."""
        sources = self.sources()
        keys = {origin: f"{number}{'*' * origin.modelled}" for number, origin in enumerate(sources, 1)}
        tables = []
        for level, results in self.by_level().items():
            for start in range(0, len(results), _ROWS_PER_PAGE):
                page = results[start : start + _ROWS_PER_PAGE]
                table = self._figures(level, page)
                used = [origin for origin in sources if any(result.origin == origin for result in page)]
                legend = " ".join(f"({keys[o]}) {sources[o]}: {o.timing or 'reported'}, {_board(o)}." for o in used)
                table = replace(table, title=table.title + ", continued" * (start > 0), notes=[legend])
                tables.append(table.widened([Column("Source")], [[f"({keys[result.origin]})"] for result in page]))
        return Document(tables, self.rows(), self.notes())

    def _table(self, level: int | None, results: Sequence[Result], sources: Mapping[Origin, str]) -> Table:
        columns = [Column("Cycles"), Column("Board"), Column("Clock", "MHz"), Column("Source")]
        rows: list[list[Cell]] = [
            [origin.timing or "reported", origin.board or UNKNOWN, _or_unknown(origin.clock_mhz), sources[origin]]
            for origin in (result.origin for result in results)
        ]
        return self._figures(level, results).widened(columns, rows)

    def _figures(self, level: int | None, results: Sequence[Result]) -> Table:
        timed = any(any(result.seconds) for result in results)
        columns = [
            Column("Scheme"),
            Column("Impl."),
            *(Column(operation, "k cycles") for operation in OPERATIONS),
            *(Column(operation, "s") for operation in OPERATIONS if timed),
            *(Column(title, "bytes") for title in ("Stack", "Flash", "Wire")),
        ]
        rows: list[list[Cell]] = [
            [
                result.scheme,
                result.implementation,
                *(None if cycles is None else significant(cycles / 1000) for cycles in result.cycles),
                *(significant(seconds) for seconds in result.seconds if timed),
                result.peak_stack,
                result.flash,
                _or_unknown(self.scheme(result).wire_bytes),
            ]
            for result in results
        ]
        modelled = {index for index, result in enumerate(results) if result.origin.modelled}
        return Table(f"Claimed security level {level or UNKNOWN}", columns, rows, modelled=modelled)


def assemble(ours: Sequence[Result], others: Sequence[Result], schemes: Mapping[str, Scheme]) -> Comparison:
    """Add the cited figures. A row that repeats a cited one to the cycle takes its place, board and clock."""
    clocks = {result.origin.clock_mhz for result in (*ours, *others)}
    quoted = [r for r in cited.RESULTS if r.origin != cited.PAPER_168 or cited.PAPER_168.clock_mhz in clocks]
    twins = {(result.name, result.cycles): result for result in quoted}
    results = []
    for result in (*ours, *others):
        if twin := twins.get((result.name, result.cycles)):
            quoted = [each for each in quoted if each != twin]
            result = located(result, twin.origin.board, twin.origin.clock_mhz)
        results.append(result)
    return Comparison([*results, *quoted], schemes)


def located(result: Result, board: str | None, clock_mhz: float | None) -> Result:
    """Fill in what the result's origin leaves unknown. Cycles that come from a board are measured."""
    known, timing = result.origin, "measured" if board else None
    facts = replace(
        known, board=known.board or board, clock_mhz=known.clock_mhz or clock_mhz, timing=known.timing or timing
    )
    return replace(result, origin=facts)


def _conditions(origins: Sequence[Origin]) -> str:
    """One table's rows differ where some repeat cited ones, and so take their board."""
    if len(origins) == 1:
        return f"{origins[0].describe()}."
    return f"by row, {' or '.join(f'({origin.describe()})' for origin in origins)}."


def _board(origin: Origin) -> str:
    return origin.place if origin.board else f"board {origin.place}"


def _or_unknown(value: float | None) -> Number:
    return Number(value, UNKNOWN if value is None else f"{value:,.10g}")
