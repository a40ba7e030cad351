"""Montgomery's reduction in NEON's lanes, which also carries the columns back into limbs."""

from sikem4.gen.compiler.ir import Value
from sikem4.gen.isa.armv7a import opcodes as op
from sikem4.gen.isa.armv7a.lanes import Columns, Lanes


class Reduction:
    """Divides a pair of sums by R, a few columns at a time. The first digit gains q1 X, and the second q0 g.

    Either the lanes hold the two digits of one element, or they hold one `digit` of two elements. Then `partner` is the
    reduction of the other digit.
    """

    def __init__(self, lanes: Lanes, name: str, digit: int | None = None, *, signed: bool) -> None:
        self._lanes, self._code, self._layout = lanes, lanes.code, lanes.layout
        self.name, self._digit, self._signed = name, digit, signed
        self.partner = self
        self.quotient: list[Value] = []
        self._last: Value | None = None

    def finish(self, columns: Columns) -> dict[int, Value]:
        """Add the quotient's part to `columns`, carry through them, and return the limbs of the result among them."""
        self._code.heading, rows, result = f"reduce {columns}", self._layout.rows, {}
        for i in range(len(self.partner.quotient)):
            self._add_row(columns, i)
        for k in columns.span:
            self._last = total = self._with_carry(f"{self.name}[{k}]", columns.sums.get(k))
            if k >= rows:
                last = k + 1 == self._layout.columns
                result[k - rows] = self._limb(f"{self.name}/R[{k - rows}]", total, masked=not last)
                continue
            self.quotient.append(self._quotient_limb(f"q.{self.name}[{k}]", total, self._signed and k == rows - 1))
            if self.partner is self:
                self._add_row(columns, k)
        return result

    def _with_carry(self, name: str, total: Value | None) -> Value:
        if self._last:
            opcode, addend = (op.VSRA_S64, [total]) if total else (op.VSHR_S64, [])
            note = f"the carry into {name}"
            return self._code.compute(opcode, name, *addend, self._last, self._layout.limb_bits, note=note)
        assert total
        return total

    def _quotient_limb(self, name: str, total: Value, lifts: bool) -> Value:
        """A quotient between R/2 and 3R/2, not below R, lifts a negative sum and still leaves the result below 2p."""
        code = self._code
        if lifts:
            half = self._lanes.constant("W/2", *[1 << self._layout.limb_bits - 1] * 2)
            self._last = code.compute(op.VSUBW, total.name, total, half, note="q gains R/2, so no result is negative")
            limb = code.compute(op.VADD, name, self._limb(name, self._last), half)
        else:
            limb = self._limb(name, total)
        return code.compute(op.VREV64, name, limb) if self.partner is self else limb

    def _limb(self, name: str, total: Value, *, masked: bool = True) -> Value:
        limb = self._code.compute(op.VMOVN, name, total)
        return self._code.compute(op.VBIC, name, limb, 2**32 - 2**self._layout.limb_bits) if masked else limb

    def _add_row(self, columns: Columns, i: int) -> None:
        words = self._layout.interleaved(*self._layout.bases)
        for k in columns.span:
            if self._layout.zero_limbs <= (j := k - i) < self._layout.limbs:
                bases = self._lanes.constant(f"(X, g)[{j}]", *words[2 * j : 2 * j + 2])
                columns.multiply(k, self.partner.quotient[i], bases, self._digit)
