"""One kind of table, and its forms as plain text, Markdown, LaTeX and HTML.

Every string in a table is text: each form escapes whatever it would otherwise read as markup.
"""

import html
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import TypeAlias

UNKNOWN = "unknown"


@dataclass(frozen=True)
class Number:
    """A figure and the way to print it. A figure that is missing has no value."""

    value: float | None
    text: str


Cell: TypeAlias = str | int | Number | None
"""Integers get thousands separators; None is a figure that nobody reported."""


@dataclass(frozen=True)
class Column:
    title: str
    unit: str = ""
    group: str = field(default="", compare=False)  # in LaTeX, a head above its neighbours too, in place of the unit


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    modelled: Collection[int] = ()  # the rows that HTML sets off; the text has to say it too

    @classmethod
    def of(
        cls,
        title: str,
        rows: Sequence[Mapping[Column, Cell]],
        notes: Sequence[str] = (),
        modelled: Collection[int] = (),
    ) -> "Table":
        """A table whose rows name their columns, and may lack some. The fullest row sets their order."""
        columns = list(dict.fromkeys(column for row in (max(rows, key=len), *rows) for column in row))
        return cls(title, columns, [[row.get(column) for column in columns] for row in rows], notes, modelled)

    def noted(self, notes: Iterable[str]) -> "Table":
        return replace(self, notes=[*self.notes, *notes])

    def texts(self) -> list[list[str]]:
        return [[one_line(_text(cell)) for cell in row] for row in self.rows]

    def numeric(self) -> list[bool]:
        """Which columns hold figures, and so align to the right."""
        return [any(not isinstance(row[i], str) for row in self.rows) for i in range(len(self.columns))]


def significant(value: float | None, digits: int = 3) -> Number | None:
    """Round to significant digits, but never use an exponent or drop a digit before the point."""
    if value is None:
        return None
    exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])
    return Number(value, f"{value:,.{max(0, digits - 1 - exponent)}f}")


def one_line(text: str) -> str:
    """Replace line breaks and terminal control codes with spaces."""
    return text if text.isprintable() else "".join(character if character.isprintable() else " " for character in text)


def _text(cell: Cell) -> str:
    match cell:
        case None:
            return "-"
        case int():
            return f"{cell:,}"
        case Number():
            return cell.text
    return cell


def as_text(table: Table) -> str:
    heads = [[one_line(column.title) for column in table.columns]]
    if any(column.unit for column in table.columns):
        heads.append([column.unit for column in table.columns])
    body = table.texts()
    widths = [max(map(len, column)) for column in zip(*heads, *body, strict=True)]
    layout = list(zip(widths, table.numeric(), strict=True))
    lines = [
        "  ".join(f"{text:{'>' if right else '<'}{width}}" for text, (width, right) in zip(row, layout, strict=True))
        for row in (*heads, ["-" * width for width in widths], *body)
    ]
    return "".join(f"{one_line(line).rstrip()}\n" for line in (table.title, *lines, *table.notes) if line)


def escape_markdown(text: str) -> str:
    # An underscore inside a word is no emphasis, and pqm4 prints its scheme names with it bare.
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|^#", r"\\\g<0>", one_line(text))


def markdown_row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def as_markdown(table: Table) -> str:
    heads = [escape_markdown(f"{c.title} ({c.unit})" if c.unit else c.title) for c in table.columns]
    rule = ["--:" if right else "---" for right in table.numeric()]
    body = [[escape_markdown(text) for text in row] for row in table.texts()]
    blocks = [f"**{escape_markdown(table.title)}**"] if table.title else []
    blocks.append("\n".join(map(markdown_row, (heads, rule, *body))))
    blocks += map(escape_markdown, table.notes)
    return "\n\n".join(blocks) + "\n"


_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # `\\` and the rules would take these as arguments
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "\N{PLUS-MINUS SIGN}": r"$\pm$",
        "\N{MULTIPLICATION SIGN}": r"$\times$",
    }
)


def escape_latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", one_line(text).translate(_LATEX_ESCAPES))  # a flag's -- is no dash


def _latex_cell(cell: Cell) -> str:
    """Only our own figures get a printer's signs."""
    text = escape_latex(_text(cell))
    if isinstance(cell, str):
        return text
    return "--" if cell is None else re.sub("(?<=[0-9])x", r"$\\times$", re.sub("(?<=[0-9])-", "--", text))


def _latex_heads(columns: Sequence[Column]) -> list[str]:
    """The lines above the titles: each group's head or each unit, once, over the columns that share it."""
    heads, rules, start = [], [], 1
    for head, alike in groupby(columns, lambda column: column.group or column.unit):
        span = len(list(alike))
        heads += [rf"\multicolumn{{{span}}}{{c}}{{{escape_latex(head)}}}"] if head else [""] * span
        rules += [rf"\cmidrule(lr){{{start}-{start + span - 1}}}"] * bool(head)
        start += span
    return [" & ".join(heads) + r" \\", "".join(rules)] if rules else []


def as_latex(table: Table, label: str | None = None) -> str:
    """A float that needs the booktabs and graphicx packages; it shrinks to the line width if it is wider."""

    def row(cells: Sequence[Cell]) -> str:
        return " & ".join(map(_latex_cell, cells)) + r" \\"

    notes = "\n".join(map(escape_latex, table.notes))
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escape_latex(table.title)}}}",
        *([rf"\label{{{label}}}"] if label else []),
        r"\smallskip\footnotesize\setlength{\tabcolsep}{4pt}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{@{{}}{''.join('r' if right else 'l' for right in table.numeric())}@{{}}}}",
        r"\toprule",
        *_latex_heads(table.columns),
        row([column.title for column in table.columns]),
        r"\midrule",
        *map(row, table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        *([rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize {notes}}}"] if notes else []),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def as_html(table: Table) -> str:
    """Heads are buttons and figures carry their value, for the page's script to sort by."""
    classes = [' class="number"' if right else "" for right in table.numeric()]

    def head(column: Column, attribute: str) -> str:
        label = f"{html.escape(column.title)}<small>{html.escape(column.unit)}</small>"
        return f'<th scope="col"{attribute}><button type="button">{label}</button></th>'

    def data(cell: Cell, attribute: str) -> str:
        value = cell.value if isinstance(cell, Number) else cell
        if isinstance(value, int | float):
            attribute += f' data-value="{value}"'
        return f"<td{attribute}>{html.escape(one_line(_text(cell)))}</td>"

    def line(index: int, row: Sequence[Cell]) -> str:
        opening = '<tr class="modelled">' if index in table.modelled else "<tr>"
        return f"{opening}{''.join(map(data, row, classes))}</tr>"

    lines = [
        *([f"<h3>{html.escape(table.title)}</h3>"] if table.title else []),
        '<div class="scroll"><table>',
        f"<thead><tr>{''.join(map(head, table.columns, classes))}</tr></thead>",
        "<tbody>",
        *(line(index, row) for index, row in enumerate(table.rows)),
        "</tbody></table></div>",
        *(f'<p class="note">{html.escape(note)}</p>' for note in table.notes),
    ]
    return "\n".join(lines) + "\n"


_FORMULA = re.compile(r"'*\s*[=+@-]")


def csv_text(text: str) -> str:
    """Keep a spreadsheet from taking text for a formula."""
    text = one_line(text)
    return f"'{text}" if _FORMULA.match(text) else text


def from_csv_text(cell: str) -> str:
    """Undo `csv_text`. A spreadsheet may have kept its apostrophe or dropped it."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
