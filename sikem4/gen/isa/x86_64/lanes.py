"""Montgomery products with AVX-512 IFMA, on the two digits of gen/field/loose.py.

A vector holds one limb of four digits. Those of an element of GF(p^2) are (re0, re1, im0, im1), so no carry ever
crosses a lane, and one reduction serves all four.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from sikem4.gen.field.contracts import Contract
from sikem4.gen.field.loose import LooseLayout
from sikem4.gen.isa.x86_64.code import Address, Code, Op, Value
from sikem4.gen.isa.x86_64.routine import ARGUMENTS

LIMB_BITS = 52
PAIR_BYTES = 16  # one limb of both digits
Limbs = Sequence[Value]


@dataclass(frozen=True)
class Term:
    """Lane by lane, `right` times what `shuffle` makes of `left`. A folded term goes to both halves of the vector."""

    left: Limbs
    shuffle: str
    right: Limbs
    folded: bool = False


FIRST_DIGITS = "vpunpcklqdq {0}, {1}, {1}"  # (x0, x0, y0, y0) from (x0, x1, y0, y1)
SECOND_DIGITS = "vpunpckhqdq {0}, {1}, {1}"  # (x1, x1, y1, y1)
SPREAD = "vpermq {0}, {1}, 0x50"  # (x0, x0, x1, x1)
_MIRROR = "vpermq {0}, {1}, 0x14"  # (x0, x1, x1, x0)
_SWAP_DIGITS = "vpshufd {0}, {1}, 0x4e"
_SWAP_HALVES = "vpermq {0}, {1}, 0x4e"


class LaneCode(Code):
    """The body of one kernel. It finds operands and results by the names in their contract."""

    def __init__(self, contract: Contract) -> None:
        super().__init__()
        assert isinstance(contract.layout, LooseLayout)
        self.layout = contract.layout
        self.limbs = range(self.layout.limbs)
        self.places: dict[str, Address] = {}
        for argument, register in zip(contract.arguments, ARGUMENTS, strict=False):
            address = Address(register)
            for part in argument.parts:
                self.places.setdefault(part.element, address)
                address += 8 * part.words
        self._has_mask = False

    def pair(self, element: str, j: int) -> Address:
        return self.places[element] + PAIR_BYTES * j

    def twice(self, element: str, j: int) -> Value:
        """Limb j of an element of GF(p), in both halves."""
        name = f"{element}[{j}]"
        self.steps.append(Op("vbroadcasti64x2 {0}, {1}", (result := Value(name),), (self.pair(element, j),), note=name))
        return result

    def constant(self, name: str, lanes: Sequence[int]) -> Value:
        return Value(name, self.table(name, list(lanes)))

    def constant_limb(self, name: str, words: Sequence[int], j: int) -> Value:
        return self.constant(f"{name}[{j}]", [*words[2 * j : 2 * j + 2]] * 2)

    def add(self, a: Value, b: Value) -> Value:
        return self.make("vpaddq {0}, {1}, {2}", a.name, a, b)

    def shuffled(self, shuffle: str, a: Value) -> Value:
        return self.make(shuffle, a.name, a, reads_memory=False)

    def halves(self, low: Value, high: Value) -> Value:
        self._set_mask()
        return self.make("vpblendmq {0}{{k1}}, {1}, {2}", low.name, high, low)

    def difference(self, a: Value, b: Value, j: int, high: Value | None = None) -> Value:
        """Limb j of a - b + kp, for halves of an operand in GF(p^2). With `high`, only in the low half."""
        k = self.layout.fp2_operand
        raised = self.add(a, self.constant_limb(f"{k}p", self.layout.multiple_of_p(k), j))
        if not high:
            return self.make("vpsubq {0}, {1}, {2}", a.name, raised, b)
        self._set_mask()
        return self.update("vpsubq {0}{{k1}}, {2}, {3}", a.name, high, raised, b)

    def _set_mask(self) -> None:
        if not self._has_mask:
            self.steps += [Op("mov eax, 3", (), ()), Op("kmovw k1, eax", (), (), note="k1 chooses the low half")]
            self._has_mask = True

    def _times_c(self, a: Value, lanes: Sequence[int]) -> Value:
        """A shift by 64 gives zero."""
        counts = [1 if lane in lanes else {2: 0, 3: 64}[self.layout.c] for lane in range(4)]
        shifts = self.constant(f"double lane {' and '.join(map(str, lanes))}", counts)
        doubled = self.make("vpsllvq {0}, {1}, {2}", a.name, a, shifts)
        return doubled if self.layout.c == 2 else self.add(a, doubled)

    def times_x(self, a: Value) -> Value:
        """(x0 + x1 X) X = c x1 + x0 X, in each half."""
        return self._times_c(self.shuffled(_SWAP_DIGITS, a), (0, 2))

    def beside_times_x(self, a: Value) -> Value:
        """The low half of a, and in the high half that times X."""
        return self._times_c(self.shuffled(_MIRROR, a), (2,))

    def _excess(self, a: Value) -> Value:
        return self.make(f"vpsraq {{0}}, {{1}}, {LIMB_BITS}", "carry", a)

    def carried(self, names: Sequence[str], limb: Callable[[int], Iterable[Value]]) -> list[Limbs]:
        """Make limb after limb of several factors, each with the carry from the one below.

        IFMA reads only the low 52 bits, so the bits that were carried need not be cleared.
        """
        factors: list[list[Value]] = [[] for _ in names]
        for j in self.limbs:
            self.heading(f"limb {j} of {', '.join(names)}")
            for name, factor, value in zip(names, factors, list(limb(j)), strict=True):
                factor.append(self.add(value, self._excess(factor[-1])) if factor else value)
                factor[-1].name = f"{name}[{j}]"
        return list(factors)

    def _add_row(self, columns: dict[int, Value], i: int, left: Value, right: Limbs, first: int = 0) -> None:
        for up, half in enumerate("lh"):
            for k, limb in enumerate(right[first:], i + first + up):
                total = columns.get(k) or self.make("vpxorq {0:half}, {0:half}, {0:half}", f"t[{k}]")
                columns[k] = self.update(f"vpmadd52{half}uq {{0}}, {{2}}, {{3}}", total.name, total, left, limb)

    def _column(self, k: int, sums: Sequence[tuple[dict[int, Value], bool]], carry: Value | None) -> Value:
        total = carry
        for columns, folded in sums:
            if part := columns.pop(k, None):
                part = self.add(part, self.shuffled(_SWAP_HALVES, part)) if folded else part
                total = self.add(part, total) if total else part
        assert total
        return total

    def write_product(self, elements: Sequence[str], terms: Sequence[Term], chains: int = 3) -> None:
        """Write the sum of the terms, divided by R, to the elements of GF(p) that the halves of a vector go to.

        An IFMA takes four cycles, and two can start in each. So terms add into `chains` separate sets of columns.
        """
        layout = self.layout
        sums: list[tuple[dict[int, Value], bool]] = [({}, term.folded) for term in terms[:chains]]
        if sums[-1][1]:
            sums.append(({}, False))
        bases = [self.constant_limb("X and g", layout.interleaved(*layout.bases), j) for j in self.limbs]
        carry = None
        for i in range(layout.rows):
            for index, term in enumerate(terms if i in self.limbs else ()):
                self.heading(f"row {i}: t += {term.left[i].name} * {term.right[0].name.removesuffix('[0]')}")
                self._add_row(sums[index % chains][0], i, self.shuffled(term.shuffle, term.left[i]), term.right)
            self.heading(f"reduction {i}: t += (q1 X, q0 g), for q = t[{i}]")
            column = self._column(i, sums, carry)
            carry = self._excess(column)
            self._add_row(sums[-1][0], i, self.shuffled(_SWAP_DIGITS, column), bases, layout.zero_limbs)
        self.heading("the remaining columns are the result")
        needs_carry = self._largest_column(terms) > layout.reduced * layout.slack
        for j in self.limbs:
            column, carry = self._column(layout.rows + j, sums, carry), None
            if needs_carry and j + 1 in self.limbs:
                carry = self._excess(column)
                column = self.make("vpandq {0}, {1}, {2}", "t", column, self.constant("limb", [2**LIMB_BITS - 1] * 4))
            for element, text in zip(elements, ("vmovdqu64 {0}, {1:half}", "vextracti64x2 {0}, {1}, 1"), strict=False):
                self.store(text, self.pair(element, j), column, f"{element}[{j}]")

    def _largest_column(self, terms: Sequence[Term]) -> int:
        """The result's first column has the most halves of products in it. One more stands for the carry."""
        layout = self.layout
        in_a_product = 2 * (2 * layout.limbs - layout.rows) - 1
        in_the_reduction = 2 * (layout.limbs - layout.zero_limbs)
        return (sum(1 + term.folded for term in terms) * in_a_product + in_the_reduction + 1) << LIMB_BITS
