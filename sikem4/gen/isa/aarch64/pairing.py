"""Merges AArch64's transfers of neighbouring words into LDP and STP, once the registers are assigned."""

from collections.abc import Mapping, Sequence

from sikem4.gen.isa.cortex_a.code import Op, Value

_REACH = 16  # instructions
_LARGEST_OFFSET = 504


def paired(ops: Sequence[Op], numbers: Mapping[Value, int]) -> list[Op]:
    """A second load moves up to the first, and a first store down."""
    result = list(ops)
    index = 0
    while index < len(result):
        first = result[index]
        for later in range(index + 1, min(index + _REACH, len(result))) if first.address else ():
            second, between = result[later], result[index + 1 : later]
            moved = first if first.stores else second
            if (pair := _pair(first, second, numbers)) and not any(_clash(moved, it, numbers) for it in between):
                result[index : later + 1] = [*between, pair] if first.stores else [pair, *between]
                index -= first.stores
                break
        index += 1
    return result


def _pair(first: Op, second: Op, numbers: Mapping[Value, int]) -> Op | None:
    if not (first.address and second.address and first.template == second.template) or first.operands[1:]:
        return None
    distance = second.address.displacement - first.address.displacement
    low, high, at = (first, second, first.address) if distance > 0 else (second, first, second.address)
    if first.address.pointer is not second.address.pointer or abs(distance) != 8 or at.displacement > _LARGEST_OFFSET:
        return None
    if numbers[first.operands[0]] == numbers[second.operands[0]]:
        return None
    template = ("stp" if first.stores else "ldp") + " {0}, {1}, {at}"
    return Op(first.isa, template, low.operands + high.operands, f"{low.note}, {high.note}", first.step, at)


def _clash(moved: Op, other: Op, numbers: Mapping[Value, int]) -> bool:
    """Whether a transfer cannot move past `other`."""
    registers = [numbers[value] for value in (moved.values if moved.stores else moved.operands)]
    touched = [numbers[value] for value in other.values if not moved.stores or other.changes(value)]
    shares_memory = (moved.stores or other.stores) and not set(moved.cells).isdisjoint(other.cells)
    return shares_memory or not set(registers).isdisjoint(touched)
