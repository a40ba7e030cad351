"""Kernels of GF(p), for elements that are one integer. Each function is the code for its namesake in `seam`."""

from itertools import cycle

from sikem4.gen.field.contracts import multiple_of_p
from sikem4.gen.isa.armv7m.builder import Builder, Builds, by_name
from sikem4.gen.words import numbers
from sikem4.gen.words.numbers import Destination, Number


def fp_add(k: Builder, r: Destination, a: Number, b: Number) -> None:
    modulus = multiple_of_p(k.layout.reduced)
    k.code.heading = f"a + b - {modulus}, in one pass"
    total = numbers.reduce_below(k.code, numbers.add_beside(k.code, "r", a, b), k.layout.p, k.layout.reduced)
    k.store_in_step(f"add {modulus} times the borrow", (r, total))


def fp_sub(k: Builder, r: Destination, a: Number, b: Number) -> None:
    k.code.heading = "a - b"
    modulus = numbers.constant(k.code, multiple_of_p(k.layout.reduced), k.layout.reduced * k.layout.p)
    difference = numbers.subtract_modulo(k.code, "r", a, b, modulus)
    k.store_in_step(f"add {modulus.name} times the borrow", (r, difference))


def plain_sum(k: Builder, *_: object) -> None:
    count = len(k.results)
    for result, x, y in zip(k.results, k.operands[:count], k.operands[count:], strict=True):
        k.store_in_step(f"{result.name} = {x.name} + {y.name}", (result, numbers.add(k.code, result.name, x, y)))


def offset_difference(k: Builder, *_: object) -> None:
    *parts, multiple = k.operands
    count = len(k.results)
    steps = zip(k.results, parts[:count], parts[count:], cycle(k.layout.digits), strict=False)
    for result, x, y, digit in sorted(steps, key=lambda step: step[-1].weight):  # like digits share their constants
        difference = numbers.wrapping_subtract(k.code, result.name, x, y, result.words)
        offset = numbers.constant(k.code, f"p{digit.suffix}", digit.of_p)
        bound = x.bound + (multiple.bound - 1) * digit.of_p
        total = numbers.add_multiple(k.code, result.name, difference, multiple.word(0), offset, bound)
        k.store_in_step(f"{result.name} = {x.name} - {y.name} + kp", (result, total))


def fp_mul(k: Builder, r: Destination, a: Number, b: Number) -> None:
    k.montgomery(r, [(a, b)], below=k.layout.radix * k.layout.p).finish()


def fp_sqr(k: Builder, r: Destination, a: Number) -> None:
    """One operand is doubled, so only the words on and above the diagonal meet."""
    k.montgomery(r, [(a, a)]).finish()


def wide_mul(k: Builder, r: Destination, a: Number, b: Number) -> None:
    k.product("r", [(a, b)], into=r)


def wide_reduce(k: Builder, r: Destination, a: Number) -> None:
    k.montgomery(r, [], addend=a).finish()


def wide_mul_add_reduce(k: Builder, r: Destination, a: Number, b: Number, c: Number) -> None:
    k.montgomery(r, [(a, b)], addend=c).finish()


BUILDS: Builds = {
    "fp_add_lazy": plain_sum,
    "fp_sub_lazy": offset_difference,
    "wide_add": plain_sum,
    **by_name(fp_add, fp_sub, fp_mul, fp_sqr, wide_mul, wide_reduce, wide_mul_add_reduce),
}
