"""Montgomery's reduction in NEON's lanes, which also carries the columns back into limbs."""

from sikem4.gen.isa.armv7a.lanes import Columns, Lanes
from sikem4.gen.isa.cortex_a.code import Value
from sikem4.gen.isa.cortex_a.isa import Bank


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
        self._code.step, rows, result = f"reduce {columns}", self._layout.rows, {}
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
        operands, note = f"{{0}}, {{1}}, #{self._layout.limb_bits}", f"the carry into {name}"
        if self._last and total:
            self._code.emit(f"vsra.s64 {operands}", total, self._last, note=note)
        elif self._last:
            self._code.emit(f"vshr.s64 {operands}", total := Value(Bank.WIDE, name), self._last, note=note)
        assert total
        return total

    def _quotient_limb(self, name: str, total: Value, lifts: bool) -> Value:
        """A quotient between R/2 and 3R/2, not below R, lifts a negative sum and still leaves the result below 2p."""
        if lifts:
            half = self._lanes.constant("W/2", *[1 << self._layout.limb_bits - 1] * 2)
            self._code.emit("vsubw.s32 {0}, {0}, {1}", total, half, note="q gains R/2, so that no result is negative")
            limb = self._code.new(Bank.NARROW, name, "vadd.i32 {0}, {1}, {2}", self._limb(name, total), half)
        else:
            limb = self._limb(name, total)
        return self._code.new(Bank.NARROW, name, "vrev64.32 {0}, {1}", limb) if self.partner is self else limb

    def _limb(self, name: str, total: Value, *, masked: bool = True) -> Value:
        limb = self._code.new(Bank.NARROW, name, "vmovn.i64 {0}, {1}", total)
        if masked:
            self._code.emit(f"vbic.i32 {{0}}, #{2**32 - 2**self._layout.limb_bits:#x}", limb, note=name)
        return limb

    def _add_row(self, columns: Columns, i: int) -> None:
        words = self._layout.interleaved(*self._layout.bases)
        for k in columns.span:
            if self._layout.zero_limbs <= (j := k - i) < self._layout.limbs:
                bases = self._lanes.constant(f"(X, g)[{j}]", *words[2 * j : 2 * j + 2])
                columns.multiply(k, self.partner.quotient[i], bases, self._digit)
