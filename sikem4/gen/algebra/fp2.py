"""The products of GF(p) and GF(p^2), over sums, unreduced products and reductions.

A back end lowers those three. To it an element of GF(p) is a list of parts, such as its digits, and one of GF(p^2) is
two such lists in a row. Each method with the name of a contract is that contract's kernel: it takes the places of its
results, and then each element or factor of its operands.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from sikem4.gen.algebra.points import FORMULAS
from sikem4.gen.algebra.quadratic import Factor, ThreeProducts, Weights


class Named(Protocol):
    @property
    def name(self) -> str: ...


T = TypeVar("T")
Part = TypeVar("Part", bound=Named)
Sink = TypeVar("Sink", bound=Named)  # where a part of a result goes
Pairs = Sequence[tuple[Sequence[Part], Sequence[Part]]]  # the products in a sum


def pieces(items: Sequence[T], count: int = 2) -> list[Sequence[T]]:
    size = len(items) // count
    return [items[size * index : size * (index + 1)] for index in range(count)]


def stem(parts: Sequence[Named]) -> str:
    """The name of an element of GF(p^2)."""
    return parts[0].name.rpartition(".")[0]


class Lowering(ABC, Generic[Part, Sink]):
    scheme: ClassVar[ThreeProducts]
    prepares: bool  # whether a prepared factor holds its forms, or is a plain element

    @abstractmethod
    def combination(self, name: str, weights: Weights, x: Sequence[Part], y: Sequence[Part]) -> Sequence[Part]:
        """A sum or a difference that goes into a product."""

    @abstractmethod
    def unreduced(self, name: str, pairs: Pairs[Part]) -> Any:
        """A sum of products, which `reduce` can take as its addend."""

    @abstractmethod
    def reduce(
        self, into: Sequence[Sink], sums: Sequence[Pairs[Part]], addend: Any = (), *, apart: bool = False
    ) -> None:
        """Write (addend + sum)/R for each of one or two sums. If they are `apart`, neither reads the other's half."""

    def run(self, name: str, into: Sequence[Sink], operands: Sequence[Sequence[Part]]) -> None:
        """Emit the kernel of a contract."""
        if name in FORMULAS:
            self.formula(name, into, operands)
        else:
            getattr(self, name)(into, *operands)

    def formula(self, name: str, into: Sequence[Sink], operands: Sequence[Sequence[Part]]) -> None:
        """The steps of a formula on points, in one kernel."""
        raise NotImplementedError(f"this layout has no kernel for {name}")

    # A back end that forms several sums in one pass replaces these three.

    def factor(self, b: Sequence[Part]) -> Factor[Sequence[Part]]:
        halves, (_, for_re, for_im) = pieces(b), self.scheme.weights
        return Factor(
            halves[self.scheme.pivot],
            self.combination(f"{stem(b)}.for_re", for_re, *halves),
            self.combination(f"{stem(b)}.for_im", for_im, *halves),
        )

    def prepared(self, b: Sequence[Part]) -> Factor[Sequence[Part]]:
        return Factor(*pieces(b, 3)) if self.prepares else self.factor(b)

    def square_factors(self, re: Sequence[Part], im: Sequence[Part]) -> Pairs[Part]:
        total, difference = self.combination("sum", (1, 1), re, im), self.combination("diff", (1, -1), re, im)
        return [(total, difference), (self.combination("twice", (1, 1), re, re), im)]

    def sum_of_products(
        self, into: Sequence[Sink], terms: Sequence[tuple[Sequence[Part], Factor[Sequence[Part]]]]
    ) -> None:
        """In three products each, and one reduction for each half."""
        mixed = [(self.combination(f"{stem(a)}.mixed", self.scheme.mix, *pieces(a)), b.shared) for a, b in terms]
        shared = self.unreduced(f"{stem(into)}.shared".removeprefix("r."), mixed)
        halves = [(pieces(a), b) for a, b in terms]
        self.reduce(into, [self.scheme.own(half, halves) for half in (0, 1)], shared)

    def fp_mul(self, r: Sequence[Sink], a: Sequence[Part], b: Sequence[Part]) -> None:
        self.reduce(r, [[(a, b)]])

    def fp_sqr(self, r: Sequence[Sink], a: Sequence[Part]) -> None:
        self.reduce(r, [[(a, a)]])

    def wide_reduce(self, r: Sequence[Sink], a: Sequence[Part]) -> None:
        self.reduce(r, [[]], a)

    def wide_mul_add_reduce(self, r: Sequence[Sink], a: Sequence[Part], b: Sequence[Part], c: Sequence[Part]) -> None:
        self.reduce(r, [[(a, b)]], c)

    def fp2_mul(self, r: Sequence[Sink], a: Sequence[Part], b: Sequence[Part]) -> None:
        self.sum_of_products(r, [(a, self.factor(b))])

    def fp2_mul_factor(self, r: Sequence[Sink], a: Sequence[Part], b: Sequence[Part]) -> None:
        self.sum_of_products(r, [(a, self.prepared(b))])

    def fp2_mul_sum(self, r: Sequence[Sink], a: Sequence[Part], b: Sequence[Part], *c: Sequence[Part]) -> None:
        self.sum_of_products(r, [(a, self.prepared(c[0])), (b, self.prepared(c[1]))])

    def fp2_sqr(self, r: Sequence[Sink], a: Sequence[Part]) -> None:
        """re = (a.re + a.im)(a.re - a.im), im = 2 a.re a.im."""
        self.reduce(r, [[pair] for pair in self.square_factors(*pieces(a))])

    def fp2_scale(self, r: Sequence[Sink], a: Sequence[Part], factor: Sequence[Part]) -> None:
        self.reduce(r, [[(half, factor)] for half in pieces(a)], apart=True)

    fp2_mul_real = fp2_scale

    def fp2_norm(self, r: Sequence[Sink], a: Sequence[Part]) -> None:
        self.reduce(r, [[(half, half) for half in pieces(a)]])
