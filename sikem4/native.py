"""Compile one C file into the user's cache and load it, so that the package itself stays pure Python."""

import ctypes
import hashlib
import os
import platform
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_cache_path

from sikem4.errors import UserError

_FLAGS = ("-std=c11", "-O2", "-Wall", "-Wextra", "-shared", "-fPIC")


def load(source: Path, flags: Sequence[str] = ()) -> ctypes.CDLL:
    """Return `source` as a shared library, compiled by $CC (or cc) on first use. It may include system headers only."""
    command = [*shlex.split(os.environ.get("CC") or "cc"), *_FLAGS, *flags]
    key = hashlib.sha256(repr((command, platform.machine())).encode() + source.read_bytes()).hexdigest()[:16]
    library = user_cache_path("sikem4") / "native" / f"{source.stem}-{key}.so"
    try:
        if not library.exists():
            _compile(command, source, library)
        return ctypes.CDLL(str(library))
    except OSError as error:
        raise UserError(f"cannot use {library}: {error}. Set XDG_CACHE_HOME to a writable folder.") from error


def _compile(command: list[str], source: Path, library: Path) -> None:
    library.parent.mkdir(parents=True, exist_ok=True)
    # The rename is atomic, so processes that race here never load half a file.
    with tempfile.TemporaryDirectory(dir=library.parent) as scratch:
        output = Path(scratch) / library.name
        try:
            done = subprocess.run([*command, str(source), "-o", str(output)], capture_output=True, text=True)
        except FileNotFoundError:
            raise UserError(
                f"{source.name} needs a host C compiler, and `{command[0]}` was not found. Install gcc or set CC."
            ) from None
        if done.returncode:
            raise UserError(f"`{command[0]}` could not compile {source}:\n{done.stderr.strip()}")
        output.replace(library)
