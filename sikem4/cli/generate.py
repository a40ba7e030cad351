"""`sikem4 generate`: the assembly, constants, tables and links that are committed."""

import argparse
from pathlib import Path

from sikem4.errors import UserError

_CHECKOUT = Path(__file__).parents[2]


def add_commands(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser("generate", help="write the generated files of a checkout, or check them")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="write nothing; fail if any file or link differs")
    mode.add_argument("--search", action="store_true", help="search the plans of all kernels, not only of new ones")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from sikem4.gen.outputs import tree

    if not (_CHECKOUT / "core").is_dir():
        raise UserError("generate works on a checkout; run it from the .venv that `make setup` creates there")
    if not args.check:
        tree.search_plans(again=args.search)
    files = tree.generate()
    if not args.check:
        print(f"{len(tree.write(_CHECKOUT, files))} of {len(files)} generated files changed")
    if problems := [f"  {name}: {problem}" for name, problem in tree.differences(_CHECKOUT, files)]:
        fix = "run `sikem4 generate`" if args.check else "move your own files out of these folders"
        raise UserError("\n".join([f"the checkout differs from the generator's output; {fix}:", *problems]))
    if args.check:
        print(f"all {len(files)} generated files are up to date")
    return 0
