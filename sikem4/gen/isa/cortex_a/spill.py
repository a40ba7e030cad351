"""Fits code to a number of registers, by evicting the variable that is needed last."""

import math
from collections import defaultdict, deque
from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace

from sikem4.gen.isa.cortex_a.code import Address, Area, Code, Op, Value
from sikem4.gen.isa.cortex_a.isa import Bank

_CLEAN_BIAS = 2  # evicting what memory holds already saves a store


def spill(code: Code, ops: list[Op], limits: Mapping[Bank, int]) -> list[Op]:
    """Return `ops` with loads and stores, on variables that each stay in one register from first mention to last."""
    spiller = _Spiller(code, ops, limits)
    for op in ops:
        spiller.add(op)
    return spiller.ops


class _Spiller:
    def __init__(self, code: Code, ops: list[Op], limits: Mapping[Bank, int]) -> None:
        self.ops: list[Op] = []
        self._code, self._limits, self._now, self._step = code, limits, 0, ""
        self._uses: defaultdict[Value, deque[int]] = defaultdict(deque)
        for index, op in enumerate(ops):
            for value in dict.fromkeys(op.values):
                self._uses[value].append(index)
        self._homes = {value: value.home for value in self._uses if value.home}  # where memory has a fresh copy
        self._behind: defaultdict[Value, list[Value]] = defaultdict(list)  # each pointer
        self._in_cell: defaultdict[Hashable, list[Value]] = defaultdict(list)
        for value, home in self._homes.items():
            if home.pointer:
                self._behind[home.pointer].append(value)
                for cell in home.cells(code.isa.banks[value.bank].size):
                    self._in_cell[cell].append(value)
        self._held: dict[Bank, dict[Value, Value]] = {bank: {} for bank in limits}  # each with its name in a register
        self._held[Bank.WORD] |= {it: it for it in (*code.arguments.values(), code.table) if self._alive(it)}

    def add(self, op: Op) -> None:
        self._step = op.step
        for cell in op.cells if op.stores else ():
            self._rescue(self._in_cell[cell])
        if not (op.copies and self._copy_for_free(*op.operands)):
            for value in sorted(op.values, key=lambda value: value not in self._homes):
                self._hold(value, op.values)
            operands = tuple(self._held[value.bank][value] for value in op.operands)
            self.ops.append(replace(op, operands=operands, address=op.address and self._resolved(op.address)))
        for value in dict.fromkeys(op.values):
            self._uses[value].popleft()
            if op.changes(value):
                self._homes.pop(value, None)
        for value in (*op.values, *self._behind):
            if not self._alive(value):
                self._held[value.bank].pop(value, None)
        self._now += 1

    def _alive(self, value: Value) -> bool:
        return bool(self._uses[value]) or any(self._uses[it] for it in self._behind.get(value, ()))

    def _rescue(self, values: list[Value]) -> None:
        """A result is about to overwrite the home of `values`."""
        for value in values:
            if self._uses[value] and value.home and self._homes.get(value) == value.home:
                self._hold(value, ())
                del self._homes[value]

    def _copy_for_free(self, copy: Value, source: Value) -> bool:
        held = self._held[source.bank]
        if source not in held:
            self._load(copy, self._homes[source], ())
        elif len(self._uses[source]) == 1:
            held[copy] = held.pop(source)
            held[copy].name = copy.name
        else:
            return False
        return True

    def _hold(self, value: Value, pinned: Collection[Value]) -> None:
        if value in self._held[value.bank]:
            return
        if value in self._homes:
            self._load(value, self._homes[value], pinned)
        else:
            self._take_register(value, pinned)

    def _load(self, value: Value, home: Address, pinned: Collection[Value]) -> None:
        if home.pointer:
            self._hold(home.pointer, pinned)
            pinned = (*pinned, home.pointer)
        self._transfer(self._code.isa.banks[value.bank].load, self._take_register(value, pinned), home)

    def _take_register(self, value: Value, pinned: Collection[Value]) -> Value:
        held = self._held[value.bank]
        if len(held) >= self._limits[value.bank]:
            victim = max((other for other in held if other not in pinned), key=self._idle_time)
            if victim not in self._homes:
                self._homes[victim] = Address(Area(self._code.isa.banks[value.bank].size))
                self._transfer(self._code.isa.banks[value.bank].store, held[victim], self._homes[victim])
            del held[victim]
        held[value] = Value(value.bank, value.name)
        return held[value]

    def _idle_time(self, value: Value) -> float:
        absent = (it for it in self._behind.get(value, ()) if it not in self._held[it.bank])
        following = min((self._uses[it][0] for it in (value, *absent) if self._uses[it]), default=math.inf)
        return (following - self._now) * (_CLEAN_BIAS if value in self._homes else 1)

    def _transfer(self, template: str, value: Value, address: Address) -> None:
        self.ops.append(Op(self._code.isa, template, (value,), value.name, self._step, self._resolved(address)))

    def _resolved(self, address: Address) -> Address:
        return replace(address, pointer=address.pointer and self._held[Bank.WORD][address.pointer])
