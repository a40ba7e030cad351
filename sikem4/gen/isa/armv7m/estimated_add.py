"""Modular addition in one pass, for primes with a few spare bits and a top word that says enough.

The top words of a and b alone give an estimate k of (a + b)/p that is never too large and too small by less than 2.
So a + b - kp needs no correction. Modulo R it is a + b + k + k(R - (p + 1)), whose last term has p + 1's zero words.
"""

from collections.abc import Iterator
from dataclasses import replace

from sikem4.gen.compiler.ir import Value
from sikem4.gen.field.layout import Layout
from sikem4.gen.isa.armv7m.builder import Builder
from sikem4.gen.isa.armv7m.estimates import Divider
from sikem4.gen.isa.armv7m.kernel import Kernel
from sikem4.gen.isa.armv7m.kernels import kernel
from sikem4.gen.words import numbers
from sikem4.gen.words.numbers import Destination, Number
from sikem4.model.field import WORD


def fp_add(layout: Layout) -> Kernel:
    """The one-pass addition if this field allows it, else the usual one."""
    usual = kernel(layout, "fp_add")
    top_weight = layout.radix // WORD
    reciprocal = WORD // (layout.p // top_weight + 1)
    largest = 2 * layout.reduced * layout.p
    step = layout.radix // reciprocal + 1  # each rise of k stands for less than this
    bound = (step - layout.p) * (largest * reciprocal // layout.radix) + step + 2 * top_weight + 1
    if largest >= layout.radix or bound > layout.reduced * layout.p:
        return usual

    def build(k: Builder, r: Destination, a: Number, b: Number) -> None:
        code, top = k.code, layout.words - 1
        code.heading = "k = (a + b)/p or a little less, from the top words"
        tops, _ = code.add("tops", a.word(top), b.word(top), None)
        estimate = Divider(reciprocal).quotient(code, tops)
        minus_p = numbers.constant(code, "-(p+1)", layout.radix - layout.p - 1)

        def words() -> Iterator[Value]:
            carry = estimate
            high: list[Value] = []
            for i in range(layout.words):
                word, carry = code.multiply_add(f"r[{i}]", code.constant(1, "1"), b.word(i), [a.word(i), carry])
                if i >= layout.zero_words:
                    word, *high = code.multiply_add(f"r[{i}]", estimate, minus_p.word(i), [word, *high])
                yield word

        k.store_in_step("a + b - kp", (r, numbers.claimed(code, numbers.on_demand(code, "r", bound, words()))))

    return replace(usual, build=build)
