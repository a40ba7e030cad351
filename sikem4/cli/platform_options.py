"""The options that say where images run."""

import argparse
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sikem4.cli import options
from sikem4.harness import Implementation

if TYPE_CHECKING:
    from sikem4.harness.campaign import Campaign
    from sikem4.harness.platforms import Platform

BOARD, EMULATOR, QEMU, HOST = "stm32f4discovery", "emulator", "mps2-an386", "host"


def add_port(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-u", "--uart", metavar="PORT", help="the board's serial port (default: the only USB adapter)")


def add_clock(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--clock", type=int, choices=(24, 168), default=24, help="MHz at which cycles are counted (default: 24)"
    )


def add_platform(parser: argparse.ArgumentParser, *, host: bool = False) -> None:
    parser.add_argument(
        "-p",
        "--platform",
        choices=(BOARD, EMULATOR, QEMU, *([HOST] if host else [])),
        help="default: the board if a probe is attached, else the emulator",
    )
    add_port(parser)
    options.add_build_options(parser)
    parser.add_argument(
        "-j",
        "--jobs",
        type=options.positive_int,
        default=len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1,
        metavar="N",
        help="builds and emulations at a time (default: one for each core)",
    )
    parser.add_argument(
        "--timeout", type=options.seconds, metavar="SECONDS", help="limit on each run (default: to suit the scheme)"
    )
    parser.add_argument("-v", "--verbose", action="store_true", help="show the programs' output as it arrives")


def named_platform(name: str, args: argparse.Namespace) -> "Platform":
    from sikem4.harness.platforms import Board, Emulator, Host, Qemu

    if name == BOARD:
        return Board(args.timeout, args.uart)
    if name == QEMU:
        return Qemu(args.timeout)
    return Host(args.timeout) if name == HOST else Emulator(args.timeout)


def ready_platform(args: argparse.Namespace) -> "Platform":
    """The platform that the user named, which never falls back; else the board if there is one."""
    from sikem4.harness.jobs import say
    from sikem4.harness.platforms import stlink

    name = args.platform
    if name is None and stlink.shows_probe(stlink.probe_report()):
        name = BOARD
        say("An ST-LINK probe is attached: using the board.", notice=True)
    elif name is None:
        name = EMULATOR
        say("No ST-LINK probe found: using the emulated Discovery, whose cycles are modelled.", notice=True)
    platform = named_platform(name, args)
    platform.prepare()
    return platform


def make_campaign(
    args: argparse.Namespace, implementations: Sequence[Implementation], platform: "Platform", **settings: Any
) -> "Campaign":
    from sikem4.harness.campaign import Campaign
    from sikem4.harness.make import check_build_root, cross_tool, require_tool

    build_options = replace(options.build_options(args), platform=platform.make_platform, **settings)
    check_build_root()
    if platform.name != HOST:
        require_tool(cross_tool("gcc", build_options))
    return Campaign(implementations, platform, build_options, args.jobs, echo=args.verbose)
