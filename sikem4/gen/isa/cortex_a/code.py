"""Straight-line code on as many variables as it likes. `spill`, `schedule` and `emit` then fit it to the registers."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from sikem4.cores.cortex_a.instructions import Instruction, decode
from sikem4.gen.isa.cortex_a.isa import Bank, Isa, Register

_UNIQUE = count(100, 2).__next__  # never a real register's number, and even, so that d and q names cannot meet


@dataclass(eq=False)
class Area:
    """The arguments, the constants, or one object on the stack."""

    size: int = 0
    start: int = 0  # in the frame, once that is laid out


@dataclass(frozen=True)
class Address:
    area: Area
    offset: int = 0
    pointer: "Value | None" = None  # or else the stack pointer

    @property
    def displacement(self) -> int:
        return self.area.start + self.offset

    def cells(self, size: int) -> list[Hashable]:
        """Arguments share one area: two of them are either the same or apart, so equal offsets are what may clash."""
        return [(self.pointer and self.area, self.displacement + byte) for byte in range(0, size, 4)]


@dataclass(eq=False)
class Value:
    """A variable. One with a home is loaded from there whenever an operation needs it."""

    bank: Bank
    name: str
    home: Address | None = None
    number: int = field(default_factory=_UNIQUE)


@dataclass(eq=False)
class Op:
    """An instruction, or two that move the halves of one vector."""

    isa: Isa
    template: str
    operands: tuple[Value, ...]
    note: str = ""
    step: str = ""  # of the method
    address: Address | None = None  # where the first operand is loaded from or stored to

    @cached_property
    def values(self) -> tuple[Value, ...]:
        return (*self.operands, self.address.pointer) if self.address and self.address.pointer else self.operands

    @cached_property
    def cells(self) -> list[Hashable]:
        size = 4 * sum(len(it.words) for it in self.instructions)
        return self.address.cells(size) if self.address else []

    @property
    def stores(self) -> bool:
        return self.address is not None and self.template.startswith(("st", "vst"))

    @property
    def copies(self) -> bool:
        return bool(self.operands) and self.template == self.isa.banks[self.operands[0].bank].move

    def lines(self, register: Callable[[Value], Register]) -> list[str]:
        places = {}
        if address := self.address:
            base, offset = register(address.pointer) if address.pointer else "sp", address.displacement
            places = {"at": f"[{base}, #{offset}]", "after": f"[{base}, #{offset + 8}]"}
        return self.template.format(*map(register, self.operands), **places).splitlines()

    @cached_property
    def instructions(self) -> list[Instruction]:
        """What the cost models see, with a register of its own for each variable."""
        return [decode(line, self.isa.a64) for line in self.lines(self._own_register)]

    @cached_property
    def reads(self) -> list[Hashable]:
        return [name for it in self.instructions for name in (*it.reads, *it.late_reads)]

    @cached_property
    def writes(self) -> list[Hashable]:
        return [name for it in self.instructions for name in it.writes]

    def changes(self, value: Value) -> bool:
        own = self._own_register(value)
        return any(name in self.writes for name in ((own.low, own.high) if value.bank is Bank.WIDE else (own,)))

    def _own_register(self, value: Value) -> Register:
        return self.isa.register(value.bank, value.number + 1 if value.bank is Bank.WIDE else 4 * value.number)


class Code:
    """One routine's operations, in an order that needs few registers."""

    def __init__(self, isa: Isa, arguments: Sequence[str]) -> None:
        self.isa = isa
        self.ops: list[Op] = []
        self.arguments = {name: Value(Bank.WORD, name) for name in arguments}
        self.table = Value(Bank.WORD, "constants")  # its address
        self.constants: dict[tuple[Bank, int], Value] = {}
        self.step = ""
        self._arguments, self._table = Area(), Area()

    def emit(self, template: str, *operands: Value, note: str = "", address: Address | None = None) -> None:
        self.ops.append(Op(self.isa, template, operands, note, self.step, address))

    def new(self, bank: Bank, name: str, template: str, *operands: Value) -> Value:
        """The result of an instruction that writes its first operand."""
        result = Value(bank, name)
        self.emit(template, result, *operands, note=name)
        return result

    def copy(self, value: Value, name: str = "") -> Value:
        """A variable that an instruction may overwrite. It costs nothing if `value` is not used again."""
        return self.new(value.bank, name or value.name, self.isa.banks[value.bank].move, value)

    def place(self, argument: str, offset: int) -> Address:
        return Address(self._arguments, offset, self.arguments[argument])

    def store(self, value: Value, address: Address, note: str, *, early: bool = False) -> None:
        """An early store follows the value's last use so far, which frees its register."""
        at = len(self.ops)
        if early:
            at = next((index + 1 for index in reversed(range(at)) if value in self.ops[index].operands), at)
        step = self.ops[at - 1].step if early else self.step
        self.ops.insert(at, Op(self.isa, self.isa.banks[value.bank].store, (value,), note, step, address))

    def parked(self, value: Value) -> Value:
        """A copy that waits on the stack."""
        place = Address(Area(self.isa.banks[value.bank].size))
        self.store(value, place, value.name)
        return Value(value.bank, value.name, place)

    def constant(self, bank: Bank, bits: int, name: str) -> Value:
        if (bank, bits) not in self.constants:
            self.constants[bank, bits] = Value(bank, name, Address(self._table, self._table.size, self.table))
            self._table.size += self.isa.banks[bank].size
        return self.constants[bank, bits]

    def needed(self) -> list[Op]:
        """The operations that some store depends on."""
        return list(self._needed_backwards())[::-1]

    def _needed_backwards(self) -> Iterator[Op]:
        live: set[Hashable] = set()
        for op in reversed(self.ops):
            if op.stores or not live.isdisjoint(op.writes):
                live.difference_update(op.writes)
                live.update(op.reads)
                yield op
