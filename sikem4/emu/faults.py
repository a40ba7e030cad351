"""What can go wrong in emulated code."""

from dataclasses import dataclass
from enum import IntEnum

from sikem4.errors import UserError


@dataclass(frozen=True)
class Fault:
    """A fault as users see it."""

    cause: str
    address: int | None  # of the data, where there is any
    pc: int
    symbol: str | None

    def __str__(self) -> str:
        data = "" if self.address is None else f" at 0x{self.address:08x}"
        return f"{self.cause}{data}, in {self.symbol or 'an unknown function'} (pc 0x{self.pc:08x})"


class EmulationError(UserError):
    """A routine faulted, never returned or broke the calling convention."""

    def __init__(self, message: str, fault: Fault | None = None) -> None:
        super().__init__(message)
        self.fault = fault


class Status(IntEnum):
    """Bit numbers in CFSR. Its first byte belongs to MemManage, the second to BusFault, the rest to UsageFault."""

    IACCVIOL = 0
    DACCVIOL = 1
    MSTKERR = 4
    MMARVALID = 7
    IBUSERR = 8
    PRECISERR = 9
    STKERR = 12
    BFARVALID = 15
    UNDEFINSTR = 16
    INVSTATE = 17
    INVPC = 18
    NOCP = 19
    UNALIGNED = 24
    DIVBYZERO = 25


class Trap(Exception):
    """A fault that the chip would hand to the firmware. One without a status is always a HardFault."""

    def __init__(self, cause: str, status: Status | None, address: int | None = None) -> None:
        super().__init__(cause)
        self.status = status
        self.address = address


class StackOverflow(Trap):
    """SP has passed the stack's guard. The firmware gets the fault that touching the guard would have raised."""

    def __init__(self, sp: int) -> None:
        super().__init__("stack overflow: a frame reaches past the stack's guard, and ends", Status.MSTKERR, sp)


class Misuse(Exception):
    """Something after which the chip would misbehave or hang without a fault. It ends the run."""

    def __init__(self, cause: str, address: int | None = None) -> None:
        super().__init__(cause)
        self.address = address
