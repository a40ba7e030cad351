"""The whole comparison as one HTML page that needs no other file."""

import base64
import html
from collections.abc import Mapping
from importlib import resources
from string import Template

from sikem4.report import overview
from sikem4.report.comparison import BROKEN, Comparison
from sikem4.report.table import as_html

_CAPTIONS = {
    "speed-up": "Our speed-up per parameter set. Hatched bars are modelled.",
    "cycles-bytes": "Cycles against bytes on the wire. Hollow markers are modelled.",
    "cycles-stack": "Cycles against stack. Hollow markers are modelled.",
}


def as_page(comparison: Comparison, svg_plots: Mapping[str, bytes]) -> str:
    ours = overview.tables(comparison.ours)
    template = Template(resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    return template.substitute(
        broken=html.escape(BROKEN),
        ours="".join(map(as_html, ours)) or "<p>None are stored yet; <code>sikem4 bench</code> makes some.</p>",
        plots="\n".join(_figure(name, svg) for name, svg in svg_plots.items()),
        levels="".join(map(as_html, comparison.tables())),
        notes="\n".join(f"<li>{html.escape(note)}</li>" for note in comparison.notes()),
    )


def _figure(name: str, svg: bytes) -> str:
    caption = html.escape(_CAPTIONS[name])
    image = f'<img alt="{caption}" src="data:image/svg+xml;base64,{base64.b64encode(svg).decode()}">'
    return f"<figure>{image}<figcaption>{caption}</figcaption></figure>"
