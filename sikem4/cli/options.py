"""Options that several commands share, each with the function that reads it back."""

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from sikem4.harness import BuildOptions, Implementation, find_implementation, select_implementations

if TYPE_CHECKING:
    Subparsers: TypeAlias = argparse._SubParsersAction[argparse.ArgumentParser]
else:
    Subparsers = argparse._SubParsersAction


def positive_int(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to {2**31 - 1}")
    return int(text)


def seconds(text: str) -> float:
    value = float(text)
    if not math.isfinite(value) or value <= 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number of seconds")
    return value


def add_scheme_dirs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scheme-dir",
        dest="scheme_dirs",
        action="append",
        default=[],
        type=Path,
        metavar="FOLDER",
        help="add the <scheme>/<impl> folders found there; may be repeated",
    )


def add_selection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "schemes",
        nargs="*",
        metavar="SCHEME[/IMPL]",
        help="such as sikep434 or sikep434/m4; `sikem4 list` names them (default: all)",
    )
    parser.add_argument("--exclude", action="store_true", help="leave the named ones out instead")
    parser.add_argument("--assembly", action="store_true", help="only implementations that hold assembly files")
    add_scheme_dirs(parser)


def selected(args: argparse.Namespace) -> list[Implementation]:
    return select_implementations(args.schemes, args.scheme_dirs, exclude=args.exclude, assembly=args.assembly)


def add_one_implementation(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("implementation", metavar="SCHEME/IMPL", help="such as sikep434/m4")
    add_scheme_dirs(parser)


def one_implementation(args: argparse.Namespace) -> Implementation:
    return find_implementation(args.implementation, args.scheme_dirs)


def add_build_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--opt", choices=("speed", "size", "debug"), default="speed", help="-O3 (default), -Os or -O0"
    )
    parser.add_argument("-l", "--lto", action="store_true", help="use link-time optimisation")
    parser.add_argument("--no-aio", dest="aio", action="store_false", help="link the implementation as an archive")


def build_options(args: argparse.Namespace) -> BuildOptions:
    return BuildOptions(opt=args.opt, lto=args.lto, aio=args.aio)
