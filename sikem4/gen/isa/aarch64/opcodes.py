"""AArch64's opcodes. Those that it shares with other Arm processors are `WORDS.ADCS` and so on."""

from sikem4.gen.compiler.opcodes import CARRY, MEMORY, Opcode, Processor, Slot, opcodes_among, registers, transfer
from sikem4.gen.isa import arm

WORDS = arm.Words(64)
_D, _E, _N, _M = map(WORDS.d.named, "denm")
_PAIR, _THREE = Slot("at", (MEMORY,), 128), "{d}, {n}, {m}"

MUL = Opcode("mul", _THREE, (_D,), (_N, _M), lambda on, x, y: on.split(x * y, 64)[:1], commutes=True)
UMULH = Opcode("umulh", _THREE, (_D,), (_N, _M), lambda on, x, y: on.split(x * y, 64)[1:], commutes=True)
CSEL_CS = Opcode("csel", _THREE + ", cs", (_D,), (_N, _M), lambda on, x, y, c: [on.choose(c, x, y)], reads=(CARRY,))
LDP = Opcode("ldp", "{d}, {e}, {at}", (_D, _E), (_PAIR,), lambda on, both: (both[:2], both[2:]), moves=True)
STP = Opcode("stp", "{n}, {m}, {at}", (_PAIR,), (_N, _M), lambda on, x, y: [x + y], moves=True)
RET = transfer("ret", "", _D.named("pc", "pc"), _D.named("link", "x30"))

PROCESSOR = Processor(
    word_bits=64,
    opcodes=[*WORDS.opcodes, *opcodes_among(globals())],
    registers=registers("word", "words", [*(f"x{i}" for i in range(31)), "sp", "pc", "xzr"], 64),
    arguments=[f"x{i}" for i in range(8)],
    preserved=[f"x{i}" for i in range(18, 30)],
    stack_pointer="sp",
    link_register="x30",
    zero_register="xzr",
)
