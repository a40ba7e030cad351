"""Cycle rules of the Cortex-M4's core, on plain instruction records.

The emulator prices what it decodes with these rules and the generator prices what it emits, so the two agree.
The functions here are the Discovery's. The Nucleo's counts follow a later version of the rules, in `RULES`.
What depends on an address or an operand is in emu/stalls.h. docs/cycle-model.md lists all rules and their gaps.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, lru_cache
from typing import NamedTuple

VERSION = 2
"""The version of the rules that this module's functions apply."""


class Kind(Enum):
    """The classes of instruction that the rules tell apart."""

    DATA = auto()
    MULTIPLY = auto()
    DIVIDE = auto()  # udiv, sdiv
    FLOAT_DIVIDE = auto()  # vdiv, vsqrt
    FLOAT_ACCUMULATE = auto()  # vmla, vfma and their kin
    VMOV = auto()
    IT = auto()
    LOAD = auto()
    STORE = auto()
    MULTIPLE = auto()  # ldrd, strd, ldm, stm, push, pop and their v forms


class Branch(Enum):
    """How an instruction finds its target; the value is what taking it adds."""

    IMMEDIATE = 1
    INDIRECT = 2


class Cause(Enum):
    """Why an instruction takes more or fewer cycles than it would alone. The value is what users read."""

    OVERLAP = "overlaps the instruction before"
    AFTER_STORE = "load after a store"
    REGISTER_OFFSET = "store with a register offset"
    NEW_ADDRESS = "address just computed"
    MISALIGNED_RUN = "third 32-bit instruction in a row at 2 mod 4"
    MISALIGNED_VMOV = "vmov at 2 mod 4"
    BRANCH = "branch taken"
    MISALIGNED_TARGET = "branch to a 32-bit instruction at 2 mod 4"
    DIVISION = "long division"
    SLOW_BANK = "waits for a RAM bank"
    UNALIGNED = "unaligned data"
    FLASH_DATA = "data read from flash"
    FLASH_FETCH = "waits for flash"
    SHARED_RAM = "data in the RAM that code runs from"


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
    returns: bool = False  # bx lr

    @cached_property
    def own_cycles(self) -> int:
        """What the instruction costs alone, at a multiple of 4."""
        return _FIXED_COSTS.get(self.kind, self.words + (self.kind in (Kind.LOAD, Kind.MULTIPLE)))


class Pipeline(NamedTuple):
    """All that an instruction's cost takes from those before it. The default is the state after a taken branch."""

    previous: Instruction | None = None
    misaligned_run: int = 0  # 32-bit instructions in a row at 2 mod 4


class Rules(NamedTuple):
    """One version of the rules. Each member does what the function of its name does."""

    step: Callable[[Pipeline, Instruction, int], tuple[int, Pipeline]]
    causes: Callable[[Pipeline, Instruction, int], dict[Cause, int]]
    branch_cycles: Callable[[Instruction], int]


MEMORY_KINDS = (Kind.LOAD, Kind.STORE, Kind.MULTIPLE)
LONG_MULTIPLIES = ("umull", "umlal", "umaal", "smull", "smlal", "smlsld")

_STALLING_RUN = 3
_FIXED_COSTS = {Kind.DIVIDE: 2, Kind.FLOAT_DIVIDE: 14, Kind.FLOAT_ACCUMULATE: 3}  # a division's operands add to its 2
_ADJUSTMENTS = tuple(Cause)[:6]
_ON_BOTH_BOARDS = (Cause.OVERLAP, Cause.REGISTER_OFFSET, Cause.NEW_ADDRESS)


def step(pipeline: Pipeline, instruction: Instruction, address: int) -> tuple[int, Pipeline]:
    """Return the cycles of `instruction` at `address`, as if no branch were taken, and the state after it."""
    run = min(pipeline.misaligned_run + 1, _STALLING_RUN) if straddles_words(instruction, address) else 0
    return instruction.own_cycles + sum(_adjustments(pipeline, instruction, address)), Pipeline(instruction, run)


def causes(pipeline: Pipeline, instruction: Instruction, address: int) -> dict[Cause, int]:
    """Return what each rule adds to the instruction's own cost in `step`."""
    amounts = _adjustments(pipeline, instruction, address)
    return {cause: int(amount) for cause, amount in zip(_ADJUSTMENTS, amounts, strict=True) if amount}


def overlaps(previous: Instruction, instruction: Instruction) -> bool:
    """Whether `instruction` saves a cycle by starting while `previous` ends."""
    if instruction.kind is Kind.IT:
        return previous.size == 2
    return (
        previous.kind is Kind.LOAD
        and instruction.kind in (Kind.LOAD, Kind.STORE)
        and previous.writes.isdisjoint(instruction.address_registers)
    )


def branch_cycles(instruction: Instruction) -> int:
    """Return what a taken branch adds to its cost in `step`. A target that `straddles_words` adds one more."""
    return instruction.branch.value if instruction.branch else 0


def branch_penalty(branch: Branch, target: Instruction, target_address: int) -> int:
    """Return all that a taken branch adds to its cost in `step`, with the fetch of its target."""
    return branch.value + straddles_words(target, target_address)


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


def straddles_words(instruction: Instruction, address: int) -> bool:
    """Whether it takes two fetches to get `instruction`."""
    return instruction.size == 4 and address % 4 == 2


