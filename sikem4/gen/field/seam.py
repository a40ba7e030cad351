"""The contract of each function of core/field that a back end may replace with a kernel.

A kernel's comment, proof and test, the bounds that C checks, the files that a folder links and the prices that
strategies weigh all come from these records.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from sikem4.gen.field import formulas
from sikem4.gen.field.contracts import (
    Contract,
    Operand,
    StandIn,
    any_words,
    factors,
    fp,
    fp2,
    multiple_of_p,
    product,
    real_factor,
    wide,
    word,
)
from sikem4.gen.field.layout import Layout


@cache
def contracts(layout: Layout) -> Mapping[str, Contract]:
    """Every function's contract, by its name."""
    groups = (_fp_sums, _fp_products, _fp_others, _wide, _fp2_sums, _fp2_products, _factors, _real_factors)
    return {contract.name: contract for group in (*groups, formulas.contracts) for contract in group(layout)}


def stand_ins(layout: Layout, needed: Iterable[str], kernels: Collection[str]) -> list[Contract]:
    """The functions that C must supply, so that a back end with `kernels` has all that are `needed`."""
    found: dict[str, Contract] = {}
    waiting = list(needed)
    while waiting:
        if (name := waiting.pop()) in kernels or name in found:
            continue
        file = contracts(layout)[name].stand_in.file
        for other in contracts(layout).values():
            if other.name == name or (file and other.stand_in.file == file):
                if other.name in kernels:
                    raise ValueError(f"{file} has both {name} and {other.name}: replace both or neither")
                found[other.name] = other
                waiting += other.stand_in.calls
    return list(found.values())


def _fp_sums(t: Layout) -> Iterator[Contract]:
    r, a, b = (fp(t, name, t.reduced) for name in "rab")
    in_c = t.modular_sums
    yield Contract("fp_add", "r = a + b mod p", t, [r], [a, b], lambda a, b: [a + b], StandIn(*in_c))
    yield Contract("fp_sub", "r = a - b mod p", t, [r], [a, b], lambda a, b: [a - b], StandIn(*in_c))
    r, a, b = fp(t, "r", 2 * t.lazy), fp(t, "a", t.lazy), fp(t, "b", t.lazy)
    yield _plain_sum("fp_add_lazy", t, r, a, b, StandIn("fp_portable_lazy.c"))
    yield _offset_difference("fp_sub_lazy", t, r, a, b, StandIn("fp_portable_lazy.c"))


def _plain_sum(name: str, t: Layout, r: Operand, a: Operand, b: Operand, stand_in: StandIn) -> Contract:
    count = len(r.elements)

    def value(*elements: Any) -> list[Any]:
        return [x + y for x, y in zip(elements[:count], elements[count:], strict=True)]

    return Contract(name, "r = a + b", t, [r], [a, b], value, stand_in, exact=True)


def _offset_difference(name: str, t: Layout, r: Operand, a: Operand, b: Operand, stand_in: StandIn) -> Contract:
    count = len(r.elements)

    def value(*elements: Any) -> list[Any]:
        return [x - y + elements[-1] * t.p for x, y in zip(elements[:count], elements[count:-1], strict=True)]

    def given(p: int, *elements: Any) -> list[Any]:
        return [elements[-1] * p - y for y in elements[count:-1]]

    formula, operands = "r = a - b + kp, for b <= kp", [a, b, word("k", t.lazy)]
    return Contract(name, formula, t, [r], operands, value, stand_in, exact=True, given=given)


