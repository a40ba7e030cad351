"""The sums and differences of a factor's digits, which `TwoDigits.digit_forms` defines, in as few passes as fit.

A pass has one carry flag, so it subtracts only once. Its other differences add a complement.
"""

from collections.abc import Sequence
from fractions import Fraction

from sikem4.gen.isa.armv7m.builder import Builder
from sikem4.gen.isa.armv7m.digit_products import Digits, Forms, layout_of
from sikem4.gen.words.linear import Linear
from sikem4.gen.words.numbers import Destination, Number, held

Factor = Sequence[Forms]  # in GF(p^2): those of re, for_im and for_re


def of_element(k: Builder, name: str, b: Digits, into: Sequence[Destination] = ()) -> Forms:
    layout, (b0, b1) = layout_of(k), _once(b)
    zero = layout.zero_covering(0, _multiple(k, b))
    high = b1.add(f"{name}.high", _constant(k, zero[1])).settled()
    return _computed(k, name, _completed(k, name, b0, b1.complement(), high, zero), into)


def of_factor(k: Builder, b: Sequence[Number], into: Sequence[Destination] = ()) -> Factor:
    """In an order in which `into` may be where b is."""
    layout, re, im = layout_of(k), b[:2], b[2:]
    c, zero = layout.c, layout.zero_covering(2 * layout.fp2_operand, 0)
    (re0, re1), (im0, im1) = _once(re), _once(im)
    minus = re1.plus("-for_re1", im1)
    high = _constant(k, zero[1]).subtract("for_re.high", minus).settled()
    for_re = _completed(k, "for_re", re0.plus("-for_re0", im0).complement(), minus, high, zero)
    stored_for_re = _computed(k, "for_re", for_re, into[6:])

    (re0, re1), (im0, im1) = _once(re), _once(im)
    if layout.zero_for_im == zero:  # then for_im = for_re + 2 im
        high = for_re[0].plus("for_im.high", im1, 2).settled()
        for1 = for_re[2].plus("for_im.for1", im0.plus("im.for1", im1.complement(), c, c), 2).settled()
        for_im = [high, for1.plus("for_im.for0", high, c - 1).settled(), for1]
    else:
        low = im0.plus("for_im0", re0.complement())
        high = _plus_zero(k, "for_im.high", im1.subtract("for_im1", re1), layout.zero_for_im)
        for_im = _completed(k, "for_im", low, high.complement(), high, layout.zero_for_im)
    stored_for_im = _computed(k, "for_im", for_im, into[3:6])
    return [of_element(k, "re", re, into[:3]), stored_for_im, stored_for_re]


def for_a_square(k: Builder, re: Digits, im: Digits) -> tuple[Digits, Forms, Forms]:
    """re + im, and the forms of re - im and of 2 im."""
    layout, bound = layout_of(k), _multiple(k, re)
    zero, zero_2im = layout.zero_covering(bound, bound), layout.zero_covering(0, 2 * bound)
    (re0, re1), (im0, im1) = _once(re), _once(im)
    high = _plus_zero(k, "diff.high", re1.subtract("diff1", im1), zero)
    high_2im = _constant(k, zero_2im[1]).plus("2im.high", im1, 2).settled()
    sum1 = re1.plus("sum1", im1).number
    k.in_step("second digits of sum = a.re + a.im, diff = a.re - a.im and 2im", high.number, high_2im.number, sum1)

    sums = _completed(k, "diff", re0.subtract("diff0", im0), high.complement(), high, zero)
    diff = Forms(*(total.number for total in sums))
    sum0 = re0.plus("sum0", im0).number
    k.in_step(f"first digit of sum; {_heading('diff')}", diff.for1, diff.for0, sum0)

    im0, _ = _once(im)
    doubled = _completed(k, "2im", im0.add("2im0", im0), high_2im.complement(), high_2im, zero_2im)
    return [sum0, sum1], diff, _computed(k, "2im", doubled)


def _multiple(k: Builder, digits: Digits) -> float:
    """Of p, that bounds an element."""
    return (digits[1].bound - 1) / k.layout.digits[1].of_p


def _once(digits: Sequence[Number]) -> list[Linear]:
    """For one pass, in which each word is loaded once."""
    return [Linear.of(held(digit)) for digit in digits]


def _constant(k: Builder, value: int) -> Linear:
    return Linear.of_constant(k.code, "zero", value)


def _as_multiple(value: int, limit: int) -> tuple[int, int, int]:
    """value as times * base + small, where base has nearly all the words of `limit`, which the FPU may hold."""
    times = round(Fraction(value, limit))
    base = min(limit, value // times)
    return times, base, value - times * base


def _plus_zero(k: Builder, name: str, digit: Linear, zero: Sequence[int]) -> Linear:
    """A second digit, plus that of a zero."""
    times, base, small = _as_multiple(zero[1], layout_of(k).g)
    return digit.plus(name, _constant(k, base), times, small).settled()


def _completed(k: Builder, name: str, low: Linear, minus: Linear, high: Linear, zero: Sequence[int]) -> list[Linear]:
    """A factor's forms, from `high` and, each up to a constant, its first digit and its second digit's negative."""
    layout = layout_of(k)
    c = layout.c
    times, base, small = _as_multiple(zero[0] - c * zero[1] - low.constant - c * minus.constant, c * layout.g)
    for1 = low.plus(f"{name}.for1", minus, c, small).plus(f"{name}.for1", _constant(k, base), times).settled()
    return [high, for1.plus(f"{name}.for0", high, c - 1).settled(), for1]


def _heading(name: str) -> str:
    return f"{name}, plus a zero: high = its second digit, for0 = its first - high, for1 = its first - c * high"


def _computed(k: Builder, name: str, sums: Sequence[Linear], into: Sequence[Destination] = ()) -> Forms:
    forms = Forms(*(total.number for total in sums))
    k.code.heading = _heading(name)
    for index in range(max(map(len, forms))):
        # for0 is made from for1, and a word is written only after the operands' words of its index were read.
        words = {which: forms[which].word(index) for which in (0, 2, 1) if index < len(forms[which])}
        for which, word in words.items() if into else ():
            into[which].put(index, word)
    return forms
