"""`--format` for the commands that print plain tables."""

import argparse
from collections.abc import Iterable

from sikem4.report.table import Table, as_markdown, as_text

_FORMATS = {"text": as_text, "md": as_markdown}


def add_table_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=list(_FORMATS), default="text")


def print_tables(tables: Iterable[Table], args: argparse.Namespace) -> None:
    print("\n".join(map(_FORMATS[args.format], tables)), end="")
