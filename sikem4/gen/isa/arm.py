"""The opcodes on words that Arm's instruction sets share. A subtraction leaves a carry of 1 if it does not borrow."""

from typing import Any

from sikem4.gen.compiler.opcodes import (
    CARRY,
    IMMEDIATE,
    LIST,
    MEMORY,
    Algebra,
    Opcode,
    Slot,
    opcodes_among,
    registers,
    transfer,
)


class Words:
    """For words of `bits`. The operand m may be an immediate, and `at` is an address."""

    def __init__(self, bits: int) -> None:
        self.bits, self.ones = bits, (1 << bits) - 1
        d, n = self.d, self.n = Slot("d", ("word",), bits), Slot("n", ("word",), bits)
        m = self.m = Slot("m", ("word", IMMEDIATE), bits)
        at, amount = Slot("at", (MEMORY,), bits), Slot("m", (IMMEDIATE,), bits)

        self.MOV = transfer("mov", "{d}, {m}", d, m)
        self.ADR = transfer("adr", "{d}, {m}", d, amount)
        self.LDR = transfer("ldr", "{d}, {at}", d, at)
        self.STR = transfer("str", "{n}, {at}", at, n)

        self.ADD, self.ADDS, self.ADC, self.ADCS = map(self.sum, ("add", "adds", "adc", "adcs"))
        self.SUB, self.SUBS, self.SBC, self.SBCS = map(self.sum, ("sub", "subs", "sbc", "sbcs"))
        self.NEGS = Opcode("negs", "{d}, {n}", (d,), (n,), lambda on, x: self.less(on, 0, x), writes=(CARRY,))
        self.CMP = Opcode("cmp", "{n}, {m}", (), (n, m), lambda on, x, y: self.less(on, x, y)[1:], writes=(CARRY,))

        self.MVN = Opcode("mvn", "{d}, {m}", (d,), (m,), lambda on, x: [self.ones - x])
        self.AND = self._plain("and", m, lambda on, x, y: [on.bitwise_and(x, y, bits)])
        self.BIC = self._plain("bic", m, lambda on, x, y: [on.bitwise_and(x, self.ones - y, bits)])
        self.ORR = self._plain("orr", m, lambda on, x, y: [on.bitwise_or(x, y, bits)])
        self.EOR = self._plain("eor", m, lambda on, x, y: [on.bitwise_xor(x, y, bits)])
        self.LSL = self._plain("lsl", amount, lambda on, x, by: [on.unsigned(x, bits - by) * (1 << by)])
        self.LSR = self._plain("lsr", amount, lambda on, x, by: [on.shifted(x, by)])

    @property
    def opcodes(self) -> list[Opcode]:
        return opcodes_among(vars(self))

    def less(self, on: Algebra, x: Any, y: Any, carry: Any = 1) -> tuple[Any, Any]:
        return on.split(x + (self.ones - y) + carry, self.bits)

    def sum(self, mnemonic: str) -> Opcode:
        """The mnemonic says whether it adds or subtracts, takes the carry, and sets it."""
        adds, takes, sets = mnemonic[0] == "a", mnemonic[2] == "c", mnemonic[3:] == "s"

        def equation(on: Algebra, x: Any, y: Any, *carry: Any) -> tuple[Any, ...]:
            return (on.split(x + y + sum(carry), self.bits) if adds else self.less(on, x, y, *carry))[: 1 + sets]

        inputs, flags = (self.n, self.m), ((CARRY,) * takes, (CARRY,) * sets)
        return Opcode(mnemonic, "{d}, {n}, {m}", (self.d,), inputs, equation, *flags, commutes=adds)

    def _plain(self, mnemonic: str, last: Slot, equation: Any) -> Opcode:
        return Opcode(mnemonic, "{d}, {n}, {m}", (self.d,), (self.n, last), equation)


class Words32(Words):
    """With what Thumb-2 and the 32-bit Arm instructions have besides."""

    def __init__(self) -> None:
        super().__init__(32)
        d, n, m, low, high = (self.d.named(name) for name in ("d", "n", "m", "low", "high"))
        syntax, half = "{low}, {high}, {n}, {m}", Slot("m", (IMMEDIATE,), 16)
        self.UMULL = Opcode("umull", syntax, (low, high), (n, m), lambda on, x, y: on.split(x * y, 32), commutes=True)
        self.UMAAL = Opcode(
            "umaal", syntax, (low, high), (low, high, n, m), lambda on, a, b, x, y: on.split(x * y + a + b, 32)
        )
        self.RSBS = Opcode(
            "rsbs", "{d}, {n}, {m}", (d,), (n, self.m), lambda on, x, y: self.less(on, y, x), writes=(CARRY,)
        )
        self.MOVW = Opcode("movw", "{d}, {m}", (d,), (half,), lambda on, x: [x])
        self.MOVT = Opcode("movt", "{d}, {m}", (d,), (d, half), lambda on, x, y: [on.unsigned(x, 16) + (y << 16)])

        listed, at = Slot("list", (LIST,), 0), Slot("at", (MEMORY,), 0)
        pushed, popped = at.named("at", "[sp, #-{size}]!"), at.named("at", "[sp], #{size}")
        self.PUSH, self.VPUSH = (transfer(name, "{list}", pushed, listed) for name in ("push", "vpush"))
        self.POP, self.VPOP = (transfer(name, "{list}", listed, popped) for name in ("pop", "vpop"))
        self.VLDM = transfer("vldm", "{n}, {list}", listed, at.named("at", "[{n}]"))
        self.BX = transfer("bx", "{n}", d.named("pc", "pc"), n)


REGISTERS_32 = registers("word", "words", [*(f"r{i}" for i in range(13)), "sp", "lr", "pc"], 32)
ARGUMENTS_32 = ("r0", "r1", "r2", "r3")
PRESERVED_32 = tuple(f"r{i}" for i in range(4, 12))
