"""Remembers which runs have passed, so that a sweep can resume."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from sikem4.harness.implementations import Implementation
from sikem4.locks import locked_folder
from sikem4.owned import BUILT, OwnedFolder

Step = tuple[Implementation, str]  # an implementation, and what is being done to it


class Journal(Protocol):
    """A request is a digest of all that decides a run, so nothing stale is ever taken as done."""

    def has(self, step: Step, request: str) -> bool: ...
    def note(self, request: str, *, passed: bool) -> None: ...


@dataclass(frozen=True)
class Passes:
    """For runs that leave no results: an empty file for each request that passed."""

    folder: Path
    resume: bool = False

    def has(self, step: Step, request: str) -> bool:
        return self.resume and (self.folder / request).exists()

    def note(self, request: str, *, passed: bool) -> None:
        if passed != (self.folder / request).exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            with locked_folder(self.folder):
                OwnedFolder(self.folder, BUILT).update({request: "" if passed else None})
