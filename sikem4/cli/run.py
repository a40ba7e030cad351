"""`sikem4 list`, and pqm4's scripts as `sikem4 build`, `test`, `testvectors` and `bench`."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path

from sikem4 import records
from sikem4.cli import options, platform_options
from sikem4.cli.platform_options import BOARD, EMULATOR, QEMU, make_campaign, named_platform, ready_platform
from sikem4.errors import UserError

PQM4_ROUNDS = 30
KINDS_OF_ROUND = 3  # honest, with a random secret key, with a random ciphertext


def add_commands(subparsers: options.Subparsers) -> None:
    def add(name: str, run: Callable[[argparse.Namespace], int], text: str) -> argparse.ArgumentParser:
        parser = subparsers.add_parser(name, help=text, description=text, allow_abbrev=False)
        parser.set_defaults(run=run)
        options.add_selection(parser)
        if run is not _list:
            platform_options.add_platform(parser)
            parser.add_argument(
                "-i",
                "--iterations",
                type=options.positive_int,
                default=1,
                metavar="N",
                help="key exchanges in the speed and hashing programs (default: 1)",
            )
        return parser

    add("list", _list, "name the implementations")
    build = add("build", _build, "build the five images of each implementation")
    test = add("test", _test, "check that keys agree, buffers hold and spoilt inputs are rejected")
    add("testvectors", _testvectors, "compare each implementation's results with portable code on the host")
    bench = add("bench", _bench, "measure cycles, stack and code size, and store the results")

    for parser in (build, test):
        parser.add_argument(
            "--rounds",
            type=options.positive_int,
            metavar="N",
            help="length of the test program, rounded up to a multiple of 3 (default: 30, on the emulator 3)",
        )
    for parser in (build, bench):
        platform_options.add_clock(parser)
    for kind in records.LABELS:
        bench.add_argument(f"--no{kind}", action="store_true", help=f"leave out the {kind} measurement")
    bench.add_argument(
        "--results",
        type=Path,
        default=records.DEFAULT_FOLDER,
        metavar="FOLDER",
        help="where to store the results (default: %(default)s)",
    )


def _list(args: argparse.Namespace) -> int:
    for implementation in options.selected(args):
        print(implementation.label)
    return 0


def _rounds_of_each_kind(args: argparse.Namespace, platform: str) -> int:
    rounds: int = args.rounds or (KINDS_OF_ROUND if platform == EMULATOR else PQM4_ROUNDS)
    return math.ceil(rounds / KINDS_OF_ROUND)


def _build(args: argparse.Namespace) -> int:
    from sikem4.harness.checks import build_everything

    platform = named_platform(args.platform or BOARD, args)  # building needs neither probe nor port
    campaign = make_campaign(
        args,
        options.selected(args),
        platform,
        iterations=args.iterations,
        rounds=_rounds_of_each_kind(args, platform.name),
        clock_mhz=args.clock,
    )
    build_everything(campaign)
    return campaign.conclude("built")


def _test(args: argparse.Namespace) -> int:
    from sikem4.harness.checks import run_tests

    implementations, platform = options.selected(args), ready_platform(args)
    rounds = _rounds_of_each_kind(args, platform.name)
    campaign = make_campaign(args, implementations, platform, rounds=rounds)
    run_tests(campaign)
    return campaign.conclude(f"passed {rounds * KINDS_OF_ROUND} rounds on {platform.description}")


def _testvectors(args: argparse.Namespace) -> int:
    from sikem4.harness.checks import compare_vectors

    campaign = make_campaign(args, options.selected(args), ready_platform(args))
    compare_vectors(campaign)
    return campaign.conclude(f"gave the expected test vectors on {campaign.platform.description}")


def _bench(args: argparse.Namespace) -> int:
    from sikem4.harness.bench import CYCLE_KINDS, KINDS, measure
    from sikem4.harness.jobs import say
    from sikem4.report import summary

    implementations, platform = options.selected(args), ready_platform(args)
    kinds = [kind for kind in KINDS if not getattr(args, f"no{kind}")]
    if platform.name == QEMU:
        say("QEMU's cycle counts mean nothing: measuring only stack and size.", notice=True)
        kinds = [kind for kind in kinds if kind not in CYCLE_KINDS]
    elif platform.cycles(args.clock) == "none":
        say(f"Cycles are withheld: the emulator does not model flash wait states at {args.clock} MHz.", notice=True)
    if not kinds:
        raise UserError("the options leave nothing to measure")
    campaign = make_campaign(args, implementations, platform, iterations=args.iterations, clock_mhz=args.clock)
    records.check_writable(args.results)

    results = []
    try:
        for record in measure(campaign, kinds):
            records.store(args.results, record)
            results.append(record)
    except KeyboardInterrupt:
        campaign.list_failures()
        say(f"Finished results are kept in {args.results}: {len(results)} from this run.", notice=True)
        raise
    campaign.announce_all()
    if results:
        say(f"\n{summary(results)}\n")
    return campaign.conclude(f"benchmarked on {platform.description}; the results are in {args.results}")
