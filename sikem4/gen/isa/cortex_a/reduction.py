"""Montgomery's reduction for p = 2^x m - 1, on one digit or two.

As p is -1 modulo a word, the quotient's next words are the lowest words of the product itself. They multiply p + 1,
whose low words are zero. Where it saves a word they multiply only its odd part, and the product is shifted instead (Bos
and Friedberger). With two digits, the quotient of each adds to the other.
"""

from collections.abc import Iterable, Iterator, Sequence

from sikem4.gen.field.contracts import multiple_of_p
from sikem4.gen.field.layout import Layout
from sikem4.gen.isa.cortex_a.code import Value
from sikem4.gen.isa.cortex_a.integers import ZERO, Integer, Integers, Word, padded


class _Sum:
    """A digit of the product, while the quotient times `base` is added to it from the lowest word up."""

    def __init__(self, on: Integers, total: Integer, base: int, name: str) -> None:
        self._on, self.name = on, total.name
        self.zero_words, bits = divmod((base & -base).bit_length() - 1, on.bits)
        upper = base >> on.bits * self.zero_words
        self._shift = bits if on.code.isa.a64 and on.length(upper >> bits) < on.length(upper) else 0
        self._factor = on.constant(name, upper >> self._shift)
        self.words = list(total.words)
        self._next = self.zero_words  # the first word that is not final
        self._running = ZERO  # the part of the quotient times the factor that has not been added yet
        self._below: Word = None  # the word before it, whose high bits the shift moves up
        self._no_carry: Value | None = None

    def take(self, quotient: Integer, end: int) -> None:
        """Add the multiple for these words of the quotient, and make the words below `end` final."""
        on, count = self._on, end - self._next
        multiple = on.product(f"{quotient.name}*{self._factor.name}", quotient, self._factor, self._running)
        final, self._running = on.split(multiple, count)
        on.code.step = f"{self.name}[{self._next}..{end - 1}] += {multiple.name}" + f" << {self._shift}" * bool(
            self._shift
        )
        if self._no_carry:
            on.word("the carry again", "negs {0}, {1}", self._no_carry)
        self.words += [None] * (end - len(self.words))
        terms = self._shifted(padded(final.words, count)) if self._shift else final.words
        words = on.carries(self.name, self.words[self._next : end], "+", terms, self._next, bool(self._no_carry))
        self.words[self._next : end] = padded(words, count)
        self._no_carry, self._next = on.borrow("the carry, less 1", self.words[end - 1]), end

    def _shifted(self, words: Iterable[Word]) -> Iterator[Word]:
        on = self._on
        for word in words:
            parts = [
                on.word("shifted", f"{mnemonic} {{0}}, {{1}}, #{amount}", source)
                for mnemonic, source, amount in (
                    ("lsl", word, self._shift),
                    ("lsr", self._below, on.bits - self._shift),
                )
                if source
            ]
            self._below = word
            yield on.word("shifted", "orr {0}, {1}, {2}", *parts) if parts[1:] else next(iter(parts), None)


def reduce(on: Integers, layout: Layout, names: Sequence[str], product: Sequence[Integer]) -> list[Integer]:
    """The digits of product/R modulo p."""
    rows, bases = (layout.radix.bit_length() - 1) // on.bits, [digit.of_p + 1 for digit in layout.digits]
    sums = [_Sum(on, *it) for it in zip(product, bases, ["X", "g"] if bases[1:] else ["m"], strict=True)]
    largest = [(it.most + (layout.radix - 1) * base) // layout.radix for it, base in zip(product, bases, strict=True)]
    block = min(it.zero_words for it in sums)
    for first in range(0, rows, block):
        end = min(first + block, rows)
        quotients = [
            Integer(f"q{digit.suffix}[{first}..{end - 1}]", it.words[first:end], (1 << on.bits * (end - first)) - 1)
            for digit, it in zip(layout.digits, sums, strict=True)
        ]
        for it, quotient, most in zip(sums, reversed(quotients), largest, strict=True):
            it.take(quotient, it.zero_words + end if end < rows else rows + on.length(most))
    results = []
    for name, it, most, digit in zip(names, sums, largest, layout.digits, strict=True):
        result = on.integer(name, it.words[rows:], most)
        while result.most >= layout.bound(digit, layout.reduced):
            assert not bases[1:], "R leaves two digits too little room"
            multiple = 1 << (result.most // layout.p).bit_length() - 1
            result = on.reduce_once(result, on.constant(multiple_of_p(multiple), multiple * layout.p))
        results.append(result)
    return results
