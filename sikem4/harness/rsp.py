"""NIST's known-answer files for KEMs (`.rsp`), whole or in part."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path

from sikem4.errors import UserError
from sikem4.files import read_limited
from sikem4.harness.drbg import SEED_BYTES

RESULT_FIELDS = ("pk", "sk", "ct", "ss")
MAX_FILE_BYTES = 64 << 20

_FIELDS = ("count", "seed", *RESULT_FIELDS)
_ASSIGNMENT = re.compile(r"(\w+)\s*=\s*(.*)")


@dataclass(frozen=True)
class Vector:
    count: int
    seed: bytes
    pk: bytes
    sk: bytes
    ct: bytes
    ss: bytes


@dataclass(frozen=True)
class VectorFile:
    title: str | None  # the opening comment, in which NIST's generator names the scheme
    vectors: list[Vector]


@dataclass
class _Field:
    line: int
    text: str


def read(path: Path) -> list[Vector]:
    return read_file(path).vectors


def read_file(path: Path) -> VectorFile:
    data = read_limited(path, MAX_FILE_BYTES)
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        return parse(data.decode(encoding, errors="replace"))
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def parse(text: str) -> VectorFile:
    """Line ends, letter case, spacing, blank lines and comments do not matter; anything else odd is refused."""
    title = None
    groups: list[dict[str, _Field]] = []
    last: _Field | None = None
    for number, raw_line in enumerate(re.split(r"\r*\n|\r", text), start=1):
        line, _, comment = (part.strip() for part in raw_line.strip("\ufeff\x1a").partition("#"))
        if not line:
            title = title if title or groups else comment or None
        elif assignment := _ASSIGNMENT.fullmatch(line):
            name = assignment[1].lower()
            if name not in _FIELDS:
                raise UserError(f"line {number}: a KEM's vectors have {', '.join(_FIELDS)}, but no {name[:20]!r}")
            if not groups or name in groups[-1] or name == "count":
                groups.append({})
            last = groups[-1][name] = _Field(number, assignment[2])
        elif last and re.fullmatch(r"[0-9A-Fa-f\s]+", line):
            last.text += f" {line}"  # a long value that an editor or a mailer has wrapped
        else:
            raise UserError(f"line {number}: expected `name = value`, found {line[:40]!r}")
    if not groups:
        raise UserError("it holds no vectors")
    return VectorFile(title, [_vector(group, position) for position, group in enumerate(groups)])


def _vector(fields: dict[str, _Field], position: int) -> Vector:
    first_line = min(field.line for field in fields.values())
    if missing := [name for name in _FIELDS[1:] if name not in fields]:
        raise UserError(f"line {first_line}: the vector that starts here has no {', '.join(missing)}")
    count = fields.get("count", _Field(first_line, str(position)))
    if not re.fullmatch(r"[0-9]{1,9}", count.text):
        raise UserError(f"line {count.line}: count is {count.text[:20]!r}, which is not a number")
    vector = Vector(int(count.text), *(_bytes(name, fields[name]) for name in _FIELDS[1:]))
    if len(vector.seed) != SEED_BYTES:
        raise UserError(f"line {fields['seed'].line}: the seed has {len(vector.seed)} bytes instead of {SEED_BYTES}")
    return vector


def _bytes(name: str, field: _Field) -> bytes:
    digits = "".join(field.text.split())
    if not digits:
        raise UserError(f"line {field.line}: {name} is empty, as in a .req file; the answers are in the .rsp file")
    if stray := re.search(r"[^0-9A-Fa-f]", digits):
        raise UserError(f"line {field.line}: {name} holds {stray[0]!r}, which is not a hexadecimal digit")
    if len(digits) % 2:
        raise UserError(f"line {field.line}: {name} has an odd number of digits; is it cut short?")
    return bytes.fromhex(digits)
