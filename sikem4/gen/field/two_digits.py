"""Elements as two half-size digits, for a prime c g^2 - 1 (Bouvier and Imbert, PKC 2021).

An element is a0 + a1 X, with X = cg. As X^2 = c modulo p, a product is (a0 b0 + c a1 b1) + (a0 b1 + a1 b0) X.
The digits (cg, -1) and (-1, g) both stand for zero, so Montgomery reduction adds q1 cg to the first digit and q0 g to
the second. That is half the word products that one integer needs.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

from sikem4.gen.algebra.quadratic import BY_RE, ThreeProducts
from sikem4.gen.field.layout import Digit, Layout
from sikem4.model.field import Field, word_count

_PIECES = 3  # in which fp_digits.c reads an integer
_WIDE_GROWTH = 3  # of a product, by the zero that is added to its factor


def square_form(p: int) -> tuple[int, int]:
    """Return c and g, for p = c g^2 - 1."""
    return next((c, g) for c in (2, 3) if c * (g := math.isqrt((p + 1) // c)) ** 2 == p + 1)


@dataclass(frozen=True)
class TwoDigits(Layout):
    longer_quotient: bool = True  # R has a word more than a digit, so that few spare bits will do

    core_files: ClassVar[tuple[str, ...]] = ("fp_digits.c",)
    modular_sums: ClassVar[tuple[str, Mapping[str, int]]] = ("fp_digits_add.c", {"fp_add_lazy": 2, "fp_sub_lazy": 1})

    @cached_property
    def c(self) -> int:
        return square_form(self.p)[0]

    @cached_property
    def g(self) -> int:
        return square_form(self.p)[1]

    @property
    def scheme(self) -> ThreeProducts:
        return ThreeProducts(self.c, pivot=1)

    @property
    def digits(self) -> tuple[Digit, ...]:
        x = self.c * self.g
        words = word_count(x, self.word_bits)
        return Digit("0", 1, words, x - 1), Digit("1", x, words, self.g - 1)

    @property
    def radix(self) -> int:
        return 1 << self.word_bits * (self.digits[0].words + self.longer_quotient)

    @property
    def zero_words(self) -> int:
        """How many low words of g are zero."""
        return ((self.g & -self.g).bit_length() - 1) // self.word_bits

    @property
    def reduction_constants(self) -> Mapping[str, int]:
        return {"cg": self.c * self.g, "g": self.g}

    @property
    def spare(self) -> int:
        """How many times g fits a digit's words."""
        return (1 << self.word_bits * self.digits[0].words) // self.g

    @property
    def growth(self) -> int:
        """The largest second digit of a product in GF(p^2), as a multiple of g^2, with the zeros in its factor."""
        k = self.fp2_operand
        return self.c * k * (12 * k + 6)

    @property
    def for_small_operands(self) -> Self:
        short, k = replace(self, longer_quotient=False, fp2_operand=self.reduced), 2 * self.reduced
        square = 1 + self.c * 2 * k * (6 * k + 2) / self.spare  # as a multiple of p
        return short if self.longer_quotient and short.growth * square / self.reduced <= self.spare else self

    def bound(self, digit: Digit, multiple: float) -> int:
        return super().bound(digit, multiple) + 1  # an element below p can have either of p's digits

    def wide_bounds(self, multiple: int) -> Sequence[int]:
        return [multiple * _WIDE_GROWTH * (self.c * self.g) ** 2] * 2

    def zero_covering(self, below: float, above: float) -> tuple[int, int]:
        """Digits for zero that, added to a sum from -`below` to `above` times p, keep its `digit_forms` positive."""
        high = math.floor(below) + 1
        low = high + math.ceil(below + above)
        return low * self.c * self.g - high, high * self.g - low

    @property
    def zero_for_im(self) -> tuple[int, int]:
        """The same as for_re's makes for_im a cheap sum of for_re, but needs more room than one of its own."""
        k = self.fp2_operand
        return self.zero_covering(2 * k, 0) if self.headroom > 5 * k else self.zero_covering(k, k)

    def digit_forms(self, name: str, digits: Sequence[Any], zero: Sequence[int]) -> dict[str, Any]:
        high, for0, for1 = self.scheme.forms(*(digit + offset for digit, offset in zip(digits, zero, strict=True)))
        return {f"{name}.high": high, f"{name}.for0": for0, f"{name}.for1": for1}

    def factor_forms(self, re: Sequence[Any], im: Sequence[Any]) -> Mapping[str, Any]:
        k = self.fp2_operand
        _, for_re, for_im = zip(*map(BY_RE.forms, re, im), strict=True)
        # In this order a factor can be prepared in place.
        return {
            **self.digit_forms("re", re, self.zero_covering(0, k)),
            **self.digit_forms("for_im", for_im, self.zero_for_im),
            **self.digit_forms("for_re", for_re, self.zero_covering(2 * k, 0)),
        }

    def real_factor_forms(self, digits: Sequence[Any]) -> Mapping[str, Any]:
        return self.digit_forms("re", digits, self.zero_covering(0, self.reduced))

    def elements_for_c(self) -> Mapping[str, int]:
        piece = 1 << self.word_bits * (self.digits[0].words - 1)
        return {f"fp_piece_{i}": self.montgomery(self.radix * piece**i) for i in range(_PIECES)}

    def integers_for_c(self) -> Mapping[str, int]:
        """Each of the last three is two numbers of a digit's length, for cg and for g."""
        size = 1 << self.word_bits * self.digits[0].words
        top_word = size >> self.word_bits
        limits = self.c * self.g, self.g

        def pair(values: Sequence[int]) -> int:
            return values[0] + values[1] * size

        return {
            "words_p": self.p,
            "words_radix": self.radix % self.p,
            "words_limits": pair(limits),
            "words_minus_limits": pair([size - limit for limit in limits]),
            "words_reciprocals": pair([(1 << self.word_bits) // (limit // top_word + 1) for limit in limits]),
        }


def two_digits(field: Field, *, prepares: bool) -> TwoDigits:
    """The layout that suits the spare bits of a digit. A shorter R is worth narrower bounds."""
    roomy = TwoDigits(field, lazy=12, fp2_operand=6, prepares=prepares)
    tight = replace(roomy, lazy=8, fp2_operand=4)
    if roomy.spare >= 4 * roomy.growth:
        return replace(roomy, longer_quotient=False)
    if tight.spare >= tight.growth and prepares:  # but for a sum of two products, which may be a little larger
        return replace(tight, longer_quotient=False, sum_excess=0.5)
    return roomy if roomy.headroom > 5 * roomy.fp2_operand else tight
