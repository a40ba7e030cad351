"""The kernels for the primes of `top_word`. Each function is the code for the contract of its name."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

from sikem4.gen.compiler.ir import Claim, Form, Value
from sikem4.gen.isa.armv7m import fp, fp2
from sikem4.gen.isa.armv7m.builder import Builder, Builds, Factors, Reduction, by_name
from sikem4.gen.isa.armv7m.kernel import Kernel
from sikem4.gen.isa.armv7m.plans import Method, Plan, Shape, Space, Tiling
from sikem4.gen.isa.armv7m.top_word import TopWordLayout, all_contracts
from sikem4.gen.words import numbers
from sikem4.gen.words.columns import Front
from sikem4.gen.words.linear import Linear
from sikem4.gen.words.numbers import Destination, Number, held
from sikem4.model.field import WORD

_WITHOUT_A_FRAME = ("r4", "r5", "r6", "r8", "r9", "r10", "r11")  # a private routine must save lr and r7
_NO_SPILLS = Plan(horizon=1000, soon=1000)  # a sum's few words all fit the registers

# Between its two rows, a small product can keep most of its running sum in registers. The search does not find that.
_HOLDING = Plan(
    Tiling(Shape.STRIPS, 4), Tiling(Method.LARGE_RADIX, 4), front=Front(4, False), horizon=96, soon=100, zero_reach=0
)


def _layout(k: Builder) -> TopWordLayout:
    return cast(TopWordLayout, k.layout)


def _write(k: Builder, heading: str, r: Destination, words: Iterator[Value]) -> None:
    k.store_in_step(heading, (r, numbers.claimed(k.code, numbers.on_demand(k.code, r.name, r.bound, words))))


def _halves(k: Builder) -> Iterator[tuple[Destination, Number, Number]]:
    count = len(k.results)
    return zip(k.results, k.operands[:count], k.operands[count:], strict=True)


def _less_multiple(k: Builder, name: str, estimate: Value, top: Value, carry: Value) -> Value:
    """The top word of a sum less kp, whose carries began with k."""
    return k.code.multiply_add(name, estimate, k.code.constant(WORD - _layout(k).top, "-c"), [top, carry])[0]


def _add(k: Builder, r: Destination, a: Number, b: Number) -> None:
    code, last = k.code, k.layout.words - 1
    code.heading = f"k = ({a.name} + {b.name})/p or a little less"
    tops, _ = code.add("tops", a.word(last), b.word(last), None)
    estimate = _layout(k).divider.quotient(code, tops)

    def words() -> Iterator[Value]:
        carry = estimate
        for i in range(last):
            word, carry = code.multiply_add(f"{r.name}[{i}]", code.constant(1, "1"), b.word(i), [a.word(i), carry])
            yield word
        yield _less_multiple(k, f"{r.name}[{last}]", estimate, tops, carry)

    _write(k, f"{a.name} + {b.name} - kp", r, words())


def modular_sum(k: Builder, *_: object) -> None:
    """One pass: the top words give k, and a + b - kp takes k as its first carry."""
    for half in _halves(k):
        _add(k, *half)


def _subtract(k: Builder, r: Destination, a: Number, b: Number) -> None:
    code, layout, last = k.code, _layout(k), k.layout.words - 1
    code.heading = f"k = ({b.name} - {a.name} + L)/p or a little less"
    top, _ = code.subtract("top", a.word(last), b.word(last), None)
    tops, _ = code.subtract("tops", code.constant(layout.top_limit - 1, "L/W - 1"), top, None)
    estimate = layout.divider.quotient(code, tops)

    def words() -> Iterator[Value]:
        borrow = None
        carry: list[Value] = []
        for i in range(layout.words):
            name, (x, y) = f"{r.name}[{i}]", (a.word(i), b.word(i)) if i < last else (top, code.constant(0))
            word, borrow = code.subtract(name, x, y, borrow)
            of_p = code.constant(WORD - 1, "p[i]") if i < last else code.constant(layout.top - 1, f"p[{i}]")
            word, *carry = code.multiply_add(name, estimate, of_p, [word, *carry])
            yield word

    _write(k, f"{a.name} - {b.name} + kp", r, words())


def modular_difference(k: Builder, *_: object) -> None:
    """One pass: the top words give k, and a - b on the carry flag runs beside the multiply-adds of kp."""
    for half in _halves(k):
        _subtract(k, *half)


class TopWordBuilder(Builder):
    """For a tight prime, each reduction follows its whole product, and takes an estimate along."""

    @property
    def writes_while_multiplying(self) -> bool:
        return not _layout(self).is_tight and super().writes_while_multiplying

    def montgomery(
        self, into: Destination, factors: Factors, addend: Number | None = None, below: int | None = None
    ) -> Reduction:
        layout = _layout(self)
        if not layout.is_tight:
            return super().montgomery(into, factors, addend, below and layout.largest_product)
        t = self.product(into.name.partition(".")[2] or "t", factors, addends=[addend] if addend else [])
        return Reduction(lambda: _reduce_tightly(self, into, t))


def _reduce_tightly(k: Builder, into: Destination, t: Number) -> None:
    """(t + qp)/R - kp, in the one row of the reduction. Only the top word of q differs from that of t's low half."""
    code, layout, size = k.code, _layout(k), k.layout.words
    c = code.constant(layout.top, "c")
    code.heading = f"k = ({t.name} + qp)/Rp or a little less"
    q_top, carry = code.multiply_add(f"q[{size - 1}]", t.word(0), c, [t.word(size - 1)])
    tops, _ = code.add("tops", code.multiply_add("tops", q_top, c)[1], t.word(2 * size - 1), None)
    estimate = layout.divider.quotient(code, tops)

    code.heading = f"{into.name} = ({t.name} + qp)/R - kp"
    words = [*map(t.word, range(size - 1)), q_top]
    carry, _ = code.add("carry", carry, estimate, None)
    for i in range(size):
        name, high = f"{into.name}[{i}]", t.word(size + i)
        if i + 1 < size:
            word, carry = code.multiply_add(name, words[i + 1], c, [high, carry])
        else:
            word = _less_multiple(k, name, estimate, high, carry)
        words.append(word)
        into.put(i, word)
    code.claims.append(Claim(Form.MONTGOMERY, into.name, len(words), words.__getitem__, k.layout.words))


