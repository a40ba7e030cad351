"""`profile`, `check-ct` and `stack`: what the compiled code of any scheme does."""

import argparse
import os
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from sikem4.catalog import SET_NAMES
from sikem4.catalog.targets import PLATFORM_NAMES
from sikem4.cli import options
from sikem4.cli.platform_options import add_emulated_board
from sikem4.cli.tables import add_table_format, print_tables
from sikem4.errors import UserError
from sikem4.harness import BuildOptions, Implementation, select_implementations
from sikem4.report.table import one_line

if TYPE_CHECKING:
    from sikem4.harness.direct import Scheme

_PUBLIC_DATA_HINT = (
    "If a value there is public, pass it to crypto_declassify, or accept the place: --public FUNCTION or FILE:LINE."
)

_Verdict = tuple[bool, list[str]]  # whether an implementation passed, and the lines that say why


def add_commands(subparsers: options.Subparsers) -> None:
    profile = subparsers.add_parser("profile", help="show each function's calls and modelled cycles")
    profile.add_argument("--top", type=options.positive_int, metavar="N", help="list only the N costliest functions")
    profile.set_defaults(run=_profile)

    stack = subparsers.add_parser("stack", help="show the worst-case stack of each operation beside the measured one")
    stack.set_defaults(run=_stack)

    for parser in (profile, stack):
        options.add_one_implementation(parser)
        add_emulated_board(parser)
        options.add_build_options(parser)
        add_table_format(parser)

    check = subparsers.add_parser("check-ct", help="look for branches and addresses that depend on secrets")
    check.add_argument("schemes", nargs="+", metavar="SCHEME[/IMPL]", help="such as sikep434/m4")
    options.add_scheme_dirs(check)
    check.add_argument(
        "-p",
        "--platform",
        choices=(*options.EMULATED_BOARDS, *PLATFORM_NAMES),
        metavar="PLATFORM",
        help="one of %(choices)s (default: emulator)",
    )
    options.add_build_options(check)
    check.add_argument(
        "--secrets", type=options.positive_int, metavar="N", help="keys to try (default: 3, or 1 for a slow scheme)"
    )
    check.add_argument(
        "--public",
        action="append",
        default=[],
        metavar="PLACE",
        help="a FUNCTION or FILE:LINE that decides on public data only; covers all it calls, and may be repeated",
    )
    check.add_argument("--whole", action="store_true", help="follow all of even the slowest operation")
    check.add_argument(
        "--valgrind", action="store_true", help="instead, run the host build under Valgrind with secrets undefined"
    )
    check.set_defaults(run=_check_constant_time)


def _as_benchmarked(args: argparse.Namespace) -> tuple["Scheme", str]:
    """The scheme with the hashes that `bench` would link, and its label."""
    from sikem4.harness.direct import load

    implementation, chosen = options.one_implementation(args), options.build_options(args)
    return load(implementation, chosen if args.common else chosen.at_home(implementation)), implementation.label


def _profile(args: argparse.Namespace) -> int:
    from sikem4.analysis.tables import profile_tables

    print_tables(profile_tables(*_as_benchmarked(args), args.top), args)
    return 0


def _stack(args: argparse.Namespace) -> int:
    from sikem4.analysis.tables import stack_table

    table, is_bounded = stack_table(*_as_benchmarked(args))
    print_tables([table], args)
    return 0 if is_bounded else 1


def _check_constant_time(args: argparse.Namespace) -> int:
    from sikem4.harness.jobs import Job, run_jobs, say

    target = options.target(args, args.schemes)
    check = _choose_check(args, target)

    def job(implementation: Implementation) -> Job[_Verdict]:
        return Job(implementation.label, lambda _: check(implementation))

    jobs = [job(each) for each in select_implementations(args.schemes, args.scheme_dirs, target=target)]
    failed = False
    with closing(run_jobs("checking", jobs, os.cpu_count() or 1)) as outcomes:
        for finished, outcome in outcomes:
            passed, lines = (False, str(outcome).splitlines()) if isinstance(outcome, UserError) else outcome
            failed |= not passed
            say("\n  ".join(map(one_line, [f"{finished.title} {'SUCCESSFUL' if passed else 'FAILED'}", *lines])))
    return int(failed)


def _choose_check(args: argparse.Namespace, target: str | None) -> Callable[[Implementation], _Verdict]:
    from sikem4.harness.platforms.native import Native
    from sikem4.verify import native_ct

    build_options = options.build_options(args)
    if args.valgrind and build_options != BuildOptions():
        raise UserError("--valgrind runs the host's build, so it takes no board, -o, --lto, --no-aio or --common")
    if target is None:
        return partial(_check_on_host if args.valgrind else _follow_secrets, build_options=build_options, args=args)

    platform = Native(target)
    platform.prepare()
    if args.valgrind:
        if platform.foreign or "avx512f" in platform.backend.features:
            raise UserError(f"Valgrind cannot run {platform.name} on this machine; leave --valgrind out")
        return partial(_check_on_host, build_options=BuildOptions(variables=platform.make_variables), args=args)
    if args.public:
        raise UserError(f"on {platform.name}, --public works only with --valgrind")
    if args.secrets == 1:
        raise UserError(f"on {platform.name}, traces are compared, which takes at least 2 secrets")
    return partial(native_ct.check, platform=platform, options=build_options, secrets=args.secrets or 3)


def _follow_secrets(implementation: Implementation, build_options: BuildOptions, args: argparse.Namespace) -> _Verdict:
    from sikem4.emu.shadow.engine import UNLIMITED
    from sikem4.harness.direct import load
    from sikem4.verify.constant_time import FOLLOWED, check_constant_time, with_declassification

    scheme = load(implementation, with_declassification(implementation, build_options))
    limit = UNLIMITED if args.whole or implementation.scheme in SET_NAMES else FOLLOWED
    findings = check_constant_time(scheme, args.secrets, args.public, limit)
    lines = [line for each in findings for line in each.lines()]
    lines += [f"{each.name}: has no secret" for each in implementation.primitive.operations if not each.has_secret]
    passed = not any(each.leaks for each in findings)
    return passed, lines if passed else [*lines, _PUBLIC_DATA_HINT]


def _check_on_host(implementation: Implementation, build_options: BuildOptions, args: argparse.Namespace) -> _Verdict:
    from sikem4.verify.memcheck import run_memcheck

    if report := run_memcheck(implementation, args.public, build_options):
        return False, [*report.splitlines(), f'"Uninitialised" here includes secret. {_PUBLIC_DATA_HINT}']
    return True, ["Valgrind saw no branch or address that depends on a secret, and no memory error"]
