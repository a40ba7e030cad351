"""A back end's C and assembly as one C file, since SQIsign's builds name each file that they compile."""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePath

from sikem4.gen import c_text

_INCLUDE = re.compile(r'^#include "(.*)"\n', re.MULTILINE)
_GLOBAL = re.compile(r"\.globa?l +(\w+)")
_NOTE_COLUMN = 60
_AS_IN_HEADERS = '#pragma GCC diagnostic ignored "-Wunused-function" /* Clang forgives those only in a header */'


def one_file(files: Mapping[str, str], names: Collection[str], prefix: str) -> str:
    """Join `files` in their order. `names` are their globals, which get the prefix."""
    seen: set[str] = set()

    def expanded(name: str) -> str:
        if name in seen:
            return ""
        seen.add(name)
        return _INCLUDE.sub(lambda line: expanded(line[1]) if line[1] in files else line[0], files[name])

    parts = [_AS_IN_HEADERS, c_text.defines({name: prefix + name for name in sorted(names)})]
    for name, text in files.items():
        if name.endswith(".S"):
            parts.append(f"/* {name} */\n{_top_level_assembly(text, names, prefix, PurePath(name).stem)}")
        elif source := expanded(name):
            parts.append(f"/* {name} */\n{source}")
    return "\n\n".join(part.strip() for part in parts)


def _top_level_assembly(text: str, names: Collection[str], prefix: str, file: str) -> str:
    """It shares the assembler's state with the compiler's output, and with other such files under LTO."""
    renamed = re.compile(rf"\b({'|'.join({*names, *_GLOBAL.findall(text)})})\b")

    def lines() -> Iterator[str]:
        restore = ["    .att_syntax prefix"] * (".intel_syntax" in text)
        for line in ("    .pushsection .text", *text.splitlines(), *restore, "    .popsection"):
            code, marker, note = line.partition("//")
            code = renamed.sub(rf"{prefix}\1", code.rstrip()).replace(".L", f".L{prefix}{file}_").replace('"', r"\"")
            quoted = code and f'"{code}\\n"'.ljust(_NOTE_COLUMN * bool(marker))
            yield f"{quoted}{marker}{note}"

    return "\n".join(["__asm__(", *lines(), ");"])
