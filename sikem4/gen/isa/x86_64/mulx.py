"""The back end for x86-64 with MULX and ADX."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sikem4.gen.algebra.quadratic import BY_IM
from sikem4.gen.compiler.ir import Code
from sikem4.gen.field import any_prime, seam
from sikem4.gen.field.backend import Backend
from sikem4.gen.field.layout import Layout
from sikem4.gen.field.two_digits import TwoDigits
from sikem4.gen.isa.ports import LAZY_SUMS, MODULAR_SUMS, Port, Priced
from sikem4.gen.isa.x86_64.routine import DIRECTIVES, FOR_MULX, FOR_SUMS, routine
from sikem4.gen.isa.x86_64.rows import Mulx
from sikem4.gen.words import full_words
from sikem4.model.field import Field
from sikem4.model.parameters import ParameterSet
from sikem4.model.prime import describe

_BITS = 64
_SHORT = 8  # words. Below this two digits measure slower; above it a kernel for fp2_mul_sum gains nothing.


def forms_by_im(layout: Layout, re: Sequence[Any], im: Sequence[Any]) -> Mapping[str, Sequence[Any]]:
    """The digits of what both back ends prepare of a factor."""
    shared, diff, total = zip(*map(BY_IM.forms, re, im), strict=True)
    raised = [it + layout.fp2_operand * digit.of_p for it, digit in zip(diff, layout.digits, strict=True)]
    return {"im": shared, "diff": raised, "sum": total}


class MulxLayout(Layout):
    def factor_forms(self, re: Sequence[Any], im: Sequence[Any]) -> Mapping[str, Any]:
        """Digit by digit. Two digits have their sum after them."""
        forms: dict[str, Any] = {}
        for form, digits in forms_by_im(self, re, im).items():
            forms |= {form + digit.suffix: value for digit, value in zip(self.digits, digits, strict=True)}
            forms |= {f"{form}01": sum(digits)} if len(digits) > 1 else {}
        return forms


class MulxDigits(MulxLayout, TwoDigits):
    real_factor_forms = Layout.real_factor_forms  # its plain digits

    def wide_bounds(self, multiple: int) -> Sequence[int]:
        """Karatsuba's method adds nothing to a factor, so these are the bounds of the plain product."""
        x = self.c * self.g
        return [multiple * x * (x + self.g), multiple * 2 * x * self.g]


def layout(field: Field) -> Layout:
    if (whole := MulxLayout(field, _BITS, prepares=True)).words < _SHORT:
        return whole
    # Narrow bounds let p503's sums fit its words, and spare p751 the longer quotient.
    digits = MulxDigits(field, _BITS, lazy=8, fp2_operand=6, prepares=True)
    largest = digits.wide_bounds(3 * digits.fp2_operand**2)[1] // digits.g**2
    return replace(digits, longer_quotient=digits.spare <= largest)


def kernel(chosen: Layout, name: str) -> Priced:
    contract = seam.contracts(chosen)[name]
    code = Code(FOR_SUMS if name in (*MODULAR_SUMS, *LAZY_SUMS, "fp2_prepare") else FOR_MULX, name)
    full_words.build(contract, Mulx(code))
    return routine(contract, code)


_ABOUT = "A row adds its low halves on the carry flag (ADCX), and its high halves on the overflow flag (ADOX)."
_PORT = Port("gen/isa/x86_64/mulx.py", _ABOUT, DIRECTIVES, kernel)


def backend(parameters: ParameterSet) -> Backend:
    chosen = layout(parameters.field)
    files = {
        "fp_add.S": LAZY_SUMS if isinstance(chosen, MulxDigits) else MODULAR_SUMS + LAZY_SUMS,
        "fp_mul.S": ["fp_mul", "fp2_scale", "fp2_norm"],
        "fp2_mul.S": ["fp2_mul", "fp2_sqr"],
        "fp2_factor.S": ["fp2_prepare", "fp2_mul_factor", *["fp2_mul_sum"] * (chosen.words <= _SHORT)],
    }
    return _PORT.backend(chosen, parameters.prime, files)


def field_backend(field: Field) -> Backend:
    """For any prime 2^x*m - 1, with the bounds that it has room for."""
    return _PORT.backend(any_prime.layout(field, _BITS), describe(field), any_prime.FILES)
