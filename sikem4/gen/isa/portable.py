"""The back end in portable C, for any processor with 64-bit words."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from sikem4.gen.field.backend import Backend
from sikem4.gen.field.loose import LooseLayout, with_loose_c
from sikem4.gen.field.sources import link_to
from sikem4.model.field import Field
from sikem4.model.parameters import ParameterSet

_SOURCE = "fp_loose_portable.c"


def _fits(t: LooseLayout) -> bool:
    """Whether c y1 - y0 fits a signed word, and a column two, for every operand that the contracts allow.

    The first digit has the larger columns. fp2_mul adds two products, of which each has one factor half as large.
    """
    least, most = (max(abs(t.limb_range(t.lazy, i)[end]) for i in range(t.words)) for end in (0, 1))
    column = t.limbs * ((1 + t.c) * most**2 + (most << t.limb_bits))
    return t.c * most + least < 2**63 and column < 2**127 and t.interleaved(*t.bases)[-1] >= 8


def _reduction_products(t: LooseLayout) -> int:
    return 2 * t.rows * (t.limbs - t.zero_limbs)


def layout(field: Field) -> LooseLayout:
    """The fewest limbs that fit, in the radix that gives the shortest reduction."""

    def fitting(limbs: int) -> Iterator[LooseLayout]:
        drafts = (LooseLayout(field, limb_bits=bits, limbs=limbs) for bits in range(48, 60))
        return filter(_fits, (replace(draft, slack=1 << draft.limb_bits) for draft in drafts))

    return min(next(filter(None, (list(fitting(limbs)) for limbs in count(2)))), key=_reduction_products)


def backend(parameters: ParameterSet) -> Backend:
    """Its cycles are estimates: two for a product of words, and one for a word of a sum."""
    chosen = layout(parameters.field)
    product, reduction = 2 * 3 * chosen.limbs**2, 2 * _reduction_products(chosen) + 6 * chosen.words
    cycles = {"fp_add_lazy": chosen.words, "fp_sub_lazy": chosen.words, "fp_mul": product + reduction}
    cycles["fp2_mul"] = 3 * product + 2 * reduction + 8 * chosen.words
    return with_loose_c(Backend(chosen, parameters.prime, tuple(cycles), {_SOURCE: link_to(_SOURCE)}, cycles))
