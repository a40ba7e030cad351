"""Primes whose p + 1 has only its top word: p = c W - 1, where W is that word's weight. All of SQIsign's are such.

Adding kp is then to subtract k at the bottom and to add kc at the top, and a row of Montgomery's reduction is one
product. So no kernel needs a conditional subtraction. It estimates k from top words, and applies it on the way.

With room to spare, elements stay just below 2p and products need no estimate. A tight prime has no room for such
elements' sums. Its elements stay below 9p/8, and each reduction takes an estimate along.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from sikem4.gen.field import contracts, seam
from sikem4.gen.field.contracts import Contract, Operand
from sikem4.gen.field.layout import Digit, Layout
from sikem4.gen.isa.armv7m.estimates import Divider
from sikem4.model.field import WORD, Field

_ROOMY = 21  # R/p from which a product in GF(p^2), of up to 20p^2, reduces to less than 2p
_LEAST_TOP = 32  # below this, top words say too little


@dataclass(frozen=True)
class TopWordLayout(Layout):
    """`reduced` is what C may assume. The kernels keep to `limit`, which is less, and which they call L."""

    reduced: int = 2
    lazy: int = 2
    fp2_operand: int = 2

    @property
    def weight(self) -> int:
        return self.radix // WORD

    @property
    def top(self) -> int:
        """The c above."""
        return (self.p + 1) // self.weight

    @property
    def is_tight(self) -> bool:
        return self.headroom < _ROOMY

    @property
    def top_limit(self) -> int:
        """Every element's top word is less."""
        return 9 * self.top // 8 if self.is_tight else 2 * self.top - 1

    @property
    def limit(self) -> int:
        return self.top_limit * self.weight

    @property
    def largest_product(self) -> int:
        """What `fp_mul` can reduce. It takes any words, so that it can convert any bytes."""
        return self.radix * (self.p if self.is_tight else self.limit - self.p)

    @property
    def divider(self) -> Divider:
        """Errs low, by a margin that covers the carries into a top word."""
        return Divider.for_step(self.top + 2, precise=self.is_tight)

    def bound(self, digit: Digit, multiple: float) -> int:
        return self.limit if multiple == self.reduced else super().bound(digit, multiple)


def layout_for(field: Field) -> TopWordLayout | None:
    """None if this design does not suit the prime."""
    layout = TopWordLayout(field)
    if field.zero_words != field.words - 1 or layout.top < _LEAST_TOP or 13 * field.p > 4 * layout.radix:
        return None
    converts_any_bytes = layout.radix * layout.montgomery(layout.radix) < layout.largest_product
    return layout if converts_any_bytes else None


def all_contracts(t: TopWordLayout) -> dict[str, Contract]:
    """Those of the seam, with the bounds that hold here, and the sums in GF(p^2)."""
    usual = seam.contracts(t)
    found = {contract.name: contract for contract in _fp2_sums(t, usual["fp_add"])}
    found |= {name: usual[name] for name in ("fp_add", "fp_sub", "fp_sqr", "fp_mul", "fp2_sqr", "fp2_mul")}
    if not t.is_tight:
        formula, room = "r = ab/R mod p, for ab < R(L - p)", t.largest_product
        found["fp_mul"] = replace(found["fp_mul"], formula=formula, given=lambda p, a, b: [room - 1 - a * b])

    def stated(operand: Operand) -> Operand:
        return replace(operand, limit="< L") if operand.multiple == t.reduced else operand

    limit = f"L = {t.top_limit:#x} * 2^{t.weight.bit_length() - 1}"
    return {
        name: replace(
            it,
            formula=f"{it.formula}, with {limit}",
            results=list(map(stated, it.results)),
            operands=list(map(stated, it.operands)),
        )
        for name, it in found.items()
    }


def _fp2_sums(t: Layout, like: Contract) -> Iterator[Contract]:
    r, a, b = (contracts.fp2(t, name, t.reduced) for name in "rab")
    for name, symbol, sign in (("fp2_add", "+", 1), ("fp2_sub", "-", -1)):

        def value(a_re: Any, a_im: Any, b_re: Any, b_im: Any, sign: int = sign) -> list[Any]:
            return [a_re + sign * b_re, a_im + sign * b_im]

        formula = f"r = a {symbol} b in GF(p^2)"
        yield replace(like, name=name, formula=formula, results=[r], operands=[a, b], value=value)
