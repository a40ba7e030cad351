"""What a processor offers to the compiler."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto


class Transfer(Enum):
    """How an operation meets the memory, which is all that the scheduler weighs."""

    NONE = auto()
    LOAD = auto()
    STORE = auto()
    SEVERAL = auto()


@dataclass(frozen=True)
class Target:
    word_bits: int
    scratch: tuple[str, ...]  # registers that a routine may overwrite; its arguments arrive in the first ones
    callee_saved: tuple[str, ...]  # in the order in which to take them
    parking: int  # registers of another unit, such as an FPU, that can each hold a word
    is_immediate: Callable[[int], bool]  # whether an addition can carry this word in its instruction
    cost_after: Callable[[Transfer, Transfer, bool], int]  # cycles of the second; did the first make its address?

    @property
    def word(self) -> int:
        return 1 << self.word_bits

    @property
    def registers(self) -> int:
        return len(self.scratch) + len(self.callee_saved)
