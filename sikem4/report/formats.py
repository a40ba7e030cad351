"""The forms that `--format` chooses between: tables for people, and rows for programs."""

import csv
import io
import json
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from sikem4.report.table import Table, as_latex, as_markdown, as_text, csv_text, escape_latex, escape_markdown, one_line

FORMATS = ("text", "md", "csv", "json", "latex")
JSON_VERSION = 1

Fact: TypeAlias = str | float | Sequence[int] | Sequence[str] | None  # only JSON takes a sequence


@dataclass(frozen=True)
class Document:
    """The same facts twice."""

    tables: Sequence[Table]
    rows: Sequence[Mapping[str, Fact]]
    notes: Sequence[str]


def render(document: Document, form: str, label: str | None = None) -> str:
    """The first LaTeX table gets the label, and later ones `label-2`, `label-3` and so on."""
    if form == "json":
        return json.dumps({"format": JSON_VERSION, "results": document.rows, "notes": document.notes}, indent=2) + "\n"
    if form == "csv":
        return _csv(document.rows)
    if form == "latex" and not document.tables:
        return "".join(f"{escape_latex(note)}\\par\n" for note in document.notes)
    if form == "latex":
        *first, last = document.tables
        tables = (*first, last.noted(document.notes))
        floats = [as_latex(table, label and label + f"-{n}" * (n > 1)) for n, table in enumerate(tables, 1)]
        return "\n".join(["% Needs \\usepackage{booktabs,graphicx}", *floats])
    if form == "md":
        notes = "".join(f"- {escape_markdown(note)}\n" for note in document.notes)
        return "\n".join([*map(as_markdown, document.tables), notes])
    notes = "".join(textwrap.fill(one_line(note), 120, subsequent_indent="  ") + "\n" for note in document.notes)
    return "\n".join([*map(as_text, document.tables), notes])


def _csv(rows: Sequence[Mapping[str, Fact]]) -> str:
    text = io.StringIO()
    heads = list(dict.fromkeys(head for row in rows for head in row))
    writer = csv.DictWriter(text, heads, lineterminator="\n")
    if rows:
        writer.writeheader()
    for row in rows:
        writer.writerow({head: csv_text(cell) if isinstance(cell, str) else cell for head, cell in row.items()})
    return text.getvalue()
