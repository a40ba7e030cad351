"""Pairs of integers in the lanes of NEON's vectors, a limb to a vector, and the columns of their products."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby, product
from typing import NamedTuple, Self

from sikem4.gen.isa.armv7a.neon_layout import NeonLayout
from sikem4.gen.isa.cortex_a.code import Code, Value
from sikem4.gen.isa.cortex_a.isa import Bank


class Span(NamedTuple):
    least: int
    most: int

    def plus(self, other: Self) -> "Span":
        return Span(self.least + other.least, self.most + other.most)

    def minus(self, other: Self) -> "Span":
        return Span(self.least - other.most, self.most - other.least)


class Limb(NamedTuple):
    value: Value
    spans: Sequence[Span]  # of each lane. One that wraps does no harm until it is multiplied


@dataclass(frozen=True)
class Pair:
    """A limb is computed when it is first asked for, so that it is fresh in a register for its first products."""

    name: str
    limb: Callable[[int], Limb]


class Term(NamedTuple):
    """A product of two pairs, lane by lane, or of a pair and one lane of another."""

    x: Pair
    y: Pair
    lane: int | None = None
    sign: str = "+"


class Lanes:
    def __init__(self, code: Code, layout: NeonLayout) -> None:
        self.code, self.layout = code, layout

    def stored(self, name: str, argument: str, element: int, multiple: int) -> Pair:
        """The two digits of an argument's element."""

        def limb(j: int) -> Limb:
            home = self.code.place(argument, 4 * (element * self.layout.words + 2 * j))
            spans = [Span(*self.layout.limb_range(multiple, 2 * j + digit)) for digit in (0, 1)]
            return Limb(Value(Bank.NARROW, f"{name}[{j}]", home), spans)

        return Pair(name, cache(limb))

    def constant(self, name: str, first: int, second: int) -> Value:
        return self.code.constant(Bank.NARROW, first % 2**32 | second % 2**32 << 32, name)

    def add(self, name: str, x: Pair, y: Pair) -> Pair:
        return self._derived(name, "vadd.i32 {0}, {1}, {2}", x, y, lambda a, b: list(map(Span.plus, a, b)))

    def subtract(self, name: str, x: Pair, y: Pair) -> Pair:
        return self._derived(name, "vsub.i32 {0}, {1}, {2}", x, y, lambda a, b: list(map(Span.minus, a, b)))

    def times_c(self, x: Pair) -> Pair:
        twice = self.add(f"2 {x.name}", x, x)
        return twice if self.layout.c == 2 else self.add(f"3 {x.name}", twice, x)

    def straddling(self, name: str, x: Pair, y: Pair) -> Pair:
        """The second lane of x, and the first of y."""
        return self._derived(name, "vext.32 {0}, {1}, {2}, #1", x, y, lambda a, b: [a[1], b[0]])

    def transposed(self, name: str, x: Pair, y: Pair) -> tuple[Pair, Pair]:
        """The first lanes of x and y, and their second lanes."""

        @cache
        def limbs(j: int) -> list[Limb]:
            both = x.limb(j), y.limb(j)
            values = [self.code.copy(it.value, f"{name}{lane}[{j}]") for lane, it in enumerate(both)]
            self.code.emit("vtrn.32 {0}, {1}", *values, note=", ".join(value.name for value in values))
            return [Limb(value, [it.spans[lane] for it in both]) for lane, value in enumerate(values)]

        return Pair(f"{name}0", lambda j: limbs(j)[0]), Pair(f"{name}1", lambda j: limbs(j)[1])

    def _derived(self, name: str, template: str, x: Pair, y: Pair, spans: Callable[..., list[Span]]) -> Pair:
        def limb(j: int) -> Limb:
            a, b = x.limb(j), y.limb(j)
            return Limb(self.code.new(Bank.NARROW, f"{name}[{j}]", template, a.value, b.value), spans(a.spans, b.spans))

        return Pair(name, cache(limb))


@dataclass(frozen=True)
class Columns:
    """A few columns of a sum of products, each in a wide register. They may wrap on the way to their final values."""

    lanes: Lanes
    name: str
    span: range
    sums: dict[int, Value] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"columns {self.span[0]} to {self.span[-1]} of {self.name}"

    def add(self, terms: Sequence[Term]) -> Self:
        """The limbs of y that these columns need stay in registers, while those of x stream past."""
        self.lanes.code.step, size = str(self), self.lanes.layout.limbs
        for _, with_one_y in groupby(terms, key=lambda term: term.y):
            for i, term, k in product(range(size), with_one_y, self.span):
                if 0 <= k - i < size:
                    x, y = term.x.limb(i), term.y.limb(k - i)
                    used = [*x.spans, *(y.spans if term.lane is None else [y.spans[term.lane]])]
                    assert all(least >= -(2**31) and most < 2**31 for least, most in used), "a lane can overflow"
                    self.multiply(k, x.value, y.value, term.lane, term.sign)
        return self

    def multiply(self, k: int, x: Value, y: Value, lane: int | None, sign: str = "+") -> None:
        mnemonic = {("+", False): "vmull", ("+", True): "vmlal", ("-", True): "vmlsl"}[sign, k in self.sums]
        index, which = ("", "") if lane is None else (f"[{lane}]", f", lane {lane}")
        total = self.sums.setdefault(k, Value(Bank.WIDE, f"{self.name}[{k}]"))
        note = f"{self.name}[{k}] {sign}= {x.name} * {y.name}{which}"
        self.lanes.code.emit(f"{mnemonic}.s32 {{0}}, {{1}}, {{2}}{index}", total, x, y, note=note)

    def parked(self) -> Self:
        return replace(self, sums={k: self.lanes.code.parked(total) for k, total in self.sums.items()})

    def continued_as(self, name: str) -> Self:
        sums = {k: self.lanes.code.copy(total, f"{name}[{k}]") for k, total in self.sums.items()}
        return replace(self, name=name, sums=sums)
