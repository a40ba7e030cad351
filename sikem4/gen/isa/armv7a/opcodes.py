"""The opcodes of ARMv7-A with NEON. Those on words are `WORDS.UMAAL` and so on.

A narrow register is d0 to d31, and a wide one is two of them.
"""

from collections.abc import Callable, Sequence
from typing import Any

from sikem4.gen.compiler.opcodes import (
    CARRY,
    IMMEDIATE,
    MEMORY,
    Algebra,
    Opcode,
    Processor,
    Slot,
    opcodes_among,
    registers,
    transfer,
)
from sikem4.gen.isa import arm

WORDS = arm.Words32()
_D, _N, _M = (Slot(name, ("narrow",), 64, lane=32) for name in "dnm")
_QD, _QN, _QM = (Slot(name, ("wide",), 128, lane=64) for name in "dnm")
_I, _AT = Slot("i", (IMMEDIATE,), 32), Slot("at", (MEMORY,), 64)
_TWO, _THREE, _SHIFT = "{d}, {m}", "{d}, {n}, {m}", "{d}, {m}, {i}"


def _each_lane(mnemonic: str, syntax: str, output: Slot, inputs: tuple[Slot, ...], lane: Callable[..., Any]) -> Opcode:
    """An immediate is the same in all lanes."""

    def equation(on: Algebra, *values: Any) -> list[list[Any]]:
        lanes = range(output.bits // output.lane)
        return [[lane(on, *(it[i] if isinstance(it, list) else it for it in values)) for i in lanes]]

    return Opcode(mnemonic, syntax, (output,), inputs, equation)


def _long_product(mnemonic: str, *, by_lane: bool) -> Opcode:
    """With `by_lane`, both lanes of n multiply lane i of m."""
    sign, adds = -1 if mnemonic.startswith("vmlsl") else 1, not mnemonic.startswith("vmull")

    def equation(on: Algebra, *values: Any) -> list[list[Any]]:
        totals, (xs, ys, *index) = values[0] if adds else [0, 0], values[adds:]
        read = on.signed if mnemonic.endswith("s32") else on.unsigned
        factors = zip(totals, xs, [ys[index[0]]] * 2 if by_lane else ys, strict=True)
        return [[total + sign * read(x, 32) * read(y, 32) for total, x, y in factors]]

    return Opcode(mnemonic, _THREE + "[{i}]" * by_lane, (_QD,), (*[_QD] * adds, _N, _M, *[_I] * by_lane), equation)


def _insertion(bits: int) -> Opcode:
    def lane(on: Algebra, kept: Any, x: Any, by: int) -> Any:
        return on.unsigned(kept, by) + on.unsigned(x, bits - by) * (1 << by)

    return _each_lane(f"vsli.{bits}", _SHIFT, _D.lanes(bits), (_D.lanes(bits), _M.lanes(bits), _I), lane)


def _zipped(on: Algebra, xs: Sequence[Any], ys: Sequence[Any]) -> list[list[Any]]:
    words = [(on.unsigned(x, 32), on.unsigned(y, 32)) for x, y in zip(xs, ys, strict=True)]
    return [[half(x, 16) + half(y, 16) * (1 << 16) for half in (on.unsigned, on.shifted)] for x, y in words]


MOVCC = Opcode(
    "movcc", _TWO, (WORDS.d,), (WORDS.d, WORDS.m), lambda on, old, new, c: [on.choose(c, old, new)], reads=(CARRY,)
)

VLDR, VSTR = transfer("vldr", "{d}, {at}", _D, _AT), transfer("vstr", "{n}, {at}", _AT, _N)
VMOV, VMOV_WIDE = transfer("vmov", _TWO, _D, _M), transfer("vmov", _TWO, _QD, _QM)
VMOV_WORDS = Opcode("vmov", _THREE, (_D,), (WORDS.n, WORDS.n.named("m")), lambda on, x, y: [x + y], moves=True)
VDUP = Opcode("vdup.32", "{d}, {n}", (_D,), (WORDS.n,), lambda on, x: [x + x], moves=True)
VREV64 = Opcode("vrev64.32", _TWO, (_D,), (_M,), lambda on, x: [x[::-1]], moves=True)
VTRN = Opcode("vtrn.32", _TWO, (_D, _M), (_D, _M), lambda on, x, y: ([x[0], y[0]], [x[1], y[1]]), moves=True)
VEXT = Opcode("vext.32", _THREE + ", {i}", (_D,), (_N, _M, _I), lambda on, x, y, i: [(x + y)[i : i + 2]], moves=True)
VZIP = Opcode("vzip.16", _TWO, (_D, _M), (_D, _M), _zipped)

VMOV_I32 = _each_lane("vmov.i32", "{d}, {i}", _D, (_I,), lambda on, x: x)
VMOV_I64 = _each_lane("vmov.i64", "{d}, {i}", _QD, (_I,), lambda on, x: x)
VMOVN = _each_lane("vmovn.i64", _TWO, _D, (_QM,), lambda on, x: x)
VADD = _each_lane("vadd.i32", _THREE, _D, (_N, _M), lambda on, x, y: x + y)
VSUB = _each_lane("vsub.i32", _THREE, _D, (_N, _M), lambda on, x, y: x - y)
VMUL = _each_lane("vmul.i32", _THREE, _D, (_N, _M), lambda on, x, y: x * y)
VSUBW = _each_lane("vsubw.s32", _THREE, _QD, (_QN, _M), lambda on, x, y: x - on.signed(y, 32))
VBIC = _each_lane("vbic.i32", "{d}, {i}", _D, (_D, _I), lambda on, x, y: on.bitwise_and(x, 0xFFFFFFFF - y, 32))
VSHR_S64 = _each_lane("vshr.s64", _SHIFT, _QD, (_QM, _I), lambda on, x, by: on.shifted(on.signed(x, 64), by))
VSRA_S64 = _each_lane(
    "vsra.s64", _SHIFT, _QD, (_QD, _QM, _I), lambda on, a, x, by: a + on.shifted(on.signed(x, 64), by)
)
VSRA_U64 = _each_lane(
    "vsra.u64",
    _SHIFT,
    _D.lanes(64),
    (_D.lanes(64), _M.lanes(64), _I),
    lambda on, a, x, by: a + on.shifted(on.unsigned(x, 64), by),
)
VSLI_32, VSLI_64 = _insertion(32), _insertion(64)
LONG_PRODUCTS = {
    (mnemonic, by_lane): _long_product(mnemonic, by_lane=by_lane)
    for mnemonic in ("vmull.s32", "vmlal.s32", "vmlsl.s32", "vmull.u32", "vmlal.u32")
    for by_lane in (False, True)
}

PROCESSOR = Processor(
    word_bits=32,
    opcodes=[*WORDS.opcodes, *opcodes_among(globals()), *LONG_PRODUCTS.values()],
    registers=arm.REGISTERS_32
    | registers("narrow", "vectors", (f"d{i}" for i in range(32)), 64)
    | registers("wide", "vectors", (f"q{i}" for i in range(16)), 128),
    arguments=arm.ARGUMENTS_32,
    preserved=(*arm.PRESERVED_32, *(f"d{i}" for i in range(8, 16))),
    stack_pointer="sp",
    link_register="lr",
    directive=".arm",
)
