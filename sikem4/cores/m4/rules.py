"""The cycle rules that follow from the code alone, for each board.

The emulator prices what it decodes with them and the generator prices what it emits, so the two agree.
What depends on an address or an operand is in emu/stalls.h.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import ClassVar, NamedTuple

from sikem4.catalog import boards
from sikem4.cores.m4.instructions import MEMORY_KINDS, Branch, Instruction, Kind, parse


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


class Pipeline(NamedTuple):
    """All that an instruction's cost takes from those before it. The default is the state after a taken branch."""

    previous: Instruction | None = None
    misaligned_run: int = 0  # 32-bit instructions in a row at 2 mod 4


@dataclass(frozen=True)
class Model:
    """The rules as fitted to one board. Results store board and revision, so changed counts need a new revision."""

    core: ClassVar[str] = "Cortex-M4"
    board: boards.Board
    revision: int
    # An instruction's cycles at an address, as if no branch were taken, and the state after it.
    step: Callable[[Pipeline, Instruction, int], tuple[int, Pipeline]]
    causes: Callable[[Pipeline, Instruction, int], dict[Cause, int]]  # what each rule adds to its own cost in `step`
    branch_cycles: Callable[[Instruction], int]  # what taking it adds; a target that `straddles_words` adds one more

    def costs(self, instructions: Iterable[Instruction], address: int = 0) -> list[int]:
        """Return the cycles of each instruction of straight-line code that starts at `address`."""
        result = []
        pipeline = Pipeline()
        for instruction in instructions:
            cost, pipeline = self.step(pipeline, instruction, address)
            result.append(cost)
            address += instruction.size
        return result

    def call_cycles(self, body: Sequence[Instruction]) -> int:
        """Return the cycles of a call of straight-line code that is aligned, and whose last instruction returns."""
        call = parse("bl")
        return call.own_cycles + self.branch_cycles(call) + sum(self.costs(body)) + self.branch_cycles(body[-1])


_STALLING_RUN = 3
_ADJUSTMENTS = tuple(Cause)[:6]
_ON_BOTH_BOARDS = (Cause.OVERLAP, Cause.REGISTER_OFFSET, Cause.NEW_ADDRESS)


def overlaps(previous: Instruction, instruction: Instruction) -> bool:
    """Whether `instruction` saves a cycle by starting while `previous` ends."""
    if instruction.kind is Kind.IT:
        return previous.size == 2
    return (
        previous.kind is Kind.LOAD
        and instruction.kind in (Kind.LOAD, Kind.STORE)
        and previous.writes.isdisjoint(instruction.address_registers)
    )


def straddles_words(instruction: Instruction, address: int) -> bool:
    """Whether it takes two fetches to get `instruction`."""
    return instruction.size == 4 and address % 4 == 2


def _discovery_step(pipeline: Pipeline, instruction: Instruction, address: int) -> tuple[int, Pipeline]:
    run = min(pipeline.misaligned_run + 1, _STALLING_RUN) if straddles_words(instruction, address) else 0
    return instruction.own_cycles + sum(_adjustments(pipeline, instruction, address)), Pipeline(instruction, run)


def _discovery_causes(pipeline: Pipeline, instruction: Instruction, address: int) -> dict[Cause, int]:
    amounts = _adjustments(pipeline, instruction, address)
    return {cause: int(amount) for cause, amount in zip(_ADJUSTMENTS, amounts, strict=True) if amount}


def _discovery_branch_cycles(instruction: Instruction) -> int:
    return instruction.branch.value if instruction.branch else 0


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
    usual = _discovery_causes(pipeline, instruction, address)
    found = {cause: cost for cause, cost in usual.items() if cause in _ON_BOTH_BOARDS}
    if instruction.returns and pipeline.previous and "lr" in pipeline.previous.writes:
        found[Cause.NEW_ADDRESS] = 1
    if _draining_run(pipeline, instruction, address) == _STALLING_RUN:
        found[Cause.MISALIGNED_RUN] = 1
    return found


def _nucleo_branch_cycles(instruction: Instruction) -> int:
    if instruction.returns:  # the decoder reads lr, as it does an immediate
        return Branch.IMMEDIATE.value
    return _discovery_branch_cycles(instruction) + (instruction.kind in MEMORY_KINDS)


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


DISCOVERY = Model(boards.DISCOVERY, 2, _discovery_step, _discovery_causes, _discovery_branch_cycles)
NUCLEO = Model(boards.NUCLEO, 3, _nucleo_step, _nucleo_causes, _nucleo_branch_cycles)
MODELS = {model.board.name: model for model in (DISCOVERY, NUCLEO)}
