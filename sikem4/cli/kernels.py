"""`sikem4 kernels` and `check-bounds`: the speed of SIKE's field kernels, and proof that nothing overflows."""

import argparse

from sikem4 import catalog
from sikem4.cli import options
from sikem4.cli.tables import add_table_format, print_tables
from sikem4.errors import UserError
from sikem4.harness import BuildOptions, Implementation, build, select_implementations
from sikem4.report.table import Cell, Column, Table

# Seo, Anastasova, Jalali and Azarderakhsh, on an STM32F4 Discovery at 24 MHz, in the order of catalog.SET_NAMES.
_PAPER = {
    "fp_add": (253, 274, 331, 387),
    "fp_sub": (207, 227, 272, 318),
    "fp_mul": (1011, 1221, 1869, 2577),
    "fp_sqr": (889, 1024, 1535, 2066),
}


def add_commands(subparsers: options.Subparsers) -> None:
    kernels = subparsers.add_parser("kernels", help="test SIKE's field kernels and show their modelled cycles")
    add_table_format(kernels)
    kernels.set_defaults(run=_kernels)
    bounds = subparsers.add_parser("check-bounds", help="prove that no sum or product in SIKE's arithmetic overflows")
    bounds.set_defaults(run=_check_bounds)
    for parser in (kernels, bounds):
        parser.add_argument("schemes", nargs="*", metavar="SCHEME[/IMPL]", help="such as sikep434/m4 (default: all)")


def _ours(names: list[str]) -> list[Implementation]:
    chosen = select_implementations(names)
    ours = [it for it in chosen if it.scheme in catalog.SET_NAMES and it.name in catalog.IMPLEMENTATIONS]
    if names and ours != chosen:
        raise UserError("this command needs the generator's contracts, which only the SIKE implementations have")
    return ours


def _kernels(args: argparse.Namespace) -> int:
    from sikem4.emu import Routines
    from sikem4.gen.outputs import implementations
    from sikem4.model.parameters import SETS
    from sikem4.verify.kernels import check_kernel

    cycles: dict[str, dict[str, dict[str, int]]] = {}  # by implementation, set and kernel
    for it in _ours(args.schemes):
        if kernels := implementations.kernels(SETS[it.scheme], catalog.IMPLEMENTATIONS[it.name]):
            routines = Routines(build(it, BuildOptions(), ["routines"]).elf("routines"))
            figures = {
                name: check_kernel(routines, kernel.contract, samples=2).cycles for name, kernel in kernels.items()
            }
            cycles.setdefault(it.name, {})[it.scheme] = figures
    if not cycles:
        raise UserError("portable C has no kernels; name an implementation in assembly, such as sikep434/m4")
    print_tables(map(_table, cycles, cycles.values()), args)
    return 0


def _table(name: str, cycles: dict[str, dict[str, int]]) -> Table:
    implementation = catalog.IMPLEMENTATIONS[name]
    rows: list[list[Cell]] = []
    for kernel in implementation.kernels:
        if not any(kernel in figures for figures in cycles.values()):
            continue
        rows.append([kernel, *(figures.get(kernel) for figures in cycles.values())])
        if implementation.paper_methods and kernel in _PAPER:
            rows.append(["(Seo et al., on hardware)", *(_PAPER[kernel][catalog.SET_NAMES.index(s)] for s in cycles)])
    return Table(f"{name}: modelled cycles from call to return", [Column("Kernel"), *map(Column, cycles)], rows)


def _check_bounds(args: argparse.Namespace) -> int:
    from sikem4.gen.outputs import implementations
    from sikem4.model.parameters import SETS
    from sikem4.verify.bounds import check_formulas, prove_kernel

    for it in _ours(args.schemes):
        parameters, implementation = SETS[it.scheme], catalog.IMPLEMENTATIONS[it.name]
        kernels = implementations.kernels(parameters, implementation)
        for name, kernel in kernels.items():
            prove_kernel(kernel, implementations.stored_plan(parameters, implementation, name), implementation.fpu)
        check_formulas(it.folder, implementations.backend(parameters, implementation))
        proved = f"{len(kernels)} kernels proved; " if kernels else ""
        print(f"{it.label}: {proved}every formula keeps its bounds, for all inputs", flush=True)
    return 0
