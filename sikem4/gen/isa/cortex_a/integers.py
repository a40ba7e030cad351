"""Integers in full words, on the carry flag that both instruction sets have.

Each integer knows its largest value. That decides how many words it has, and so which carries cannot occur.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, repeat
from typing import ClassVar, NamedTuple

from sikem4.gen.isa.cortex_a.code import Code, Value
from sikem4.gen.isa.cortex_a.isa import Bank
from sikem4.model.field import to_words, word_count

Word = Value | None  # None is a word known to be zero
Pair = tuple["Integer", "Integer"]


@dataclass(frozen=True)
class Integer:
    name: str
    words: Sequence[Word]
    most: int
    constant: bool = False  # it equals `most`

    def __len__(self) -> int:
        return len(self.words)


ZERO = Integer("0", (), 0, constant=True)


class Parts(NamedTuple):
    """What Karatsuba makes of (x0, x1) and (y0, y1)."""

    low: Integer  # x0 y0
    middle: Integer  # x0 y1 + x1 y0
    high: Integer  # x1 y1
    outer: Integer  # low + high


class Integers(ABC):
    zero: ClassVar[str]  # as an instruction's last operand
    karatsuba_from: int  # words

    def __init__(self, code: Code) -> None:
        self.code, self.bits = code, code.isa.word_bits

    @abstractmethod
    def schoolbook(self, name: str, x: Integer, y: Integer, addend: Integer = ZERO) -> Integer:
        """xy + addend, where the addend is no longer than y."""

    @abstractmethod
    def unless_borrow(self, old: Value, new: Value) -> Value:
        """`new`, or `old` if the last subtraction borrowed."""

    def word(self, name: str, template: str, *operands: Value) -> Value:
        return self.code.new(Bank.WORD, name, template, *operands)

    def in_register(self, word: Word) -> Value:
        return word or self.word("0", "mov {0}, #0")

    def length(self, most: int) -> int:
        return word_count(most + 1, self.bits) if most else 0

    def integer(self, name: str, words: Iterable[Word], most: int) -> Integer:
        """As many of `words` as `most` takes. They may be emitted only as they are asked for."""
        return Integer(name, list(padded(words, self.length(most))), most)

    def at_most(self, x: Integer, most: int) -> Integer:
        """The same integer, for a caller who knows more than intervals show."""
        return self.integer(x.name, x.words, min(x.most, most))

    def constant(self, name: str, value: int) -> Integer:
        numbers = enumerate(to_words(value, self.length(value), self.bits))
        words = [self.code.constant(Bank.WORD, it, f"{name}[{index}]") if it else None for index, it in numbers]
        return Integer(name, words, value, constant=True)

    def split(self, x: Integer, count: int) -> Pair:
        high, low = divmod(x.most, 1 << self.bits * count)
        low = low if x.constant or not high else (1 << self.bits * count) - 1
        return (
            Integer(f"{x.name}.lo", x.words[:count], low, x.constant),
            Integer(f"{x.name}.hi", x.words[count:], high, x.constant),
        )

    def carries(
        self, name: str, x: Iterable[Word], sign: str, y: Iterable[Word], first: int = 0, carrying: bool = False
    ) -> Iterator[Word]:
        """Yield the words of x + y or x - y without end. Nothing else may set the flags meanwhile."""
        for index, (left, right) in enumerate(zip(padded(x), padded(y), strict=True), first):
            if sign == "+" and left is None:
                left, right = right, left
            if right is None and not carrying:
                yield left
                continue
            mnemonic = {"+": ("adds", "adcs"), "-": ("subs", "sbcs")}[sign][carrying]
            template = f"{mnemonic} {{0}}, {{1}}, {'{2}' if right else self.zero}"
            carrying = True
            yield self.word(f"{name}[{index}]", template, self.in_register(left), *filter(None, [right]))

    def add(self, name: str, x: Integer, y: Integer, most: int | None = None) -> Integer:
        return self.integer(name, self.carries(name, x.words, "+", y.words), x.most + y.most if most is None else most)

    def subtract(self, name: str, x: Integer, y: Integer, most: int | None = None) -> Integer:
        """x - y, which must not be negative."""
        return self.integer(name, self.carries(name, x.words, "-", y.words), x.most if most is None else most)

    def borrow(self, name: str, any_word: Word) -> Value:
        """All ones if the last subtraction borrowed, or the last addition did not carry."""
        return self.word(name, "sbc {0}, {1}, {1}", self.in_register(any_word))

    def flipped(self, words: Iterable[Word], mask: Value) -> Iterator[Word]:
        return (self.word(word.name, "eor {0}, {1}, {2}", word, mask) if word else mask for word in padded(words))

    def distance(self, name: str, x: Integer, y: Integer) -> tuple[Integer, Value]:
        """|x - y|, and a mask for x < y."""
        most = max(x.most, y.most)
        words = self.integer(name, self.carries(name, x.words, "-", y.words), most).words
        sign = self.borrow(f"the sign of {name}", words[-1])
        return self.integer(name, self.carries(name, self.flipped(words, sign), "-", repeat(sign)), most), sign

    def reduce_once(self, x: Integer, modulus: Integer) -> Integer:
        """x, less `modulus` unless that is negative."""
        self.code.step = f"{x.name} -= {modulus.name}, unless that is negative"
        lower = self.subtract(f"{x.name} - {modulus.name}", x, modulus).words
        words = (
            self.unless_borrow(self.in_register(old), self.in_register(new))
            for old, new in zip(x.words, lower, strict=True)
        )
        return self.integer(x.name, words, max(x.most - modulus.most, modulus.most - 1))

    def subtract_modulo(self, name: str, x: Integer, y: Integer, modulus: Integer) -> Integer:
        """x - y, plus `modulus` if that is negative."""
        words = self.integer(name, self.carries(name, x.words, "-", y.words), modulus.most).words
        mask = self.borrow(f"the sign of {name}", words[-1])
        masked = (word and self.word(word.name, "and {0}, {1}, {2}", word, mask) for word in modulus.words)
        return self.integer(name, self.carries(name, words, "+", masked), modulus.most - 1)

    def product(self, name: str, x: Integer, y: Integer, addend: Integer = ZERO) -> Integer:
        """xy + addend, where the addend is no longer than y."""
        half = (max(len(x), len(y)) + 1) // 2
        saved = len(x) * len(y) - 2 * half**2 - (len(x) - half) * (len(y) - half)
        if min(len(x), len(y)) < max(self.karatsuba_from, half + 1) or saved <= 0:
            return self.schoolbook(name, x, y, addend)
        low, middle, high, _ = self.karatsuba(name, self.split(x, half), self.split(y, half))
        self.code.step = f"{name} = {low.name} + {middle.name} W^{half} + {high.name} W^{2 * half}"
        outer = [*padded(low.words, 2 * half), *high.words]
        words = chain(outer[:half], self.carries(name, outer[half:], "+", middle.words, half))
        total = self.integer(name, words, x.most * y.most)
        return self.add(name, total, addend)

    def karatsuba(self, name: str, x: Pair, y: Pair) -> Parts:
        """The third product is of sums if these fit their words, and otherwise of distances."""
        most = x[0].most * y[1].most + x[1].most * y[0].most
        self.code.step = f"Karatsuba's middle operands for {name}"
        if all(self.length(a.most + b.most) == max(len(a), len(b)) for a, b in (x, y)):
            u, v, sign = self.add(f"{name}.u", *x), self.add(f"{name}.v", *y), None
        elif y[0].constant:
            u, sign = self.distance(f"{name}.u", *(x if y[1].most > y[0].most else x[::-1]))
            v = self.constant(f"|{y[1].name} - {y[0].name}|", abs(y[1].most - y[0].most))
        else:
            (u, first), (v, second) = self.distance(f"{name}.u", *x), self.distance(f"{name}.v", y[1], y[0])
            sign = self.word(f"the sign of {name}.uv", "eor {0}, {1}, {2}", first, second)
        cross, low, high = self.three_products(
            {f"{name}.uv": (u, v), f"{name}.0": (x[0], y[0]), f"{name}.2": (x[1], y[1])}
        )
        middle = f"{name}.1"
        outer = f"{low.name} + {high.name}"
        self.code.step = f"{middle} = {outer} +- {cross.name}" if sign else f"{middle} = {cross.name} - ({outer})"
        both = self.add(f"({outer})", low, high)
        if sign is None:
            return Parts(low, self.subtract(middle, cross, both, most), high, both)
        self.code.emit("cmp {0}, #1", sign, note="a carry completes the negation")
        words = self.carries(middle, both.words, "+", self.flipped(cross.words, sign), carrying=True)
        return Parts(low, self.integer(middle, words, most), high, both)

    def three_products(self, pairs: dict[str, Pair]) -> list[Integer]:
        return [self.product(name, *pair) for name, pair in pairs.items()]

    def square(self, name: str, x: Integer) -> Integer:
        """Twice the products of different words, and then the square of each word."""
        tails = [self.split(x, index)[1] for index in range(len(x))]
        words = [replace(self.split(tail, 1)[0], name=f"{x.name}[{index}]") for index, tail in enumerate(tails)]
        done: list[Word] = [None]
        running = ZERO
        for index, word in enumerate(words[:-1]):
            above = replace(tails[index + 1], name=f"{x.name}[{index + 1}..]")
            final, running = self.split(self.schoolbook(name, word, above, running), 2)
            done += padded(final.words, 2)
        self.code.step = f"{name} *= 2"
        triangle = Integer(name, [*done, *running.words], x.most**2 // 2)
        doubled = self.add(name, triangle, triangle, x.most**2)
        diagonal = (it for word in words for it in padded(self.schoolbook(f"{word.name}^2", word, word).words, 2))
        return self.integer(name, self.carries(name, doubled.words, "+", diagonal), x.most**2)


def padded(words: Iterable[Word], count: int | None = None) -> Iterator[Word]:
    """`count` words, or words without end, with zeros after the given ones."""
    return islice(chain(words, repeat(None)), count)
