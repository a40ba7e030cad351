"""What a number equals, as a polynomial in unknowns with bounds. It shows what cancels, which intervals do not."""

import math
from dataclasses import dataclass
from itertools import product


@dataclass(frozen=True, eq=False)
class _Unknown:
    most: int  # the least is zero


@dataclass(frozen=True)
class Polynomial:
    terms: dict[tuple[_Unknown, ...], int]

    @staticmethod
    def unknown(bound: int) -> "Polynomial":
        return Polynomial({(_Unknown(bound - 1),): 1})

    @staticmethod
    def of(value: "Polynomial | int") -> "Polynomial":
        return value if isinstance(value, Polynomial) else Polynomial({(): value})

    @property
    def constant(self) -> int:
        return self.terms.get((), 0)

    @property
    def is_constant(self) -> bool:
        return not any(self.terms)

    @property
    def most(self) -> int:
        """Term by term, but for by - cy^2, which peaks at b^2/4c."""
        total = self.constant
        for unknowns, weight in self.terms.items():
            if unknowns and weight > 0:
                largest, square = weight * math.prod(it.most for it in unknowns), self.terms.get(unknowns * 2, 0)
                total += min(largest, weight**2 // (-4 * square)) if square < 0 else largest
        return total

    @property
    def least(self) -> int:
        return -(-self).most

    def __add__(self, other: "Polynomial | int") -> "Polynomial":
        terms = dict(self.terms)
        for unknowns, weight in Polynomial.of(other).terms.items():
            terms[unknowns] = terms.get(unknowns, 0) + weight
        return Polynomial({unknowns: weight for unknowns, weight in terms.items() if weight})

    def __mul__(self, other: "Polynomial | int") -> "Polynomial":
        pairs = product(self.terms.items(), Polynomial.of(other).terms.items())
        return sum((Polynomial({tuple(sorted(x + y, key=id)): a * b}) for (x, a), (y, b) in pairs), Polynomial({}))

    def __neg__(self) -> "Polynomial":
        return self * -1

    def __sub__(self, other: "Polynomial | int") -> "Polynomial":
        return self + -other

    __radd__, __rmul__ = __add__, __mul__
