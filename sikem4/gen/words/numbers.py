"""Multi-word integers with proven bounds, and the sums and differences of them.

A number yields its words on demand, so a sum that feeds a product is formed while the product loads it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from sikem4.gen.compiler.ir import Claim, Code, Form, Place, Value
from sikem4.model.field import to_words


@dataclass(frozen=True)
class Number:
    """An integer from 0 up to, but not including, `bound`."""

    code: Code
    name: str
    bound: int
    word: Callable[[int], Value]
    zero_words: frozenset[int] = frozenset()  # known to be zero
    address: tuple[Value, int] | None = None  # pointer and word index, if it lies in memory

    def __len__(self) -> int:
        return self.code.words_below(self.bound)

    def word_or_zero(self, index: int) -> Value:
        return self.word(index) if index < len(self) else self.code.constant(0)


@dataclass(frozen=True)
class Destination:
    """Where a result goes: `words` words in memory that must hold less than `bound`."""

    code: Code
    name: str
    pointer: Value
    first: int
    words: int
    bound: int

    def put(self, index: int, word: Value) -> None:
        self.code.store(f"{self.name}[{index}]", word, self.pointer, self.first + index)

    def admit(self, bound: int) -> None:
        """Refuse to generate a kernel whose result could break its contract."""
        if bound > min(self.bound, self.code.target.word**self.words):
            raise OverflowError(f"{self.name} can exceed its bound")


@dataclass
class Kept:
    """In place of a destination, for a result that the same routine goes on with."""

    code: Code
    name: str
    words: int
    bound: int
    when_whole: Callable[[], None] = lambda: None
    _known: dict[int, Value] = field(default_factory=dict)

    def put(self, index: int, word: Value) -> None:
        self._known[index] = word
        if len(self._known) == self.words:
            self.when_whole()

    def admit(self, bound: int) -> None:
        self.bound = bound

    @property
    def number(self) -> Number:
        return Number(self.code, self.name, self.bound, self._known.__getitem__)


Sink = Destination | Kept


def in_memory(code: Code, name: str, pointer: Value, first: int, bound: int) -> Number:
    """A number that is loaded anew each time that a word is asked for."""
    return Number(code, name, bound, lambda i: code.load(f"{name}[{i}]", pointer, first + i), address=(pointer, first))


def held(number: Number) -> Number:
    """`number`, with each word read from memory once at most."""
    return Number(number.code, number.name, number.bound, cache(number.word))


def _words_of(code: Code, value: int) -> list[int]:
    return to_words(value, code.words_below(value + 1), code.target.word_bits)


def constant(code: Code, name: str, value: int) -> Number:
    words = _words_of(code, value)
    zeros = frozenset(index for index, word in enumerate(words) if not word)
    names = [f"{name}[{i}]" if words.count(word) == 1 else f"{word:#x}" for i, word in enumerate(words)]
    return Number(code, name, value + 1, lambda i: code.constant(words[i], names[i]), zeros)


def constant_in_fpu(code: Code, name: str, value: int) -> Number:
    """A constant whose nonzero words are read from flash together, when the first of them is needed."""
    words = {index: word for index, word in enumerate(_words_of(code, value)) if word}

    @cache
    def loaded() -> dict[int, Value]:
        first = len(code.table)
        code.table += words.values()
        names = [f"{name}[{index}]" for index in words]
        return dict(zip(words, code.load_to_fpu(names, code.compute("address", "", immediate=first)), strict=True))

    return replace(constant(code, name, value), word=lambda i: loaded()[i])


def resident_constant(code: Code, name: str, value: int) -> Number:
    """A constant whose nonzero words the caller has parked, after those of earlier such constants."""
    words = {index: word for index, word in enumerate(_words_of(code, value)) if word}
    parked = {index: Value(f"{name}[{index}]", Place.FPU) for index in words}
    code.resident |= zip(parked.values(), words.values(), strict=True)
    code.constants.update(zip(words.values(), parked.values(), strict=True))
    return constant(code, name, value)


def in_fpu(code: Code, number: Number) -> Number:
    """`number` in FPU registers, where reading it needs no pointer and does not compete with other loads."""
    if number.address is None:
        for index in range(len(number)):
            number.word(index).parks = True
        return number
    names = [f"{number.name}[{index}]" for index in range(len(number))]
    return Number(number.code, number.name, number.bound, code.load_to_fpu(names, *number.address).__getitem__)


def on_demand(code: Code, name: str, bound: int, words: Iterator[Value]) -> Number:
    """A number whose words are computed in order, no sooner than they are needed."""
    known: list[Value] = []

    def word(index: int) -> Value:
        while len(known) <= index:
            known.append(next(words))
        return known[index]

    return Number(code, name, bound, word)


def claimed(code: Code, number: Number, form: Form = Form.SUM) -> Number:
    code.claims.append(Claim(form, number.name, len(number), number.word))
    return number


def computed(number: Number) -> Number:
    """`number`, with all its words computed now."""
    return Number(number.code, number.name, number.bound, [number.word(i) for i in range(len(number))].__getitem__)


def add(code: Code, name: str, a: Number, b: Number, form: Form = Form.SUM) -> Number:
    """a + b, on the carry flag."""
    bound = a.bound + b.bound - 1

    def words() -> Iterator[Value]:
        carry = None
        for i in range(code.words_below(bound)):
            x = a.word_or_zero(i)
            word, carry = code.add(f"{name}[{i}]", x, x if b is a else b.word_or_zero(i), carry)
            yield word

    return claimed(code, on_demand(code, name, bound, words()), form)


def add_multiple(code: Code, name: str, a: Number, factor: Value, b: Number, bound: int) -> Number:
    """a + factor * b, which the caller knows to be below `bound`, or wants modulo the words that hold `bound`.

    UMAAL keeps the carry in a register, so this chain can run beside one on the carry flag.
    """

    def words() -> Iterator[Value]:
        carry: list[Value] = []
        for i in range(code.words_below(bound)):
            addends = [a.word_or_zero(i), *carry]
            word, high = code.multiply_add(f"{name}[{i}]", factor, b.word_or_zero(i), addends)
            carry = [high]
            yield word

    return claimed(code, on_demand(code, name, bound, words()))


def add_beside(code: Code, name: str, a: Number, b: Number, times: int = 1) -> Number:
    """a + times * b, leaving the carry flag alone."""
    return add_multiple(code, name, a, code.constant(times, str(times)), b, a.bound + times * (b.bound - 1))


def wrapping_subtract(code: Code, name: str, a: Number, b: Number, size: int) -> Number:
    """a - b in two's complement, on the carry flag. The word after the first `size` is 1 for a borrow, else 0."""

    def words() -> Iterator[Value]:
        carry = None
        for i in range(size):
            word, carry = code.subtract(f"{name}[{i}]", a.word_or_zero(i), b.word_or_zero(i), carry)
            yield word
        assert carry
        mask = code.compute("save_carry", "-borrow", carry)
        yield code.compute("and", "borrow", mask, immediate=1)

    return on_demand(code, name, code.target.word**size, words())


