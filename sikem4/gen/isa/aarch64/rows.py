"""AArch64: MUL and UMULH, which hold the multiplier for seven cycles, so Karatsuba pays down to a few words."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from sikem4.gen.isa.cortex_a.code import Value
from sikem4.gen.isa.cortex_a.integers import ZERO, Integer, Integers, Word


class MulUmulh(Integers):
    zero = "xzr"
    karatsuba_from = 4

    def schoolbook(self, name: str, x: Integer, y: Integer, addend: Integer = ZERO) -> Integer:
        """Each word of x makes a row. One carry chain adds its low halves, and a second its high halves."""
        self.code.step = f"{name} = {x.name} {y.name}" + f" + {addend.name}" * bool(addend.words)
        if len(x) == len(y) == 2 and not addend.words:
            return self.integer(name, self._two_by_two(name, x.words, y.words), x.most * y.most)
        words, running = [], list(addend.words)
        for row, word in enumerate(x.words):
            lows = chain(self._halves("mul", word, y.words), self._halves("umulh", word, y.words[-1:]))
            first = self.carries(name, running, "+", lows, row)
            final, *running = islice(first, len(y) + 1)
            second = self.carries(name, running, "+", self._halves("umulh", word, y.words[:-1]), row + 1)
            words.append(final)
            running = list(islice(second, len(y)))
        return self.integer(name, words + running, x.most * y.most + addend.most)

    def unless_borrow(self, old: Value, new: Value) -> Value:
        return self.word(old.name, "csel {0}, {1}, {2}, cs", new, old)

    def _two_by_two(self, name: str, x: Sequence[Word], y: Sequence[Word]) -> list[Word]:
        """The outer products lie side by side for free, which takes one addition less than two rows."""
        outer, first, second = (
            (half for i, j in pairs for mnemonic in ("mul", "umulh") for half in self._halves(mnemonic, x[i], [y[j]]))
            for pairs in ([(0, 0), (1, 1)], [(0, 1)], [(1, 0)])
        )
        lowest, upper = next(outer), list(islice(self.carries(name, outer, "+", first, 1), 3))
        return [lowest, *islice(self.carries(name, upper, "+", second, 1), 3)]

    def _halves(self, mnemonic: str, word: Word, others: Iterable[Word]) -> Iterator[Word]:
        for other in others:
            yield word and other and self.word(f"{word.name} * {other.name}", mnemonic + " {0}, {1}, {2}", word, other)
