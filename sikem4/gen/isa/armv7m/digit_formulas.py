"""Kernels for formulas on points, or for parts of them. Each is the code for its namesake in `formulas`.

They spare the calls between the steps, and a sum takes a product's words while those are still in registers.
An element of GF(p^2) is its four parts here, and a point is eight.
"""

from collections.abc import Sequence
from functools import partial

from sikem4.gen.field import contracts
from sikem4.gen.isa.armv7m import digit_forms, fp2
from sikem4.gen.isa.armv7m.builder import Builder, Builds, by_name
from sikem4.gen.isa.armv7m.digit_kernels import factor_in, real_product, square, sum_of_products
from sikem4.gen.words import numbers
from sikem4.gen.words.numbers import Kept, Number, Sink

Parts = Sequence[Number]


def _kept(k: Builder, multiple: float, *names: str) -> list[Kept]:
    parts = (part for name in names for part in contracts.fp2(k.layout, name, multiple).parts)
    return [Kept(k.code, part.name, part.words, part.bound) for part in parts]


def _numbers(kept: Sequence[Kept]) -> list[Number]:
    return [part.number for part in kept]


def _u_and_v(k: Builder, point: Parts) -> list[Number]:
    sums = _kept(k, 2 * k.layout.reduced, "u", "v")
    for part in fp2.parts_by_digit(k):
        fp2.store_sum_and_difference(k, sums, part, *point[part::4])
    return _numbers(sums)


def _sum_and_difference(k: Builder, into: Sequence[Sink], both: Sequence[Kept], later: Sequence[Kept]) -> None:
    """Have them made part by part, as soon as the `later` of the two elements gets that part."""

    def make(part: int) -> None:
        fp2.store_sum_and_difference(k, into, part, *_numbers(both[part::4]))

    for part, kept in enumerate(later):
        kept.when_whole = partial(make, part)


def _cross(k: Builder, into: Sequence[Sink], uv: Parts, factors: Parts) -> None:
    (*factor, real), st = factor_in(factors), _kept(k, k.layout.reduced, "s", "t")
    _sum_and_difference(k, into, st, later=st[:4])
    sum_of_products(k, st[4:], [(uv[4:], factor)])
    real_product(k, st[:4], uv[:4], real)


def _cross_sum(k: Builder, into: Sequence[Sink], uv: Parts, b: Parts, factors: Parts) -> None:
    *c, real = factor_in(factors)
    st = [*_kept(k, k.layout.reduced + k.layout.sum_excess, "s"), *_kept(k, k.layout.reduced, "t")]
    _sum_and_difference(k, into, st, later=st[4:])
    sum_of_products(k, st[:4], [(uv[:4], c[:3]), (b, c[3:])])
    real_product(k, st[4:], uv[4:], real)


def _times_square(k: Builder, into: Sequence[Sink], a: Parts, b: Parts) -> None:
    squared = _kept(k, 2 * k.layout.reduced, f"{b[0].name[:-4]}^2")
    with k.using(k.layout.for_small_operands):
        square(k, squared, b)
        sum_of_products(k, into, [(_numbers(squared), digit_forms.of_factor(k, a))])


def fp2_cross(k: Builder, *_: object) -> None:
    _cross(k, k.results, _u_and_v(k, k.operands[:8]), k.operands[8:])


def fp2_cross_sum(k: Builder, *_: object) -> None:
    _cross_sum(k, k.results, _u_and_v(k, k.operands[:8]), k.operands[8:12], k.operands[12:])


def fp2_times_square(k: Builder, *_: object) -> None:
    _times_square(k, k.results, k.operands[:4], k.operands[4:])


def fp2_step3(k: Builder, *_: object) -> None:
    a, crossed = k.operands[:8], _kept(k, 2 * k.layout.reduced, "(s+t)", "(s-t)")
    _cross(k, crossed, _u_and_v(k, a), k.operands[8:])
    for half in (slice(4), slice(4, 8)):
        _times_square(k, k.results[half], a[half], _numbers(crossed[half]))


def fp2_step4(k: Builder, *_: object) -> None:
    layout, x, z = k.layout, k.operands[:4], k.operands[4:8]
    difference = _kept(k, 2 * layout.reduced, "(x-z)")
    for part in fp2.parts_by_digit(k):
        into, p = difference[part], layout.digits[part % 2].of_p
        k.store_in_step(
            f"{into.name}, plus a zero", (into, numbers.subtract_lazily(k.code, into.name, x[part], z[part], p))
        )

    b, squares = _kept(k, 2 * layout.reduced, "(x-z)^2"), _kept(k, layout.reduced, "x^2", "z^2")
    uv, crossed = _kept(k, 2 * layout.reduced, "u", "v"), _kept(k, 3 * layout.reduced, "(s+t)", "(s-t)")
    _sum_and_difference(k, uv, squares, later=squares[4:])
    with k.using(layout.for_small_operands):
        square(k, b, _numbers(difference))
        square(k, squares[:4], x)
        square(k, squares[4:], z)
    _cross_sum(k, crossed, _numbers(uv), _numbers(b), k.operands[8:])
    for half in (slice(4), slice(4, 8)):
        square(k, k.results[half], _numbers(crossed[half]))


BUILDS: Builds = by_name(fp2_cross, fp2_cross_sum, fp2_times_square, fp2_step3, fp2_step4)
