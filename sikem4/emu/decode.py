"""Thumb machine code as text and as timing records."""

from functools import cache
from typing import NamedTuple

import capstone  # type: ignore[import-untyped]

from sikem4.cores.m4.instructions import Branch, Instruction, parse


class Decoded(NamedTuple):
    """One instruction in memory."""

    address: int
    mnemonic: str
    operands: str
    record: Instruction

    def __str__(self) -> str:
        return f"{self.mnemonic} {self.operands}".strip()

    @property
    def end(self) -> int:
        return self.address + self.record.size

    @property
    def is_call(self) -> bool:
        # A conditional `b` such as `bls` has three letters, a conditional `bl` four.
        name = self.mnemonic.partition(".")[0]
        return self.record.branch is not None and name.startswith("bl") and (len(name) != 3 or name == "blx")

    @property
    def target(self) -> int | None:
        """Where a branch with an immediate goes."""
        if self.record.branch is Branch.IMMEDIATE:
            return int(self.operands.rpartition("#")[2], 0)
        return None


@cache
def _disassembler() -> capstone.Cs:
    return capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS)


def decode(code: bytes, address: int) -> list[Decoded]:
    """Decode `code` up to its end or its first undefined instruction."""
    return [
        Decoded(at, mnemonic, operands, parse(mnemonic, operands, size))
        for at, size, mnemonic, operands in _disassembler().disasm_lite(code, address)
    ]
