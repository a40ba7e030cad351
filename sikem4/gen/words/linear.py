"""Sums and differences of several numbers, whose bounds follow from the whole formula and not from each step.

A step may be negative: its words are then its two's complement, for as many words as the final sum asks for.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count

from sikem4.gen.compiler.ir import Code, Value
from sikem4.gen.words import numbers
from sikem4.gen.words.numbers import Number


@dataclass(frozen=True)
class Linear:
    """constant + the sum of coefficient * number, and a way to get its words."""

    code: Code
    name: str
    word: Callable[[int], Value]
    coefficients: Mapping[tuple[str, int], int]  # by each number's name and bound
    constant: int = 0
    _number: Number | None = None

    @staticmethod
    def of(number: Number) -> "Linear":
        return Linear(number.code, number.name, number.word_or_zero, {(number.name, number.bound): 1})

    @staticmethod
    def of_constant(code: Code, name: str, value: int) -> "Linear":
        bits, known = code.target.word_bits, numbers.constant(code, name, abs(value))

        def word(index: int) -> Value:
            if value >= 0:
                return known.word_or_zero(index)
            return code.constant((value >> bits * index) % code.target.word, f"{name}[{index}]")

        return Linear(code, name, word, {}, value)

    def settled(self) -> "Linear":
        """The same sum, which must not be negative, as a number for the proof to know and for a product to take."""
        spans = [coefficient * (bound - 1) for (_, bound), coefficient in self.coefficients.items()]
        if self.constant + sum(min(span, 0) for span in spans) < 0:
            raise OverflowError(f"{self.name} can be negative")
        bound = self.constant + sum(max(span, 0) for span in spans) + 1
        number = numbers.claimed(self.code, Number(self.code, self.name, bound, self.word))
        return replace(self, word=number.word_or_zero, _number=number)

    @property
    def number(self) -> Number:
        return self.settled().number if self._number is None else self._number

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

        return self._combined(name, words(), other, times, small)

    def add(self, name: str, other: "Linear") -> "Linear":
        """self + other, on the carry flag."""
        return self._combined(name, self._on_flag(name, other, self.code.add), other, 1)

    def subtract(self, name: str, other: "Linear") -> "Linear":
        """self - other, on the carry flag."""
        return self._combined(name, self._on_flag(name, other, self.code.subtract), other, -1)

    def complement(self) -> "Linear":
        """-self - 1"""
        code, name = self.code, f"~{self.name}"

        def words() -> Iterator[Value]:
            for i in count():
                if (word := self.word(i)).constant is None:
                    yield code.compute("mvn", f"{name}[{i}]", word)
                else:
                    yield code.constant(code.target.word - 1 - word.constant)

        return Linear.of_constant(code, "", -1)._combined(name, words(), self, -1)

    def _on_flag(self, name: str, other: "Linear", step: Callable[..., tuple[Value, Value]]) -> Iterator[Value]:
        carry = None
        for i in count():
            word, term = self.word(i), other.word(i)
            if carry or term.constant != 0:
                word, carry = step(f"{name}[{i}]", word, term, carry)
            yield word

    def _combined(self, name: str, words: Iterator[Value], other: "Linear", times: int, small: int = 0) -> "Linear":
        coefficients = dict(self.coefficients)
        for key, coefficient in other.coefficients.items():
            coefficients[key] = coefficients.get(key, 0) + times * coefficient
        constant = self.constant + times * other.constant + small
        return Linear(self.code, name, numbers.on_demand(self.code, name, 0, words).word, coefficients, constant)
