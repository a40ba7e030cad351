"""Products of whole numbers, for a processor that has an opinion only on rows: Karatsuba's method, and squares.

Unlike those of `numbers`, these sums are emitted at once. Each knows the polynomial that it equals.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sikem4.gen.compiler.ir import Code, Value
from sikem4.gen.field.layout import Layout
from sikem4.gen.words import numbers
from sikem4.gen.words.montgomery import Running
from sikem4.gen.words.numbers import Chain, Number
from sikem4.gen.words.polynomials import Polynomial

Factors = Sequence[tuple[Number, Number]]
Halves = Sequence[tuple[Sequence[Number], Sequence[Number]]]  # a prepared second factor has the sum of its two as well


class Products(NamedTuple):
    """What Karatsuba makes of (x0, x1) and (y0, y1)."""

    middle: Number  # x0 y1 + x1 y0, or (x0 + x1)(y0 + y1) on the way to that
    high: Number  # x1 y1
    outer: Number  # x0 y0 + x1 y1
    low: Number | None = None  # x0 y0, if it was formed by itself


def exactly(factors: Factors, addend: Number) -> tuple[int, Polynomial]:
    """A sum of products: the most that intervals allow, and what it equals."""
    return numbers.bound_of(factors, [addend]) - 1, sum((x.value * y.value for x, y in factors), addend.value)


class Integers(ABC):
    def __init__(self, code: Code) -> None:
        self.code, self.zero = code, numbers.constant(code, "0", 0)

    @abstractmethod
    def sum_of_products(self, name: str, factors: Factors, addend: Number) -> Number: ...

    @abstractmethod
    def three_products(
        self, name: str, sums: Iterator[tuple[Number, Number]], terms: Halves, addend: Number
    ) -> Products:
        """Those of Karatsuba. The addend joins the products of `sums`, which are made when they are asked for."""

    @abstractmethod
    def square(self, name: str, x: Number) -> Number: ...

    @abstractmethod
    def running(self, layout: Layout, base: Number, factors: Factors, addend: Number, size: int) -> Running:
        """Begin to reduce a sum of products, which then grows to `size` words."""

    @abstractmethod
    def times_p(self, layout: Layout, k: Number) -> Sequence[Number]:
        """The digits of kp, for a small public k."""

    @abstractmethod
    def unless_borrow(self, olds: Iterable[Value], news: Iterable[Value]) -> Iterator[Value]:
        """The new words, or the old ones if the last subtraction borrowed."""

    @abstractmethod
    def if_borrow(self, words: Iterable[Value]) -> Iterable[Value]:
        """The words if the last subtraction borrowed, or else zeros. A sum may run while they are asked for."""

    def number(self, name: str, words: Iterable[Value], most: int, equals: Polynomial | None = None) -> Number:
        return numbers.from_words(self.code, name, words, most, equals)

    def constant(self, name: str, value: int) -> Number:
        return numbers.computed(numbers.constant(self.code, name, value))

    def add(self, name: str, x: Number, y: Number) -> Number:
        return self.number(
            name, Chain(self.code, "+").words(name, x.words, y.words), x.most + y.most, x.value + y.value
        )

    def subtract(self, name: str, x: Number, y: Number) -> Number:
        """x - y, which must not be negative."""
        return self.number(name, Chain(self.code, "-").words(name, x.words, y.words), x.most, x.value - y.value)

    def wrapping_subtract(self, name: str, x: Number, y: Number, most: int) -> Number:
        """x - y in as many words as `most` takes. The borrow is left in the flag."""
        return self.number(name, Chain(self.code, "-").words(name, x.words, y.words), most)

    def reduce_once(self, x: Number, modulus: Number) -> Number:
        """x, less `modulus` unless that is negative."""
        self.code.heading = f"{x.name} -= {modulus.name}, unless that is negative"
        lower = self.wrapping_subtract(f"({x.name} - {modulus.name})", x, modulus, x.most)
        most = max(x.most - modulus.most, modulus.most - 1)
        return self.number(x.name, self.unless_borrow(x.words, lower.words), most)

    def subtract_modulo(self, name: str, x: Number, y: Number, modulus: Number) -> Number:
        """x - y, plus `modulus` if that is negative."""
        self.code.heading = f"{name} = {x.name} - {y.name}, plus {modulus.name} if that is negative"
        difference, masked = self.wrapping_subtract(name, x, y, modulus.most), self.if_borrow(modulus.words)
        return self.number(name, Chain(self.code, "+").words(name, difference.words, masked), modulus.most - 1)

    def karatsuba(self, name: str, terms: Halves, addend: Number) -> Products:
        """Three half-size products for four, over a sum of products. The addend joins the middle."""

        def sums() -> Iterator[tuple[Number, Number]]:
            for x, y in terms:
                self.code.heading = f"Karatsuba's middle operands for {name}"
                yield self.add(f"{name}.u", *x), y[2] if y[2:] else self.add(f"{name}.v", *y)

        made = self.three_products(name, sums(), terms, addend)
        self.code.heading = f"{name}.1 = {made.middle.name} - {made.outer.name}"
        words = Chain(self.code, "-").words(f"{name}.1", made.middle.words, made.outer.words)
        crossed = [(x[i], y[1 - i]) for x, y in terms for i in (0, 1)]
        return made._replace(middle=self.number(f"{name}.1", words, *exactly(crossed, addend)))

    def two_digit_product(self, name: str, c: int, terms: Halves, addend: Sequence[Number]) -> list[Number]:
        """The addend plus each (x0 y0 + c x1 y1, x0 y1 + x1 y0)."""
        middle, high, first, _ = self.karatsuba(name, terms, addend[1])
        further = [it for it in (*[high] * (c - 1), addend[0]) if it]
        self.code.heading = f"{name}0 = {' + '.join(it.name for it in (first, *further))}"
        for it in further:
            first = self.add(f"{name}0", first, it)
        return [first, replace(middle, name=f"{name}1")]
