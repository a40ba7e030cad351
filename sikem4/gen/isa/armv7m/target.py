"""The Cortex-M4, as the compiler sees it."""

from dataclasses import replace
from functools import cache

from sikem4 import timing
from sikem4.gen.compiler.target import Target, Transfer
from sikem4.gen.isa.armv7m.asm import is_immediate

_KINDS = {
    Transfer.NONE: timing.Kind.DATA,
    Transfer.LOAD: timing.Kind.LOAD,
    Transfer.STORE: timing.Kind.STORE,
    Transfer.SEVERAL: timing.Kind.MULTIPLE,
}


@cache
def _cost_after(before: Transfer, transfer: Transfer, makes_address: bool) -> int:
    previous = timing.Instruction(_KINDS[before], 4, writes=frozenset(["base"] if makes_address else []))
    instruction = timing.Instruction(_KINDS[transfer], 4, address_registers=("base",))
    return timing.step(timing.Pipeline(previous), instruction, 0)[0]


WITH_FPU = Target(
    word_bits=32,
    scratch=("r0", "r1", "r2", "r3", "r12"),
    callee_saved=("r4", "lr", "r5", "r6", "r7", "r8", "r9", "r10", "r11"),  # a frame always saves the first two
    parking=32,
    is_immediate=is_immediate,
    cost_after=_cost_after,
)
WITHOUT_FPU = replace(WITH_FPU, parking=0)
