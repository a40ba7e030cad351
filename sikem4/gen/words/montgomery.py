"""Montgomery's reduction for p = 2^x m - 1, on one digit or two.

As p is -1 modulo a word, the quotient q that makes t + qp a multiple of R is just the low half of t + q(p + 1), and the
high half is the result. The low words of p + 1 are zero, so they cost nothing, and as many words of q are known before
they are needed. With two digits, the first gains q1 cg and the second q0 g.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sikem4.gen.compiler.ir import Code, Value
from sikem4.gen.field.layout import Digit, Layout
from sikem4.gen.words.numbers import Number, from_words


class Turn(NamedTuple):
    """The sum of `digit` gains its base times these words of the quotient of `source`."""

    digit: int
    source: int
    words: range


def turns(layout: Layout, most: int | None = None, lead: int = 0) -> Iterator[Turn]:
    """Each takes what is known of its source's quotient, up to `most` words. The first stops `lead` words short."""
    size, done, digit = quotient_words(layout), [0] * len(layout.digits), 0
    while min(done) < size:
        source = (digit + 1) % len(done)
        known = min(size, done[source] + layout.zero_words - (0 if any(done) else lead), done[digit] + (most or size))
        if known > done[digit]:
            yield Turn(digit, source, range(done[digit], known))
        done[digit], digit = known, source


def result_bound(layout: Layout, digit: Digit, largest: int) -> int:
    """Of a digit of t/R, where that of t is `largest` at most."""
    step = digit.of_p + (len(layout.digits) > 1)  # what a unit of the quotient adds: p, cg or g
    return (largest + (layout.radix - 1) * step) // layout.radix + 1


class Running(ABC):
    """One digit of a sum in full words, while a processor adds the quotient times `base` from the lowest word up."""

    name: str
    step: int  # words of the quotient that it takes at a time

    @abstractmethod
    def words(self, indices: range) -> list[Value]:
        """Some that no later turn changes."""

    @abstractmethod
    def add(self, quotient: Number, indices: range) -> None:
        """Add the multiple for these words of the quotient."""


def quotient_words(layout: Layout) -> int:
    return (layout.radix.bit_length() - 1) // layout.word_bits


def reduced(code: Code, layout: Layout, sums: Sequence[Running], bounds: Mapping[str, int]) -> list[Number]:
    """The digits of t/R, with the names and the bounds that `bounds` gives them."""
    for digit, source, words in turns(layout, sums[0].step):
        name = f"q{layout.digits[source].suffix}[{words[0]}{f'..{words[-1]}' * (len(words) > 1)}]"
        sums[digit].add(from_words(code, name, sums[source].words(words), code.target.word ** len(words) - 1), words)
    size = quotient_words(layout)
    return [
        from_words(code, name, total.words(range(size, size + code.words_below(bound))), bound - 1)
        for total, (name, bound) in zip(sums, bounds.items(), strict=True)
    ]
