"""Sums and differences of several numbers, whose bounds follow from the whole formula and not from each step.

A step may be negative: its words are then its two's complement, for as many words as the final sum asks for.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count

from sikem4.gen.compiler.ir import Code, Value
from sikem4.gen.words import numbers
from sikem4.gen.words.numbers import Chain, Number
from sikem4.gen.words.polynomials import Polynomial


@dataclass(frozen=True)
class Linear:
    """A sum of multiples of numbers, and a way to get its words."""

    code: Code
    name: str
    word: Callable[[int], Value]
    value: Polynomial

    @staticmethod
    def of(number: Number) -> "Linear":
        return Linear(number.code, number.name, number.word_or_zero, number.value)

    @staticmethod
    def of_constant(code: Code, name: str, value: int) -> "Linear":
        bits, known = code.target.word_bits, numbers.constant(code, name, abs(value))

        def word(index: int) -> Value:
            if value >= 0:
                return known.word_or_zero(index)
            return code.constant((value >> bits * index) % code.target.word, f"{name}[{index}]")

        return Linear(code, name, word, Polynomial.of(value))

    @property
    def number(self) -> Number:
        if self.value.least < 0:
            raise OverflowError(f"{self.name} can be negative")
        return Number(self.code, self.name, self.value.most + 1, self.word)

    def settled(self) -> "Linear":
        """The same sum, which must not be negative. Its words above the bound are then known to be zero."""
        return replace(self, word=self.number.word_or_zero)

    def plus(self, name: str, other: "Linear", times: int = 1, small: int = 0) -> "Linear":
        """self + times * other + small, by multiply-adds, which leave the carry flag alone and use up self's words."""
        code = self.code

        def words() -> Iterator[Value]:
            carry = [Value(str(small), constant=small)] if small else []
            for i in count():
                word, term = self.word(i), other.word(i)
                if carry or term.constant != 0:
                    factor = code.constant(times, str(times))
                    word, *carry = code.multiply_add(f"{name}[{i}]", factor, term, [word, *carry])
                yield word

        return self._made(name, words(), self.value + times * other.value + small)

    def add(self, name: str, other: "Linear") -> "Linear":
        """self + other, on the carry flag."""
        return self._made(name, self._on_flag(name, "+", other), self.value + other.value)

    def subtract(self, name: str, other: "Linear") -> "Linear":
        """self - other, on the carry flag."""
        return self._made(name, self._on_flag(name, "-", other), self.value - other.value)

    def complement(self) -> "Linear":
        """-self - 1"""
        code, name = self.code, f"~{self.name}"

        def words() -> Iterator[Value]:
            for i in count():
                if (word := self.word(i)).constant is None:
                    yield code.compute("mvn", f"{name}[{i}]", word)
                else:
                    yield code.constant(code.target.word - 1 - word.constant)

        return self._made(name, words(), -self.value - 1)

    def _on_flag(self, name: str, sign: str, other: "Linear") -> Iterator[Value]:
        return Chain(self.code, sign).words(name, map(self.word, count()), map(other.word, count()))

    def _made(self, name: str, words: Iterator[Value], value: Polynomial) -> "Linear":
        return Linear(self.code, name, numbers.on_demand(self.code, name, 0, words).word, value)
