"""The Cortex-M4's kernel for a contract, and the file that holds some."""

from collections.abc import Sequence

from sikem4.gen.field import seam
from sikem4.gen.field.layout import Layout
from sikem4.gen.isa.armv7m import digit_formulas, digit_kernels, fp, fp2
from sikem4.gen.isa.armv7m.asm import Routine, source_file
from sikem4.gen.isa.armv7m.builder import Builds
from sikem4.gen.isa.armv7m.kernel import Kernel


def builds(layout: Layout) -> Builds:
    if len(layout.digits) == 2:
        return {**digit_kernels.BUILDS, **digit_formulas.BUILDS}
    return {**fp.BUILDS, **fp2.BUILDS}


def kernel(layout: Layout, name: str, *, private: bool = False) -> Kernel:
    return Kernel(seam.contracts(layout)[name], builds(layout)[name], private)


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
