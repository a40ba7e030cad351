"""A file of assembly as the assembler gets it: each line's opcode and operands, the labels, and the tables."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import takewhile
from string import Formatter

from sikem4.gen.compiler.opcodes import IMMEDIATE, LIST, MEMORY, PIECE, Opcode, Processor, Register, Slot
from sikem4.gen.proof.symbols import ProofError

PIECE_BYTES = PIECE // 8
# Stand-ins for the addresses that the linker chooses. Every half of one is nonzero, and no two tables are near.
CODE, _TABLES, _APART = 0x1235_4321, 0x2468_1350, 0x11_0000
_DATA_BITS = {".word": 32, ".quad": 64}
_ADDRESS = r"\[([^]]*)\](!|, [^,]+)?"
_FIELDS = {MEMORY: r"\[[^]]*\](?:!|, #-?\d+$)?", LIST: r"\{[^}]*\}"}
_PLAIN_FIELD = r"[^][{},]+"
_HALVES = {":lower16:": 0, ":upper16:": 16}


@dataclass(frozen=True, slots=True)
class Sum:
    """An immediate, or what is between the brackets of an address."""

    number: int
    names: tuple[str, ...] = ()  # registers and labels
    half: int | None = None  # the first of the 16 bits that it stands for


@dataclass(frozen=True, slots=True)
class Address:
    place: Sum
    pieces: int
    step: int | None = None  # if its register moves: to this many bytes past the place


Argument = tuple[Register, ...] | Sum | Address


@dataclass(frozen=True, slots=True)
class Instruction:
    opcode: Opcode
    outputs: tuple[Argument, ...]
    inputs: tuple[Argument, ...]


class Listing:
    """`c_sources` may define the tables that the assembly only names."""

    def __init__(self, processor: Processor, text: str, c_sources: Sequence[str] = ()) -> None:
        self.processor = processor
        self.lines = [" ".join(line.partition("//")[0].split()) for line in text.splitlines()]
        self.labels = {line[:-1]: CODE + index for index, line in enumerate(self.lines) if line.endswith(":")}
        self.constants: dict[int, int] = {}  # the piece at each address
        tables = {label: list(self._data(address - CODE + 1)) for label, address in self.labels.items()}
        for source in c_sources:
            for name, words in re.findall(r"const \w+ (\w+) = \{\{([\s,0-9a-fx]+)\}\};", source):
                tables.setdefault(name, list(_pieces(words, processor.word_bits)))
        for index, (label, pieces) in enumerate(tables.items()):
            if pieces:
                start = self.labels[label] = _TABLES + index * _APART
                self.constants |= {start + PIECE_BYTES * i: piece for i, piece in enumerate(pieces)}

    def _data(self, first: int) -> Iterator[int]:
        rows = (self.lines[index].partition(" ") for index in range(first, len(self.lines)))
        for directive, _, words in takewhile(lambda row: row[0] in _DATA_BITS, rows):
            yield from _pieces(words, _DATA_BITS[directive])

    def instruction(self, index: int) -> Instruction | None:
        """None for a line that makes no code."""
        line = self.lines[index]
        return None if not line or line.endswith(":") or line.startswith(".cfi_") else decode(self.processor, line)


def _pieces(words: str, bits: int) -> Iterator[int]:
    for word in words.split(","):
        yield from ((int(word, 0) >> start) % (1 << PIECE) for start in range(0, bits, PIECE))


@lru_cache(maxsize=1 << 14)
def decode(processor: Processor, line: str) -> Instruction:
    mnemonic, _, operands = line.partition(" ")
    for opcode, pattern in _spellings(processor).get(mnemonic.removesuffix(processor.width_suffix), ()):
        if (match := pattern.fullmatch(operands)) and (found := _fitted(processor, opcode, match.groupdict())):
            return found
    raise ProofError("no opcode has this spelling")


@cache
def _spellings(processor: Processor) -> dict[str, list[tuple[Opcode, re.Pattern[str]]]]:
    spellings: dict[str, list[tuple[Opcode, re.Pattern[str]]]] = {}
    for opcode in processor.opcodes:
        kinds = {slot.name: slot.kinds for slot in (*opcode.outputs, *opcode.inputs)}
        pattern = ""
        for literal, name, _, _ in Formatter().parse(opcode.syntax):
            forms = "|".join(_FIELDS.get(kind, _PLAIN_FIELD) for kind in kinds.get(name or "", ("",)))
            pattern += re.escape(literal) + (f"(?P<{name}>{forms})" if name else "")
        spellings.setdefault(opcode.mnemonic, []).append((opcode, re.compile(pattern)))
    return spellings


def _fitted(processor: Processor, opcode: Opcode, fields: Mapping[str, str]) -> Instruction | None:
    slots, size = (*opcode.outputs, *opcode.inputs), 0
    for slot in slots:
        if LIST in slot.kinds and not slot.implied:
            size = PIECE_BYTES * sum(len(register.pieces) for register in _listed(processor, fields[slot.name]))
    texts = (slot.implied.format(size=size, **fields) if slot.implied else fields[slot.name] for slot in slots)
    arguments = tuple(filter(None, (_argument(processor, *each, size) for each in zip(slots, texts, strict=True))))
    if len(arguments) < len(slots):
        return None
    outputs = arguments[: len(opcode.outputs)]
    if len(set(outputs)) < len(outputs):
        raise ProofError("two results go to one register")
    return Instruction(opcode, outputs, arguments[len(outputs) :])


def _argument(processor: Processor, slot: Slot, text: str, size: int) -> Argument | None:
    if register := processor.registers.get(text):
        return (register,) if register.kind in slot.kinds else None
    if text.startswith("["):
        return _address(text, slot.bits // PIECE or size // PIECE_BYTES) if MEMORY in slot.kinds else None
    if text.startswith("{"):
        return _listed(processor, text) if LIST in slot.kinds else None
    if IMMEDIATE not in slot.kinds:
        return None
    value, least = _sum(text), -(1 << slot.bits - 1) if slot.bits == processor.word_bits else 0
    if value.names:  # where an operand may also be memory, a bare label can mean what lies there
        return value if slot.kinds == (IMMEDIATE,) else None
    return value if least <= value.number < 1 << slot.bits else None


def _address(text: str, pieces: int) -> Address:
    """[place], [place]! to leave the place in its register, or [place], step to move that on afterwards."""
    match = re.fullmatch(_ADDRESS, text)
    assert match
    place, after = match.groups()
    return Address(_sum(place), pieces, None if not after else 0 if after == "!" else _sum(after[1:]).number)


def _sum(text: str) -> Sum:
    text, half = text.replace("#", "").replace(" ", ""), None
    if (prefix := text[: text.rfind(":") + 1]) in _HALVES:
        text, half = text.removeprefix(prefix), _HALVES[prefix]
    number, names = 0, []
    for term in filter(None, re.split(r"[+,]|(?=-)", text)):
        if re.fullmatch(r"[A-Za-z_.][\w.]*", term):
            names.append(term)
        elif re.fullmatch(r"-?(0x[0-9a-f]+|0|[1-9]\d*)(\*(0|[1-9]\d*))?", term):
            number += math.prod(int(factor, 0) for factor in term.split("*"))
        else:
            raise ProofError(f"{term} is neither a number nor a name")
    return Sum(number, tuple(names), half)


def _listed(processor: Processor, text: str) -> tuple[Register, ...]:
    """A processor transfers them by rising numbers, whatever their order in the text."""
    names, listed = list(processor.registers), []
    for span in text.strip("{}").split(", "):
        first, _, last = span.partition("-")
        if not {first, last or first} <= processor.registers.keys():
            raise ProofError(f"{span} names no registers")
        listed += names[names.index(first) : names.index(last or first) + 1]
    return tuple(processor.registers[name] for name in sorted(set(listed), key=names.index))
