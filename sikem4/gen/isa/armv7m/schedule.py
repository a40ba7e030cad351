"""Put loads and stores where the Cortex-M4's cycle rules make them cheapest.

The other operations keep their order. So do the loads, and so do the stores, which leaves three queues to merge. A
state is how far each has come, and the best merge is a shortest path through the states that fit the registers.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from sikem4.cores.m4.instructions import Instruction, Kind
from sikem4.cores.m4.rules import DISCOVERY, Pipeline
from sikem4.gen.compiler.ir import Code, Op, Place, Value
from sikem4.gen.compiler.target import WORD
from sikem4.gen.isa.armv7m.opcodes import WORDS

_KINDS = {WORDS.LDR: Kind.LOAD, WORDS.STR: Kind.STORE, WORDS.VLDM: Kind.MULTIPLE}  # no other kind matters here
_ROWS = (Kind.DATA, *_KINDS.values())
_OTHERS, _LOADS, _STORES = range(3)
_CYCLE = 1 << 24
_BEHIND = 3  # cycles behind the best at which a way is given up
_REACH = 5  # loads that may run ahead of their use, and stores that may wait

State = tuple[int, int, int]  # operations done from each queue


def schedule(ops: Sequence[Op], code: Code) -> list[Op]:
    """Return `ops` in an order that takes fewer cycles and still fits the registers."""
    return _Merge(ops, code).best()


def _in_registers(values: Sequence[Value]) -> list[Value]:
    return [value for value in dict.fromkeys(values) if value.place is Place.REGISTER]


@cache
def _costs(kind: Kind) -> list[list[int]]:
    """After an instruction of each kind, and if that makes its address."""

    def after(before: Kind, writes: Sequence[str]) -> int:
        previous = Pipeline(Instruction(before, 4, writes=frozenset(writes)))
        return DISCOVERY.step(previous, Instruction(kind, 4, address_registers=("base",)), 0)[0] * _CYCLE

    return [[after(before, []), after(before, ["base"])] for before in _ROWS]


def _pointer(op: Op) -> Value | None:
    """That of a transfer to or from an argument."""
    return op.inputs[-1] if op.address and not op.address.is_in_frame else None


@dataclass(slots=True)
class _Step:
    op: Op
    row: int  # of its kind
    costs: list[list[int]]
    pointer: Value | None
    after: list[int]  # the least state in which it may run
    reads: list[list[int]]  # for each of its input registers, the least state in which all readers are done
    made: int  # registers
    kept: int  # of those, the ones that something reads


# The cheapest way to a state that ends in a certain queue: its cost, its live registers, its last step, and the rest.
_Way = tuple[int, int, _Step | None, "_Way | None"]


class _Merge:
    def __init__(self, ops: Sequence[Op], code: Code) -> None:
        self.registers = len(code.target.banks[WORD])
        self.queues: list[list[_Step]] = [[], [], []]
        self.due: list[tuple[int, int]] = []  # before each other operation, the loads and stores of the given order
        made_in: dict[Value, tuple[int, int]] = {}
        read_by: dict[Value, list[int]] = defaultdict(lambda: [0, 0, 0])
        operands_read = [0, 0, 0]
        for op in ops:
            kind, pointer = _KINDS.get(op.opcode, Kind.DATA), _pointer(op)
            queue = {Kind.LOAD: _LOADS, Kind.STORE: _STORES}.get(kind, _OTHERS)
            if queue == _OTHERS:
                self.due.append((len(self.queues[_LOADS]), len(self.queues[_STORES])))
            # A result may overlap an operand, so nothing is written sooner or read later than the kernel says.
            needs = [
                *(read_by[value] for value in op.overwritten),
                operands_read if pointer and op.stores else [0] * 3,
            ]
            after = [max(counts) for counts in zip(*needs, strict=True)]
            for source, count in (made_in[value] for value in op.inputs if value in made_in):
                after[source] = max(after[source], count)
            done = len(self.queues[queue]) + 1
            made_in.update(dict.fromkeys(op.outputs, (queue, done)))
            for value in op.inputs:
                read_by[value][queue] = done
            if pointer and not op.stores:
                operands_read[queue] = done
            reads = [read_by[value] for value in _in_registers(op.inputs)]
            self.queues[queue].append(
                _Step(op, _ROWS.index(kind), _costs(kind), pointer, after, reads, len(_in_registers(op.outputs)), 0)
            )
        self.due.append((len(self.queues[_LOADS]), len(self.queues[_STORES])))
        read = {value for op in ops for value in op.inputs}
        for step in (step for queue in self.queues for step in queue):
            step.kept = sum(value in read for value in _in_registers(step.op.outputs))
        self.live_at_first = sum(value in read for value in code.arguments)

    def best(self) -> list[Op]:
        """Most of the generator's time goes here, so the loop makes few calls."""
        ways: dict[tuple[State, int], _Way] = {((0, 0, 0), _OTHERS): (0, self.live_at_first, None, None)}
        for _ in range(sum(map(len, self.queues))):
            further: dict[tuple[State, int], _Way] = {}
            moves = {state: self._moves(state) for state in {state for state, _ in ways}}
            for (state, _), way in ways.items():
                cycles, live, last, _ = way
                for key, step, freed in moves[state]:
                    if (taken := live - freed + step.made) <= self.registers:
                        # Among equals, the fewest registers: a routine must save each that it uses.
                        total = cycles + (_cost(last, step) if step.row else _CYCLE) + taken * taken
                        if key not in further or total < further[key][0]:
                            further[key] = total, live - freed + step.kept, step, way
            limit = min(way[0] for way in further.values()) + _BEHIND * _CYCLE
            ways = {key: way for key, way in further.items() if way[0] <= limit}
        (_, _, last, before), order = min(ways.values(), key=lambda way: way[0]), []
        while last and before:
            order.append(last.op)
            _, _, last, before = before
        return order[::-1]

    def _moves(self, state: State) -> list[tuple[tuple[State, int], _Step, int]]:
        """Each with the state and the queue that it ends in, and the registers that it frees."""
        others, loads, stores = state
        loads_due, stores_due = self.due[others]
        moves = []
        for queue, allowed, i, j, k in (
            (_OTHERS, stores > stores_due - _REACH, others + 1, loads, stores),
            (_LOADS, loads < loads_due + _REACH, others, loads + 1, stores),
            (_STORES, True, others, loads, stores + 1),
        ):
            if allowed and state[queue] < len(self.queues[queue]):
                step = self.queues[queue][state[queue]]
                if others >= step.after[0] and loads >= step.after[1] and stores >= step.after[2]:
                    freed = 0
                    for a, b, c in step.reads:
                        freed += i >= a and j >= b and k >= c
                    moves.append((((i, j, k), queue), step, freed))
        return moves


def _cost(last: _Step | None, step: _Step) -> int:
    if last is None:
        return step.costs[0][False]
    return step.costs[last.row][step.pointer in last.op.outputs]
