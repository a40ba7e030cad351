"""`sikem4 export`."""

import argparse
from pathlib import Path

from sikem4.cli import options


def add_commands(subparsers: options.Subparsers) -> None:
    text = "copy implementations into a pqm4 checkout, as plain files"
    parser = subparsers.add_parser("export", help=text, description=text, allow_abbrev=False)
    parser.add_argument("pqm4", type=Path, metavar="PQM4", help="the top folder of the checkout")
    options.add_selection(parser)
    parser.add_argument("--force", action="store_true", help="move other files in those folders to PQM4/.sikem4-kept")
    parser.set_defaults(run=_export)


def _export(args: argparse.Namespace) -> int:
    from sikem4.harness.export import export

    for implementation, written in export(options.selected(args), args.pqm4, force=args.force).items():
        print(f"{args.pqm4 / implementation.path}: {'written' if written else 'up to date'}")
    return 0
