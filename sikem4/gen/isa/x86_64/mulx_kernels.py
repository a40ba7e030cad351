"""The kernels on full words. Each function here is the body of its namesake in gen/field/seam.py.

A result may be an operand, so each half of a result is written after the last use of the same half of the operands.
"""

from collections.abc import Sequence

from sikem4.gen.isa.x86_64.code import Address
from sikem4.gen.isa.x86_64.integers import BITS, Integer, in_memory
from sikem4.gen.isa.x86_64.montgomery import Element, FieldCode
from sikem4.model.field import to_words

_HALVES = (".re", ".im")
FACTOR_FORMS = ("im", "diff", "sum")


def fp_add(code: FieldCode) -> None:
    total = code.add("r", code.read_part("a"), code.read_part("b"))
    code.write_part("r", code.below(total, code.parts["r"].bound))


def fp_sub(code: FieldCode) -> None:
    (limit,) = code.multiple(code.layout.reduced)
    code.put(code.places["r"], "r", code.subtract_modulo("r", code.read_part("a"), code.read_part("b"), limit))


def _stream(code: FieldCode, name: str, a: Integer, sign: str, b: Integer) -> None:
    """Write a + b or a - b word by word, which takes one register."""
    code.put(code.places[name], name, code.chain(name, a, sign, b, code.size))


def fp_add_lazy(code: FieldCode, halves: Sequence[str] = ("",)) -> None:
    for digit in (name for half in halves for name in code.digit_names(half)):
        _stream(code, f"r{digit}", code.read_part(f"a{digit}"), "+", code.read_part(f"b{digit}"))


def fp_sub_lazy(code: FieldCode, halves: Sequence[str] = ("",)) -> None:
    layout = code.layout
    words = [w for k in range(layout.lazy + 1) for it in layout.digits for w in to_words(k * it.of_p, code.size, BITS)]
    code.heading("k is public, and chooses kp from a table")
    offset = code.make(f"imul {{0:half}}, {{1:half}}, {8 * layout.words}", "k", code.arguments[-1], reads_memory=False)
    table = code.make("lea {0}, {1}", "kp", code.table("multiples of p", words))
    row = Address(code.update("add {0}, {2}", "kp", offset, table))
    for half in halves:
        for index, digit in enumerate(code.digit_names(half)):
            kp = in_memory("kp", row + 8 * code.size * index, code.size, layout.lazy * layout.digits[index].of_p)
            raised = code.add("a + kp", code.read_part(f"a{digit}"), kp)
            _stream(code, f"r{digit}", raised, "-", code.read_part(f"b{digit}"))


def fp2_add_lazy(code: FieldCode) -> None:
    fp_add_lazy(code, _HALVES)


def fp2_sub_lazy(code: FieldCode) -> None:
    fp_sub_lazy(code, _HALVES)


def fp2_sum_diff(code: FieldCode) -> None:
    for half in _HALVES:
        for digit, offset in zip(code.digit_names(half), code.multiple(code.layout.reduced), strict=True):
            a, b, name = code.read_part(f"a{digit}"), code.read_part(f"b{digit}"), f"diff{digit}"
            difference = code.subtract(name, code.add(name, a, offset), b)
            _stream(code, f"sum{digit}", a, "+", b)
            code.put(code.places[name], name, difference.words)


def fp_mul(code: FieldCode) -> None:
    layout, products = code.layout, [(code.read("a"), code.read("b"))]
    if len(layout.digits) == 1:
        code.write("r", code.reduce((), [layout.radix * layout.p], products))
    else:
        code.write("r", code.product(products, below=layout.lazy**2))


def fp_sqr(code: FieldCode) -> None:
    code.write("r", code.reduce([code.square("t", code.read_part("a"))], code.layout.wide_bounds(code.layout.lazy**2)))


def fp2_sqr(code: FieldCode) -> None:
    """(re + im)(re - im) + (2 re im) i. For halves up to k, (re + im)(re - im + k) is (3k/2)^2 at most."""
    re, im, k = code.read("a.re"), code.read("a.im"), code.layout.fp2_operand
    code.heading("sum = a.re + a.im, diff = a.re - a.im, twice = 2 a.re")
    total, difference = code.sum("sum", re, im), code.difference("diff", re, im)
    code.write("r.im", code.product([(im, code.sum("twice", re, re))], below=2 * k**2))
    code.write("r.re", code.product([(total, difference)], below=-(-9 * k**2 // 4)))


def fp2_scale(code: FieldCode) -> None:
    for half in _HALVES:
        products = [(code.read(f"a{half}"), code.read("factor"))]
        code.write(f"r{half}", code.product(products, below=code.layout.fp2_operand * code.layout.lazy))


def fp2_norm(code: FieldCode) -> None:
    squares = [(half, half) for half in (code.read("a.re"), code.read("a.im"))]
    code.write("r", code.product(squares, below=2 * code.layout.fp2_operand**2))


def _forms(code: FieldCode) -> list[Element]:
    code.heading("diff = b.re - b.im, sum = b.re + b.im")
    re, im = code.read("b.re"), code.read("b.im")
    return [im, code.difference("diff", re, im), code.sum("sum", re, im)]


def _prepared(code: FieldCode, name: str) -> list[Element]:
    return [[code.read_part(it) for it in code.parts if it.startswith(f"{name}.{form}")] for form in FACTOR_FORMS]


def _multiply(code: FieldCode, factors: dict[str, list[Element]]) -> None:
    """The sum of each named operand times its factor, in three products each.

    With shared = (a.re - a.im + k) im, the halves are shared + a.re diff and shared + a.im sum. Multiplied out, each is
    the true half plus at most k (a.re + im), which stays below 3k^2.
    """
    lefts = {}
    for name in factors:
        code.heading(f"{name}.diff = {name}.re - {name}.im")
        lefts[name] = code.difference(f"{name}.diff", code.read(f"{name}.re"), code.read(f"{name}.im"))
    shared = code.wide("shared", [(lefts[name], forms[0]) for name, forms in factors.items()])
    for form, half in enumerate(_HALVES, 1):
        products = [(code.read(name + half), forms[form]) for name, forms in factors.items()]
        code.write(f"r{half}", code.product(products, shared, below=3 * len(factors) * code.layout.fp2_operand**2))


def fp2_mul(code: FieldCode) -> None:
    _multiply(code, {"a": _forms(code)})


def fp2_mul_factor(code: FieldCode) -> None:
    _multiply(code, {"a": _prepared(code, "b")})


def fp2_mul_sum(code: FieldCode) -> None:
    _multiply(code, {"a": _prepared(code, "c0"), "b": _prepared(code, "c1")})


def fp2_prepare(code: FieldCode) -> None:
    """The first form is the only one that is read from b as it is written, and it moves down."""
    for form, digits in zip(FACTOR_FORMS, _forms(code), strict=True):
        stored = [*digits, code.digit_sum(digits)] if len(digits) > 1 else digits
        for name, integer in zip((it for it in code.parts if it.startswith(f"r.{form}")), stored, strict=True):
            code.write_part(name, integer)
