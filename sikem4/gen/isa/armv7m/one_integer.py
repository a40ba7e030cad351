"""The kernels for elements that are one integer."""

from collections.abc import Callable, Sequence

from sikem4.gen.algebra.fp2 import Pairs
from sikem4.gen.algebra.quadratic import Factor, Weights
from sikem4.gen.field.contracts import multiple_of_p
from sikem4.gen.isa.armv7m import plans
from sikem4.gen.isa.armv7m.builder import Builder, Factors, Parts, Sinks
from sikem4.gen.isa.armv7m.plans import Method
from sikem4.gen.words import montgomery, numbers
from sikem4.gen.words.numbers import Number, Sink, held


class OneInteger(Builder):
    lacks = ("fp2_mul_real",)
    wide_add = Builder.fp_add_lazy

    def fp_add(self, r: Sinks, a: Parts, b: Parts) -> None:
        modulus, total = multiple_of_p(self.layout.reduced), numbers.add_beside(self.code, "r", a[0], b[0])
        self.code.heading = f"a + b - {modulus}, in one pass"
        total = numbers.reduce_below(self.code, total, self.layout.p, self.layout.reduced)
        self.store_in_step(f"add {modulus} times the borrow", (r[0], total))

    def fp_sub(self, r: Sinks, a: Parts, b: Parts) -> None:
        self.code.heading = "a - b"
        modulus = numbers.constant(self.code, multiple_of_p(self.layout.reduced), self.layout.reduced * self.layout.p)
        difference = numbers.subtract_modulo(self.code, "r", a[0], b[0], modulus)
        self.store_in_step(f"add {modulus.name} times the borrow", (r[0], difference))

    def wide_mul(self, r: Sinks, a: Parts, b: Parts) -> None:
        self.product("r", [(a[0], b[0])], into=r[0])

    def fp2_prepare(self, r: Sinks, b: Parts) -> None:
        forms = self._forms(*b)
        self.code.heading = "b.re, for_re = Kp - b.re - b.im and for_im = Kp - b.re + b.im, side by side"
        for index in range(self.layout.words):
            # Each word is stored before the next sum overwrites it.
            for destination, number in zip(r, forms, strict=True):
                destination.put(index, number.word(index))

    def factor(self, b: Parts) -> Factor[Parts]:
        _, for_re, for_im = self._forms(*b)
        self.in_step("for_re = Kp - b.re - b.im, for_im = Kp - b.re + b.im", for_re, for_im)
        return Factor(b[:1], [for_re], [for_im])

    def _forms(self, re: Number, im: Number) -> Factor[Number]:
        """None of them is computed yet."""
        code, p, re, im = self.code, self.layout.p, held(re), held(im)
        total = self._fitted(numbers.add_beside(code, "(b.re + b.im)", re, im))
        multiple = numbers.multiple_covering(p, total)
        for_re = numbers.subtract_from(code, "for_re", multiple * p, multiple_of_p(multiple), total)
        return Factor(re, for_re, self._fitted(numbers.add_beside(code, "for_im", for_re, im, times=2)))

    def combination(self, name: str, weights: Weights, x: Parts, y: Parts) -> Parts:
        assert weights == (1, 1), "differences are made beside sums"
        return [self._fitted(numbers.add(self.code, name, x[0], y[0]))]

    def square_factors(self, re: Parts, im: Parts) -> Pairs[Number]:
        total, difference = map(self._fitted, self.sum_and_difference(0, ("sum", "diff"), re[0], im[0]))
        self.in_step("sum = a.re + a.im, diff = a.re - a.im + Kp", difference, total)
        return [([total], [difference]), (self.combination("2a.re", (1, 1), re, re), im)]

    def _fitted(self, number: Number) -> Number:
        """`number` as it is if R has room for it, else reduced: this is what decides which sums stay lazy."""
        if len(number) <= self.layout.words:
            return number
        return numbers.computed(numbers.reduce_below(self.code, number, self.layout.p, min(self.layout.headroom, 2)))

    @property
    def writes_while_multiplying(self) -> bool:
        """Whether `begin` may write its result at once, and so overwrite an operand."""
        return self.plan.reduction.how is Method.COLUMNS

    def sum_of_products(self, into: Sinks, terms: Sequence[tuple[Parts, Factor[Parts]]]) -> None:
        if self.writes_while_multiplying:
            terms = [([held(re), im], b) for (re, im), b in terms]
        super().sum_of_products(into, terms)

    def unreduced(self, name: str, pairs: Pairs[Number]) -> Parts:
        return [self.product(name, [(x[0], y[0]) for x, y in pairs])]

    def reduce(self, into: Sinks, sums: Sequence[Pairs[Number]], addend: Parts = (), *, apart: bool = False) -> None:
        swaps = addend and into[1:]  # a factor's form is cached, and the operand streams past
        halves = [
            (sink, [(y[0], x[0]) if swaps else (x[0], y[0]) for x, y in pairs])
            for sink, pairs in zip(into, sums, strict=True)
        ]
        if self.writes_while_multiplying and not addend and not apart:  # of a square, only im still reads a
            halves.reverse()
        ends = (self.begin(sink, factors, addend) for sink, factors in halves)
        for end in ends if apart else reversed(list(ends)):
            end()

    def begin(self, into: Sink, factors: Factors, addend: Parts) -> Callable[[], None]:
        """Multiply, and return what reduces the sum and writes it. Two equal factors are squared."""
        layout = self.layout
        largest = self.contract.largest_product or numbers.bound_of(factors, addend) - 1
        bound = montgomery.result_bound(layout, layout.digits[0], largest)
        columns, quotient = self.reducing(into.name.partition(".")[2] or "t", into, bound)
        (p_plus_1,) = self.reduction_constants()
        blocks = []
        if self.writes_while_multiplying:
            columns.multiply_when_finishing(quotient, p_plus_1)
        else:
            blocks = plans.reduction_blocks(self.plan.reduction, layout, quotient, p_plus_1)
            columns.expect(blocks)
        for number in addend:
            columns.add(number)
        self.multiply(columns, factors)

        def end() -> None:
            for block in blocks:
                columns.multiply(block)
            if bound > into.bound:
                self.code.heading = f"R leaves too little room: bring {into.name} into range"
                result = Number(self.code, into.name, bound, columns.words[layout.words :].__getitem__)
                reduced = numbers.reduce_below(self.code, result, layout.p, into.bound // layout.p)
                self.store_in_step(self.code.heading, (into, reduced))

        return end
