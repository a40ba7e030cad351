"""Cycle rules of a Cortex-M4 without flash wait states, on plain instruction records.

The emulator prices what it decodes with these rules and the generator prices what it emits, so the two agree.
docs/cycle-model.md lists the rules and what they leave out.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

VERSION = 1
"""Stored with every modelled result. Raise it whenever a rule changes."""


class Kind(Enum):
    """The classes of instruction that the rules tell apart."""

    DATA = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    VMOV = auto()
    IT = auto()
    LOAD = auto()
    STORE = auto()
    MULTIPLE = auto()  # ldrd, strd, ldm, stm, push, pop and their v forms


class Branch(Enum):
    """How an instruction finds its target; the value is what taking it adds."""

    IMMEDIATE = 1
    INDIRECT = 2


@dataclass(frozen=True)
class Instruction:
    """What the rules need to know about one instruction."""

    kind: Kind
    size: int
    words: int = 1  # moved by a memory access or a vmov
    writes: frozenset[str] = frozenset()
    address_registers: tuple[str, ...] = ()  # the base, then any register offset
    branch: Branch | None = None
    conditional: bool = False  # of a branch: it may fall through


class Pipeline(NamedTuple):
    """All that an instruction's cost takes from those before it. The default is the state after a taken branch."""

    previous: Instruction | None = None
    misaligned_run: int = 0  # 32-bit instructions in a row at 2 mod 4


_MEMORY = (Kind.LOAD, Kind.STORE, Kind.MULTIPLE)
_STALLING_RUN = 3


def step(pipeline: Pipeline, instruction: Instruction, address: int) -> tuple[int, Pipeline]:
    """Return the cycles of `instruction` at `address`, as if no branch were taken, and the state after it."""
    cost = _issue_cost(pipeline.previous, instruction)
    run = 0
    if _straddles_words(instruction, address):
        run = min(pipeline.misaligned_run + 1, _STALLING_RUN)
        cost += pipeline.misaligned_run == _STALLING_RUN - 1
        cost += instruction.kind is Kind.VMOV
    return cost, Pipeline(instruction, run)


def branch_penalty(branch: Branch, target: Instruction, target_address: int) -> int:
    """Return what a taken branch adds to its cost in `step`."""
    return branch.value + _straddles_words(target, target_address)


def costs(instructions: Iterable[Instruction], address: int = 0) -> list[int]:
    """Return the cycles of each instruction of straight-line code that starts at `address`."""
    result = []
    pipeline = Pipeline()
    for instruction in instructions:
        cost, pipeline = step(pipeline, instruction, address)
        result.append(cost)
        address += instruction.size
    return result


def cycles(instructions: Iterable[Instruction], address: int = 0) -> int:
    """Return the cycles of straight-line code that starts at `address`."""
    return sum(costs(instructions, address))


def _straddles_words(instruction: Instruction, address: int) -> bool:
    return instruction.size == 4 and address % 4 == 2


def _issue_cost(previous: Instruction | None, instruction: Instruction) -> int:
    kind = instruction.kind
    if kind is Kind.IT:
        return 0 if previous and previous.size == 2 else 1
    if kind is Kind.DIVIDE:
        return 7
    if kind not in _MEMORY:
        return instruction.words

    before = previous.kind if previous else None
    waits_for_address = previous is not None and not previous.writes.isdisjoint(instruction.address_registers)
    overlaps_load = before is Kind.LOAD and not waits_for_address
    if kind is Kind.LOAD:
        cost = 1 + instruction.words - overlaps_load + (before is Kind.STORE)
    elif kind is Kind.STORE:
        cost = instruction.words - overlaps_load + (len(instruction.address_registers) > 1)
    else:
        cost = 1 + instruction.words
    return cost + (waits_for_address and before not in _MEMORY)


_CONDITION = "(eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)"
_BRANCH = re.compile(f"(b|bl|bx|blx){_CONDITION}?")
_CONDITIONAL = re.compile(f"(ldr|ldm|ldmia|ldmdb|pop|mov|add|tbb|tbh){_CONDITION}")
_OPERAND = re.compile(r"\[[^\]]*\]!?|\{[^}]*\}|[^,\s][^,]*")
_FPU_REGISTER = re.compile(r"[sd]\d+")
_SYNONYMS = {"sb": "r9", "sl": "r10", "fp": "r11", "ip": "r12", "r13": "sp", "r14": "lr", "r15": "pc"}
_LONG_MULTIPLIES = ("umull", "umlal", "umaal", "smull", "smlal", "smlsld")
_MULTIPLIES = ("mul", "mla", "mls", "smul", "smla", "smls", "smmul", "smmla", "smmls", "smuad", "smusd")
_WITHOUT_RESULT = ("cmp", "cmn", "tst", "teq", "pld", "pli")


