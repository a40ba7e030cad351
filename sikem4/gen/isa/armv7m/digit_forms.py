"""The sums and differences of a factor's digits, which `TwoDigits.digit_forms` defines, in as few passes as fit.

A pass has one carry flag, so it subtracts only once. Its other differences add a complement.
"""

from collections.abc import Sequence
from fractions import Fraction

from sikem4.gen.algebra.fp2 import Pairs, pieces
from sikem4.gen.algebra.quadratic import Factor
from sikem4.gen.field.two_digits import TwoDigits
from sikem4.gen.isa.armv7m.builder import Builder, Parts, Sinks
from sikem4.gen.words.linear import Linear
from sikem4.gen.words.numbers import Number, held


class DigitForms(Builder):
    layout: TwoDigits

    def fp2_prepare(self, r: Sinks, b: Parts) -> None:
        self.factor(b, r)

    def fp2_prepare_real(self, r: Sinks, b: Parts) -> None:
        self.of_element("b", b, r)

    def prepared(self, b: Parts) -> Factor[Parts]:
        re, for_im, for_re = pieces(b, 3)
        return Factor(re, for_re, for_im)

    def of_element(self, name: str, b: Parts, into: Sinks = ()) -> Factor[Number]:
        (b0, b1), zero = _once(b), self.layout.zero_covering(0, self._multiple(b))
        high = b1.add(f"{name}.high", self._constant(zero[1])).settled()
        return self._computed(name, self._completed(name, b0, b1.complement(), high, zero), into)

    def factor(self, b: Parts, into: Sinks = ()) -> Factor[Parts]:
        """In an order in which `into` may be where b is."""
        layout = self.layout
        c, zero = layout.c, layout.zero_covering(2 * layout.fp2_operand, 0)
        re0, re1, im0, im1 = _once(b)
        minus = re1.plus("-for_re1", im1)
        high = self._constant(zero[1]).subtract("for_re.high", minus).settled()
        for_re = self._completed("for_re", re0.plus("-for_re0", im0).complement(), minus, high, zero)
        stored_for_re = self._computed("for_re", for_re, into[6:])

        re0, re1, im0, im1 = _once(b)
        if layout.zero_for_im == zero:  # then for_im = for_re + 2 im
            high = for_re[0].plus("for_im.high", im1, 2).settled()
            for1 = for_re[2].plus("for_im.for1", im0.plus("im.for1", im1.complement(), c, c), 2).settled()
            for_im = [high, for1.plus("for_im.for0", high, c - 1).settled(), for1]
        else:
            low = im0.plus("for_im0", re0.complement())
            high = self._plus_zero("for_im.high", im1.subtract("for_im1", re1), layout.zero_for_im)
            for_im = self._completed("for_im", low, high.complement(), high, layout.zero_for_im)
        stored_for_im = self._computed("for_im", for_im, into[3:6])
        return Factor(self.of_element("re", b[:2], into[:3]), stored_for_re, stored_for_im)

    def square_factors(self, re: Parts, im: Parts) -> Pairs[Number]:
        """re + im and the forms of re - im; re and the forms of 2 im."""
        layout, bound = self.layout, self._multiple(re)
        zero, zero_2im = layout.zero_covering(bound, bound), layout.zero_covering(0, 2 * bound)
        re0, re1, im0, im1 = _once([*re, *im])
        high = self._plus_zero("diff.high", re1.subtract("diff1", im1), zero)
        high_2im = self._constant(zero_2im[1]).plus("2im.high", im1, 2).settled()
        sum1, heading = re1.plus("sum1", im1).number, "second digits of sum = a.re + a.im, diff = a.re - a.im and 2im"
        self.in_step(heading, high.number, high_2im.number, sum1)

        sums = self._completed("diff", re0.subtract("diff0", im0), high.complement(), high, zero)
        diff = Factor(*(total.number for total in sums))
        sum0 = re0.plus("sum0", im0).number
        self.in_step(f"first digit of sum; {_heading('diff')}", diff.for1, diff.for0, sum0)

        im0, _ = _once(im)
        doubled = self._completed("2im", im0.add("2im0", im0), high_2im.complement(), high_2im, zero_2im)
        return [([sum0, sum1], diff), (re, self._computed("2im", doubled))]

    def _multiple(self, digits: Parts) -> float:
        """Of p, that bounds an element."""
        return (digits[1].bound - 1) / self.layout.digits[1].of_p

    def _constant(self, value: int) -> Linear:
        return Linear.of_constant(self.code, "zero", value)

    def _plus_zero(self, name: str, digit: Linear, zero: Sequence[int]) -> Linear:
        """A second digit, plus that of a zero."""
        times, base, small = _as_multiple(zero[1], self.layout.g)
        return digit.plus(name, self._constant(base), times, small).settled()

    def _completed(self, name: str, low: Linear, minus: Linear, high: Linear, zero: Sequence[int]) -> list[Linear]:
        """A factor's forms, from `high` and, each up to a constant, its first digit and its second digit's negative."""
        c, g = self.layout.c, self.layout.g
        times, base, small = _as_multiple(zero[0] - c * zero[1] - (low.value + c * minus.value).constant, c * g)
        for1 = low.plus(f"{name}.for1", minus, c, small).plus(f"{name}.for1", self._constant(base), times).settled()
        return [high, for1.plus(f"{name}.for0", high, c - 1).settled(), for1]

    def _computed(self, name: str, sums: Sequence[Linear], into: Sinks = ()) -> Factor[Number]:
        forms = Factor(*(total.number for total in sums))
        self.code.heading = _heading(name)
        for index in range(max(map(len, forms))):
            # for0 is made from for1, and a word is written only after the operands' words of its index were read.
            words = {which: forms[which].word(index) for which in (0, 2, 1) if index < len(forms[which])}
            for which, word in words.items() if into else ():
                into[which].put(index, word)
        return forms


def _once(digits: Parts) -> list[Linear]:
    """For one pass, in which each word is loaded once."""
    return [Linear.of(held(digit)) for digit in digits]


def _as_multiple(value: int, limit: int) -> tuple[int, int, int]:
    """value as times * base + small, where base has nearly all the words of `limit`, which the FPU may hold."""
    times = round(Fraction(value, limit))
    base = min(limit, value // times)
    return times, base, value - times * base


def _heading(name: str) -> str:
    return f"{name}, plus a zero: high = its second digit, for0 = its first - high, for1 = its first - c * high"
