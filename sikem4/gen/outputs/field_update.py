"""Writes a field into a folder that may hold earlier fields, and its user's own files."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from sikem4.catalog.targets import TARGETS
from sikem4.errors import UserError
from sikem4.gen.outputs.field_folders import names_header
from sikem4.owned import OwnedFolder, Update, digest_at, digest_of, is_marked, itemised

_PRIME = re.compile(r" for p = (.*)\.$", re.MULTILINE)  # in the public header


def plan_update(root: Path, files: Mapping[str, str], prefix: str, *, force: bool) -> Update:
    """Write `files`, and remove what earlier runs with this prefix left that does not go with them.

    The folder of another target stays only if its prime is the same, because all share one self-test.
    """
    folder = OwnedFolder(root)
    listed = folder.listed()
    prime = next(_PRIME.findall(text) for name, text in files.items() if name.endswith(f"/{prefix}field.h"))
    outdated: set[str] = set()
    for target in ("m4", "portable", *TARGETS):
        header = f"{target}/{prefix}field.h"
        if header in files or _PRIME.findall(_text(root / header)) != prime:
            outdated |= _earlier_files(root, target, prefix, listed) - set(files)
    differing = {name for name, text in files.items() if digest_at(root / name) not in (None, digest_of(text))}
    if not force and (differing or outdated):
        names = itemised(str(root / name) for name in sorted(differing | outdated))
        raise UserError(f"this would replace or remove\n{names}\nChoose another folder or prefix, or pass --force.")
    return folder.plan(
        {**files, **dict.fromkeys(sorted(outdated))},
        "They belong to an earlier field, of which --force removes only unchanged files. Move or delete them.",
        set_aside=differing | (outdated - set(listed)),
    )


def _earlier_files(root: Path, target: str, prefix: str, listed: Collection[str]) -> set[str]:
    """Where the list has none of them, as after the first release, they are known by their looks."""

    def found(pattern: str) -> set[str]:
        return {path.relative_to(root).as_posix() for path in (root / target).glob(pattern) if path.is_file()}

    include = f'#include "{names_header(prefix)}"'
    units = {name for name in found(f"{prefix}*.[cS]") if include in _text(root / name)}
    public, private = units | found(f"{prefix}field.h"), found(f"{prefix}core/*.h") | found(f"{prefix}core/*.inc")
    if recorded := {name for name in public | private if name in listed}:
        return recorded
    has_our_core = is_marked(root / target / names_header(prefix))
    return {name for name in public if is_marked(root / name)} | (private if has_our_core else set())


def _text(path: Path) -> str:
    return path.read_text(errors="replace") if path.is_file() else ""
