"""Compile one C file into the user's cache and load it, so that the package itself stays pure Python."""

import ctypes
import hashlib
import os
import platform
import runpy
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, TypeVar

import _cffi_backend
from platformdirs import user_cache_path

from sikem4.errors import UserError

T = TypeVar("T")

_FLAGS = ("-std=c11", "-O2", "-Wall", "-Wextra")


def load(source: Path, flags: Sequence[str] = ()) -> ctypes.CDLL:
    """Return `source` as a shared library, compiled on first use. Its own headers must lie beside it."""
    texts = [path.read_bytes() for path in (source, *sorted(source.parent.glob("*.h")))]
    identity = (_compiler(), _FLAGS, list(flags), platform.machine(), texts)

    def build(output: Path) -> None:
        compile_c(source, output, ["-shared", "-fPIC", *flags])

    return _cached(source, identity, ".so", build, lambda library: ctypes.CDLL(str(library)))


def types(header: Path) -> Any:
    """Return cffi's `ffi` for a header without directives. Parsing it would slow every start, so that is cached too."""

    def build(output: Path) -> None:
        from cffi import FFI

        ffi = FFI()
        ffi.cdef(header.read_text())
        ffi.set_source(header.stem, None)
        with redirect_stdout(None):
            ffi.emit_python_code(str(output))

    def run(module: Path) -> Any:
        return runpy.run_path(str(module))["ffi"]

    return _cached(header, (_cffi_backend.__version__, header.read_bytes()), ".py", build, run)


def _cached(source: Path, identity: object, suffix: str, build: Callable[[Path], None], use: Callable[[Path], T]) -> T:
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    path = user_cache_path("sikem4") / "native" / f"{source.stem}-{digest}{suffix}"
    try:
        if not _is_intact(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            # The rename is atomic, so processes that race here never load half a file.
            with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                build(built := Path(scratch) / path.name)
                built.write_bytes(_sealed(built.read_bytes()))
                built.replace(path)
        return use(path)
    except OSError as error:
        raise UserError(f"cannot use {path}: {error}. Set XDG_CACHE_HOME to a writable folder.") from error


def _sealed(contents: bytes) -> bytes:
    """Loading a damaged library can crash the process, so each file ends with its own hash, which loaders ignore."""
    return contents + b"\n#" + hashlib.sha256(contents).hexdigest().encode()


def _is_intact(path: Path) -> bool:
    try:
        contents = path.read_bytes()
    except OSError:
        return False
    return contents == _sealed(contents.rpartition(b"\n#")[0])


def compile_c(source: Path, output: Path, flags: Sequence[str]) -> Path:
    """Compile `source` for the host, with $CC or else cc, and return `output`."""
    compiler = _compiler()
    try:
        done = subprocess.run([*compiler, *_FLAGS, source, *flags, "-o", output], capture_output=True, text=True)
    except FileNotFoundError:
        raise UserError(f"{source.name} needs a host C compiler, and there is no {compiler[0]}: install gcc") from None
    if done.returncode:
        raise UserError(f"{compiler[0]} could not compile {source}:\n{done.stderr.strip()}")
    return output


def _compiler() -> list[str]:
    return shlex.split(os.environ.get("CC", "")) or ["cc"]