@lru_cache(maxsize=1 << 16)
def parse(mnemonic: str, operands: str = "", size: int = 4) -> Instruction:
    """Describe an instruction in unified syntax whose encoding has `size` bytes. Core registers may be aliases."""
    name = mnemonic.lower().partition(".")[0]
    parts = [canonical_register(part) for part in _OPERAND.findall(operands)]
    if branch := _BRANCH.fullmatch(name):
        how = Branch.INDIRECT if branch[1].endswith("x") else Branch.IMMEDIATE
        return Instruction(Kind.DATA, size, branch=how, conditional=bool(branch[2]))
    if name in ("cbz", "cbnz"):
        return Instruction(Kind.DATA, size, branch=Branch.IMMEDIATE, conditional=True)

    if name.removeprefix("v").startswith(("ldm", "stm", "push", "pop")):
        instruction = _parse_register_list(name, parts, size)
    elif name.removeprefix("v").startswith(("ldr", "str", "tbb", "tbh")):
        instruction = _parse_load_store(name, parts, size)
    else:
        instruction = _parse_operation(name, parts, size)
    if "pc" in instruction.writes:
        return replace(instruction, branch=Branch.INDIRECT, conditional=bool(_CONDITIONAL.fullmatch(name)))
    return instruction


def _register_list(text: str) -> list[str]:
    """Expand a list such as `{r4-r6, lr}` into names."""
    names = []
    for item in text.strip("{}").split(","):
        first, _, last = (canonical_register(part) for part in item.partition("-"))
        names += [f"{first[0]}{n}" for n in range(int(first[1:]), int(last[1:]) + 1)] if last else [first]
    return names


def canonical_register(text: str) -> str:
    """Return the name that records use for a register: r0-r12, sp, lr, pc, or else `text`."""
    return _SYNONYMS.get(text.strip(), text.strip())


def _words(name: str, registers: list[str]) -> int:
    doubles = name.startswith("v") and re.fullmatch(r"d\d+", registers[0])
    return len(registers) * (2 if doubles else 1)


def _parse_register_list(name: str, parts: list[str], size: int) -> Instruction:
    base = parts[0] if len(parts) == 2 else "sp!"
    registers = _register_list(parts[-1])
    writes = set(registers) if name.removeprefix("v").startswith(("ldm", "pop")) else set()
    address = canonical_register(base.rstrip("!"))
    if base.endswith("!"):
        writes.add(address)
    return Instruction(Kind.MULTIPLE, size, _words(name, registers), frozenset(writes), (address,))


def _parse_load_store(name: str, parts: list[str], size: int) -> Instruction:
    # Without brackets the last operand is a label or a literal, which the PC addresses.
    at = next((i for i, part in enumerate(parts) if part.startswith("[")), len(parts) - 1)
    terms = parts[at].strip("[]!").split(",")[:2] if parts[at].startswith("[") else ["pc"]
    address = tuple(canonical_register(term) for term in terms if "#" not in term)
    registers = parts[:at] or ["pc"]  # tbb and tbh name no destination
    stores = name.removeprefix("v").startswith("str")
    writes = set() if stores else set(registers)
    if parts[at].endswith("!") or at + 1 < len(parts):
        writes.add(address[0])
    if name.startswith(("ldrd", "strd")):
        return Instruction(Kind.MULTIPLE, size, 2, frozenset(writes), address)
    return Instruction(
        Kind.STORE if stores else Kind.LOAD, size, _words(name, registers[:1]), frozenset(writes), address
    )


def _parse_operation(name: str, parts: list[str], size: int) -> Instruction:
    if re.fullmatch("it[te]*", name):
        return Instruction(Kind.IT, size)
    if name.startswith("vmov"):
        words = 2 if len(parts) > 2 else 1
        results = [] if _FPU_REGISTER.fullmatch(parts[0]) else parts[:words]
        return Instruction(Kind.VMOV, size, words, frozenset(results))
    if name.startswith(_LONG_MULTIPLIES):
        return Instruction(Kind.MULTIPLY, size, writes=frozenset(parts[:2]))
    if name.startswith(_WITHOUT_RESULT):
        return Instruction(Kind.DATA, size)
    kind = Kind.MULTIPLY if name.startswith(_MULTIPLIES) else Kind.DIVIDE if name[1:4] == "div" else Kind.DATA
    return Instruction(kind, size, writes=frozenset(parts[:1]))
