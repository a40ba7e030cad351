"""MUL and UMULH, which hold the multiplier for seven cycles, so Karatsuba pays down to a few words."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from sikem4.gen.compiler.ir import Value
from sikem4.gen.compiler.opcodes import Opcode
from sikem4.gen.isa.aarch64.opcodes import CSEL_CS, MUL, UMULH
from sikem4.gen.isa.cortex_a.integers import ArmIntegers
from sikem4.gen.words.integers import exactly
from sikem4.gen.words.numbers import Chain, Number


class MulUmulh(ArmIntegers):
    karatsuba_from = 4
    shifts_multiples = True

    def schoolbook(self, name: str, x: Number, y: Number, addend: Number) -> Number:
        """Each word of x makes a row. One carry chain adds its low halves, and a second its high halves."""
        self.code.heading = f"{name} = {x.name} {y.name}" + f" + {addend.name}" * bool(addend)
        if len(x) == len(y) == 2 and not addend:
            return self.number(name, self._two_by_two(name, x.words, y.words), *exactly([(x, y)], addend))
        words, running = [], addend.words
        for row, word in enumerate(x.words):
            lows = chain(self._halves(MUL, word, y.words), self._halves(UMULH, word, y.words[-1:]))
            final, *running = self._sum(name, running, lows, row, len(y) + 1)
            running = self._sum(name, running, self._halves(UMULH, word, y.words[:-1]), row + 1, len(y))
            words.append(final)
        return self.number(name, words + running, *exactly([(x, y)], addend))

    def unless_borrow(self, olds: Iterable[Value], news: Iterable[Value]) -> Iterator[Value]:
        return (self.code.compute(CSEL_CS, old.name, new, old) for old, new in zip(olds, news, strict=True))

    def _two_by_two(self, name: str, x: Sequence[Value], y: Sequence[Value]) -> list[Value]:
        """The outer products lie side by side for free, which takes one addition less than two rows."""
        outer, first, second = (
            (half for i, j in pairs for opcode in (MUL, UMULH) for half in self._halves(opcode, x[i], [y[j]]))
            for pairs in ([(0, 0), (1, 1)], [(0, 1)], [(1, 0)])
        )
        return [next(outer), *self._sum(name, self._sum(name, outer, first, 1, 3), second, 1, 3)]

    def _sum(self, name: str, xs: Iterable[Value], ys: Iterable[Value], first: int, size: int) -> list[Value]:
        return list(islice(Chain(self.code, "+").words(name, xs, ys, first), size))

    def _halves(self, opcode: Opcode, x: Value, ys: Iterable[Value]) -> Iterator[Value]:
        for y in ys:
            is_zero = 0 in (x.constant, y.constant)
            yield self.code.constant(0) if is_zero else self.code.compute(opcode, f"{x.name} * {y.name}", x, y)