def _adjustments(pipeline: Pipeline, instruction: Instruction, address: int) -> tuple[int, ...]:
    """One amount for each of _ADJUSTMENTS. A tuple, since the generator's scheduler asks millions of times."""
    previous, kind = pipeline.previous, instruction.kind
    before = previous.kind if previous else None
    waits_for_address = previous is not None and not previous.writes.isdisjoint(instruction.address_registers)
    straddles = straddles_words(instruction, address)
    return (
        -(previous is not None and overlaps(previous, instruction)),
        kind is Kind.LOAD and before is Kind.STORE,
        kind is Kind.STORE and len(instruction.address_registers) > 1,
        waits_for_address and before not in MEMORY_KINDS,
        straddles and pipeline.misaligned_run == _STALLING_RUN - 1,
        straddles and kind is Kind.VMOV,
    )


def _nucleo_step(pipeline: Pipeline, instruction: Instruction, address: int) -> tuple[int, Pipeline]:
    cost = instruction.own_cycles + sum(_nucleo_causes(pipeline, instruction, address).values())
    return cost, Pipeline(instruction, _draining_run(pipeline, instruction, address) % _STALLING_RUN)


def _nucleo_causes(pipeline: Pipeline, instruction: Instruction, address: int) -> dict[Cause, int]:
    found = {cause: cost for cause, cost in causes(pipeline, instruction, address).items() if cause in _ON_BOTH_BOARDS}
    if instruction.returns and pipeline.previous and "lr" in pipeline.previous.writes:
        found[Cause.NEW_ADDRESS] = 1
    if _draining_run(pipeline, instruction, address) == _STALLING_RUN:
        found[Cause.MISALIGNED_RUN] = 1
    return found


def _nucleo_branch_cycles(instruction: Instruction) -> int:
    if instruction.returns:  # the decoder reads lr, as it does an immediate
        return Branch.IMMEDIATE.value
    return branch_cycles(instruction) + (instruction.kind in MEMORY_KINDS)


def _draining_run(pipeline: Pipeline, instruction: Instruction, address: int) -> int:
    """Return the place of `instruction` in a misaligned run that empties the prefetch queue, or 0.

    The queue has three words. While an instruction takes several cycles, the core fetches only if a whole word is
    free. Misaligned code thus resumes with five halfwords, and its third instruction waits for the sixth.
    """
    previous = pipeline.previous
    if not previous or not straddles_words(instruction, address):
        return 0
    if previous.own_cycles == 1 and len(previous.address_registers) < 2:
        return pipeline.misaligned_run and pipeline.misaligned_run + 1
    # The queue refills while the core waits, and it does not wait for an access that overlaps.
    return 1 + pipeline.misaligned_run * overlaps(previous, instruction)


RULES = {
    VERSION: Rules(step, causes, branch_cycles),
    3: Rules(_nucleo_step, _nucleo_causes, _nucleo_branch_cycles),
}
"""By the version that a board's record names, and that its results store. Changed counts need a new number."""

_CONDITION = "(eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)"
_BRANCH = re.compile(f"(b|bl|bx|blx){_CONDITION}?")
_CONDITIONAL = re.compile(f"(ldr|ldm|ldmia|ldmdb|pop|mov|add|tbb|tbh){_CONDITION}")
_OPERAND = re.compile(r"\[[^\]]*\]!?|\{[^}]*\}|[^,\s][^,]*")
_FPU_REGISTER = re.compile(r"[sd]\d+")
_SYNONYMS = {"sb": "r9", "sl": "r10", "fp": "r11", "ip": "r12", "r13": "sp", "r14": "lr", "r15": "pc"}
_MULTIPLIES = ("mul", "mla", "mls", "smul", "smla", "smls", "smmul", "smmla", "smmls", "smuad", "smusd")
_KINDS_BY_PREFIX = (
    (_MULTIPLIES, Kind.MULTIPLY),
    (("udiv", "sdiv"), Kind.DIVIDE),
    (("vdiv", "vsqrt"), Kind.FLOAT_DIVIDE),
    (("vmla", "vmls", "vnmla", "vnmls", "vfma", "vfms", "vfnma", "vfnms"), Kind.FLOAT_ACCUMULATE),
)
_WITHOUT_RESULT = ("cmp", "cmn", "tst", "teq", "pld", "pli")


@lru_cache(maxsize=1 << 16)
def parse(mnemonic: str, operands: str = "", size: int = 4) -> Instruction:
    """Describe an instruction in unified syntax whose encoding has `size` bytes. Core registers may be aliases."""
    name = mnemonic.lower().partition(".")[0]
    parts = [canonical_register(part) for part in _OPERAND.findall(operands)]
    if branch := _BRANCH.fullmatch(name):
        how = Branch.INDIRECT if branch[1].endswith("x") else Branch.IMMEDIATE
        returns = branch[1] == "bx" and parts == ["lr"]
        return Instruction(Kind.DATA, size, branch=how, conditional=bool(branch[2]), returns=returns)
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
    writes = set(registers[: name.startswith("strex")] if stores else registers)  # strex writes its status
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
    if name.startswith(LONG_MULTIPLIES):
        return Instruction(Kind.MULTIPLY, size, writes=frozenset(parts[:2]))
    if name.startswith(_WITHOUT_RESULT):
        return Instruction(Kind.DATA, size)
    kind = next((kind for prefixes, kind in _KINDS_BY_PREFIX if name.startswith(prefixes)), Kind.DATA)
    return Instruction(kind, size, writes=frozenset(parts[:1]))
