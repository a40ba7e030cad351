"""Merges transfers of neighbouring words into LDP and STP, once the registers are assigned."""

from collections.abc import Hashable, Sequence

from sikem4.gen.compiler.assign import Places
from sikem4.gen.compiler.ir import Op, Place, Value
from sikem4.gen.isa.aarch64.opcodes import LDP, STP, WORDS

_REACH = 16  # instructions
_LARGEST_OFFSET = 504


def paired(ops: Sequence[Op], places: Places) -> list[Op]:
    """A second load moves up to the first, and a first store down."""
    result = list(ops)
    index = 0
    while index < len(result):
        first = result[index]
        is_single = first.opcode in (WORDS.LDR, WORDS.STR)
        for later in range(index + 1, min(index + _REACH, len(result))) if is_single else ():
            second, between = result[later], result[index + 1 : later]
            moved = first if first.stores else second
            if (pair := _pair(first, second, places)) and not any(_clash(moved, it, places) for it in between):
                result[index : later + 1] = [*between, pair] if first.stores else [pair, *between]
                index -= first.stores
                break
        index += 1
    return result


def _location(op: Op, places: Places) -> tuple[Value | str, int]:
    assert op.address
    base, offset = op.address.base, op.address.offset
    return ("sp", offset + 8 * places.slot[base]) if base in places.slot else (base, offset)


def _pair(first: Op, second: Op, places: Places) -> Op | None:
    if first.opcode is not second.opcode:
        return None
    low, high = sorted((first, second), key=lambda op: _location(op, places)[1])
    base, offset = _location(low, places)
    if _location(high, places) != (base, offset + 8) or offset > _LARGEST_OFFSET:
        return None
    note = f"{low.note}, {high.note}"
    if first.stores:
        return Op(STP, low.results, [*low.sources, *high.sources], note, first.heading)
    differ = len(_registers(low.outputs + high.outputs, places)) == 2
    return Op(LDP, [*low.results, *high.results], low.sources, note, first.heading) if differ else None


def _registers(values: Sequence[Value], places: Places) -> set[str]:
    return {places.register[value] for value in values if value.place is Place.REGISTER}


def _cells(op: Op, places: Places) -> set[Hashable]:
    if not (op.address and op.address.is_in_frame):
        return set(op.cells)
    offset = _location(op, places)[1]
    return {("sp", offset), ("sp", offset + 8 * (op.opcode in (LDP, STP)))}


def _clash(moved: Op, other: Op, places: Places) -> bool:
    """Whether a transfer cannot move past `other`."""
    own, touched = (moved.inputs, other.outputs) if moved.stores else (moved.outputs, other.inputs + other.outputs)
    shares_memory = (moved.stores or other.stores) and _cells(moved, places) & _cells(other, places)
    return bool(shares_memory or _registers(own, places) & _registers(touched, places))
