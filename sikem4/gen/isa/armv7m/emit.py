"""Print a routine's operations as Thumb-2 instructions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sikem4.gen.compiler.assign import Places, assign
from sikem4.gen.compiler.ir import Code, Op, Place, share_carry_flag
from sikem4.gen.compiler.spill import insert_spills
from sikem4.gen.isa.armv7m.asm import Asm, Line, fpu_range, is_immediate, narrow_in_pairs
from sikem4.gen.isa.armv7m.plans import Plan
from sikem4.gen.isa.armv7m.schedule import schedule
from sikem4.gen.isa.armv7m.zeros import pair_zeros

_WORD_MASK = 2**32 - 1


@dataclass(frozen=True)
class Body:
    """A routine's instructions without its frame, its constants, and where its words are."""

    lines: Sequence[Line]
    data: Sequence[Line]
    places: Places


def _with_spills(code: Code, plan: Plan) -> list[Op]:
    ops = pair_zeros(share_carry_flag(code.ops), plan.zero_reach)
    return insert_spills(ops, code.arguments, code.target.registers, plan.horizon, plan.soon)


def count_instructions(code: Code, plan: Plan) -> int:
    """Far quicker than `compile_code`, and close to its cycles."""
    return sum(
        1 + (op.mnemonic == "constant" and (op.outputs[0].constant or 0) > 0xFFFF) for op in _with_spills(code, plan)
    )


def compile_code(code: Code, name: str, plan: Plan) -> Body:
    """Turn `code` into instructions."""
    ops = _with_spills(code, plan)
    if plan.scheduled:
        ops = schedule(ops, code.arguments, code.target)
    places = assign(ops, code)
    table = f".L{name}_constants"
    asm = Asm()
    heading = ""
    for op in ops:
        # Transfers float, so only the arithmetic marks where a step begins.
        if op.heading != heading and op.mnemonic not in ("load", "store", "spill", "reload", "constant"):
            heading = op.heading
            _insert_heading(asm, heading)
        _print(asm, op, places, table)
    data = Asm()
    if code.table:
        data.label(table)
        for word in code.table:
            data.directive(".word", f"{word:#010x}")
    return Body(narrow_in_pairs(asm.lines), data.lines, places)


def _insert_heading(asm: Asm, heading: str) -> None:
    """Put `heading` above the loads that lead up to the next instruction."""
    start = len(asm.lines)
    while start and asm.lines[start - 1].mnemonic in ("ldr", "mov", "movw", "movt", "mvn", "vmov"):
        start -= 1
    asm.lines.insert(start, Line("", note=heading, size=0))


def _print(asm: Asm, op: Op, places: Places, table: str) -> None:
    outputs = [places.register[value] for value in op.outputs if value.place is Place.REGISTER]
    inputs = [places.register[value] for value in op.inputs if value.place is Place.REGISTER]
    match op.mnemonic:
        case "load" | "store":
            mnemonic = "ldr" if outputs else "str"
            asm.op(mnemonic, [*outputs, *inputs][0], f"[{inputs[-1]}, #4*{op.immediate}]", note=op.note)
        case "spill" if op.outputs[0].place is Place.FPU:
            asm.op("vmov", f"s{places.slot[op.outputs[0]]}", inputs[0], note=op.note)
        case "spill":
            asm.op("str", inputs[0], f"[sp, #4*{places.slot[op.outputs[0]]}]", note=op.note)
        case "reload" if op.inputs[0].place is Place.FPU:
            asm.op("vmov", outputs[0], f"s{places.slot[op.inputs[0]]}", note=op.note)
        case "reload":
            asm.op("ldr", outputs[0], f"[sp, #4*{places.slot[op.inputs[0]]}]", note=op.note)
        case "vldm":
            asm.op("vldm", inputs[0], fpu_range(places.slot[op.outputs[0]], len(op.outputs)), note=op.note)
        case "constant":
            is_named = not re.fullmatch(r"\d+|0x\w+", op.note)
            _print_constant(asm, outputs[0], op.outputs[0].constant or 0, op.note if is_named else "")
        case "address":
            address = f"{table}+4*{op.immediate}" if op.immediate else table
            asm.op("movw", outputs[0], f"#:lower16:{address}")
            asm.op("movt", outputs[0], f"#:upper16:{address}")
        case "save_carry":
            asm.op("sbc", outputs[0], outputs[0], outputs[0], note=op.note)
        case "restore_carry":
            asm.op("rsbs", outputs[0], inputs[0], "#0", note=op.note)
        case "umaal":
            asm.op("umaal", *inputs, note=op.note)
        case mnemonic:
            sets_carry = op.outputs[-1].place is Place.CARRY
            immediate = [] if op.immediate is None else [_immediate(op.immediate)]
            asm.op(mnemonic + "s" * sets_carry, *outputs, *inputs, *immediate, note=op.note)


def _immediate(word: int) -> str:
    return f"#{word}" if word < 4096 else f"#{word:#x}"


def _print_constant(asm: Asm, register: str, word: int, note: str) -> None:
    if is_immediate(word):
        asm.op("mov", register, _immediate(word), note=note)
    elif is_immediate(word ^ _WORD_MASK):
        asm.op("mvn", register, _immediate(word ^ _WORD_MASK), note=note)
    else:
        asm.op("movw", register, f"#{word & 0xFFFF:#06x}", note=note)
        if word >> 16:
            asm.op("movt", register, f"#{word >> 16:#06x}")