def _fp_products(t: Layout) -> Iterator[Contract]:
    r, a, b = fp(t, "r", t.reduced), fp(t, "a", t.lazy), fp(t, "b", t.lazy)
    in_c = StandIn("fp_portable.c", {"wide_mul": 1, "wide_reduce": 1})
    contract = Contract("fp_mul", "r = ab/R mod p", t, [r], [a, b], lambda a, b: [t.unscale(a * b)], in_c)
    if len(t.digits) == 1:  # one integer can take any bytes as they are
        contract = replace(
            contract,
            formula="r = ab/R mod p, for ab < Rp",
            operands=[any_words(t, "a"), any_words(t, "b") if t.word_bits == 32 else b],
            given=lambda p, a, b: [t.radix * p - 1 - a * b],
        )
    yield contract
    in_c = StandIn("fp_sqr.c", {"fp_mul": 1})
    yield Contract("fp_sqr", "r = a^2/R mod p", t, [r], [a], lambda a: [t.unscale(a * a)], in_c)


def _fp_others(t: Layout) -> Iterator[Contract]:
    """The layout's own C has these. They have bounds, but no polynomial to prove."""
    a, own = fp(t, "a", t.reduced), StandIn("")
    yield Contract("fp_inv", "r = R^2/a mod p, and 0 for 0", t, [fp(t, "r", len(t.digits))], [a], lambda a: (), own)
    yield Contract("fp_is_zero", "a mask for a = 0 mod p", t, [], [a], lambda a: (), own)
    r, a = fp(t, "r", t.lazy // 2 + 1), fp(t, "a", t.lazy)
    yield Contract("fp_half", "r = a/2 mod p", t, [r], [a], lambda a: [(a + t.p) / 2], own, exact=True)


def _wide(t: Layout) -> Iterator[Contract]:
    r, a, b = fp(t, "r", t.reduced), fp(t, "a", t.lazy), fp(t, "b", t.lazy)
    in_c, exact = StandIn("fp_portable.c"), len(t.digits) == 1
    yield Contract("wide_mul", "r = ab", t, [wide(t, "r")], [a, b], lambda a, b: [a * b], in_c, exact)
    yield Contract("wide_reduce", "r = a/R mod p", t, [r], [wide(t, "a", 2)], lambda a: [t.unscale(a)], in_c)
    yield _plain_sum("wide_add", t, wide(t, "r", 2), wide(t, "a"), wide(t, "b"), StandIn("fp_portable_lazy.c"))

    def value(a: Any, b: Any, c: Any) -> list[Any]:
        return [t.unscale(a * b + c)]

    in_c = StandIn("wide_steps.c", {"wide_mul": 1, "wide_add": 1, "wide_reduce": 1})
    yield Contract("wide_mul_add_reduce", "r = (ab + c)/R mod p", t, [r], [a, b, wide(t, "c")], value, in_c)


def _fp2_sums(t: Layout) -> Iterator[Contract]:
    r, a, b = fp2(t, "r", 2 * t.lazy), fp2(t, "a", t.lazy), fp2(t, "b", t.lazy)
    yield _plain_sum("fp2_add_lazy", t, r, a, b, StandIn("fp2_lazy.c", {"fp_add_lazy": 2}))
    yield _offset_difference("fp2_sub_lazy", t, r, a, b, StandIn("fp2_lazy.c", {"fp_sub_lazy": 2}))
    offset = t.reduced * t.p

    def value(a_re: Any, a_im: Any, b_re: Any, b_im: Any) -> list[Any]:
        return [a_re + b_re, a_im + b_im, a_re - b_re + offset, a_im - b_im + offset]

    results = [fp2(t, name, t.lazy + t.reduced) for name in ("sum", "diff")]
    formula = f"sum = a + b, diff = a - b + {multiple_of_p(t.reduced)}"
    in_c = StandIn("fp2_sum_diff.c", {"fp2_add_lazy": 1, "fp2_sub_lazy": 1, "fp_add_lazy": 1})  # the last is a copy
    yield Contract("fp2_sum_diff", formula, t, results, [a, fp2(t, "b", t.reduced)], value, in_c, exact=True)


def _fp2_products(t: Layout) -> Iterator[Contract]:
    r, a, b = fp2(t, "r", t.reduced), fp2(t, "a", t.fp2_operand), fp2(t, "b", t.fp2_operand)
    in_c = StandIn("fp2_mul.c", {"wide_mul": 1, "wide_mul_add_reduce": 2, "fp_sub_lazy": 2, "fp_add_lazy": 1})
    yield Contract("fp2_mul", "r = ab/R in GF(p^2)", t, [r], [a, b], lambda *x: product(t, *x), in_c)
    in_c = StandIn("fp2_sqr.c", {"fp_mul": 2, "fp_sub_lazy": 1, "fp_add_lazy": 2})
    squared = fp2(t, "a", t.fp2_operand + t.sum_excess)
    yield Contract("fp2_sqr", "r = a^2/R in GF(p^2)", t, [r], [squared], lambda *x: product(t, *x, *x), in_c)
    in_c, operands = StandIn("fp2_scale.c", {"fp_mul": 2}), [a, fp(t, "factor", t.lazy)]
    yield Contract("fp2_scale", "r = a * factor/R", t, [r], operands, lambda re, im, x: product(t, re, im, x, 0), in_c)

    def norm(re: Any, im: Any) -> list[Any]:
        return [t.unscale(re * re + im * im)]

    in_c, real = StandIn("fp2_norm.c", {"fp_sqr": 2, "fp_add": 1}), replace(fp(t, "r", t.reduced), overlaps="fp2")
    yield Contract("fp2_norm", "r = (a.re^2 + a.im^2)/R mod p", t, [real], [a], norm, in_c)


def _factors(t: Layout) -> Iterator[Contract]:
    r, a, b = fp2(t, "r", t.reduced), fp2(t, "a", t.fp2_operand), fp2(t, "b", t.fp2_operand)
    prepared = replace(factors(t, "r"), overlaps="fp2")
    in_c = StandIn("fp2_factor.c")
    yield Contract("fp2_prepare", _as_prepared(prepared), t, [prepared], [b], lambda *x: x, in_c, exact=True)
    in_c, operands = StandIn("fp2_factor.c", {"fp2_mul": 1}), [a, factors(t, "b")]
    yield Contract("fp2_mul_factor", "r = ab/R in GF(p^2)", t, [r], operands, lambda *x: product(t, *x), in_c)

    def value(*x: Any) -> list[Any]:
        first, second = product(t, *x[:2], *x[4:6]), product(t, *x[2:4], *x[6:])
        return [one + other for one, other in zip(first, second, strict=True)]

    in_c = StandIn(
        "fp2_mul_sum.c", {"fp2_mul_factor": 2, "fp2_add_lazy": 1}, gives=min(2 * t.reduced, t.fp2_operand - t.reduced)
    )
    formula, operands = "r = (a c[0] + b c[1])/R in GF(p^2)", [a, b, factors(t, "c", "c0", "c1")]
    if t.sum_excess:
        r, operands[1] = fp2(t, "r", t.reduced + t.sum_excess), fp2(t, "b", t.reduced)
    yield Contract("fp2_mul_sum", formula, t, [r], operands, value, in_c)


def _real_factors(t: Layout) -> Iterator[Contract]:
    r, a, b = fp2(t, "r", t.reduced), fp2(t, "a", t.fp2_operand), fp(t, "b", t.reduced)
    prepared, in_c = replace(real_factor(t, "r"), overlaps="fp"), StandIn("fp2_real_factor.c")
    yield Contract("fp2_prepare_real", _as_prepared(prepared), t, [prepared], [b], lambda b: [b], in_c, exact=True)

    def value(re: Any, im: Any, b: Any) -> list[Any]:
        return product(t, re, im, b, 0)

    in_c = StandIn("fp2_real_factor.c", {"fp2_scale": 1})
    yield Contract("fp2_mul_real", "r = ab/R, for b in GF(p)", t, [r], [a, real_factor(t, "b")], value, in_c)


def _as_prepared(result: Operand) -> str:
    forms = dict.fromkeys(part.name.split(".")[1] for part in result.parts if "." in part.name)
    return f"r = b as ({', '.join(forms)})" if forms else "r = b"
