"""A routine's stack: the places of its spilled variables, and the lines that save and restore registers."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sikem4.gen.isa.cortex_a.code import Area, Op
from sikem4.gen.isa.cortex_a.isa import Bank, Isa

_REST = 32  # operations before a place is used again, which leaves the scheduler free to move its loads
_PADDING = 12  # the scratch register that makes a list even


class _Step(NamedTuple):
    opening: str
    closing: str
    size: int
    saved: Sequence[str] = ()  # from the lowest address up


class Frame(NamedTuple):
    opening: list[str]
    closing: list[str]
    size: int


def lay_out(ops: Sequence[Op]) -> int:
    """Place each object on the stack, and return the room that they take. Vectors go first: they reach less far."""
    lives: dict[Area, range] = {}
    vectors = set()
    for index, op in enumerate(ops):
        if op.address and not op.address.pointer:
            area = op.address.area
            lives[area] = range(lives[area].start if area in lives else index, index + _REST)
            if op.operands[0].bank is not Bank.WORD:
                vectors.add(area)
    placed: list[Area] = []
    for area in sorted(lives, key=lambda area: area not in vectors):
        life = lives[area]
        rivals = (it for it in placed if lives[it].start < life.stop and life.start < lives[it].stop)
        for other in sorted(rivals, key=lambda it: it.start):
            if other.start < area.start + area.size:
                area.start = max(area.start, other.start + other.size)
        placed.append(area)
    size = max((area.start + area.size for area in placed), default=0)
    return size + -size % 16


def frame(isa: Isa, room: int, used: Collection[tuple[Bank, int]]) -> Frame:
    """With the directives that let a debugger or a profiler walk past the routine."""
    saved = {bank: [number for number in it.saved if (bank, number) in used] for bank, it in isa.banks.items()}
    steps = list(
        _a64_saves(isa, saved[Bank.WORD]) if isa.a64 else _a32_saves(isa, saved[Bank.WORD], saved[Bank.NARROW])
    )
    if room:
        steps.append(_Step(f"sub sp, sp, #{room}", f"add sp, sp, #{room}", room))
    opening, closing = [], ["ret" if isa.a64 else "bx lr"]
    for step in steps:
        opening += [step.opening, f".cfi_adjust_cfa_offset {step.size}"]
        closing[:0] = [step.closing, f".cfi_adjust_cfa_offset {-step.size}"]
        opening += (f".cfi_rel_offset {name}, {isa.word_bits // 8 * i}" for i, name in enumerate(step.saved))
        closing[2:2] = (f".cfi_restore {name}" for name in step.saved)
    return Frame(opening, closing, sum(step.size for step in steps))


def _a64_saves(isa: Isa, words: Sequence[int]) -> Iterator[_Step]:
    for first in range(0, len(words), 2):
        names = [isa.register(Bank.WORD, number) for number in words[first : first + 2]]
        transfer = f"{'p' if len(names) == 2 else 'r'} {', '.join(names)}"
        yield _Step(f"st{transfer}, [sp, #-16]!", f"ld{transfer}, [sp], #16", 16, names)


def _a32_saves(isa: Isa, words: Sequence[int], vectors: Sequence[int]) -> Iterator[_Step]:
    if words:  # an even number keeps the vectors on the stack aligned
        names = [isa.register(Bank.WORD, number) for number in sorted([*words, *[_PADDING] * (len(words) % 2)])]
        yield _Step(f"push {{{', '.join(names)}}}", f"pop {{{', '.join(names)}}}", 4 * len(names), names)
    if vectors:
        listed = ", ".join(f"d{number}" for number in vectors)
        yield _Step(f"vpush {{{listed}}}", f"vpop {{{listed}}}", 8 * len(vectors))
