"""Choose registers in one pass. When they run out, the value that is needed last leaves (Belady's rule).

A move changes no flag, so a value may leave or return in the middle of a carry chain.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from sikem4.gen.isa.x86_64.code import Address, Op, Value


@dataclass(frozen=True)
class Register:
    """Formats as its name, or with the format `half` as the name of its lower half."""

    name: str
    half: str

    def __format__(self, spec: str) -> str:
        return self.half if spec == "half" else self.name


@dataclass(frozen=True)
class RegisterFile:
    registers: Sequence[Register]  # in the order in which to take them
    size: int  # bytes
    move: str
    first_slot: int = 0  # offset from the stack pointer


class Line(NamedTuple):
    """An instruction and its comment. Without an instruction it is a heading."""

    instruction: str
    note: str = ""


@dataclass
class Allocated:
    lines: list[Line] = field(default_factory=list)
    used: set[Register] = field(default_factory=set)
    slots: int = 0


def allocate(steps: Sequence[Op | str], file: RegisterFile, arguments: Mapping[Value, Register]) -> Allocated:
    allocator = _Allocator(steps, file, arguments)
    for step in steps:
        if isinstance(step, str):
            allocator.result.lines.append(Line("", step))
        else:
            allocator.place(step)
    return allocator.result


def _pointer(operand: Value | Address) -> list[Value]:
    address = operand if isinstance(operand, Address) else operand.home
    return [address.base] if address and isinstance(address.base, Value) else []


def _needs(op: Op) -> list[Value]:
    """The values that `op` reads, and the pointers to those that it may have to fetch."""
    values = [operand for operand in op.inputs if isinstance(operand, Value)]
    return list(dict.fromkeys(values + [pointer for operand in op.inputs for pointer in _pointer(operand)]))


class _Allocator:
    def __init__(self, steps: Sequence[Op | str], file: RegisterFile, arguments: Mapping[Value, Register]) -> None:
        self.file = file
        self.result = Allocated()
        self.uses: dict[Value, list[int]] = defaultdict(list)  # the soonest last
        for index, step in reversed(list(enumerate(steps))):
            for value in _needs(step) if isinstance(step, Op) else ():
                self.uses[value].append(index)
        self.register = dict(arguments)
        self.slot: dict[Value, int] = {}
        self.busy: list[Value] = []  # what the current operation needs

    def place(self, op: Op) -> None:
        read = _needs(op)
        self.busy = [*read, *op.outputs]
        inputs = list(op.inputs)
        if op.commutes and not self.dies_in_register(inputs[0]) and self.dies_in_register(inputs[1]):
            inputs.reverse()
        operands: list[Register | str] = []
        note = op.note
        for index, operand in enumerate(inputs):
            may_stay = op.reads_memory and index == len(inputs) - 1 and index >= op.overwrites
            if isinstance(operand, Address):
                operands.append(self.address(operand))
            elif index == 0 and op.overwrites:
                operands.append(self.to_overwrite(operand, op.outputs[0]))
            elif may_stay and operand not in self.register:
                operands.append(self.in_memory(operand))
                note = note or operand.name
            else:
                operands.append(self.fetch(operand))
        for value in read:
            self.uses[value].pop()
        self.release(read, self.register)
        self.busy = list(op.outputs)  # an input that lives on may leave now: the instruction reads before it writes
        for value in op.outputs[op.overwrites :]:
            self.register[value] = self.free_register()
        outputs = [self.register[value] for value in op.outputs]
        if not note and op.outputs and op.outputs[0].name not in (value.name for value in read):
            note = op.outputs[0].name  # a register takes a new role
        self.result.lines.append(Line(op.text.format(*outputs, *operands), note))
        self.release(op.outputs, self.register)
        self.release(read, self.slot)

    def dies_in_register(self, operand: Value | Address) -> bool:
        return isinstance(operand, Value) and operand in self.register and len(self.uses[operand]) == 1

    def release(self, values: Sequence[Value], places: dict[Value, Register] | dict[Value, int]) -> None:
        for value in values:
            if not self.uses[value]:
                places.pop(value, None)

    def to_overwrite(self, value: Value, output: Value) -> Register:
        """Give `output` a register that holds `value`."""
        if self.dies_in_register(value):
            register = self.register[value]
        else:
            source = self.register.get(value) or self.in_memory(value)
            register = self.free_register()
            self.move(register, source, value)
        self.register[output] = register
        return register

    def fetch(self, value: Value) -> Register:
        if value not in self.register:
            source = self.in_memory(value)
            self.register[value] = self.free_register()
            self.move(self.register[value], source, value)
        return self.register[value]

    def in_memory(self, value: Value) -> str:
        return self.address(value.home or Address("rsp", self.file.first_slot + self.file.size * self.slot[value]))

    def address(self, address: Address) -> str:
        base = self.fetch(address.base) if isinstance(address.base, Value) else address.base
        return f"[{base} {'-' if address.offset < 0 else '+'} {abs(address.offset)}]" if address.offset else f"[{base}]"

    def free_register(self) -> Register:
        taken = set(self.register.values())
        register = next((register for register in self.file.registers if register not in taken), None) or self.evict()
        self.result.used.add(register)
        return register

    def evict(self) -> Register:
        candidates = (value for value in self.register if value not in self.busy)
        value = max(candidates, key=lambda value: self.uses[value][-1])
        register = self.register.pop(value)
        if value.home is None and value not in self.slot:
            taken = set(self.slot.values())
            self.slot[value] = next(slot for slot in count() if slot not in taken)
            self.result.slots = max(self.result.slots, self.slot[value] + 1)
            self.move(self.in_memory(value), register, value)
        return register

    def move(self, target: Register | str, source: Register | str, value: Value) -> None:
        self.result.lines.append(Line(f"{self.file.move} {target}, {source}", value.name))
