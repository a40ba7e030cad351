"""The kernels for the primes of `top_word`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from sikem4.gen.algebra.fp2 import Pairs
from sikem4.gen.algebra.quadratic import Factor
from sikem4.gen.compiler.ir import Value
from sikem4.gen.isa.armv7m.builder import Builder, Factors, Parts, Sinks
from sikem4.gen.isa.armv7m.kernel import Kernel
from sikem4.gen.isa.armv7m.one_integer import OneInteger
from sikem4.gen.isa.armv7m.plans import Method, Plan, Shape, Space, Tiling
from sikem4.gen.isa.armv7m.top_word import TopWordLayout, all_contracts
from sikem4.gen.words import numbers
from sikem4.gen.words.columns import Front
from sikem4.gen.words.linear import Linear
from sikem4.gen.words.numbers import Number, Sink, held
from sikem4.model.field import WORD

_SUMS = ("fp_add", "fp2_add", "fp_sub", "fp2_sub")
_WITHOUT_A_FRAME = ("r4", "r5", "r6", "r8", "r9", "r10", "r11")  # a private routine must save lr and r7
_NO_SPILLS = Plan(horizon=1000, soon=1000)  # a sum's few words all fit the registers

# Between its two rows, a small product can keep most of its running sum in registers. The search does not find that.
_HOLDING = Plan(
    Tiling(Shape.STRIPS, 4), Tiling(Method.LARGE_RADIX, 4), front=Front(4, False), horizon=96, soon=100, zero_reach=0
)


class TopWord(OneInteger):
    """For a tight prime, each reduction follows its whole product, and takes an estimate along."""

    layout: TopWordLayout

    def fp_add(self, r: Sinks, a: Parts, b: Parts) -> None:
        """One pass: the top words give k, and a + b - kp takes k as its first carry."""
        for into, x, y in zip(r, a, b, strict=True):
            self.code.heading = f"k = ({x.name} + {y.name})/p or a little less"
            tops, _ = self.code.sum("tops", x.word(len(x) - 1), "+", y.word(len(y) - 1))
            words = self._sum(into.name, x, y, tops, self.layout.divider.quotient(self.code, tops))
            self._write(f"{x.name} + {y.name} - kp", into, words)

    def fp_sub(self, r: Sinks, a: Parts, b: Parts) -> None:
        """One pass: the top words give k, and a - b on the carry flag runs beside the multiply-adds of kp."""
        code = self.code
        for into, x, y in zip(r, a, b, strict=True):
            code.heading = f"k = ({y.name} - {x.name} + L)/p or a little less"
            top, _ = code.sum("top", x.word(len(x) - 1), "-", y.word(len(y) - 1))
            tops, _ = code.sum("tops", code.constant(self.layout.top_limit - 1, "L/W - 1"), "-", top)
            words = self._difference(into.name, x, y, top, self.layout.divider.quotient(code, tops))
            self._write(f"{x.name} - {y.name} + kp", into, words)

    fp2_add, fp2_sub = fp_add, fp_sub

    def _write(self, heading: str, r: Sink, words: Iterator[Value]) -> None:
        self.store_in_step(heading, (r, numbers.on_demand(self.code, r.name, r.bound, words)))

    def _sum(self, name: str, a: Number, b: Number, tops: Value, estimate: Value) -> Iterator[Value]:
        code, last, carry = self.code, self.layout.words - 1, estimate
        for i in range(last):
            word, carry = code.multiply_add(f"{name}[{i}]", code.constant(1, "1"), b.word(i), [a.word(i), carry])
            yield word
        yield self._less_multiple(f"{name}[{last}]", estimate, tops, carry)

    def _difference(self, name: str, a: Number, b: Number, top: Value, estimate: Value) -> Iterator[Value]:
        code, last, borrow = self.code, self.layout.words - 1, None
        carry: list[Value] = []
        for i in range(last + 1):
            x, y = (a.word(i), b.word(i)) if i < last else (top, code.constant(0))
            word, borrow = code.sum(f"{name}[{i}]", x, "-", y, borrow)
            of_p = code.constant(WORD - 1, "p[i]") if i < last else code.constant(self.layout.top - 1, f"p[{i}]")
            word, *carry = code.multiply_add(f"{name}[{i}]", estimate, of_p, [word, *carry])
            yield word

    def _less_multiple(self, name: str, estimate: Value, top: Value, carry: Value) -> Value:
        """The top word of a sum less kp, whose carries began with k."""
        return self.code.multiply_add(name, estimate, self.code.constant(WORD - self.layout.top, "-c"), [top, carry])[0]

    def factor(self, b: Parts) -> Factor[Parts]:
        """Its forms wait until `reduce` needs them."""
        code, p, is_tight = self.code, self.layout.p, self.layout.is_tight
        x, y, multiple = Linear.of(held(b[0])), Linear.of(held(b[1])), -(-2 * b[0].bound // p)
        offset = Linear.of_constant(code, f"{multiple}(p+1)", multiple * (p + 1))
        for_re = x.plus("(b.re + b.im)", y, small=multiple - 1).complement().add("for_re", offset).settled()
        for_im = for_re.plus("for_im", y, times=2, small=int(is_tight))
        if is_tight:  # less p, so that it fits
            for_im = for_im.subtract("for_im", Linear.of_constant(code, "(p+1)", p + 1))
        return Factor(b[:1], [for_re.number], [for_im.number])

    def reduce(self, into: Sinks, sums: Sequence[Pairs[Number]], addend: Parts = (), *, apart: bool = False) -> None:
        if addend:
            self.in_step("for_re = Kp - b.re - b.im, for_im = Kp - b.re + b.im", *(b for ((_, (b,)),) in sums))
        super().reduce(into, sums, addend, apart=apart)

    @property
    def writes_while_multiplying(self) -> bool:
        return not self.layout.is_tight and super().writes_while_multiplying

    def begin(self, into: Sink, factors: Factors, addend: Parts) -> Callable[[], None]:
        if not self.layout.is_tight:
            return super().begin(into, factors, addend)
        t = self.product(into.name.partition(".")[2] or "t", factors, addends=addend)
        return partial(self._reduce_tightly, into, t)

    def _reduce_tightly(self, into: Sink, t: Number) -> None:
        """(t + qp)/R - kp, in the reduction's one row. Only the top word of q differs from that of t's low half."""
        code, size = self.code, self.layout.words
        c = code.constant(self.layout.top, "c")
        code.heading = f"k = ({t.name} + qp)/Rp or a little less"
        q_top, carry = code.multiply_add(f"q[{size - 1}]", t.word(0), c, [t.word(size - 1)])
        tops, _ = code.sum("tops", code.multiply_add("tops", q_top, c)[1], "+", t.word(2 * size - 1))
        estimate = self.layout.divider.quotient(code, tops)

        code.heading = f"{into.name} = ({t.name} + qp)/R - kp"
        words = [*map(t.word, range(size - 1)), q_top]
        carry, _ = code.sum("carry", carry, "+", estimate)
        for i in range(size):
            name, high = f"{into.name}[{i}]", t.word(size + i)
            if i + 1 < size:
                word, carry = code.multiply_add(name, words[i + 1], c, [high, carry])
            else:
                word = self._less_multiple(name, estimate, high, carry)
            into.put(i, word)


@dataclass(frozen=True)
class TopWordKernel(Kernel):
    """Its one constant is an immediate, so under the private convention the caller parks nothing."""

    def builder(self, plan: Plan, fpu: bool) -> Builder:
        builder = self.lowering(self.contract, plan, fpu)
        if self.private and self.contract.name in _SUMS:
            builder.code.target = builder.code.target.saving_only(_WITHOUT_A_FRAME)
        return builder

    def best_plan(self, space: Space) -> Plan:
        if self.contract.name in _SUMS:
            return _NO_SPILLS
        plans = [super().best_plan(space), *[_HOLDING] * (_HOLDING.reduction.how in space.methods)]
        return min(plans, key=lambda plan: self.routine(plan, space.fpu).cycles)


def kernels(layout: TopWordLayout) -> dict[str, Kernel]:
    return {name: TopWordKernel(contract, TopWord) for name, contract in all_contracts(layout).items()}
