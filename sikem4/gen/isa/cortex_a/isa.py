"""The two instruction sets: their registers, and how these move to and from memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from sikem4.cores.cortex_a.cores import A7, A15, A53, A72, Core


class Bank(Enum):
    WORD = auto()
    NARROW = auto()  # two lanes of 32 bits
    WIDE = auto()  # two lanes of 64 bits


class Register(str):
    """A register's name. A template reaches the lanes of a wide one as `{0.low}` and `{0.high}`."""

    @property
    def low(self) -> str:
        return f"d{2 * int(self[1:])}"

    @property
    def high(self) -> str:
        return f"d{2 * int(self[1:]) + 1}"


@dataclass(frozen=True)
class Registers:
    prefix: str
    size: int  # in bytes
    scratch: Sequence[int]  # arguments arrive in the first ones
    saved: Sequence[int]  # in the order in which to take them
    load: str
    store: str
    move: str

    def __len__(self) -> int:
        return len(self.scratch) + len(self.saved)


@dataclass(frozen=True, eq=False)
class Isa:
    a64: bool
    cores: tuple[Core, Core]  # one that issues in order, and one that does not
    banks: Mapping[Bank, Registers]
    directives: tuple[str, ...] = ()

    @property
    def word_bits(self) -> int:
        return 8 * self.banks[Bank.WORD].size

    def register(self, bank: Bank, number: int) -> Register:
        name = f"{self.banks[bank].prefix}{number}"
        return Register("lr" if name == "r14" else name)


A64 = Isa(
    a64=True,
    cores=(A53, A72),
    banks={
        # x18 belongs to the platform and x29 to the chain of frames.
        Bank.WORD: Registers("x", 8, range(18), (*range(19, 29), 30), "ldr {0}, {at}", "str {0}, {at}", "mov {0}, {1}"),
    },
)

A32 = Isa(
    a64=False,
    cores=(A7, A15),
    directives=(".syntax unified", ".arch armv7-a", ".fpu neon", ".arm", ".cfi_sections .debug_frame"),
    banks={
        Bank.WORD: Registers(
            "r", 4, (0, 1, 2, 3, 12), (*range(4, 12), 14), "ldr {0}, {at}", "str {0}, {at}", "mov {0}, {1}"
        ),
        # A multiplication can take a single lane only from d0 to d15, so the narrow vectors live there.
        Bank.NARROW: Registers("d", 8, range(8), range(8, 16), "vldr {0}, {at}", "vstr {0}, {at}", "vmov {0}, {1}"),
        Bank.WIDE: Registers(
            "q",
            16,
            range(8, 16),
            (),
            "vldr {0.low}, {at}\nvldr {0.high}, {after}",
            "vstr {0.low}, {at}\nvstr {0.high}, {after}",
            "vmov {0}, {1}",
        ),
    },
)
