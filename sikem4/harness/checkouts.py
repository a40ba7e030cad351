"""The layout of a pqm4 checkout: its three roots, its estimates of memory, and its common library."""

import ast
import functools
import hashlib
from pathlib import Path

from sikem4.errors import UserError
from sikem4.files import read_text

# Each may hold a folder for each primitive. The last two are nested submodules.
ROOTS = (Path(), Path("mupq"), Path("mupq/pqclean"))
SWITCHED_OFF = 1 << 32  # pqm4 retires a folder by giving it an estimate that no board can meet

_COMMON_FOLDERS = ("common", "mupq/common")
_MAX_SKIPLIST_BYTES = 1 << 20


def split(parent: Path) -> tuple[Path, Path]:
    """The checkout and the root that make up `parent`, the folder above crypto_kem/ or crypto_sign/."""
    for root in reversed(ROOTS[1:]):
        if parent.match(str(root)):
            return parent.parents[len(root.parts) - 1], root
    return parent, ROOTS[0]


def is_pqm4(folder: Path) -> bool:
    return (folder / "mupq").is_dir()


def has_common_library(folder: Path) -> bool:
    return (folder / "mupq/common/fips202.c").is_file()


def empty_submodules(checkout: Path) -> list[Path]:
    """The roots that a clone without `--recursive` leaves empty."""
    return [folder for root in ROOTS[1:] if (folder := checkout / root).is_dir() and not any(folder.iterdir())]


@functools.cache
def memory_estimates(checkout: Path) -> dict[str, int]:
    """The bytes of RAM that skiplist.py states for each `<scheme>/<impl>`. The file is read, and never run."""
    path = checkout / "skiplist.py"
    if not path.exists():
        return {}
    try:
        entries = ast.literal_eval(read_text(path, _MAX_SKIPLIST_BYTES).partition("skip_list =")[2].strip())
        return {f"{each['scheme']}/{each['implementation']}": int(each["estmemory"]) for each in entries}
    except (SyntaxError, ValueError, TypeError, KeyError, RecursionError, OverflowError, MemoryError) as error:
        raise UserError(f"{path} is not a plain `skip_list = [...]` as pqm4 writes it: {error}") from error


def common_library_name(checkout: Path) -> str:
    """Names the checkout's common library by its sources, as a copy of pqm4 need not have a commit."""
    if not has_common_library(checkout):
        raise UserError(
            f"{checkout} has no mupq/common/fips202.c: name a pqm4 checkout, "
            "after `git submodule update --init --recursive` in it"
        )
    digest = hashlib.sha256()
    for folder in _COMMON_FOLDERS:
        for path in sorted((checkout / folder).glob("*.[chsS]")):
            digest.update(path.read_bytes())
    return f"pqm4 {digest.hexdigest()[:12]}"
