"""The kernels on limbs of 52 bits. Each function here is the body of its namesake in gen/field/seam.py.

A product reads all its operands before it writes, and a sum works limb by limb, so a result may be an operand.
Memory is always read in the pieces in which it was written, which lets the processor forward each store to its load.
"""

from collections.abc import Iterator, Sequence

from sikem4.gen.isa.x86_64.code import Address, Op, Value
from sikem4.gen.isa.x86_64.lanes import FIRST_DIGITS, SECOND_DIGITS, SPREAD, LaneCode, Limbs, Term

_HALVES = (".re", ".im")
FACTOR_FORMS = ("im", "both", "both_x")
_LOAD = "vmovdqu64 {0:half}, {1}"
_STORE = "vmovdqu64 {0}, {1:half}"


def _pairs(code: LaneCode, halves: Sequence[str]) -> Iterator[tuple[str, int, Value]]:
    """Yield each half and limb of the operand a, and that limb of both digits."""
    for j in code.limbs:
        for half in halves:
            yield half, j, code.make(_LOAD, "a", code.pair(f"a{half}", j))


def _combine(code: LaneCode, mnemonic: str, a: Value, b: Address) -> Value:
    return code.make(mnemonic + " {0:half}, {1:half}, {2}", a.name, a, b)


def _write(code: LaneCode, element: str, j: int, pair: Value) -> None:
    code.store(_STORE, code.pair(element, j), pair, f"{element}[{j}]")


def fp_add_lazy(code: LaneCode, halves: Sequence[str] = ("",)) -> None:
    for half, j, a in _pairs(code, halves):
        _write(code, f"r{half}", j, _combine(code, "vpaddq", a, code.pair(f"b{half}", j)))


def fp_sub_lazy(code: LaneCode, halves: Sequence[str] = ("",)) -> None:
    layout = code.layout
    table = code.table("multiples of p", [word for k in range(layout.lazy + 1) for word in layout.multiple_of_p(k)])
    code.heading("k is public, and chooses kp from a table")
    code.steps += [Op(f"imul ecx, ecx, {8 * layout.words}", (), ()), Op("lea rax, {0}", (), (table,))]
    code.places["kp"] = Address("rax + rcx")
    for half, j, a in _pairs(code, halves):
        raised = _combine(code, "vpaddq", a, code.pair("kp", j))
        _write(code, f"r{half}", j, _combine(code, "vpsubq", raised, code.pair(f"b{half}", j)))


def fp2_add_lazy(code: LaneCode) -> None:
    fp_add_lazy(code, _HALVES)


def fp2_sub_lazy(code: LaneCode) -> None:
    fp_sub_lazy(code, _HALVES)


def fp2_sum_diff(code: LaneCode) -> None:
    code.places["2p"] = code.table("2p", code.layout.multiple_of_p(code.layout.reduced))
    for half, j, a in _pairs(code, _HALVES):
        b = code.pair(f"b{half}", j)
        total = _combine(code, "vpaddq", a, b)
        difference = _combine(code, "vpsubq", _combine(code, "vpaddq", a, code.pair("2p", j)), b)
        _write(code, f"sum{half}", j, total)
        _write(code, f"diff{half}", j, difference)


def _by_digits(left: Limbs, right: Limbs, right_x: Limbs, *, folded: bool = False) -> list[Term]:
    """In each half, (x0 + x1 X) y = x0 y + x1 (yX)."""
    return [Term(left, FIRST_DIGITS, right, folded), Term(left, SECOND_DIGITS, right_x, folded)]


def fp_mul(code: LaneCode) -> None:
    """The halves share one product: a0 b in the low one, and a1 (bX) in the high."""
    a, b = code.carried(["a", "b"], lambda j: (code.twice("a", j), code.beside_times_x(code.twice("b", j))))
    code.write_product(["r"], [Term(a, SPREAD, b, folded=True)])


def fp2_sqr(code: LaneCode) -> None:
    """(re + im, 2 re) times (re - im, im)."""

    def limb(j: int) -> Sequence[Value]:
        re, im = code.twice("a.re", j), code.twice("a.im", j)
        left = code.add(re, code.halves(im, re))
        right = code.difference(re, im, j, high=im)
        return left, right, code.times_x(right)

    code.write_product(["r.re", "r.im"], _by_digits(*code.carried(["left", "right", "right_x"], limb)))


def _whole(code: LaneCode, name: str, j: int) -> Value:
    return code.halves(code.twice(f"{name}.re", j), code.twice(f"{name}.im", j))


def fp2_scale(code: LaneCode) -> None:
    def limb(j: int) -> Sequence[Value]:
        return _whole(code, "a", j), (factor := code.twice("factor", j)), code.times_x(factor)

    code.write_product(["r.re", "r.im"], _by_digits(*code.carried(["a", "factor", "factor_x"], limb)))


def fp2_norm(code: LaneCode) -> None:
    a, a_x = code.carried(["a", "a_x"], lambda j: (whole := _whole(code, "a", j), code.times_x(whole)))
    code.write_product(["r"], _by_digits(a, a, a_x, folded=True))


def _forms(code: LaneCode) -> list[Limbs]:
    """(im, im X), both = (re - im, re + im), and both times X."""

    def limb(j: int) -> Sequence[Value]:
        re, im = code.twice("b.re", j), code.twice("b.im", j)
        both = code.difference(re, im, j, high=code.add(re, im))
        return code.beside_times_x(im), both, code.times_x(both)

    return code.carried(FACTOR_FORMS, limb)


def _prepared(code: LaneCode, name: str) -> list[Limbs]:
    return [
        [Value(f"{name}.{form}[{j}]", code.places[f"{name}.{form}0"] + 32 * j) for j in code.limbs]
        for form in FACTOR_FORMS
    ]


def _terms(code: LaneCode, name: str, forms: Sequence[Limbs]) -> list[Term]:
    """With shared = (a.re - a.im) b.im, the halves are shared + a.re (b.re - b.im) and shared + a.im (b.re + b.im)."""

    def limb(j: int) -> Sequence[Value]:
        re, im = code.twice(f"{name}.re", j), code.twice(f"{name}.im", j)
        return code.difference(re, im, j), code.halves(re, im)

    difference, whole = code.carried([f"{name}.diff", name], limb)
    return [Term(difference, SPREAD, forms[0], folded=True), *_by_digits(whole, *forms[1:])]


def fp2_mul(code: LaneCode) -> None:
    code.write_product(["r.re", "r.im"], _terms(code, "a", _forms(code)))


def fp2_mul_factor(code: LaneCode) -> None:
    code.write_product(["r.re", "r.im"], _terms(code, "a", _prepared(code, "b")))


def fp2_mul_sum(code: LaneCode) -> None:
    terms = _terms(code, "a", _prepared(code, "c0")) + _terms(code, "b", _prepared(code, "c1"))
    code.write_product(["r.re", "r.im"], terms)


def fp2_prepare(code: LaneCode) -> None:
    for made, stored in zip(_forms(code), _prepared(code, "r"), strict=True):
        for limb, place in zip(made, stored, strict=True):
            assert place.home
            code.store("vmovdqu64 {0}, {1}", place.home, limb, place.name)
