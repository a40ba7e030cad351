"""Which results share an entry of the legend, and the colour and shape that it has in every plot."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sikem4.report import conditions
from sikem4.report.results import Origin, Result, group_by
from sikem4.report.table import one_line

LEGEND_ROWS = 24

# Okabe and Ito's colours, then three of Paul Tol's: both sets are made for the common kinds of colour blindness.
_COLOURS = (
    *("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#000000", "#e69f00", "#56b4e9", "#8c8c8c"),
    *("#882255", "#999933", "#332288"),
)
# Each with the size in points at which all look equally large. Neighbours stay apart when one lies on the other.
_SHAPES = {"o": 6.5, "^": 7.5, "s": 5.8, "v": 7.5, "D": 5.2, "P": 7.0, "<": 7.5, "X": 7.0, ">": 7.5}
_FAMILIES = {"fndsa": "FN-DSA", "sphincs": "SPHINCS+"} | {
    name.lower(): name for name in ("SIKE", "BIKE", "HQC", "ML-KEM", "ML-DSA", "SLH-DSA")
}
_LONGEST_LABEL = 40


class Look(NamedTuple):
    colour: str
    shape: str
    size: float


# The two counts are coprime, so no pair repeats, and neighbours differ in shape too, for printing in grey.
_LOOKS = [
    Look(_COLOURS[index % len(_COLOURS)], *list(_SHAPES.items())[index % len(_SHAPES)])
    for index in range(len(_COLOURS) * len(_SHAPES))
]


@dataclass(frozen=True)
class Series:
    heading: str  # whose figures these are, and from where
    label: str
    look: Look
    results: Sequence[Result]

    @property
    def modelled(self) -> bool:
        return self.results[0].origin.modelled


class _Key(NamedTuple):
    origin: Origin
    family: str
    implementation: str = ""


def of(results: Sequence[Result], everything: Sequence[Result]) -> list[Series]:
    """The stored results come first. Looks are dealt out over `everything`, to outlast a choice of schemes."""
    ordered = sorted(results, key=lambda result: not result.origin.stored)
    # Name implementations while the legend stays short, the stored ones longest, and families while looks last.
    groupings: list[tuple[Callable[[Result], _Key], int]] = [
        (_by_implementation, LEGEND_ROWS),
        (lambda result: (_by_implementation if result.origin.stored else _by_family)(result), 2 * LEGEND_ROWS),
        (_by_family, len(_LOOKS)),
    ]
    key = next((key for key, most in groupings if len(set(map(key, ordered))) <= most), _all_together)
    groups = group_by(ordered, key)
    looks = _looks(groups, map(key, sorted(everything, key=lambda result: not result.origin.stored)))
    headings = _headings(each.origin for each in groups)
    return [Series(headings[each.origin], _label(each, own), looks[each], own) for each, own in groups.items()]


def short(text: str) -> str:
    return one_line(text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}\N{HORIZONTAL ELLIPSIS}")


def _family(scheme: str, unknown: str) -> str:
    """A well-known family's name, or else as much of the scheme's name as the pattern takes."""
    known = (name for prefix, name in _FAMILIES.items() if scheme.lower().startswith(prefix))
    start = re.match(unknown, scheme, re.DOTALL)
    return next(known, start[0].rstrip("-_") or scheme if start else scheme)


def _by_implementation(result: Result) -> _Key:
    return _Key(result.origin, _family(result.scheme, ".[^0-9]*"), result.implementation_label)


def _by_family(result: Result) -> _Key:
    return _Key(result.origin, _family(result.scheme, ".[A-Za-z]*"))


def _all_together(result: Result) -> _Key:
    origin = result.origin
    return _Key(Origin("Stored" if origin.stored else "Others", timing="modelled" if origin.modelled else None), "all")


def _label(key: _Key, own: Sequence[Result]) -> str:
    schemes = {result.scheme for result in own}
    return short(f"{schemes.pop() if len(schemes) == 1 else key.family} {key.implementation}".strip())


def _looks(shown: Iterable[_Key], everything: Iterable[Hashable]) -> dict[_Key, Look]:
    places = {key: place for place, key in enumerate(dict.fromkeys(everything))}
    looks: dict[_Key, Look] = {}
    for key in shown:
        start = places[key] % len(_LOOKS)
        looks[key] = next(look for look in _LOOKS[start:] + _LOOKS if look not in looks.values())
    return looks


def _headings(origins: Iterable[Origin]) -> dict[Origin, str]:
    """Who counted, and how; then the board and clock, and whatever tells two set-ups there apart."""
    headings = {}
    for twins in group_by(dict.fromkeys(origins), lambda origin: (origin.source, origin.place)).values():
        for origin, difference in conditions.differences(twins).items():
            who = ", ".join(filter(None, (origin.source, origin.timing)))
            where = origin.place if origin.board else "board unknown"
            headings[origin] = "\n".join(map(short, filter(None, (who, where, difference))))
    return headings
