"""ARMv7-A with NEON, as the compiler sees it."""

from collections.abc import Collection, Iterator, Sequence

from sikem4.cores.cortex_a.cores import A7, A15
from sikem4.gen.compiler.assign import Places
from sikem4.gen.compiler.ir import Address, Op
from sikem4.gen.compiler.opcodes import MEMORY, Slot, transfer
from sikem4.gen.compiler.target import WORD, Bank
from sikem4.gen.isa.armv7a.opcodes import PROCESSOR, VLDR, VMOV, VMOV_WIDE, VSTR, WORDS
from sikem4.gen.isa.cortex_a.target import CortexA
from sikem4.gen.isa.ports import Saving

NARROW, WIDE = "narrow", "wide"  # two lanes of 32 bits, and two of 64

_PADDING = "r12"  # the scratch register that makes a list even
_WHOLE, _AT = Slot("q", (WIDE,), 128), Slot("at", (MEMORY,), 128)
# No instruction moves a wide register at an offset, so these two become one for each half.
_LOAD_WIDE, _STORE_WIDE = transfer("vldr", "{q}, {at}", _WHOLE, _AT), transfer("vstr", "{q}, {at}", _AT, _WHOLE)


class _Armv7a(CortexA):
    cores, returns = (A7, A15), "bx lr"
    directives = (".syntax unified", ".arch armv7-a", ".fpu neon", ".arm", ".cfi_sections .debug_frame")

    def spell_register(self, register: str, kind: str, half: int | None) -> str:
        return register if half is None else f"d{2 * int(register[1:]) + half}"

    def savings(self, used: Collection[str]) -> Iterator[Saving]:
        words, vectors = ([name for name in self.banks[kind].callee_saved if name in used] for kind in (WORD, NARROW))
        if words:  # an even number keeps the vectors on the stack aligned
            words = sorted([*words, *[_PADDING] * (len(words) % 2)], key=list(PROCESSOR.registers).index)
            yield Saving(f"push {{{', '.join(words)}}}", f"pop {{{', '.join(words)}}}", 4 * len(words), words)
        if vectors:
            yield Saving(f"vpush {{{', '.join(vectors)}}}", f"vpop {{{', '.join(vectors)}}}", 8 * len(vectors))

    def encodable(self, ops: Sequence[Op], places: Places) -> list[Op]:
        return [it for op in ops for it in (_in_halves(op) if op.opcode in (_LOAD_WIDE, _STORE_WIDE) else [op])]


def _in_halves(op: Op) -> Iterator[Op]:
    for half in (0, 1):
        to, source = ([it + 8 * half if isinstance(it, Address) else it] for it in (*op.results, *op.sources))
        yield Op(VSTR if op.stores else VLDR, to, source, op.note, op.heading, {"d": half, "n": half})


def _named(prefix: str, first: int, end: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(first, end)]


TARGET = _Armv7a(
    banks={
        WORD: Bank(4, [*_named("r", 0, 4), "r12"], [*_named("r", 4, 12), "lr"], WORDS.LDR, WORDS.STR, WORDS.MOV),
        # A multiplication can take a single lane only from d0 to d15, so the narrow vectors live there.
        NARROW: Bank(8, _named("d", 0, 8), _named("d", 8, 16), VLDR, VSTR, VMOV),
        WIDE: Bank(16, _named("q", 8, 16), (), _LOAD_WIDE, _STORE_WIDE, VMOV_WIDE),
    },
    arguments=PROCESSOR.arguments,
    opcodes={it.mnemonic: it for it in WORDS.opcodes},
)