def subtract_from(code: Code, name: str, minuend: int, minuend_name: str, b: Number) -> Number:
    """A constant minus b, which cannot be negative."""
    if b.bound - 1 > minuend:
        raise OverflowError(f"{name} can be negative")
    a = constant(code, minuend_name, minuend)
    return claimed(code, replace(wrapping_subtract(code, name, a, b, len(a)), bound=minuend + 1))


def multiple_covering(p: int, number: Number) -> int:
    """Return the least k such that kp - `number` cannot be negative."""
    return -(-(number.bound - 1) // p)


def subtract_lazily(code: Code, name: str, a: Number, b: Number, p: int) -> Number:
    """a - b + kp, for the least k that keeps it from being negative."""
    k = multiple_covering(p, b)
    bound = a.bound + k * p
    difference = wrapping_subtract(code, name, a, b, code.words_below(bound))
    if code.resident:  # most of p's words are then at hand
        return add_multiple(code, name, difference, code.constant(k, str(k)), constant(code, "p", p), bound)
    return add_multiple(code, name, difference, code.constant(1, "1"), constant(code, f"{k}p", k * p), bound)


def subtract_modulo(code: Code, name: str, a: Number, b: Number, modulus: Number) -> Number:
    """a - b, plus the constant `modulus` if that is negative. Needs -modulus <= a - b < modulus."""
    size = max(len(a), len(b))
    difference = claimed(code, wrapping_subtract(code, name, a, b, size), Form.DIFFERENCE)
    return add_multiple(code, name, difference, difference.word(size), modulus, modulus.bound - 1)


def reduce_below(code: Code, number: Number, p: int, multiple: int) -> Number:
    """`number` modulo p, below `multiple` * p, by as many conditional subtractions as its bound calls for."""
    while number.bound > multiple * p:
        k = max(multiple, -(-number.bound // (2 * p)))
        modulus = constant(code, f"{k}p" if k > 1 else "p", k * p)
        number = subtract_modulo(code, number.name, number, modulus, modulus)
    return number


def bound_of(factors: Sequence[tuple[Number, Number]], addends: Sequence[Number]) -> int:
    """Of a sum of products."""
    return sum((a.bound - 1) * (b.bound - 1) for a, b in factors) + sum(addend.bound - 1 for addend in addends) + 1
