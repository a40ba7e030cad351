"""ARMv7-A with NEON in a redundant radix: the kernels, on two digits in limbs that do not fill their lanes.

A product of elements is (x0 y0 + c x1 y1, x0 y1 + x1 y0). With the digits in the lanes that takes two products of
pairs. With two elements in the lanes, Karatsuba makes it three for both.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

from sikem4.gen.field.contracts import Contract, multiple_of_p
from sikem4.gen.isa.armv7a.lanes import Columns, Lanes, Pair, Term
from sikem4.gen.isa.armv7a.neon_layout import NeonLayout
from sikem4.gen.isa.armv7a.neon_reduction import Reduction
from sikem4.gen.isa.cortex_a.code import Code, Value
from sikem4.gen.isa.cortex_a.isa import Bank

_BLOCK = 6  # columns that are summed at a time; two more wide registers hold the carries


def build(contract: Contract, code: Code) -> None:
    """Emit the kernel of `contract` into `code`."""
    layout = contract.layout
    assert isinstance(layout, NeonLayout)
    lanes = Lanes(code, layout)
    operands = [
        lanes.stored(element, operand.name, index, math.ceil(operand.multiple or layout.fp2_operand))
        for operand in contract.operands
        if not operand.by_value
        for index, element in enumerate(operand.elements)
    ]
    formula: Callable[..., None] = getattr(_Formulas(lanes), contract.name)
    formula(*operands)


class _Formulas:
    """A method named after a contract takes the elements of its operands."""

    def __init__(self, lanes: Lanes) -> None:
        self.lanes, self.code, self.layout = lanes, lanes.code, lanes.layout

    def fp_add_lazy(self, *operands: Pair) -> None:
        for j in range(self.layout.limbs):
            for element, (a, b) in enumerate(_matched(operands)):
                self._store("r", element, j, self.lanes.add(f"({a.name} + {b.name})", a, b).limb(j).value)

    def fp_sub_lazy(self, *operands: Pair) -> None:
        k = self.code.new(Bank.NARROW, "k", "vdup.32 {0}, {1}", self.code.arguments["k"])
        for j in range(self.layout.limbs):
            p = self._multiple_of_p(1, j)
            offset = p and self.code.new(Bank.NARROW, f"kp[{j}]", "vmul.i32 {0}, {1}, {2}", p, k)
            for element, (a, b) in enumerate(_matched(operands)):
                self._store("r", element, j, self._difference(a, b, j, offset))

    fp2_add_lazy, fp2_sub_lazy = fp_add_lazy, fp_sub_lazy

    def fp2_sum_diff(self, *operands: Pair) -> None:
        for j in range(self.layout.limbs):
            for element, (a, b) in enumerate(_matched(operands)):
                total = self.lanes.add(f"({a.name} + {b.name})", a, b).limb(j).value
                difference = self._difference(a, b, j, self._multiple_of_p(self.layout.reduced, j))
                self._store("sum", element, j, total)
                self._store("diff", element, j, difference)

    def fp_mul(self, a: Pair, b: Pair) -> None:
        self._one_element(_product(a, self._twisted(a), b), products=1)

    def fp2_norm(self, re: Pair, im: Pair) -> None:
        self._one_element([term for it in (re, im) for term in _product(it, self._twisted(it), it)], products=2)

    def fp2_mul(self, *halves: Pair) -> None:
        self._sum_of_products([halves])

    def fp2_mul_sum(self, *halves: Pair) -> None:
        self._sum_of_products([(*halves[:2], *halves[4:6]), (*halves[2:4], *halves[6:])])

    def fp2_sqr(self, re: Pair, im: Pair) -> None:
        """(re + im, 2 re) times (re - im, im), lane by lane."""
        lanes = self.lanes
        x = lanes.transposed("x", lanes.add("(re + im)", re, im), lanes.add("2 re", re, re))
        y0, y1 = lanes.transposed("y", lanes.subtract("(re - im)", re, im), im)
        self._two_elements(x, [(y0, None), (y1, None), (lanes.add("(y0 + y1)", y0, y1), None)], signed=True)

    def fp2_scale(self, re: Pair, im: Pair, factor: Pair) -> None:
        both = self.lanes.add("(y0 + y1)", factor, self.lanes.straddling("(y1, y0)", factor, factor))
        self._two_elements(self.lanes.transposed("x", re, im), [(factor, 0), (factor, 1), (both, 0)], signed=False)

    def _one_element(self, terms: Sequence[Term], products: int) -> None:
        reduction = Reduction(self.lanes, "t", signed=False)
        for columns in self._blocks("t", _BLOCK + 1, products):
            for j, limb in reduction.finish(columns.add(terms)).items():
                self._store("r", 0, j, limb)

    def _sum_of_products(self, products: Sequence[Sequence[Pair]]) -> None:
        """With shared = (x.re + x.im) y.re, xy = shared - x.im (y.re + y.im) + (shared + x.re (y.im - y.re)) i."""
        lanes, shared, real, imaginary = self.lanes, [], [], []
        for x_re, x_im, y_re, y_im in products:
            x, y = x_re.name.removesuffix(".re"), y_re.name.removesuffix(".re")
            re_twisted, im_twisted = self._twisted(x_re), self._twisted(x_im)
            x_sum, sum_twisted = lanes.add(f"{x}.sum", x_re, x_im), lanes.add(f"({x}.sum X)", re_twisted, im_twisted)
            shared += _product(x_sum, sum_twisted, y_re)
            real += _product(x_im, im_twisted, lanes.add(f"{y}.sum", y_re, y_im), "-")
            imaginary += _product(x_re, re_twisted, lanes.subtract(f"{y}.diff", y_im, y_re))
        own = {Reduction(lanes, "re", signed=True): real, Reduction(lanes, "im", signed=False): imaginary}
        for columns in self._blocks("shared", _BLOCK, 2 * len(products)):
            for element, limbs in enumerate(_from_shared(columns.add(shared), own)):
                for j, limb in limbs.items():
                    self._store("r", element, j, limb)

    def _two_elements(self, x: tuple[Pair, Pair], y: Sequence[tuple[Pair, int | None]], *, signed: bool) -> None:
        """With shared = x0 (y0 + y1), the digits are shared + (c x1 - x0) y1 and shared + (x1 - x0) y0.

        `y` has y0, y1 and their sum. Each digit's quotient adds to the other digit, so a block can have no more columns
        than X has zero limbs.
        """
        lanes, (x0, x1) = self.lanes, x
        first, second = (Reduction(lanes, f"t{digit}", digit, signed=signed) for digit in (0, 1))
        first.partner, second.partner = second, first
        own = {
            first: [Term(lanes.subtract("(c x1 - x0)", lanes.times_c(x1), x0), *y[1])],
            second: [Term(lanes.subtract("(x1 - x0)", x1, x0), *y[0])],
        }
        for columns in self._blocks("shared", min(_BLOCK, self.layout.zero_limbs), products=2):
            lows, highs = _from_shared(columns.add([Term(x0, *y[2])]), own)
            for j in lows:
                self.code.emit("vtrn.32 {0}, {1}", lows[j], highs[j], note=f"r.re[{j}], r.im[{j}]")
                self._store("r", 0, j, lows[j])
                self._store("r", 1, j, highs[j])

    def _blocks(self, name: str, size: int, products: int) -> Iterator[Columns]:
        assert self.layout.largest_column(products) < 2**63, "a column can overflow"
        count = self.layout.columns
        return (Columns(self.lanes, name, range(first, min(first + size, count))) for first in range(0, count, size))

    def _twisted(self, x: Pair) -> Pair:
        """x X, whose digits are (c x1, x0)."""
        return self.lanes.straddling(f"({x.name} X)", self.lanes.times_c(x), x)

    def _multiple_of_p(self, k: int, j: int) -> Value | None:
        limbs = self.layout.multiple_of_p(k)[2 * j : 2 * j + 2]
        return self.lanes.constant(f"{multiple_of_p(k)}[{j}]", *limbs) if any(limbs) else None

    def _difference(self, a: Pair, b: Pair, j: int, offset: Value | None) -> Value:
        limb = self.lanes.subtract(f"({a.name} - {b.name})", a, b).limb(j).value
        if offset:
            return self.code.new(Bank.NARROW, f"{limb.name} + {offset.name}", "vadd.i32 {0}, {1}, {2}", limb, offset)
        return limb

    def _store(self, result: str, element: int, j: int, limb: Value) -> None:
        """A lone result is stored as soon as its limb is known. Of two, neither may overwrite what the other reads."""
        word = element * self.layout.words + 2 * j
        note = f"words {word} and {word + 1} of {result}"
        self.code.store(limb, self.code.place(result, 4 * word), note, early=result == "r")


def _product(x: Pair, twisted: Pair, y: Pair, sign: str = "+") -> list[Term]:
    """xy = x y0 + (x X) y1"""
    return [Term(x, y, 0, sign), Term(twisted, y, 1, sign)]


def _from_shared(shared: Columns, own: Mapping[Reduction, Sequence[Term]]) -> Iterator[dict[int, Value]]:
    """Finish two sums that begin alike. The first goes on in the registers, and the second from a copy."""
    for begun, (reduction, terms) in zip((shared, shared.parked()), own.items(), strict=True):
        yield reduction.finish(begun.continued_as(reduction.name).add(terms))


def _matched(operands: Sequence[Pair]) -> Iterator[tuple[Pair, Pair]]:
    """Each element of the first operand with that of the second."""
    return zip(operands[: len(operands) // 2], operands[len(operands) // 2 :], strict=True)
