"""Elements of GF(p) as one or two digits in full words, and their Montgomery products with MULX and ADX.

With two digits an element is x0 + x1 X, for p = gX - 1 and X^2 = c.
"""

from collections.abc import Sequence

from sikem4.gen.field.contracts import Contract, multiple_of_p
from sikem4.gen.isa.x86_64.code import Address, Value
from sikem4.gen.isa.x86_64.integers import BITS, WORD, Chains, Integer, in_memory

Element = Sequence[Integer]  # by digit, and also double-width
Products = Sequence[tuple[Element, Element]]


class FieldCode(Chains):
    """The body of one kernel. It finds operands and results by the names in their contract."""

    def __init__(self, contract: Contract) -> None:
        super().__init__([Value(argument.name) for argument in contract.arguments])
        self.layout = contract.layout
        self.size = self.layout.digits[0].words
        self.places: dict[str, Address] = {}
        self.parts = {part.name: part for argument in contract.arguments for part in argument.parts}
        for argument, pointer in zip(contract.arguments, self.arguments, strict=True):
            address = Address(pointer)
            for part in argument.parts:
                self.places[part.name] = address
                address += 8 * part.words

    def digit_names(self, name: str) -> list[str]:
        return [name + digit.suffix for digit in self.layout.digits]

    def read_part(self, name: str) -> Integer:
        return in_memory(name, self.places[name], self.parts[name].words, self.parts[name].bound - 1)

    def write_part(self, name: str, a: Integer) -> None:
        part = self.parts[name]
        assert a.largest < part.bound, f"{name} may exceed its bound"
        self.put(self.places[name], name, self.padded(a, part.words))

    def read(self, name: str) -> Element:
        return [self.read_part(digit) for digit in self.digit_names(name)]

    def write(self, name: str, a: Element) -> None:
        for digit, integer in zip(self.digit_names(name), a, strict=True):
            self.write_part(digit, integer)

    def multiple(self, k: int) -> Element:
        names = self.digit_names(multiple_of_p(k) + "_" * (len(self.layout.digits) - 1))
        return [self.constant(name, k * digit.of_p) for name, digit in zip(names, self.layout.digits, strict=True)]

    def sum(self, name: str, a: Element, b: Element) -> Element:
        return [self.fitted(self.add(*each)) for each in zip(self.digit_names(name), a, b, strict=False)]

    def difference(self, name: str, a: Element, b: Element) -> Element:
        """a - b + kp, for halves of an operand in GF(p^2)."""
        digits = zip(self.digit_names(name), a, b, self.multiple(self.layout.fp2_operand), strict=False)
        return [self.fitted(self.subtract(digit, self.add(digit, x, kp), y)) for digit, x, y, kp in digits]

    def fitted(self, a: Integer) -> Integer:
        """A prime with hardly a spare bit leaves no room for a lazy sum."""
        return self.below(a, WORD**self.size)

    def below(self, a: Integer, bound: int) -> Integer:
        while a.largest >= bound:
            (limit,) = self.multiple(self.layout.reduced)
            a = self.reduce_once(a, limit)
        return a

    def wide(self, name: str, products: Products, addend: Element = ()) -> Element:
        """The sum of the products and the double-width addend, not reduced."""
        if len(self.layout.digits) == 1:
            return [self._rows(name, [(x[0], y[0]) for x, y in products], *addend)]
        return self._karatsuba(name, products, addend)

    def product(self, products: Products, addend: Element = (), *, below: int) -> Element:
        """The same divided by R, as a modular result. The caller knows the sum to be less than `below` times p^2."""
        if len(self.layout.digits) == 1:
            return self.reduce(addend, self.layout.wide_bounds(below), products)
        return self.reduce(self.wide("t", products, addend), self.layout.wide_bounds(below))

    def square(self, name: str, a: Integer) -> Integer:
        """Each product of two different words once; then one pass doubles them and adds the squares of the words."""
        total = Integer(name, [self.zero(f"{name}[0]")], 0)
        for i, word in enumerate(a.words[:-1]):
            self.heading(f"row {i}: {name} += {word.name} * the words above it")
            total = self.add_row(total, 2 * i + 1, a.high(i + 1), word)
        self.heading(f"{name} = 2 {name} + the square of each word")
        return self.double_and_add_squares(total, a)

    def _row(self, total: Integer, i: int, pairs: Sequence[tuple[Integer, Integer]]) -> Integer:
        for x, y in pairs:
            if i < len(x.words):
                self.heading(f"row {i}: {total.name} += {x.name}[{i}] * {y.name}")
                total = self.add_row(total, i, y, x.words[i], min(x.largest >> BITS * i, WORD - 1))
        return total

    def _add_high_half(self, total: Integer, addend: Integer) -> Integer:
        """The rows began on the addend's low half, which cost no addition."""
        self.heading(f"{total.name} += the high half of {addend.name}")
        high = self.add(f"high {total.name}", total.high(self.size), addend.high(self.size))
        return Integer(total.name, [*total.words[: self.size], *high.words], (high.largest + 1) * WORD**self.size - 1)

    def _rows(self, name: str, pairs: Sequence[tuple[Integer, Integer]], addend: Integer | None = None) -> Integer:
        total = addend.low(self.size).named(name) if addend else Integer(name, [], 0)
        for i in range(max(len(x.words) for x, _ in pairs)):
            total = self._row(total, i, pairs)
        return self._add_high_half(total, addend) if addend else total

    def _karatsuba(self, name: str, products: Products, addend: Element) -> Element:
        """Three half-size products for four. A prepared y has the sum of its digits as a third."""
        first, second = self.digit_names(name)
        high = self._rows("v", [(x[1], y[1]) for x, y in products])
        both = self._rows("w", [(x[0], y[0]) for x, y in products], high)
        sums = [(self.digit_sum(x), y[2] if len(y) > 2 else self.digit_sum(y)) for x, y in products]
        mixed = self._rows(second, sums, *addend[1:])
        self.heading(f"{second} -= w")
        mixed = self.subtract(second, mixed, both)
        c = (self.layout.digits[0].of_p + 1) // (self.layout.digits[1].of_p + 1)
        terms = [*[high] * (c - 1), *addend[:1]]
        self.heading(f"{first} = w + {' + '.join(term.name for term in terms)}")
        for term in terms:
            both = self.add(first, both, term)
        return [both, mixed]

    def digit_sum(self, a: Element) -> Integer:
        name = f"({a[0].name} + {a[1].name})"
        self.heading(name)
        return self.add(name, a[0], a[1])

    def reduce(self, addend: Element, bounds: Sequence[int], products: Products = ()) -> Element:
        """t/R for t = addend + products, whose digits are below `bounds`. The products' rows alternate with its own.

        As p = -1 modulo a word, the quotient's next word is the lowest of t itself, and stays in its place. What
        remains is to add q (p + 1), whose low words are zero. With two digits that is q1 X and q0 g.
        """
        digits, names = self.layout.digits, self.digit_names("t")
        labels = ["(p + 1)"] if len(digits) == 1 else ["X", "g"]
        zeros = self.layout.zero_words
        bases = [
            self.constant(f"high {it}", (d.of_p + 1) >> BITS * zeros) for it, d in zip(labels, digits, strict=True)
        ]
        rows = self.layout.radix.bit_length() // BITS
        t = [it.low(self.size).named(name) for it, name in zip(addend, names, strict=False)] or [Integer("t", [], 0)]
        for i in range(rows):
            t[0] = self._row(t[0], i, [(x[0], y[0]) for x, y in products])
            for d, (base, label) in enumerate(zip(bases, labels, strict=True)):
                self.heading(f"reduction {i}: {names[d]} += {names[~d]}[{i}] * {label}")
                t[d] = self.add_row(t[d], i + zeros, base, t[~d].words[i])
            if addend and i == self.size - 1:
                t = [self._add_high_half(*each) for each in zip(t, addend, strict=True)]
        radix, results = self.layout.radix, []
        for total, bound, digit in zip(t, bounds, digits, strict=True):
            step = digit.of_p + (len(digits) > 1)  # what a unit of the quotient adds to this digit: p, X or g
            result = total.high(rows).at_most((bound - 1 + (radix - 1) * step) // radix)
            results.append(self.below(result, self.layout.bound(digit, self.layout.reduced)))
        return results
