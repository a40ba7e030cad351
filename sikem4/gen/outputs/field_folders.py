"""What `sikem4 field` writes: the C of core/ around one prime's kernels, under the user's prefix.

No source is edited. The files of core/ and the kernels lie unchanged in a private folder, with a names.h that puts
the prefix before each global name. Beside that folder, small files include names.h and then those sources.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePath

from sikem4.gen import c_text
from sikem4.gen.field import seam
from sikem4.gen.field.backend import Backend
from sikem4.gen.field.sources import Link, core_file, link_to
from sikem4.gen.outputs import field_header, powers, selftest
from sikem4.model.field import Field

_GENERATOR = "gen/outputs/field_folders.py"

# What the C of every back end defines, besides the functions of the seam and its layout's constants.
_GLOBALS = """fp_zero fp_one fp_cmov fp_cswap fp_from_bytes fp_to_bytes fp2_one fp2_add fp2_sub fp2_half fp2_inv
    fp2_is_zero fp2_cmov fp2_cswap fp2_from_bytes fp2_to_bytes words_reduce_once words_invert words_p_plus_1
    words_limit fp_root fp_inverse_root fp2_root"""
# Users' builds may list the files, so their names stay, however core/ is divided.
_COMPILED_AS = {
    **dict.fromkeys(("divsteps.c", "jacobi.h"), "fp_inv.c"),
    **dict.fromkeys(("words.c", "fp_integer.c", "fp_move.c"), "fp_words.c"),
    **dict.fromkeys(("fp2_scale.c", "fp2_norm.c"), "fp2_real.c"),
}


def names_header(prefix: str) -> str:
    """Its path in a folder."""
    return f"{prefix}core/names.h"


def global_names(backend: Backend) -> set[str]:
    """Those that `standalone_files` may define."""
    layout = backend.layout
    constants = [*layout.elements_for_c(), *layout.integers_for_c()]
    return {*_GLOBALS.split(), *field_header.FUNCTIONS, *constants, *seam.contracts(layout), *backend.kernels}


def standalone_files(backend: Backend) -> dict[str, str]:
    """The text of all that the field's functions take, by file name."""
    files = backend.field_files(("fp_sqr", "fp2_mul", "fp2_sqr"))
    files |= {name: link_to(name) for name in ("extras.h", "compare.c", "roots.c", "jacobi.h")}
    files["powers.h"] = powers.powers_header(backend.layout.field)
    return {name: core_file(name).read_text() if isinstance(it, Link) else it for name, it in files.items()}


def _folder(backend: Backend, prefix: str) -> dict[str, str]:
    folder = {
        f"{prefix}field.h": field_header.public_header(backend, prefix),
        names_header(prefix): _names(prefix, sorted({*global_names(backend), "field_selftest"})),
    }
    units = defaultdict(list)
    for name, text in standalone_files(backend).items():
        is_compiled = PurePath(name).suffix in (".c", ".S")
        path = f"{prefix}core/{name}{'.inc' * is_compiled}"  # so that no build compiles it a second time
        folder[path] = text
        if is_compiled or name in _COMPILED_AS:
            units[_COMPILED_AS.get(name, name)].append(path)
    for unit, paths in units.items():
        includes = "\n".join(f'#include "{path}"' for path in (names_header(prefix), *paths))
        folder[prefix + unit] = c_text.c_file(_GENERATOR, "Compile this, and not what it includes.", includes)
    return folder


def _names(prefix: str, names: Iterable[str]) -> str:
    def renamed(each: Iterable[str]) -> str:
        return c_text.defines({name: f"FIELD_NAME({name})" for name in each})

    return c_text.c_file(
        _GENERATOR,
        "Gives each global name its prefix. Only this field's own sources include it.",
        f"#define FIELD_NAME(name) {prefix and prefix + '##'}name",
        renamed(names),
        f"#ifndef __ASSEMBLER__ /* where fp is a register */\n{renamed(['fp', 'fp2'])}\n#endif",
    )


def selftest_files(field: Field, prefix: str, rounds: int = 1) -> dict[str, str]:
    vectors = f"{prefix}selftest_vectors.h"
    macros = {"SELFTEST_VECTORS": f'"{vectors}"'} | ({"FP2_BYTES": f"{prefix.upper()}FP2_BYTES"} if prefix else {})
    opening = c_text.c_file(
        _GENERATOR,
        "Compile this with the sources of one folder, and that folder on the include path.\n"
        f"In firmware, define SELFTEST_WITHOUT_MAIN and call {prefix}field_selftest().",
        f'#include "{prefix}field.h"\n#include "{names_header(prefix)}"',
        c_text.defines(macros),
    )
    return {
        f"{prefix}selftest.c": f"{opening}\n{core_file('selftest.c').read_text()}",
        vectors: selftest.vectors_header(field, rounds),
    }


def field_files(field: Field, backends: Mapping[str, Backend], prefix: str) -> dict[str, str]:
    """Return a folder for each back end and the self-test, by path. `prefix` is empty or ends in an underscore."""
    return selftest_files(field, prefix) | {
        f"{target}/{name}": text
        for target, backend in backends.items()
        for name, text in _folder(backend, prefix).items()
    }


def leftovers(root: Path, files: Mapping[str, str], prefix: str) -> list[Path]:
    """What an earlier run with this prefix wrote to be compiled, and would now define a function a second time."""
    mark = f'#include "{names_header(prefix)}"'.encode()
    folders = {name.removesuffix(names_header(prefix)) for name in files if name.endswith(names_header(prefix))}
    present = (path for folder in sorted(folders) for path in sorted((root / folder).glob(f"{prefix}*.[cS]")))
    others = (path for path in present if path.relative_to(root).as_posix() not in files and path.is_file())
    return [path for path in others if mark in (text := path.read_bytes()) and _GENERATOR.encode() in text]
