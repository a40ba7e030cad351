"""The Cortex-M4's opcodes. Those that it shares with other Arm processors are `WORDS.UMAAL` and so on."""

from sikem4.gen.compiler.opcodes import IMMEDIATE, Opcode, Processor, Slot, opcodes_among, registers, transfer
from sikem4.gen.isa import arm

WORDS = arm.Words32()
_D, _N, _SINGLE = WORDS.d, WORDS.n, Slot("s", ("single",), 32)
_PC = _D.named("pc", "pc")

ADDW, SUBW = WORDS.sum("addw"), WORDS.sum("subw")
MOVS = Opcode(
    "movs", "{d}, {m}", (_D,), (Slot("m", (IMMEDIATE,), 8),), lambda on, x: [x]
)  # a larger one sets the carry
TO_FPU = transfer("vmov", "{s}, {n}", _SINGLE, _N)
FROM_FPU = transfer("vmov", "{d}, {s}", _D, _SINGLE)
BL = Opcode("bl", "{m}", (_D.named("lr", "lr"), _PC), (_PC, Slot("m", (IMMEDIATE,), 32)), lambda on, pc, to: (pc, to))

PROCESSOR = Processor(
    word_bits=32,
    opcodes=[*WORDS.opcodes, *opcodes_among(globals())],
    registers=arm.REGISTERS_32 | registers("single", "fpu", (f"s{i}" for i in range(32)), 32),
    arguments=arm.ARGUMENTS_32,
    preserved=(*arm.PRESERVED_32, *(f"s{i}" for i in range(16, 32))),
    stack_pointer="sp",
    link_register="lr",
    directive=".thumb",
    width_suffix=".w",
)
