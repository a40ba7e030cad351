"""The content of native/: a flat folder for each set and back end, and what the libraries' builds read."""

import posixpath
from collections.abc import Callable
from typing import NamedTuple

from sikem4.gen.field.backend import Backend
from sikem4.gen.field.sources import Link
from sikem4.gen.isa import portable
from sikem4.gen.isa.cortex_a.backends import AARCH64, MIXED, NEON
from sikem4.gen.isa.x86_64 import ifma, mulx
from sikem4.gen.outputs import any_prime, native_library
from sikem4.gen.outputs.design import with_small_combs
from sikem4.model.field import Field
from sikem4.model.parameters import SETS, ParameterSet

Files = dict[str, str | Link]

_WORTH_A_LINK = 20_000  # characters


class Port(NamedTuple):
    folder: Callable[[ParameterSet], Files]  # a whole KEM
    field: Callable[[Field], Backend]  # the arithmetic for any prime, for `sikem4 field`


def _in_64_bits(field: Field) -> Backend:
    return any_prime.portable_backend(field, 64)


# By the names of catalog/targets.py.
PORTS = {
    "portable64": Port(with_small_combs("portable64", portable.backend), _in_64_bits),
    "x86_64-mulx": Port(with_small_combs("x86_64-mulx", mulx.backend), mulx.field_backend),
    "x86_64-ifma": Port(with_small_combs("x86_64-ifma", ifma.backend), mulx.field_backend),
    "aarch64": Port(with_small_combs("aarch64", AARCH64.backend), AARCH64.field_backend),
    "armv7-mixed": Port(with_small_combs("armv7-mixed", MIXED.backend), MIXED.field_backend),
    "armv7-neon": Port(with_small_combs("armv7-neon", NEON.backend), MIXED.field_backend),
}


def files(set_name: str) -> Files:
    """Return one set's files by their paths in the checkout. A large one that recurs is a link to its first copy."""
    result: Files = {}
    first_copy: dict[str, str] = {}
    for target, port in PORTS.items():
        folder = f"native/{set_name}/{target}"
        for name, content in port.folder(SETS[set_name]).items():
            path = f"{folder}/{name}"
            is_large = isinstance(content, str) and len(content) > _WORTH_A_LINK
            first = first_copy.setdefault(str(content), path) if is_large else path
            result[path] = content if first == path else Link(posixpath.relpath(first, folder))
    return result


def shared_files() -> Files:
    return {f"native/{name}": text for name, text in native_library.files().items()}