def fp2_mul(k: Builder, *_: object) -> None:
    """shared = (a.re + a.im) b.re, re = shared + a.im for_re, im = shared + a.re for_im."""
    code, p, (a_re, a_im, b_re, b_im), (r_re, r_im) = k.code, k.layout.p, k.operands, k.results
    a_re = held(a_re) if k.writes_while_multiplying else a_re
    shared = k.product("shared", [(numbers.add(code, "(a.re + a.im)", a_re, a_im), b_re)])

    x, y, multiple = Linear.of(held(b_re)), Linear.of(held(b_im)), -(-2 * b_re.bound // p)
    offset = Linear.of_constant(code, f"{multiple}(p+1)", multiple * (p + 1))
    for_re = x.plus("(b.re + b.im)", y, small=multiple - 1).complement().add("for_re", offset).settled()
    for_im = for_re.plus("for_im", y, times=2, small=int(_layout(k).is_tight))
    if _layout(k).is_tight:  # less p, so that it fits
        for_im = for_im.subtract("for_im", Linear.of_constant(code, "(p+1)", p + 1))
    for_im = for_im.settled()
    k.in_step("for_re = Kp - b.re - b.im, for_im = Kp - b.re + b.im", for_re.number, for_im.number)

    re = k.montgomery(r_re, [(for_re.number, a_im)], shared)
    k.montgomery(r_im, [(for_im.number, a_re)], shared).finish()
    re.finish()


_SUMS = (modular_sum, modular_difference)
_BUILDS: Builds = {
    **dict.fromkeys(("fp_add", "fp2_add"), modular_sum),
    **dict.fromkeys(("fp_sub", "fp2_sub"), modular_difference),
    **by_name(fp.fp_mul, fp.fp_sqr, fp2_mul, fp2.fp2_sqr),
}


@dataclass(frozen=True)
class TopWordKernel(Kernel):
    """Its one constant is an immediate, so under the private convention the caller parks nothing."""

    def built(self, plan: Plan, fpu: bool) -> Builder:
        builder = TopWordBuilder(self.contract, plan, fpu)
        if self.private and self.build in _SUMS:
            builder.code.target = replace(builder.code.target, callee_saved=_WITHOUT_A_FRAME)
        self.build(builder, *builder.results, *builder.operands)
        return builder

    def best_plan(self, space: Space) -> Plan:
        if self.build in _SUMS:
            return _NO_SPILLS
        plans = [super().best_plan(space), *[_HOLDING] * (_HOLDING.reduction.how in space.methods)]
        return min(plans, key=lambda plan: self.routine(plan, space.fpu).cycles)


def kernels(layout: TopWordLayout) -> dict[str, Kernel]:
    return {name: TopWordKernel(contract, _BUILDS[name]) for name, contract in all_contracts(layout).items()}
