"""Secret choices among elements. They only move words, so they have tests where a kernel has a proof."""

from sikem4.gen.isa.armv7m.asm import Asm, Routine, source_file
from sikem4.gen.isa.armv7m.plans import Narrow, Shape, Tiling

_CHOSEN = ("r4", "r5", "r6", "r7", "r8", "r9", "r10")
_LOADED = ("r0", "r11", "r12")
_ENTRY, _END, _INDEX, _MASK = "r1", "r2", "r3", "lr"


def file(words: int) -> str:
    """For elements of GF(p) that take `words` words."""
    return source_file("gen/isa/armv7m/choices.py", [_fp_cmov(words), _fp2_select(2 * words)])


def _fp_cmov(words: int) -> Routine:
    asm = Asm()
    asm.op("uadd8", "r2", "r2", "r2", note="the mask goes to the GE flags")
    for i in range(words):
        asm.op("ldr", "r3", f"[r0, #4*{i}]", note=f"r[{i}]")
        asm.op("ldr", "r12", f"[r1, #4*{i}]", note=f"a[{i}]")
        if i:
            asm.op("str", "r2", f"[r0, #4*{i - 1}]", note=f"r[{i - 1}]")
        asm.op("sel", "r2", "r12", "r3")
    asm.op("str", "r2", f"[r0, #4*{words - 1}]", note=f"r[{words - 1}]")
    asm.op("bx", "lr", size=2)
    comment = [
        "fp_cmov(r, a, mask): r = a where the mask is set.",
        "Needs a mask of all zeros or all ones. r may be a.",
    ]
    return Routine("fp_cmov", [*comment, "Constant time. No stack."], asm.lines)


def _fp2_select(words: int) -> Routine:
    asm = Asm()
    asm.op("push", "{r0-r1, r3-r11, lr}")
    asm.op("mov", "r12", f"#4*{words}")
    asm.op("mla", _END, "r2", "r12", "r1", note="the end of the table")
    for piece in _evenly(range(words), len(_CHOSEN)):
        _pass(asm, piece, words)
    asm.op("add", "sp", "sp", "#4*3")
    asm.op("pop", "{r4-r11, pc}")
    comment = [
        "fp2_select(r, table, count, index): r = table[index], or zero if index >= count.",
        "Needs count > 0, and r outside the table.",
        "A few words of r stay in registers while the whole table passes by.",
        "The time and the addresses depend on count alone. Stack: 48 bytes.",
    ]
    return Routine("fp2_select", comment, asm.lines)


def _pass(asm: Asm, piece: range, words: int) -> None:
    chosen, loop = dict(zip(piece, _CHOSEN, strict=False)), f".Lselect_from_{piece[0]}"
    asm.note(f"r[{piece[0]}..{piece[-1]}]")
    if piece[0]:
        asm.op("ldr", _INDEX, "[sp, #4*2]", note="index")
        asm.op("ldr", _ENTRY, "[sp, #4*1]", note="table")
        asm.op("add", _ENTRY, _ENTRY, f"#4*{piece[0]}")
    for register in chosen.values():
        asm.op("mov", register, "#0")
    asm.label(loop)
    asm.op("subs", _INDEX, _INDEX, "#1")
    asm.op("sbc", _MASK, _MASK, _MASK, note="-1 for the wanted entry, else 0")
    for group in _evenly(piece, len(_LOADED)):
        asm.op("ldm", f"{_ENTRY}!", f"{{{', '.join(_LOADED[: len(group)])}}}")
        if group.stop == piece.stop:
            asm.op("add", _ENTRY, _ENTRY, f"#4*{words - len(piece)}", note="the next entry")
        for i, loaded in zip(group, _LOADED, strict=False):
            asm.op("mls", chosen[i], loaded, _MASK, chosen[i], note=f"r[{i}]")
    asm.op("cmp", _ENTRY, _END)
    asm.op("blo.w", loop)
    asm.op("ldr", "r0", "[sp, #4*0]", note="r")
    for i, register in chosen.items():
        asm.op("str", register, f"[r0, #4*{i}]", note=f"r[{i}]")


def _evenly(indices: range, most: int) -> list[range]:
    return Tiling(Shape.STRIPS, most, Narrow.EVEN).split(indices)
