"""The generated parts of the README and the docs: plots, and whatever stands between marker comments.

    <!-- generated: NAME -->
    <!-- end generated -->

NAME is one of `_BLOCKS`, or a `sikem4 ...` command line whose output belongs there.
"""

import re
import shlex
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from sikem4.errors import UserError
from sikem4.report import cited, overview, plots
from sikem4.report.comparison import Comparison, assemble
from sikem4.report.formats import render
from sikem4.report.results import STANDARD_CLOCK_MHZ, Result
from sikem4.report.table import as_markdown

_BEGIN = "<!-- generated: "
_END = "<!-- end generated -->"
_BLOCK = re.compile(rf"^{_BEGIN}(?P<name>[^\n]*) -->\n(?:(?!{_BEGIN})[^\n]*\n)*?{_END}$", re.MULTILINE)


_BLOCKS: dict[str, Callable[[Comparison], str]] = {
    "headline": lambda comparison: as_markdown(overview.headline(comparison.ours)),
    "results": lambda comparison: "\n".join(map(as_markdown, overview.tables(comparison.ours))),
    "comparison": lambda comparison: render(comparison.document(), "md"),
}


def generate(root: Path, results: Sequence[Result], output_of: Callable[[list[str]], str]) -> dict[Path, bytes]:
    """What each page and plot under `root` should hold. `output_of` runs a command of ours."""
    if not (root / "docs").is_dir():
        raise UserError(f"{root.resolve()} has no docs/ folder; run this in a checkout")
    comparison = assemble(_quotable(results), (), cited.SCHEMES)

    @cache
    def content(name: str) -> str:
        if name in _BLOCKS:
            return _BLOCKS[name](comparison)
        if not name.startswith("sikem4 "):
            raise UserError(f"{name!r} is neither a sikem4 command nor one of {', '.join(_BLOCKS)}")
        output = output_of(shlex.split(name)[1:])
        return output if output.startswith(("|", "**")) else f"```\n{output.rstrip()}\n```"

    pages = [page for page in (root / "README.md", *sorted(root.glob("docs/*.md"))) if page.exists()]
    files = {page: _fill(page, content).encode() for page in pages}
    return files | {root / "docs/figures" / f"{name}.svg": svg for name, svg in plots.draw(comparison, "svg").items()}


def _quotable(results: Sequence[Result]) -> list[Result]:
    ours = [
        result for result in results if result.origin.standard and cited.published(result.scheme, STANDARD_CLOCK_MHZ)
    ]
    origins = dict.fromkeys(result.origin.describe() for result in ours)
    if not origins:
        raise UserError("no SIKE results at 24 MHz and -O3 are stored; run `sikem4 bench` first")
    if len(origins) > 1:
        raise UserError("the docs quote one set-up; choose one with --setup:\n  " + "\n  ".join(origins))
    return ours


def _fill(page: Path, content: Callable[[str], str]) -> str:
    text = page.read_text(encoding="utf-8")
    if re.search(f"^({_BEGIN}|{_END})", _BLOCK.sub("", text), re.MULTILINE):
        raise UserError(f"{page}: each `{_BEGIN}... -->` line needs one `{_END}` line after it")
    return _BLOCK.sub(lambda block: f"{_BEGIN}{block['name']} -->\n\n{content(block['name']).strip()}\n\n{_END}", text)
