"""Zeros for the multiply-adds that lack an addend. While one is in a register, its square is the next two."""

from collections.abc import Sequence

from sikem4.gen.compiler.ir import Op
from sikem4.gen.isa.armv7m.opcodes import WORDS


def pair_zeros(ops: Sequence[Op], reach: int) -> list[Op]:
    """Make zeros two at a time, wherever both are used within `reach` operations."""
    uses = [(index, zero) for index, op in enumerate(ops) for zero in op.overwritten if zero.constant == 0]
    before: dict[int, list[Op]] = {}
    at = 0
    while at + 2 < len(uses):
        (index, source), (_, first), (last, second) = uses[at : at + 3]
        if last - index <= reach:
            pair = Op(WORDS.UMULL, (first, second), (source, source), "two more zeros", ops[index].heading)
            before.setdefault(index, []).append(pair)
            at += 1
        at += 1
    return [new for index, op in enumerate(ops) for new in (*before.get(index, ()), op)]
