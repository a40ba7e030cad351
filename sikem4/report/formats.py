"""The forms that `--format` chooses between: tables for people, and rows for programs."""

import csv
import io
import json
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sikem4.report.table import Table, as_latex, as_markdown, as_text, csv_text, escape_latex, escape_markdown, one_line

FORMATS = ("text", "md", "csv", "json", "latex")
JSON_VERSION = 1


@dataclass(frozen=True)
class Document:
    """The same facts twice."""

    tables: Sequence[Table]
    rows: Sequence[Mapping[str, str | float | None]]
    notes: Sequence[str]


def render(document: Document, form: str) -> str:
    if form == "json":
        return json.dumps({"format": JSON_VERSION, "results": document.rows, "notes": document.notes}, indent=2) + "\n"
    if form == "csv":
        return _csv(document.rows)
    if form == "latex" and not document.tables:
        return "".join(f"{escape_latex(note)}\\par\n" for note in document.notes)
    if form == "latex":
        *first, last = document.tables
        floats = map(as_latex, (*first, replace(last, notes=[*last.notes, *document.notes])))
        return "\n".join(["% Needs \\usepackage{booktabs,graphicx}", *floats])
    if form == "md":
        notes = "".join(f"- {escape_markdown(note)}\n" for note in document.notes)
        return "\n".join([*map(as_markdown, document.tables), notes])
    notes = "".join(textwrap.fill(one_line(note), 120, subsequent_indent="  ") + "\n" for note in document.notes)
    return "\n".join([*map(as_text, document.tables), notes])


def _csv(rows: Sequence[Mapping[str, str | float | None]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(rows[:1])
    writer.writerows([csv_text(cell) if isinstance(cell, str) else cell for cell in row.values()] for row in rows)
    return text.getvalue()
