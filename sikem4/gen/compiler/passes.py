"""The passes before spilling: they drop what nothing needs, and let carry chains share the one flag."""

from collections.abc import Sequence

from sikem4.gen.compiler.ir import Op, Place, Value
from sikem4.gen.compiler.target import Target


def needed(ops: Sequence[Op]) -> list[Op]:
    """The operations that some result depends on."""
    live: set[Value] = set()
    kept = []
    for op in reversed(ops):
        if not op.outputs or not live.isdisjoint(op.outputs):
            live.update(op.inputs, *(value.home.values for value in op.inputs if value.home))
            kept.append(op)
    return kept[::-1]


def share_carry_flag(ops: Sequence[Op], target: Target) -> list[Op]:
    """For Arm: leave the flag alone where nothing reads it, and keep a carry in a word while another chain runs."""
    last_read = {value: index for index, op in enumerate(ops) for value in op.inputs if value.place is Place.FLAG}
    result: list[Op] = []
    in_flag: Value | None = None
    saved: dict[Value, Value] = {}
    for index, op in enumerate(ops):
        wanted = op.inputs[-1] if op.opcode.reads else None
        made = op.outputs[-1] if op.opcode.writes and op.outputs[-1] in last_read else None
        if in_flag and (made or wanted) and in_flag is not wanted and last_read[in_flag] > index:
            saved[in_flag] = Value("saved carry")
            result.append(Op(target.opcodes["sbc"], [saved[in_flag]], [None, None, in_flag], "save the carry"))
        if wanted and wanted is not in_flag:
            opcode = target.opcodes["negs"]  # or a reverse subtraction from zero
            sources = (saved[wanted], 0)[: len(opcode.inputs)]
            result.append(Op(opcode, [Value(""), wanted], sources, "restore the carry", op.heading))
        in_flag = made or wanted or in_flag
        if op.opcode.writes and not made:
            result.append(op.but(target.opcodes[op.opcode.mnemonic.removesuffix("s")], op.results[:-1], op.sources))
        else:
            result.append(op)
    return result
