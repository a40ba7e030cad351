"""Straight-line x86 code on single-assignment values, before registers are chosen.

Unlike an Arm instruction, an x86 instruction may overwrite its first operand and read its last from memory.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Address:
    base: Value | str  # a pointer, or the text of a base that never moves
    offset: int = 0

    def __add__(self, offset: int) -> Address:
        return Address(self.base, self.offset + offset)


@dataclass(eq=False)
class Value:
    """The content of a register. One that has a home in memory is read from there, and is never spilled."""

    name: str
    home: Address | None = None


@dataclass(frozen=True)
class Op:
    """`text` is a format string over the outputs, and then the inputs."""

    text: str
    outputs: tuple[Value, ...]
    inputs: tuple[Value | Address, ...]
    overwrites: bool = False  # the output takes the register of the first input
    commutes: bool = False
    reads_memory: bool = True  # the last input may stay in memory
    note: str = ""


@dataclass
class Code:
    """The body of one routine. A string among the steps is a heading."""

    arguments: list[Value] = field(default_factory=list)
    steps: list[Op | str] = field(default_factory=list)
    tables: dict[str, Sequence[int]] = field(default_factory=dict)  # 64-bit constants, by label

    def heading(self, text: str) -> None:
        self.steps.append(text)

    def make(self, text: str, name: str, *inputs: Value | Address, reads_memory: bool = True) -> Value:
        """Emit an instruction that writes a register of its own."""
        result = Value(name)
        self.steps.append(Op(text, (result,), inputs, reads_memory=reads_memory))
        return result

    def update(self, text: str, name: str, *inputs: Value | Address, commutes: bool = False) -> Value:
        """Emit an instruction that overwrites its first input."""
        result = Value(name)
        self.steps.append(Op(text, (result,), inputs, overwrites=True, commutes=commutes))
        return result

    def store(self, text: str, address: Address, value: Value, note: str) -> None:
        self.steps.append(Op(text, (), (address, value), reads_memory=False, note=note))

    def table(self, name: str, words: Sequence[int]) -> Address:
        label = ".L_" + re.sub(r"\W+", "_", name).strip("_")
        assert self.tables.setdefault(label, words) == words, f"two tables are called {name}"
        return Address(f"rip + {label}")
