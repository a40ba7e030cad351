"""The kernels on integers in full words: each is a few lines on elements, which are lists of digits."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count

from sikem4.gen.field.contracts import Contract, Operand, multiple_of_p
from sikem4.gen.field.layout import Layout
from sikem4.gen.isa.cortex_a.code import Value
from sikem4.gen.isa.cortex_a.integers import Integer, Integers, padded
from sikem4.gen.isa.cortex_a.isa import Bank
from sikem4.gen.isa.cortex_a.reduction import reduce

Element = Sequence[Integer]


def build(contract: Contract, on: Integers) -> None:
    """Emit the kernel of `contract` into `on.code`."""
    formula: Callable[..., Sequence[Element]] = getattr(_Formulas(contract.layout, on), contract.name)
    elements = formula(*(element for operand in contract.operands for element in _load(on, operand)))
    digits, size = chain.from_iterable(elements), on.bits // 8
    for result in contract.results:
        offsets = count(0, size)
        for part, digit in zip(result.parts, digits, strict=False):
            assert len(digit) <= part.words, f"{contract.name}: {part.name} may not fit its words"
            assert digit.most < part.bound, f"{contract.name}: {part.name} may exceed its bound"
            for index, word in enumerate(padded(digit.words, part.words)):
                # Of two results the first waits, or it would overwrite operands that the second needs.
                place, early = on.code.place(result.name, next(offsets)), result is contract.results[-1]
                on.code.store(on.in_register(word), place, f"{part.name}[{index}]", early=early)


def _load(on: Integers, operand: Operand) -> list[Element]:
    if operand.by_value:  # the caller need not clear the register's high half
        word = on.word(operand.name, "and {0}, {1}, #255", on.code.arguments[operand.name])
        return [[Integer(operand.name, [word], operand.parts[0].bound - 1)]]
    elements: dict[str, list[Integer]] = {}
    offset, size = 0, on.bits // 8
    for part in operand.parts:
        places = [on.code.place(operand.name, offset + size * index) for index in range(part.words)]
        words = [Value(Bank.WORD, f"{part.name}[{index}]", place) for index, place in enumerate(places)]
        elements.setdefault(part.element, []).append(on.integer(part.name, words, part.bound - 1))
        offset += size * part.words
    return list(elements.values())


class _Formulas:
    """A method named after a contract takes the elements of its operands, and returns those of its results."""

    def __init__(self, layout: Layout, on: Integers) -> None:
        self.layout, self.on = layout, on
        self._has_room = layout.headroom >= 2 * layout.fp2_operand

    def fp_add(self, a: Element, b: Element) -> list[Element]:
        return [self._modular_sum("r", a, b)]

    def fp_sub(self, a: Element, b: Element) -> list[Element]:
        return [self._modular_difference("r", a, b)]

    def fp_add_lazy(self, a: Element, b: Element) -> list[Element]:
        return [self._sum("r", a, b)]

    def fp_sub_lazy(self, a: Element, b: Element, k: Element) -> list[Element]:
        return [self._difference("r", a, b, self._times_p(k[0]))]

    def fp2_add_lazy(self, a_re: Element, a_im: Element, b_re: Element, b_im: Element) -> list[Element]:
        return [self._sum("r.re", a_re, b_re), self._sum("r.im", a_im, b_im)]

    def fp2_sub_lazy(self, a_re: Element, a_im: Element, b_re: Element, b_im: Element, k: Element) -> list[Element]:
        kp = self._times_p(k[0])
        return [self._difference("r.re", a_re, b_re, kp), self._difference("r.im", a_im, b_im, kp)]

    def fp2_sum_diff(self, a_re: Element, a_im: Element, b_re: Element, b_im: Element) -> list[Element]:
        offset = self._multiple_of_p(self.layout.reduced)
        sum_re, diff_re = self._sum("sum.re", a_re, b_re), self._difference("diff.re", a_re, b_re, offset)
        sum_im, diff_im = self._sum("sum.im", a_im, b_im), self._difference("diff.im", a_im, b_im, offset)
        return [sum_re, sum_im, diff_re, diff_im]

    def fp_mul(self, a: Element, b: Element) -> list[Element]:
        product = self._product("t", a, b)
        if len(product) == 1:  # the contract bounds the product, not the operands
            product = [self.on.at_most(product[0], self.layout.radix * self.layout.p - 1)]
        return [self._reduced("r", product)]

    def fp_sqr(self, a: Element) -> list[Element]:
        return [self._reduced("r", [self.on.square("t", a[0])] if len(a) == 1 else self._product("t", a, a))]

    def wide_mul(self, a: Element, b: Element) -> list[Element]:
        return [self._product("r", a, b)]

    def wide_mul_add_reduce(self, a: Element, b: Element, c: Element) -> list[Element]:
        return [self._reduced("r", self._sum("t", self._product("ab", a, b), c))]

    def fp2_mul(self, a_re: Element, a_im: Element, b_re: Element, b_im: Element) -> list[Element]:
        return self._sum_of_products([(a_re, a_im, b_re, b_im)])

    def fp2_mul_sum(self, *halves: Element) -> list[Element]:
        return self._sum_of_products([(*halves[:2], *halves[4:6]), (*halves[2:4], *halves[6:])])

    def fp2_sqr(self, re: Element, im: Element) -> list[Element]:
        """(re + im)(re - im) + (2 re im) i"""
        plus, minus = self._factor_sum("plus", re, im), self._factor_difference("minus", re, im)
        real = self._at_most(self._product("s", plus, minus), 5 * self.layout.fp2_operand**2 // 2 + 1)
        twice = self._factor_sum("twice", re, re)
        return [self._reduced("r.re", real), self._reduced("r.im", self._product("t", twice, im))]

    def _sum_of_products(self, terms: Sequence[Sequence[Element]]) -> list[Element]:
        """With shared = (x.re - x.im) y.im, xy = shared + x.re (y.re - y.im) + (shared + x.im (y.re + y.im)) i."""
        multiple = 3 * len(terms) * self.layout.fp2_operand**2  # the true product, and what the two offsets add
        shared = self._plus_products("s", None, ((self._factor_difference("d", *it[:2]), it[3]) for it in terms))
        real = self._plus_products("t", shared, ((it[0], self._factor_difference("e", *it[2:])) for it in terms))
        last = [(it[1], self._factor_sum("f", *it[2:])) for it in terms]  # before r.re overwrites y.re
        r_re = self._reduced("r.re", self._at_most(real, multiple))
        return [r_re, self._reduced("r.im", self._at_most(self._plus_products("w", shared, last), multiple))]

    def _plus_products(self, name: str, total: Element | None, pairs: Iterable[tuple[Element, Element]]) -> Element:
        for index, pair in enumerate(pairs):
            product = self._product(name + "'" * index, *pair)
            total = self._sum(name.upper() + "'" * index, total, product) if total else product
        assert total
        return total

    def _names(self, name: str) -> list[str]:
        return [name + digit.suffix for digit in self.layout.digits]

    def _multiple_of_p(self, k: int) -> Element:
        names = self._names(multiple_of_p(k))
        return [self.on.constant(name, k * it.of_p) for name, it in zip(names, self.layout.digits, strict=True)]

    def _times_p(self, k: Integer) -> Element:
        """As k (p + 1) - k, because the low words of p + 1 are zero."""
        on, digits = self.on, []
        for name, digit in zip(self._names("kp"), self.layout.digits, strict=True):
            base = on.constant(f"(p{digit.suffix} + 1)", digit.of_p + 1)
            zeros = next(index for index, word in enumerate(base.words) if word)
            upper = on.schoolbook(name, k, on.split(base, zeros)[1])
            digits.append(on.subtract(name, Integer(name, [*base.words[:zeros], *upper.words], k.most * digit.of_p), k))
        return digits

    def _sum(self, name: str, x: Element, y: Element) -> Element:
        digits = []
        for result, left, right in zip(self._names(name), x, y, strict=True):
            self.on.code.step = f"{result} = {left.name} + {right.name}"
            digits.append(self.on.add(result, left, right))
        return digits

    def _difference(self, name: str, x: Element, y: Element, offset: Element) -> Element:
        digits = []
        for result, left, right, more in zip(self._names(name), x, y, offset, strict=True):
            self.on.code.step = f"{result} = {left.name} + {more.name} - {right.name}"
            digits.append(self.on.subtract(result, self.on.add(result, left, more), right))
        return digits

    def _modular_sum(self, name: str, x: Element, y: Element) -> Element:
        return [self.on.reduce_once(self._sum(name, x, y)[0], self._multiple_of_p(self.layout.reduced)[0])]

    def _modular_difference(self, name: str, x: Element, y: Element) -> Element:
        (modulus,) = self._multiple_of_p(self.layout.reduced)
        self.on.code.step = f"{name} = {x[0].name} - {y[0].name}, plus {modulus.name} if that is negative"
        return [self.on.subtract_modulo(name, x[0], y[0], modulus)]

    def _factor_sum(self, name: str, x: Element, y: Element) -> Element:
        """A sum that goes into a product. It is reduced only if its words would not hold it."""
        return self._sum(name, x, y) if self._has_room else self._modular_sum(name, x, y)

    def _factor_difference(self, name: str, x: Element, y: Element) -> Element:
        if self._has_room:
            return self._difference(name, x, y, self._multiple_of_p(self.layout.fp2_operand))
        return self._modular_difference(name, x, y)

    def _product(self, name: str, x: Element, y: Element) -> Element:
        """With two digits, (x0 y0 + c x1 y1, x0 y1 + x1 y0)."""
        on = self.on
        if len(x) == 1:
            return [on.product(name, x[0], y[0])]
        _, second, high, first = on.karatsuba(name, (x[0], x[1]), (y[0], y[1]))
        c = (self.layout.digits[0].of_p + 1) // (self.layout.digits[1].of_p + 1)
        on.code.step = f"{name}0 = {first.name} + {c - 1} {high.name}"
        for _ in range(c - 1):
            first = on.add(f"{name}0", first, high)
        return [first, second]

    def _at_most(self, product: Element, multiple: int) -> Element:
        """For a product that cannot exceed `multiple` times that of p and p, though intervals do not show it."""
        bases = [digit.of_p + 1 for digit in self.layout.digits]
        squares = [bases[0] * sum(bases), 2 * bases[0] * bases[-1]]
        return [self.on.at_most(it, multiple * square) for it, square in zip(product, squares, strict=False)]

    def _reduced(self, name: str, product: Element) -> Element:
        return reduce(self.on, self.layout, self._names(name), product)
