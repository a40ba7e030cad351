"""Kernels for elements of two digits. Each function is the code for its namesake in `seam`.

GF(p^2) has the three products of `fp2.py`, and each of those has the three of `digit_products`.
"""

from collections.abc import Sequence
from typing import TypeVar

from sikem4.gen.isa.armv7m import digit_forms, digit_products, fp2
from sikem4.gen.isa.armv7m.builder import Builder, Builds, by_name
from sikem4.gen.isa.armv7m.digit_forms import Factor
from sikem4.gen.isa.armv7m.digit_products import Digits, Forms, montgomery
from sikem4.gen.isa.armv7m.fp import offset_difference, plain_sum
from sikem4.gen.words import numbers
from sikem4.gen.words.numbers import Number, Sink

T = TypeVar("T")


def _pairs(items: Sequence[T]) -> list[Sequence[T]]:
    return [items[start : start + 2] for start in range(0, len(items), 2)]


def factor_in(parts: Sequence[Number]) -> Factor:
    return [Forms(*parts[start : start + 3]) for start in range(0, len(parts), 3)]


def _halves_added(k: Builder, re: Digits, im: Digits) -> Digits:
    name = f"{re[0].name[:-4]}.sum"
    return [numbers.add_beside(k.code, f"{name}0", re[0], im[0]), numbers.add(k.code, f"{name}1", re[1], im[1])]


def sum_of_products(k: Builder, into: Sequence[Sink], terms: Sequence[tuple[Sequence[Number], Factor]]) -> None:
    """Here and in the next two, an element of GF(p^2) is its four parts."""
    halves = [(a[:2], a[2:], b) for a, b in terms]
    name = f"{into[0].name[:-3]}shared".removeprefix("r.")
    shared = digit_products.product(k, name, [(_halves_added(k, re, im), b[0]) for re, im, b in halves])
    r_re, r_im = _pairs(into)
    re = montgomery(k, r_re, [(a_im, b[2]) for _, a_im, b in halves], shared)
    im = montgomery(k, r_im, [(a_re, b[1]) for a_re, _, b in halves], shared)
    im.finish()
    re.finish()


def square(k: Builder, into: Sequence[Sink], a: Sequence[Number]) -> None:
    (re, im), (r_re, r_im) = _pairs(a), _pairs(into)
    total, difference, twice_im = digit_forms.for_a_square(k, re, im)
    montgomery(k, r_im, [(re, twice_im)]).finish()
    montgomery(k, r_re, [(total, difference)]).finish()


def real_product(k: Builder, into: Sequence[Sink], a: Sequence[Number], b: Forms) -> None:
    for result, half in zip(_pairs(into), _pairs(a), strict=True):
        montgomery(k, result, [(half, b)]).finish()


def fp_mul(k: Builder, *_: object) -> None:
    a, b = _pairs(k.operands)
    montgomery(k, k.results, [(a, digit_forms.of_element(k, "b", b))]).finish()


def wide_mul(k: Builder, *_: object) -> None:
    a, b = _pairs(k.operands)
    digit_products.product(k, "r", [(a, digit_forms.of_element(k, "b", b))], k.results)


def wide_mul_add_reduce(k: Builder, *_: object) -> None:
    a, b, c = _pairs(k.operands)
    montgomery(k, k.results, [(a, digit_forms.of_element(k, "b", b))], c).finish()


def fp2_mul(k: Builder, *_: object) -> None:
    sum_of_products(k, k.results, [(k.operands[:4], digit_forms.of_factor(k, k.operands[4:]))])


def fp2_prepare(k: Builder, *_: object) -> None:
    digit_forms.of_factor(k, k.operands, k.results)


def fp2_mul_factor(k: Builder, *_: object) -> None:
    sum_of_products(k, k.results, [(k.operands[:4], factor_in(k.operands[4:]))])


def fp2_mul_sum(k: Builder, *_: object) -> None:
    a, b, factors = k.operands[:4], k.operands[4:8], factor_in(k.operands[8:])
    sum_of_products(k, k.results, [(a, factors[:3]), (b, factors[3:])])


def fp2_sqr(k: Builder, *_: object) -> None:
    """re = (a.re + a.im)(a.re - a.im), im = a.re (2 a.im)."""
    square(k, k.results, k.operands)


def fp2_prepare_real(k: Builder, *_: object) -> None:
    digit_forms.of_element(k, "b", k.operands, k.results)


def fp2_mul_real(k: Builder, *_: object) -> None:
    real_product(k, k.results, k.operands[:4], Forms(*k.operands[4:]))


def fp2_norm(k: Builder, *_: object) -> None:
    halves = _pairs(k.operands)
    montgomery(k, k.results, [(half, digit_forms.of_element(k, half[0].name[:-1], half)) for half in halves]).finish()


BUILDS: Builds = {
    "fp_add_lazy": plain_sum,
    "fp_sub_lazy": offset_difference,
    "fp2_add_lazy": plain_sum,
    "fp2_sub_lazy": offset_difference,
    **by_name(fp_mul, wide_mul, wide_mul_add_reduce, fp2.fp2_sum_diff, fp2_mul, fp2_sqr, fp2_norm),
    **by_name(fp2_prepare, fp2_mul_factor, fp2_mul_sum, fp2_prepare_real, fp2_mul_real),
}
