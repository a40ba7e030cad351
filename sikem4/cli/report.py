"""Commands that read stored results."""

import argparse
from pathlib import Path

from sikem4 import records
from sikem4.report import pqm4_writer


def add_commands(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    convert = subparsers.add_parser("convert", help="print stored results as pqm4's tables")
    convert.add_argument("format", choices=list(pqm4_writer.DIALECTS))
    _add_results(convert)
    convert.set_defaults(run=_convert)


def _add_results(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--results", type=Path, metavar="FOLDER", help="stored results (default: ./benchmarks)")


def _convert(args: argparse.Namespace) -> int:
    print(
        pqm4_writer.convert(pqm4_writer.DIALECTS[args.format], records.load(args.results or records.DEFAULT_FOLDER)),
        end="",
    )
    return 0
