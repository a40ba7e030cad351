"""Where the modelled cycles of a call went, by function. Every cycle is counted; nothing is sampled."""

from collections import defaultdict
from dataclasses import dataclass

from sikem4.cores.m4.instructions import Kind
from sikem4.emu import Routines
from sikem4.emu.hook import EdgeFlag
from sikem4.emu.program import Symbol


@dataclass
class FunctionCost:
    name: str = ""
    calls: int = 0
    own: int = 0
    total: int = 0  # with its callees; time in a recursion counts once
    multiplies: int = 0  # of its own cycles, since a multiply instruction takes one


def profile(routines: Routines) -> list[FunctionCost]:
    """Return the costs since the counts of `routines` were cleared, the highest own cycles first.

    A call instruction belongs to the caller and a return to the callee, so the outermost `bl` is in no row.
    """
    program, blocks = routines.program, routines.cpu.blocks
    costs: dict[Symbol | None, FunctionCost] = defaultdict(FunctionCost)
    for edge, code in blocks.executed():
        function = program.function_at(edge.address)
        cost = costs[function]
        cost.own += edge.count * edge.cycles + edge.stalls
        cost.multiplies += edge.count * sum(instruction.record.kind is Kind.MULTIPLY for instruction in code)
        if function and function.address == edge.address and edge.flags & (EdgeFlag.CALL | EdgeFlag.TAIL_CALL):
            cost.calls += edge.count
        costs[program.function_at(edge.source)].own += edge.count * edge.penalty

    rows = []
    for function, cost in costs.items():
        if function:
            # Code that is jumped into, and never called, has no frame to time.
            cost.name, cost.total = function.name, max(blocks.functions[function].total_cycles, cost.own)
            rows.append(cost)
    return sorted(rows, key=lambda cost: (-cost.own, cost.name))
