"""Kernels for whole operations in GF(p^2), for elements that are one integer.

A product takes three integer products and no double-width subtraction:

    shared = (a.re + a.im) b.re
    re = shared + a.im * for_re,   for_re = Kp - b.re - b.im
    im = shared + a.re * for_im,   for_im = Kp - b.re + b.im

`fp2_prepare` stores (b.re, for_re, for_im), so that a factor which is used again pays for its sums once.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sikem4.gen.field.contracts import multiple_of_p
from sikem4.gen.isa.armv7m.builder import Builder, Builds, by_name
from sikem4.gen.isa.armv7m.fp import offset_difference, plain_sum
from sikem4.gen.words import numbers
from sikem4.gen.words.numbers import Destination, Number, Sink, held


class Element(NamedTuple):
    re: Number
    im: Number


class Factor(NamedTuple):
    re: Number
    for_re: Number
    for_im: Number


def parts_by_digit(k: Builder) -> list[int]:
    """The indices of an element's parts, with like digits together, which share their constants."""
    digits = len(k.layout.digits)
    return sorted(range(2 * digits), key=lambda part: part % digits)


def _sum_and_difference(k: Builder, part: int, names: Sequence[str], a: Number, b: Number) -> tuple[Number, Number]:
    """a + b and a - b + Kp. Ask for each word of the difference first: the sum overwrites a's."""
    a, b, p = held(a), held(b), k.layout.digits[part % len(k.layout.digits)].of_p
    return numbers.add_beside(k.code, names[0], a, b), numbers.subtract_lazily(k.code, names[1], a, b, p)


def store_sum_and_difference(k: Builder, into: Sequence[Sink], part: int, a: Number, b: Number) -> None:
    """Into that part of each of two elements."""
    total, difference = into[part :: len(into) // 2]
    plus, minus = _sum_and_difference(k, part, (total.name, difference.name), a, b)
    k.store_in_step(f"{a.name} + {b.name} and {a.name} - {b.name}", (difference, minus), (total, plus))


def fp2_sum_diff(k: Builder, *_: object) -> None:
    for part in parts_by_digit(k):
        store_sum_and_difference(k, k.results, part, *k.operands[part :: len(k.operands) // 2])


def _prepared(k: Builder, b: Element) -> Factor:
    """The sums of b, none of them computed yet."""
    code, p = k.code, k.layout.p
    re, im = held(b.re), held(b.im)
    total = k.fitted(numbers.add_beside(code, "(b.re + b.im)", re, im))
    multiple = numbers.multiple_covering(p, total)
    for_re = numbers.subtract_from(code, "for_re", multiple * p, multiple_of_p(multiple), total)
    return Factor(re, for_re, k.fitted(numbers.add_beside(code, "for_im", for_re, im, times=2)))


def fp2_prepare(k: Builder, *_: object) -> None:
    factor = _prepared(k, Element(*k.operands))
    k.code.heading = "b.re, for_re = Kp - b.re - b.im and for_im = Kp - b.re + b.im, side by side"
    for index in range(k.layout.words):
        # Each word is stored before the next sum overwrites it.
        for destination, number in zip(k.results, factor, strict=True):
            destination.put(index, number.word(index))


def _sum_of_products(k: Builder, terms: Sequence[tuple[Element, Factor]]) -> None:
    """Write the sum of the products a * b to the result, with one reduction for each half."""
    if k.writes_while_multiplying:
        terms = [(Element(held(a.re), a.im), b) for a, b in terms]
    sums = [k.fitted(numbers.add(k.code, f"({a.re.name} + {a.im.name})", a.re, a.im)) for a, _ in terms]
    shared = k.product("shared", [(total, b.re) for total, (_, b) in zip(sums, terms, strict=True)])
    r_re, r_im = k.results
    re = k.montgomery(r_re, [(b.for_re, a.im) for a, b in terms], addend=shared)
    im = k.montgomery(r_im, [(b.for_im, a.re) for a, b in terms], addend=shared)
    im.finish()
    re.finish()


def fp2_mul(k: Builder, *_: object) -> None:
    """shared = (a.re + a.im) b.re, re = shared + a.im for_re, im = shared + a.re for_im."""
    a, b = Element(*k.operands[:2]), Element(*k.operands[2:])
    factor = _prepared(k, b)
    k.in_step("for_re = Kp - b.re - b.im, for_im = Kp - b.re + b.im", factor.for_re, factor.for_im)
    _sum_of_products(k, [(a, factor._replace(re=b.re))])


def fp2_mul_factor(k: Builder, *_: object) -> None:
    _sum_of_products(k, [(Element(*k.operands[:2]), Factor(*k.operands[2:]))])


def fp2_mul_sum(k: Builder, *_: object) -> None:
    parts = k.operands
    _sum_of_products(k, [(Element(*parts[:2]), Factor(*parts[4:7])), (Element(*parts[2:4]), Factor(*parts[7:]))])


def fp2_sqr(k: Builder, r_re: Destination, r_im: Destination, a_re: Number, a_im: Number) -> None:
    """re = (a.re + a.im)(a.re - a.im), im = (2 a.re) a.im."""
    total, difference = map(k.fitted, _sum_and_difference(k, 0, ("sum", "diff"), a_re, a_im))
    k.in_step("sum = a.re + a.im, diff = a.re - a.im + Kp", difference, total)
    doubled = k.fitted(numbers.add(k.code, "2a.re", a_re, a_re))
    halves = [(r_re, (total, difference)), (r_im, (doubled, a_im))]
    if k.writes_while_multiplying:  # only the imaginary half still reads a
        halves.reverse()
    for reduction in reversed([k.montgomery(half, [factors]) for half, factors in halves]):
        reduction.finish()


def fp2_scale(k: Builder, r_re: Destination, r_im: Destination, a_re: Number, a_im: Number, factor: Number) -> None:
    for half, x in ((r_re, a_re), (r_im, a_im)):
        k.montgomery(half, [(x, factor)]).finish()


def fp2_norm(k: Builder, r: Destination, re: Number, im: Number) -> None:
    k.montgomery(r, [(re, re), (im, im)]).finish()


BUILDS: Builds = {
    "fp2_add_lazy": plain_sum,
    "fp2_sub_lazy": offset_difference,
    **by_name(fp2_sum_diff, fp2_prepare, fp2_mul, fp2_mul_factor, fp2_mul_sum, fp2_sqr, fp2_scale, fp2_norm),
}
