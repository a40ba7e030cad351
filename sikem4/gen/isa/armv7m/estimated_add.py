"""Modular addition in one pass, for primes with a few spare bits and a top word that says enough.

The top words of a and b alone give an estimate k of (a + b)/p that is never too large and too small by less than 2.
So a + b - kp needs no correction. Modulo R it is a + b + k + k(R - (p + 1)), whose last term has p + 1's zero words.
"""

from collections.abc import Iterator

from sikem4.gen.compiler.ir import Value
from sikem4.gen.field import seam
from sikem4.gen.field.layout import Layout
from sikem4.gen.isa.armv7m.builder import Parts, Sinks
from sikem4.gen.isa.armv7m.estimates import Divider
from sikem4.gen.isa.armv7m.kernel import Kernel
from sikem4.gen.isa.armv7m.one_integer import OneInteger
from sikem4.gen.words import numbers
from sikem4.model.field import WORD


def fp_add(layout: Layout) -> Kernel:
    """The one-pass addition if this field allows it, else the usual one."""
    largest = 2 * layout.reduced * layout.p
    step = layout.radix // _reciprocal(layout) + 1  # each rise of k stands for less than this
    bound = (step - layout.p) * (largest * _reciprocal(layout) // layout.radix) + step + 2 * layout.radix // WORD + 1
    suits = largest < layout.radix and bound <= layout.reduced * layout.p
    return Kernel(seam.contracts(layout)["fp_add"], _Estimating if suits else OneInteger)


def _reciprocal(layout: Layout) -> int:
    return WORD // (layout.p // (layout.radix // WORD) + 1)


class _Estimating(OneInteger):
    def fp_add(self, r: Sinks, a: Parts, b: Parts) -> None:
        code, layout, x, y = self.code, self.layout, a[0].word, b[0].word
        code.heading = "k = (a + b)/p or a little less, from the top words"
        tops, _ = code.sum("tops", x(layout.words - 1), "+", y(layout.words - 1))
        estimate = Divider(_reciprocal(layout)).quotient(code, tops)
        minus_p = numbers.constant(code, "-(p+1)", layout.radix - layout.p - 1)

        def words() -> Iterator[Value]:
            carry = estimate
            high: list[Value] = []
            for i in range(layout.words):
                word, carry = code.multiply_add(f"r[{i}]", code.constant(1, "1"), y(i), [x(i), carry])
                if i >= layout.zero_words:
                    word, *high = code.multiply_add(f"r[{i}]", estimate, minus_p.word(i), [word, *high])
                yield word

        self.store_in_step("a + b - kp", (r[0], numbers.on_demand(code, "r", r[0].bound, words())))
