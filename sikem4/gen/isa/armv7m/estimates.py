"""Estimates of a quotient by p from top words, which let a kernel bring a sum into range while it forms the sum."""

from dataclasses import dataclass

from sikem4.gen.compiler.ir import Code, Value
from sikem4.model.field import WORD, WORD_BITS

_IMMEDIATE_BITS = 8


@dataclass(frozen=True)
class Divider:
    """Divides a word by `step`, rounding down, as the high word of a product with `fraction` and then a shift."""

    fraction: int
    shift: int = 0

    @staticmethod
    def for_step(least: int, *, precise: bool = False) -> "Divider":
        """Its step is at least `least`. A precise one takes a shift, and its step is then within 1% of that."""
        shift = max(least.bit_length() + _IMMEDIATE_BITS - WORD_BITS - 1, 0) * precise
        return Divider((WORD << shift) // least, shift)

    def quotient(self, code: Code, tops: Value) -> Value:
        _, estimate = code.multiply_add("k", tops, code.constant(self.fraction, "1/p"))
        return code.compute("lsr", "k", estimate, self.shift) if self.shift else estimate
