"""The Cortex-M4, as the compiler sees it."""

from dataclasses import replace
from functools import cache

from sikem4.cores.m4.instructions import Instruction, Kind
from sikem4.cores.m4.rules import DISCOVERY, Pipeline
from sikem4.gen.compiler.target import Target, Transfer
from sikem4.gen.isa.armv7m.asm import is_immediate

_KINDS = {
    Transfer.NONE: Kind.DATA,
    Transfer.LOAD: Kind.LOAD,
    Transfer.STORE: Kind.STORE,
    Transfer.SEVERAL: Kind.MULTIPLE,
}


@cache
def _cost_after(before: Transfer, transfer: Transfer, makes_address: bool) -> int:
    previous = Instruction(_KINDS[before], 4, writes=frozenset(["base"] if makes_address else []))
    instruction = Instruction(_KINDS[transfer], 4, address_registers=("base",))
    return DISCOVERY.step(Pipeline(previous), instruction, 0)[0]


WITH_FPU = Target(
    word_bits=32,
    scratch=("r0", "r1", "r2", "r3", "r12"),
    callee_saved=("r4", "lr", "r5", "r6", "r7", "r8", "r9", "r10", "r11"),  # a frame always saves the first two
    parking=32,
    is_immediate=is_immediate,
    cost_after=_cost_after,
)
WITHOUT_FPU = replace(WITH_FPU, parking=0)
