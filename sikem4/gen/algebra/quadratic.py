"""Three products for four, where X^2 = c. That serves GF(p^2), with c = -1, and an element's two digits.

    (a0 + a1 X)(b0 + b1 X) = (a0 b0 + c a1 b1) + (a0 b1 + a1 b0) X

Both halves begin with one shared product and add one of their own, so nothing of double width is subtracted. All the
differences are b's, and a factor that is used again pays for them once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

T = TypeVar("T")
U = TypeVar("U")
Weights = tuple[int, int]  # of two halves


class Factor(NamedTuple, Generic[T]):
    """The forms of b: one for the shared product, and one for each half's own."""

    shared: T
    for0: T
    for1: T


@dataclass(frozen=True)
class ThreeProducts:
    """The shared product takes one half of b as it is, the pivot.

    pivot 0:  shared = (a0 + a1) b0,    and the halves add a1 (c b1 - b0) and a0 (b1 - b0)
    pivot 1:  shared = (a0 + c a1) b1,  and the halves add a0 (b0 - b1) and a1 (b0 - c b1)
    """

    c: int
    pivot: int

    @property
    def mix(self) -> Weights:
        """Of a, in the shared product."""
        return 1, self.c if self.pivot else 1

    @property
    def weights(self) -> Factor[Weights]:
        return Factor((0, 1), (1, -1), (1, -self.c)) if self.pivot else Factor((1, 0), (-1, self.c), (-1, 1))

    def forms(self, b0: Any, b1: Any) -> Factor[Any]:
        """Of integers, or of polynomials."""
        return Factor(*(first * b0 + second * b1 for first, second in self.weights))

    def own(self, half: int, terms: Sequence[tuple[Sequence[T], Factor[U]]]) -> list[tuple[T, U]]:
        """What one half of a sum of products adds to the shared ones."""
        return [(a[half if self.pivot else 1 - half], b[1 + half]) for a, b in terms]


BY_RE, BY_IM = ThreeProducts(-1, pivot=0), ThreeProducts(-1, pivot=1)
