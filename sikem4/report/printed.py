"""A comparison as tables for a paper. Each fits a page, and its notes let it stand alone."""

from collections.abc import Iterator, Sequence

from sikem4.report import cited, columns, conditions, speed_ups, variation
from sikem4.report.columns import NAMES, USUAL_FIGURES
from sikem4.report.comparison import Comparison, warnings
from sikem4.report.formats import Document
from sikem4.report.results import Result, by_primitive
from sikem4.report.table import Table

_ROWS_PER_PAGE = 32


def document(comparison: Comparison, chosen: Sequence[str] = ()) -> Document:
    """Unless columns are chosen, the speed-ups follow the figures."""
    return Document([*_figures(comparison, chosen), *([] if chosen else _speed_ups(comparison))], [], [])


def _figures(comparison: Comparison, chosen: Sequence[str]) -> Iterator[Table]:
    """A key stands for a row's source and set-up."""
    keys = {origin: f"({number}{'*' * origin.modelled})" for number, origin in enumerate(comparison.sources, 1)}
    for title, results in comparison.sections(by_level="level" not in chosen):
        names = chosen or _usual_columns(comparison, results)
        for number, page in enumerate(_pages(results)):
            table = comparison.table(title + ", continued" * (number > 0), page, names, keys, "source")
            origins, stored = {result.origin for result in page}, [result for result in page if result.origin.stored]
            legend = (
                f"{key * ('source' in names)} {cited.CREDITS.get(origin.source, origin.source)}: "
                f"{conditions.describe(origin)}.".lstrip()
                for origin, key in keys.items()
                if origin in origins
            )
            notes = [*legend, *conditions.flag_notes(page)]
            notes += columns.definitions((each.title for each in table.columns), [page[0].primitive])
            notes += [variation.MARGIN_NOTE] * variation.has_margins(table)
            if "speed-up" in names:
                notes += [*speed_ups.notes(stored, comparison.rivals), *speed_ups.obstacles(stored, comparison.rivals)]
            yield table.noted([*notes, *warnings(page)])


def _usual_columns(comparison: Comparison, results: Sequence[Result]) -> list[str]:
    """Times follow from the cycles, and would shrink the type."""
    has_sizes = any(comparison.scheme(result).wire_bytes for result in results)
    figures = (name for name in USUAL_FIGURES if name != "ms" and (has_sizes or name != "wire"))
    return columns.worth_showing((*NAMES, *figures, "source"), results)


def _speed_ups(comparison: Comparison) -> Iterator[Table]:
    rivals = comparison.rivals
    for alike in by_primitive(filter(rivals.speed_up, comparison.subjects)).values():
        for page in _pages(alike):
            (table,) = speed_ups.tables(page, rivals)
            setups = conditions.setup_notes(result.origin for result in page)
            yield table.noted([*setups, *speed_ups.notes(page, rivals), *warnings(page)])


def _pages(results: Sequence[Result]) -> list[Sequence[Result]]:
    return [results[start : start + _ROWS_PER_PAGE] for start in range(0, len(results), _ROWS_PER_PAGE)]
