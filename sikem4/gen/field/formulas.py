"""The contracts of kernels for formulas on points. Without such a kernel, the protocol makes the calls itself."""

from collections.abc import Iterator, Sequence
from typing import Any

from sikem4.gen.field.contracts import Contract, StandIn, factors, fp2, in_a_row, pair, product, real_factor
from sikem4.gen.field.layout import Layout

Halves = Sequence[Any]  # the real and the imaginary half of each of some elements


def _sum_and_difference(a: Halves, b: Halves) -> list[Any]:
    return [a[0] + b[0], a[1] + b[1], a[0] - b[0], a[1] - b[1]]


def _times(t: Layout, a: Halves, b: Halves) -> list[Any]:
    return product(t, a[0], a[1], b[0], b[1])


def _squares(t: Layout, x: Halves) -> list[Any]:
    return [half for element in zip(x[::2], x[1::2], strict=True) for half in _times(t, element, element)]


def _cross(t: Layout, x: Halves) -> list[Any]:
    uv = _sum_and_difference(x[:2], x[2:4])
    return _sum_and_difference(_times(t, uv[:2], (x[6], 0)), _times(t, uv[2:], x[4:6]))


def _cross_sum(t: Layout, x: Halves) -> list[Any]:
    uv = _sum_and_difference(x[:2], x[2:4])
    s = _sum_and_difference(_times(t, uv[:2], x[6:8]), _times(t, x[4:6], x[8:10]))[:2]
    return _sum_and_difference(s, _times(t, uv[2:], (x[10], 0)))


def _times_square(t: Layout, x: Halves) -> list[Any]:
    return _times(t.for_small_operands, x[:2], _squares(t.for_small_operands, x[2:]))


def _step3(t: Layout, x: Halves) -> list[Any]:
    crossed = _cross(t, x)
    return _times_square(t, [*x[:2], *crossed[:2]]) + _times_square(t, [*x[2:4], *crossed[2:]])


def _step4(t: Layout, x: Halves) -> list[Any]:
    squares = _squares(t.for_small_operands, [*x[:4], *_sum_and_difference(x[:2], x[2:4])[2:]])
    return _squares(t, _cross_sum(t, [*squares, *x[4:]]))


def contracts(t: Layout) -> Iterator[Contract]:
    """Only the ratio of a point's x and z counts, so the formulas leave out the powers of two that divide both."""
    a, r, crossed = pair(t, "a", t.reduced), pair(t, "r", t.reduced), pair(t, "r", 2 * t.reduced + t.sum_excess)
    ratio = [factors(t, "b"), real_factor(t, "real")]
    c = in_a_row("c", factors(t, "c", "c0", "c1"), real_factor(t, "c2"))
    s_and_t = "for s = (a.x + a.z) real and t = (a.x - a.z) b"
    yield Contract(
        "fp2_cross",
        f"r = (s + t : s - t), {s_and_t}",
        t,
        [pair(t, "r", 2 * t.reduced)],
        [a, *ratio],
        lambda *x: _cross(t, x),
        StandIn("", {"fp2_sum_diff": 2, "fp2_mul_factor": 1, "fp2_mul_real": 1}),
    )
    yield Contract(
        "fp2_cross_sum",
        "r = (s + t : s - t), for s = (a.x + a.z) c[0] + b c[1] and t = (a.x - a.z) c[2]",
        t,
        [crossed],
        [a, fp2(t, "b", t.reduced), c],
        lambda *x: _cross_sum(t, x),
        StandIn("", {"fp2_sum_diff": 2, "fp2_mul_sum": 1, "fp2_mul_real": 1}),
    )
    yield Contract(
        "fp2_times_square",
        f"r = a b^2/2^{2 * (t.for_small_operands.radix.bit_length() - 1)} in GF(p^2)",
        t,
        [fp2(t, "r", t.reduced)],
        [fp2(t, "a", t.reduced), fp2(t, "b", 2 * t.reduced)],
        lambda *x: _times_square(t, x),
        StandIn("", {"fp2_sqr": 1, "fp2_mul": 1}),
    )
    yield Contract(
        "fp2_step3",
        f"r = (a.x (s + t)^2 : a.z (s - t)^2), {s_and_t}",
        t,
        [r],
        [a, *ratio],
        lambda *x: _step3(t, x),
        StandIn("", {"fp2_cross": 1, "fp2_times_square": 2}),
    )
    yield Contract(
        "fp2_step4",
        "r = ((s + t)^2 : (s - t)^2), for s = (a.x^2 + a.z^2) c[0] + (a.x - a.z)^2 c[1] and t = (a.x^2 - a.z^2) c[2]",
        t,
        [r],
        [a, c],
        lambda *x: _step4(t, x),
        StandIn("", {"fp2_cross_sum": 1, "fp2_sqr": 5, "fp2_sub_lazy": 1}),
    )
