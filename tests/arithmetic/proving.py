from sikem4.gen.isa.armv7m.asm import source_file
from sikem4.gen.proof import prove


def prove_kernel(kernel, plan, fpu):
    """For a Cortex-M4 kernel that is not committed."""
    prove(kernel.contract, [source_file("a proof", kernel.compiled(plan, fpu).routines, fpu=fpu)])
