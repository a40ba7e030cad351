"""NIST's known-answer files (`.rsp`), whole or in part."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from sikem4.catalog.primitives import PRIMITIVES, Primitive
from sikem4.errors import UserError
from sikem4.files import read_text

SEED_BYTES = 48
MAX_FILE_BYTES = 512 << 20  # Classic McEliece's largest file has 270 MB
MAX_LINES = 10_000_000  # as many as such a file has when a mailer has wrapped it

_LINE = re.compile(r"([^\r\n]*)(?:\r?\r?\n|\r|\Z)")
_ASSIGNMENT = re.compile(r"([^\W\d][^=]{0,79})=(.*)")
_HEXADECIMAL = re.compile(r"[0-9A-Fa-f\s]+")


@dataclass(frozen=True)
class Vector:
    count: int
    seed: bytes
    fields: Mapping[str, bytes]  # the primitive's inputs and results

    def __getattr__(self, name: str) -> bytes:
        """Each field is also an attribute: `vector.pk`."""
        if name not in vars(self).get("fields", ()):
            raise AttributeError(name)
        return self.fields[name]


@dataclass(frozen=True)
class VectorFile:
    title: str | None  # the opening comment, in which NIST's generator names the scheme
    vectors: list[Vector]
    ignored: tuple[str, ...] = ()  # the names of further fields, such as intermediate values


@dataclass
class _Field:
    line: int
    parts: list[str]  # more than one if an editor or a mailer has wrapped a long value


def read_file(path: Path, primitive: Primitive, text: str | None = None) -> VectorFile:
    """`text` is the file's, if it has been read already: a pipe gives it only once."""
    text = read_text(path, MAX_FILE_BYTES) if text is None else text
    try:
        return parse(text, primitive)
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def parse(text: str, primitive: Primitive) -> VectorFile:
    """Line ends, letter case, spacing, blank lines, comments and further fields do not matter; the rest is refused."""
    known = ("count", "seed", *primitive.rsp_inputs, *primitive.rsp_results, *primitive.rsp_lengths)
    title, vectors = None, list[Vector]()
    ignored: dict[str, None] = {}
    record: dict[str, _Field] = {}
    last: _Field | None = None
    for number, line, comment in _lines(text):
        if not line:
            title = title if title or last else comment or None
        elif assignment := _ASSIGNMENT.fullmatch(line):
            name, last = assignment[1].strip().lower(), _Field(number, [assignment[2].strip()])
            if record and (name in record or name == "count"):
                vectors.append(_vector(record, len(vectors), primitive, ignored))
                record = {}
            if name in known:
                record[name] = last
            else:
                ignored[name] = None
        elif last and _HEXADECIMAL.fullmatch(line):
            last.parts.append(line)
        else:
            raise UserError(f"line {number}: expected `name = value`, found {line[:40]!r}")
    if not record:
        raise UserError("it holds no vectors")
    vectors.append(_vector(record, len(vectors), primitive, ignored))
    return VectorFile(title, vectors, tuple(ignored))


def _lines(text: str) -> Iterator[tuple[int, str, str]]:
    """Each line's number, content and comment."""
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise UserError(f"it has more than the limit of {MAX_LINES:,} lines")
    for number, match in enumerate(_LINE.finditer(text), start=1):
        line, _, comment = match[1].strip("\ufeff\x1a").partition("#")
        yield number, line.strip(), comment.strip()


def _vector(record: Mapping[str, _Field], position: int, primitive: Primitive, others: Mapping[str, None]) -> Vector:
    first_line = min(field.line for field in record.values())
    names = (*primitive.rsp_inputs, *primitive.rsp_results)
    if missing := [name for name in ("seed", *names) if name not in record]:
        for other in PRIMITIVES.values():
            if other is not primitive and all(name in record or name in others for name in other.rsp_results):
                raise UserError(f"its vectors are those of a {other.noun}, and not of a {primitive.noun}")
        raise UserError(f"line {first_line}: the vector that starts here has no {', '.join(missing)}")
    lengths = {field: _number(name, record[name]) for name, field in primitive.rsp_lengths.items() if name in record}
    fields = {name: _bytes(name, record[name], lengths.get(name)) for name in names}
    count = _number("count", record["count"]) if "count" in record else position
    return Vector(count, _bytes("seed", record["seed"], SEED_BYTES), fields)


def _number(name: str, field: _Field) -> int:
    text = " ".join(field.parts)
    if not text:
        raise _empty(name, field)
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise UserError(f"line {field.line}: {name} is {text[:20]!r}, which is not a number")
    return int(text)


def _bytes(name: str, field: _Field, length: int | None) -> bytes:
    digits = re.sub(r"\s", "", "".join(field.parts))
    if length == 0 and digits in ("", "00"):  # NIST's generator writes no bytes as 00
        return b""
    if not digits:
        raise _empty(name, field)
    if stray := re.search(r"[^0-9A-Fa-f]", digits):
        raise UserError(f"line {field.line}: {name} holds {stray[0]!r}, which is not a hexadecimal digit")
    if len(digits) % 2:
        raise UserError(f"line {field.line}: {name} has an odd number of digits; is it cut short?")
    if length is not None and len(digits) != 2 * length:
        raise UserError(f"line {field.line}: the {name} has {len(digits) // 2} bytes instead of {length}")
    return bytes.fromhex(digits)


def _empty(name: str, field: _Field) -> UserError:
    return UserError(f"line {field.line}: {name} is empty, as in a .req file; the answers are in the .rsp file")
