"""The small print under a plot, which lets it stand alone."""

import textwrap
from collections.abc import Iterable

from matplotlib.figure import Figure

from sikem4.report.results import Result

_FONT_SIZE = 6.5
_LETTERS_PER_INCH = 19


def add(figure: Figure, sentences: Iterable[str], results: Iterable[Result]) -> None:
    broken = ["SIKE was broken in 2022."] * any(result.is_sike for result in results)
    width = int(figure.get_figwidth() * _LETTERS_PER_INCH)
    if lines := textwrap.wrap(" ".join((*sentences, *broken)), width, break_on_hyphens=False):
        figure.supxlabel("\n".join(lines), x=0.01, ha="left", fontsize=_FONT_SIZE, color="#444444")
