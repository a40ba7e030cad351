"""`sikem4 sqisign`: SQIsign's field layer, in place of its own."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from sikem4.catalog.sqisign import SETS, SqisignSet
from sikem4.catalog.targets import PLATFORM_NAMES, THIS_MACHINE
from sikem4.cli.options import Subparsers
from sikem4.errors import UserError
from sikem4.owned import say_where

if TYPE_CHECKING:
    from sikem4.gen.outputs.sqisign.checkout import Site
    from sikem4.gen.outputs.sqisign.layer import Arithmetic

_M4, _PORTABLE = "m4", "portable"


def add_commands(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "sqisign",
        help="replace the field arithmetic in a checkout of SQIsign",
        description="Generate SQIsign's field layer, verify it, and write it in place of SQIsign's own field files, "
        "each of which is kept with the suffix .stock. No other source changes.",
    )
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER", help="SQIsign's repository, its pqm4 fork, or one folder of that fork")
    add(
        "-t",
        "--target",
        choices=(_M4, _PORTABLE, *PLATFORM_NAMES),
        metavar="NAME",
        help="one of %(choices)s (default: native for SQIsign's repository, else m4)",
    )
    add("--set", choices=SETS, type=str.lower, help="look for no checkout, and write this set's five files into FOLDER")
    add("--no-fpu", dest="fpu", action="store_false", help="keep out of the Cortex-M4's FPU registers")
    add("--quick", action="store_true", help="try only a few schedules, for code that is a few percent slower")
    add("--restore", action="store_true", help="put SQIsign's own files back, so that its next build compiles them")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from sikem4.gen.outputs.sqisign import checkout

    if args.restore and (args.target or args.set or args.quick or not args.fpu):
        raise UserError("--restore generates nothing, and takes no --target, --set, --quick or --no-fpu")
    if args.restore:
        _restore(checkout.find_sites(args.folder), args)
    elif args.set:
        _install([checkout.new_site(args.folder, SETS[args.set])], args)
    else:
        _install(checkout.find_sites(args.folder), args)
    return 0


def _install(sites: Sequence["Site"], args: argparse.Namespace) -> None:
    from sikem4.gen.outputs.sqisign.stock import plan_install

    for site in sites:  # refuse now what would be refused after the work
        plan_install(site, dict.fromkeys(site.paths, ""))

    made: dict[tuple[SqisignSet, str], Arithmetic] = {}
    layers = []
    for site in sites:
        target = args.target or (_M4 if site.is_flat else THIS_MACHINE)
        for chosen in site.primes:
            if (chosen, target) not in made:
                made[chosen, target] = _verified(chosen, target, args)
        layers.append(site.filled([made[chosen, target] for chosen in site.primes]))
    updates = list(map(plan_install, sites, layers))
    for update in updates:
        say_where(update.apply())
    kept = sum(len(update.theirs) for update in updates)
    note = f", and kept the {kept} that they replace as *.stock" if kept else ""
    print(f"Wrote {sum(map(len, layers))} files under {args.folder}{note}.", file=sys.stderr)


def _restore(sites: Sequence["Site"], args: argparse.Namespace) -> None:
    from sikem4.gen.outputs.sqisign.stock import plan_restore, renew_dates

    for update in plan_restore(sites):
        say_where(update.apply())
    for site in sites:
        renew_dates(site)
    print(f"Restored SQIsign's own files under {args.folder}, for its next build to compile.", file=sys.stderr)


def _verified(chosen: SqisignSet, target: str, args: argparse.Namespace) -> "Arithmetic":
    from sikem4.gen.isa.armv7m.plans import Space
    from sikem4.gen.outputs import any_prime
    from sikem4.gen.outputs.native_folders import PORTS
    from sikem4.gen.outputs.sqisign import layer
    from sikem4.gen.proof import prove_backend
    from sikem4.model.field import Field
    from sikem4.verify.field import field_platform
    from sikem4.verify.sqisign import prove_on_m4, verify_natively, verify_on_m4

    field = Field(chosen.p)
    print(f"Generating and verifying {chosen.name} for {target}...", file=sys.stderr)
    if target == _M4:
        kernels = layer.m4_kernels(field)
        plans = any_prime.best_plans(field, Space(args.fpu, quick=args.quick), layer.m4_kernels)
        prove_on_m4(arithmetic := layer.on_m4(chosen, plans, args.fpu), kernels)
        verify_on_m4(arithmetic, kernels)
    elif target == _PORTABLE:
        verify_on_m4(arithmetic := layer.Arithmetic(chosen, any_prime.portable_backend(field)), {})
    else:
        platform = field_platform(target)
        arithmetic = layer.Arithmetic(chosen, PORTS[platform.name].field(field))
        prove_backend(arithmetic.backend)
        verify_natively(arithmetic, platform)
        print(f"It passed on {platform.description}.", file=sys.stderr)
    return arithmetic
