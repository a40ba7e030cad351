"""Reorders code to keep the multipliers busy, as far as the spare registers allow."""

from bisect import insort
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from sikem4.cores.cortex_a.cores import Core
from sikem4.cores.cortex_a.instructions import Kind
from sikem4.cores.cortex_a.pipeline import Pipeline
from sikem4.gen.isa.cortex_a.code import Op, Value
from sikem4.gen.isa.cortex_a.isa import Bank

_MULTIPLIES = (Kind.MULTIPLY_LOW, Kind.MULTIPLY_HIGH, Kind.MULTIPLY_LONG, Kind.UMAAL, Kind.VECTOR_MULTIPLY)
_CANDIDATES = 8  # for each unit, general and vector
_SCHEDULED = -(1 << 30)


def _predecessors(ops: Sequence[Op]) -> list[set[int]]:
    writer: dict[Hashable, int] = {}
    readers: defaultdict[Hashable, list[int]] = defaultdict(list)
    before = []
    for index, op in enumerate(ops):
        reads, writes = (op.reads, op.writes + op.cells) if op.stores else (op.reads + op.cells, op.writes)
        earlier = {writer[name] for name in reads + writes if name in writer}
        before.append(earlier.union(*(readers.pop(name, ()) for name in writes)))
        for name in reads:
            readers[name].append(index)
        writer |= dict.fromkeys(writes, index)
    return before


class _Pressure:
    """The registers that each waiting operation would need if all kept their order, which must stay possible."""

    def __init__(self, ops: Sequence[Op], arguments: Collection[Value], limits: Mapping[Bank, int]) -> None:
        self._ops, self._limits, self._started, self._head = ops, limits, set(arguments), 0
        self._mentions: defaultdict[Value, list[int]] = defaultdict(list)
        for index, op in enumerate(ops):
            for value in dict.fromkeys(op.values):
                self._mentions[value].append(index)
        changes = {bank: [0] * (len(ops) + 1) for bank in limits}
        for value, mentions in self._mentions.items():
            changes[value.bank][0 if value in arguments else mentions[0]] += 1
            changes[value.bank][mentions[-1] + 1] -= 1
        self._needs = {bank: list(accumulate(steps)) for bank, steps in changes.items()}

    def allows(self, index: int) -> bool:
        fresh = [value for value in self._ops[index].operands if value not in self._started]
        if not fresh or index == self._head:
            return True
        return max(self._needs[fresh[0].bank][self._head : index]) + len(fresh) <= self._limits[fresh[0].bank]

    def take(self, index: int) -> None:
        for value in dict.fromkeys(self._ops[index].values):
            mentions = self._mentions[value]
            if value not in self._started:
                self._started.add(value)
                self._change(value.bank, self._head, mentions[0], 1)
            if mentions[-1] == index:
                self._change(value.bank, mentions[-2] + 1 if mentions[1:] else self._head, index, -1)
            mentions.remove(index)
        for needs in self._needs.values():
            needs[index] = _SCHEDULED
        while self._needs[Bank.WORD][self._head] < _SCHEDULED // 2:
            self._head += 1

    def _change(self, bank: Bank, first: int, end: int, amount: int) -> None:
        self._needs[bank][first:end] = [need + amount for need in self._needs[bank][first:end]]


def schedule(ops: Sequence[Op], arguments: Collection[Value], limits: Mapping[Bank, int], core: Core) -> list[Op]:
    """Always take what `core` could start soonest if it issued in order: a multiplication, or else the oldest."""
    waits_for = _predecessors(ops)
    successors: list[list[int]] = [[] for _ in ops]
    for index, earlier in enumerate(waits_for):
        for other in earlier:
            successors[other].append(index)
    is_vector = [any(value.bank is not Bank.WORD for value in op.operands) for op in ops]
    ready = [
        [i for i, earlier in enumerate(waits_for) if not earlier and is_vector[i] == unit] for unit in (False, True)
    ]
    pipeline, pressure = Pipeline(replace(core, window=0)), _Pressure(ops, arguments, limits)

    def urgency(index: int) -> tuple[int, bool, int]:
        first = ops[index].instructions[0]
        return pipeline.start(first), first.kind not in _MULTIPLIES, index

    order = []
    for _ in ops:
        chosen = min((i for unit in ready for i in unit[:_CANDIDATES] if pressure.allows(i)), key=urgency)
        order.append(ops[chosen])
        pressure.take(chosen)
        for instruction in ops[chosen].instructions:
            pipeline.issue(instruction)
        ready[is_vector[chosen]].remove(chosen)
        for index in successors[chosen]:
            waits_for[index].remove(chosen)
            if not waits_for[index]:
                insort(ready[is_vector[index]], index)
    return order
