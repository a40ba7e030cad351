"""The back end for x86-64 with AVX-512 IFMA."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sikem4.gen.field import seam
from sikem4.gen.field.backend import Backend
from sikem4.gen.field.loose import LooseLayout, with_loose_c
from sikem4.gen.isa.x86_64 import ifma_kernels
from sikem4.gen.isa.x86_64.lanes import LIMB_BITS, LaneCode
from sikem4.gen.isa.x86_64.routine import Routine, assembled, vector_routine
from sikem4.model.field import Field, word_count
from sikem4.model.parameters import ParameterSet

_FILES = {
    "fp_add.S": "fp_add_lazy fp_sub_lazy fp2_add_lazy fp2_sub_lazy fp2_sum_diff",
    "fp_mul.S": "fp_mul fp2_scale fp2_norm",
    "fp2_mul.S": "fp2_mul fp2_sqr",
    "fp2_factor.S": "fp2_prepare fp2_mul_factor fp2_mul_sum",
}
_ABOUT = """An element is x0 + x1 X, for p = gX - 1. x[j] is limb j of both digits, and weighs 2^(52j).
Registers change roles from row to row, so the notes name what comes from memory and what goes there."""


@dataclass(frozen=True)
class IfmaLayout(LooseLayout):
    limb_bits: int = LIMB_BITS
    prepares: bool = True

    def factor_forms(self, re: Sequence[Any], im: Sequence[Any]) -> Mapping[str, Any]:
        """The four lanes of each of `ifma_kernels.FACTOR_FORMS`. Their limbs lie side by side, and are carried."""
        diff = [x - y + self.fp2_operand * digit.of_p for x, y, digit in zip(re, im, self.digits, strict=True)]
        total = [x + y for x, y in zip(re, im, strict=True)]
        im_x, diff_x, total_x = ([self.c * it[1], it[0]] for it in (im, diff, total))
        forms = zip(ifma_kernels.FACTOR_FORMS, ([*im, *im_x], diff + total, diff_x + total_x), strict=True)
        return {f"{form}{lane}": value for form, lanes in forms for lane, value in enumerate(lanes)}


def layout(field: Field) -> IfmaLayout:
    """The largest factor is c times a lazy operand. Its digits must fit the limbs, and each limb a signed word."""
    draft = IfmaLayout(field)
    limbs = word_count(draft.lazy * draft.bases[0], LIMB_BITS)
    return replace(draft, limbs=limbs, slack=2**63 // (draft.c * draft.lazy + 1) - 2**LIMB_BITS)


def routine(chosen: IfmaLayout, name: str) -> Routine:
    contract = seam.contracts(chosen)[name]
    getattr(ifma_kernels, name)(code := LaneCode(contract))
    return vector_routine(contract, code)


def backend(parameters: ParameterSet) -> Backend:
    chosen = layout(parameters.field)
    generator = "gen/isa/x86_64/ifma_kernels.py"
    return with_loose_c(assembled(chosen, parameters.prime, generator, _ABOUT, _FILES, lambda it: routine(chosen, it)))
