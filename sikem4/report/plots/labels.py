"""Where the labels of markers go. A marker never moves, so its label steps aside. Units are points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import dist
from typing import TypeAlias

from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextToPath
from matplotlib.transforms import Bbox

Point: TypeAlias = tuple[float, float]

FONT_SIZE = 6
MARKER_RADIUS = 4

_GAPS = (MARKER_RADIUS + 1, 12, 20, 30)  # between a marker's centre and its label; all but the first need a line
_HIDDEN = 2.5  # markers that are closer than this pass for one
_SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1))


@dataclass(frozen=True)
class Placed:
    box: Bbox
    line: tuple[Point, Point] | None  # from the marker's edge to the label


def overlapping(places: Sequence[Point]) -> list[list[int]]:
    """The markers' indices, in groups that lie upon each other."""
    groups: list[list[int]] = []
    for index, place in enumerate(places):
        if group := next((each for each in groups if dist(places[each[0]], place) < _HIDDEN), None):
            group.append(index)
        else:
            groups.append([index])
    return groups


def around(centre: Point, radius: float = MARKER_RADIUS) -> Bbox:
    return Bbox.from_bounds(centre[0] - radius, centre[1] - radius, 2 * radius, 2 * radius)


class Sheet:
    """The room within `frame` that markers, error bars and earlier labels leave. Labels shun `lines` if they can."""

    def __init__(self, frame: Bbox, obstacles: Sequence[Bbox], lines: Sequence[Path]) -> None:
        self._frame, self._taken, self._lines = frame, list(obstacles), lines

    def place(self, text: str, marker: Point, *, with_line: bool) -> Placed | None:
        """The nearest free place: beside the marker, or `with_line` also farther off, if the line crosses nothing."""
        reach = around(marker, _GAPS[-1] + len(text) * FONT_SIZE)
        near = [box for box in self._taken if box.overlaps(reach)]
        others = [box for box in near if not box.contains(*marker)]

        def is_free(label: Placed) -> bool:
            if label.line and (not with_line or any(map(Path(label.line).intersects_bbox, others))):
                return False
            return self._frame.count_contains(label.box.corners()) == 4 and not label.box.count_overlaps(near)

        def is_struck(label: Placed) -> bool:
            return any(line.intersects_bbox(label.box, filled=False) for line in self._lines)

        if label := min(filter(is_free, _candidates(text, marker)), key=is_struck, default=None):
            self._taken += [label.box.padded(0.5), *([Bbox(label.line)] if label.line else [])]
        return label


def _candidates(text: str, marker: Point) -> Iterator[Placed]:
    width = TextToPath().get_text_width_height_descent(text, FontProperties(size=FONT_SIZE), ismath=False)[0] + 1
    for gap in _GAPS:
        for right, up in _SIDES:
            x, y = marker[0] + right * gap, marker[1] + up * gap
            left, bottom = x - (1 - right) * width / 2, y - (1 - up) * FONT_SIZE / 2
            box = Bbox.from_bounds(left, bottom, width, FONT_SIZE)
            edge = marker[0] + right * _HIDDEN, marker[1] + up * _HIDDEN
            yield Placed(box, (edge, (x, y)) if gap > _GAPS[0] else None)
