"""Sparse polynomials whose coefficients are integers over one power of two. A variable is an integer."""

from collections.abc import Iterable, Mapping
from functools import reduce
from operator import or_

Monomial = tuple[int, ...]  # sorted. A negative variable is a bit, and so is its own square
Terms = dict[Monomial, int]


class Polynomial:
    """The sum of `terms`, divided by 2^shift. It is never changed, and has no term that is zero."""

    __slots__ = ("shift", "terms")

    def __init__(self, terms: Terms, shift: int = 0) -> None:
        if shift:
            common = reduce(or_, terms.values(), 1 << shift)
            if spare := (common & -common).bit_length() - 1:
                terms, shift = {monomial: c >> spare for monomial, c in terms.items()}, shift - spare
        self.terms = terms if all(terms.values()) else {monomial: c for monomial, c in terms.items() if c}
        self.shift = shift

    @staticmethod
    def of(value: "Value") -> "Polynomial":
        return value if isinstance(value, Polynomial) else Polynomial({(): value})

    @property
    def variables(self) -> set[int]:
        return {variable for monomial in self.terms for variable in monomial}

    @property
    def factors(self) -> set[int]:
        """The variables that are multiplied by others. Bits do not count."""
        return {it for monomial in self.terms if len(monomial) > 1 and monomial[-2] >= 0 for it in monomial if it >= 0}

    @property
    def is_constant(self) -> bool:
        return not any(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and (self.terms, self.shift) == (other.terms, other.shift)

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __add__(self, other: "Value") -> "Polynomial":
        other = Polynomial.of(other)
        if self.shift < other.shift:
            return other + self
        terms, up = self.terms.copy(), self.shift - other.shift
        for monomial, c in other.terms.items():
            terms[monomial] = terms.get(monomial, 0) + (c << up)
        return Polynomial(terms, self.shift)

    def __mul__(self, other: "Value") -> "Polynomial":
        if isinstance(other, int):
            return Polynomial({monomial: c * other for monomial, c in self.terms.items()}, self.shift)
        return Polynomial(_add_product({}, self.terms, other.terms), self.shift + other.shift)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Polynomial":
        return self * -1

    def __sub__(self, other: "Value") -> "Polynomial":
        return self + -other

    def __rsub__(self, other: int) -> "Polynomial":
        return -self + other

    def halved(self, times: int) -> "Polynomial":
        return Polynomial(self.terms, self.shift + times)

    def modulo(self, p: int) -> "Polynomial":
        """For an odd p."""
        inverse = pow(2, -self.shift, p)
        return Polynomial({monomial: c * inverse % p for monomial, c in self.terms.items()})

    def substituted(self, values: Mapping[int, "Polynomial"]) -> "Polynomial":
        kept: Terms = {}
        cofactors: dict[Monomial, Terms] = {}
        replaced = values.keys()
        for monomial, c in self.terms.items():
            if replaced.isdisjoint(monomial):
                kept[monomial] = c
            else:
                rest = tuple(it for it in monomial if it not in values)
                cofactors.setdefault(tuple(it for it in monomial if it in values), {})[rest] = c
        if not cofactors:
            return self
        products = {monomial: reduce(Polynomial.__mul__, map(values.__getitem__, monomial)) for monomial in cofactors}
        shift = max(product.shift for product in products.values())
        terms = {monomial: c << shift for monomial, c in kept.items()} if shift else kept
        for monomial, product in products.items():
            up = shift - product.shift
            _add_product(terms, {rest: c << up for rest, c in cofactors[monomial].items()}, product.terms)
        return Polynomial(terms, self.shift + shift)


Value = Polynomial | int


def variable(number: int) -> Polynomial:
    return Polynomial({(number,): 1})


def weighted(weights: Iterable[tuple[int, int]]) -> Polynomial:
    """The sum of different variables, each times its weight."""
    return Polynomial({(number,): weight for number, weight in weights})


def _add_product(terms: Terms, left: Terms, right: Terms) -> Terms:
    for first, a in left.items():
        for second, b in right.items():
            if first and second:
                both = first + (tuple(it for it in second if it >= 0 or it not in first) if first[0] < 0 else second)
                monomial = tuple(sorted(both))
            else:
                monomial = first or second
            terms[monomial] = terms.get(monomial, 0) + a * b
    return terms
