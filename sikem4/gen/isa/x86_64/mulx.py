"""The back end for x86-64 with MULX and ADX."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sikem4.gen.field import seam
from sikem4.gen.field.backend import Backend
from sikem4.gen.field.layout import Layout
from sikem4.gen.field.two_digits import TwoDigits
from sikem4.gen.isa.x86_64 import mulx_kernels
from sikem4.gen.isa.x86_64.integers import BITS
from sikem4.gen.isa.x86_64.montgomery import FieldCode
from sikem4.gen.isa.x86_64.routine import Routine, assembled, scalar_routine
from sikem4.gen.outputs import any_prime
from sikem4.model.field import Field
from sikem4.model.parameters import ParameterSet
from sikem4.model.prime import describe

_MODULAR_SUMS = "fp_add fp_sub"
_LAZY_SUMS = "fp_add_lazy fp_sub_lazy fp2_add_lazy fp2_sub_lazy fp2_sum_diff"
_FIELD_FILES = {"fp_add.S": _MODULAR_SUMS, "fp_mul.S": "fp_mul fp_sqr", "fp2_mul.S": "fp2_mul fp2_sqr"}
_ABOUT = """A row adds its low halves on the carry flag (ADCX), and its high halves on the overflow flag (ADOX).
Registers change roles from row to row, so the notes name what comes from memory and what goes there."""
_ABOUT_DIGITS = "An element is x0 + x1 X, for p = gX - 1.\n"
_SHORT = 8  # words. Below this two digits measure slower; above it a kernel for fp2_mul_sum gains nothing.


class MulxLayout(Layout):
    def factor_forms(self, re: Sequence[Any], im: Sequence[Any]) -> Mapping[str, Any]:
        """`mulx_kernels.FACTOR_FORMS`, digit by digit. Two digits have their sum after them."""
        diff = [x - y + self.fp2_operand * digit.of_p for x, y, digit in zip(re, im, self.digits, strict=True)]
        total = [x + y for x, y in zip(re, im, strict=True)]
        forms: dict[str, Any] = {}
        for form, digits in zip(mulx_kernels.FACTOR_FORMS, (im, diff, total), strict=True):
            forms |= {form + digit.suffix: value for digit, value in zip(self.digits, digits, strict=True)}
            forms |= {f"{form}01": sum(digits)} if len(digits) > 1 else {}
        return forms


class MulxDigits(MulxLayout, TwoDigits):
    def wide_bounds(self, multiple: int) -> Sequence[int]:
        """Karatsuba's method adds nothing to a factor, so these are the bounds of the plain product."""
        x = self.c * self.g
        return [multiple * x * (x + self.g), multiple * 2 * x * self.g]


def layout(field: Field) -> Layout:
    if (whole := MulxLayout(field, BITS, prepares=True)).words < _SHORT:
        return whole
    # Narrow bounds let p503's sums fit its words, and spare p751 the longer quotient.
    digits = MulxDigits(field, BITS, lazy=8, fp2_operand=6, prepares=True)
    largest = digits.wide_bounds(3 * digits.fp2_operand**2)[1] // digits.g**2
    return replace(digits, longer_quotient=digits.spare <= largest)


def routine(chosen: Layout, name: str) -> Routine:
    contract = seam.contracts(chosen)[name]
    getattr(mulx_kernels, name)(code := FieldCode(contract))
    return scalar_routine(contract, code)


def _backend(chosen: Layout, prime: str, files: Mapping[str, str]) -> Backend:
    about = _ABOUT_DIGITS * isinstance(chosen, MulxDigits) + _ABOUT
    return assembled(chosen, prime, "gen/isa/x86_64/mulx_kernels.py", about, files, lambda name: routine(chosen, name))


def backend(parameters: ParameterSet) -> Backend:
    chosen = layout(parameters.field)
    files = {
        "fp_add.S": _LAZY_SUMS if isinstance(chosen, MulxDigits) else f"{_MODULAR_SUMS} {_LAZY_SUMS}",
        "fp_mul.S": "fp_mul fp2_scale fp2_norm",
        "fp2_mul.S": "fp2_mul fp2_sqr",
        "fp2_factor.S": "fp2_prepare fp2_mul_factor" + " fp2_mul_sum" * (chosen.words <= _SHORT),
    }
    return _backend(chosen, parameters.prime, files)


def field_backend(field: Field) -> Backend:
    """For any prime 2^x*m - 1, with the bounds that it has room for."""
    return _backend(any_prime.layout(field, BITS), describe(field), _FIELD_FILES)
