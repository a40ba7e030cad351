"""The Cortex-M4's kernel for a contract, and the file that holds some."""

from collections.abc import Sequence

from sikem4.gen.algebra.points import FORMULAS
from sikem4.gen.field import seam
from sikem4.gen.field.layout import Layout
from sikem4.gen.isa.armv7m.asm import Routine, source_file
from sikem4.gen.isa.armv7m.builder import Builder
from sikem4.gen.isa.armv7m.digits import Digits
from sikem4.gen.isa.armv7m.kernel import Kernel
from sikem4.gen.isa.armv7m.one_integer import OneInteger


def _lowering(layout: Layout) -> type[Builder]:
    return Digits if len(layout.digits) == 2 else OneInteger


def available(layout: Layout) -> set[str]:
    """The functions that there is code for in this layout."""
    lowering = _lowering(layout)
    named = {name for name in seam.contracts(layout) if hasattr(lowering, name) and name not in lowering.lacks}
    return named.union(FORMULAS if lowering is Digits else ())


def kernel(layout: Layout, name: str, *, private: bool = False) -> Kernel:
    return Kernel(seam.contracts(layout)[name], _lowering(layout), private)


def assembly_file(layout: Layout, prime: str, content: Sequence[Routine]) -> str:
    about = (
        f"Arithmetic modulo p = {prime}, with R = 2^{layout.radix.bit_length() - 1}.\n"
        "Registers change roles from row to row, so each line names its word; x[i] is word i of x.\n"
        "A row adds a few cached words times a whole number to a running sum. The high half of each product\n"
        "waits in a register, and the next product takes it along."
    )
    if len(layout.digits) == 2:
        about += "\nAn element x is two digits, x0 + x1 cg, for p = c g^2 - 1. See gen/field/two_digits.py."
    uses_fpu = any(line.mnemonic.startswith("v") for routine in content for line in routine.instructions)
    return source_file("gen/isa/armv7m/", content, about=about, fpu=uses_fpu)
