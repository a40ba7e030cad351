"""The hand-written C of core/. No two of its files share a name, because the folders that link them are flat."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sikem4.workspace import sources


@dataclass(frozen=True)
class Link:
    target: str


@cache
def core_file(name: str) -> Path:
    (path,) = (sources() / "core").rglob(name)
    return path


def link_to(name: str) -> Link:
    """The link from an implementation's folder, which lies three levels below the checkout."""
    return Link(f"../../../{core_file(name).relative_to(sources()).as_posix()}")
