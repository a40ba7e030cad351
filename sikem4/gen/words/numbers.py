"""Multi-word integers with proven bounds, and the sums and differences of them.

A number yields its words on demand, so a sum that feeds a product is formed while the product loads it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import chain, count, islice, repeat

from sikem4.gen.compiler.ir import Address, Code, Value
from sikem4.gen.words.polynomials import Polynomial
from sikem4.model.field import to_words


@dataclass(frozen=True, eq=False)
class Number:
    """An integer from 0 up to, but not including, `bound`. That decides its length, and which carries cannot occur."""

    code: Code
    name: str
    bound: int
    word: Callable[[int], Value]
    equals: Polynomial | None = None  # in earlier numbers
    address: Address | None = None  # if it lies in memory

    def __len__(self) -> int:
        return self.code.words_below(self.bound) if self.most else 0

    @property
    def most(self) -> int:
        return self.bound - 1

    @cached_property
    def value(self) -> Polynomial:
        return self.equals or Polynomial.unknown(self.bound)

    @cached_property
    def zero_words(self) -> frozenset[int]:
        words = _words_of(self.code, self.most) if self.value.is_constant else ()
        return frozenset(index for index, word in enumerate(words) if not word)

    @property
    def words(self) -> list[Value]:
        return [self.word(index) for index in range(len(self))]

    def word_or_zero(self, index: int) -> Value:
        return self.word(index) if index < len(self) else self.code.constant(0)

    def split(self, count: int) -> tuple["Number", "Number"]:
        """Its lowest `count` words, and the others."""
        high, low = divmod(self.most, size := self.code.target.word**count)
        lower = Number(self.code, f"{self.name}.lo", size if high else self.bound, self.word)
        upper = Number(self.code, f"{self.name}.hi", high + 1, lambda index: self.word(count + index))
        if self.value.is_constant:
            return replace(lower, bound=low + 1, equals=Polynomial.of(low)), replace(upper, equals=Polynomial.of(high))
        return lower, upper


@dataclass(frozen=True)
class Destination:
    """Where a result goes: `words` words in memory that must hold less than `bound`."""

    code: Code
    name: str
    address: Address
    words: int
    bound: int

    def put(self, index: int, word: Value, *, early: bool = False) -> None:
        address = self.address + self.code.target.word_bits // 8 * index
        self.code.store(f"{self.name}[{index}]", word, address, early=early)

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

    def put(self, index: int, word: Value, *, early: bool = False) -> None:
        self._known[index] = word
        if len(self._known) == self.words:
            self.when_whole()

    def admit(self, bound: int) -> None:
        self.bound = bound

    @cached_property
    def number(self) -> Number:
        return Number(self.code, self.name, self.bound, self._known.__getitem__)


Sink = Destination | Kept


def padded(code: Code, words: Iterable[Value], size: int | None = None) -> Iterator[Value]:
    """`size` words, or words without end, with zeros after the given ones."""
    return islice(chain(words, repeat(code.constant(0))), size)


def from_words(code: Code, name: str, words: Iterable[Value], most: int, equals: Polynomial | None = None) -> Number:
    """As many of `words`, now, as the lesser of the two bounds takes."""
    taken: list[Value] = []
    number = Number(code, name, min(most, equals.most if equals else most) + 1, taken.__getitem__, equals)
    taken += padded(code, words, len(number))
    return number


def in_memory(code: Code, name: str, address: Address, bound: int) -> Number:
    """Unless the target reads words in place, each is loaded anew whenever it is asked for."""

    def word(index: int) -> Value:
        return code.load(f"{name}[{index}]", address + code.target.word_bits // 8 * index)

    return Number(code, name, bound, cache(word) if code.target.reads_in_place else word, address=address)


def held(number: Number) -> Number:
    """`number`, with each word read from memory once at most."""
    return Number(number.code, number.name, number.bound, cache(number.word), number.value)


def _words_of(code: Code, value: int) -> list[int]:
    return to_words(value, code.words_below(value + 1), code.target.word_bits)


def constant(code: Code, name: str, value: int) -> Number:
    words = _words_of(code, value)
    names = [f"{name}[{i}]" if words.count(word) == 1 else f"{word:#x}" for i, word in enumerate(words)]
    return Number(code, name, value + 1, lambda i: code.constant(words[i], names[i]), Polynomial.of(value))


def on_demand(code: Code, name: str, bound: int, words: Iterator[Value]) -> Number:
    """A number whose words are computed in order, no sooner than they are needed."""
    known: list[Value] = []

    def word(index: int) -> Value:
        while len(known) <= index:
            known.append(next(words))
        return known[index]

    return Number(code, name, bound, word)


def computed(number: Number) -> Number:
    """`number`, with all its words computed now."""
    return replace(number, word=number.words.__getitem__, address=None)


@dataclass
class Chain:
    """The words of one sum or difference, on the carry flag. Zeros cost nothing until there is a carry."""

    code: Code
    sign: str
    carry: Value | None = None

    def word(self, name: str, x: Value, y: Value) -> Value:
        if self.sign == "+" and x.constant == 0 and y.constant is None:
            x, y = y, x
        if self.carry or y.constant != 0:
            x, self.carry = self.code.sum(name, x, self.sign, y, self.carry)
        return x

    def words(self, name: str, xs: Iterable[Value], ys: Iterable[Value], first: int = 0) -> Iterator[Value]:
        """Without end, each when it is asked for."""
        for index, x, y in zip(count(first), padded(self.code, xs), padded(self.code, ys)):
            yield self.word(f"{name}[{index}]", x, y)


def each_word(number: Number) -> Iterator[Value]:
    return map(number.word, range(len(number)))


def add(code: Code, name: str, a: Number, b: Number) -> Number:
    """a + b, on the carry flag."""
    a, b = [held(a)] * 2 if a is b else (a, b)
    return on_demand(code, name, a.bound + b.most, Chain(code, "+").words(name, each_word(a), each_word(b)))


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

    return on_demand(code, name, bound, words())


def add_beside(code: Code, name: str, a: Number, b: Number, times: int = 1) -> Number:
    """a + times * b, leaving the carry flag alone."""
    return add_multiple(code, name, a, code.constant(times, str(times)), b, a.bound + times * (b.bound - 1))


def wrapping_subtract(code: Code, name: str, a: Number, b: Number, size: int) -> Number:
    """a - b in two's complement, on the carry flag. The word after the first `size` is 1 for a borrow, else 0."""

    def words() -> Iterator[Value]:
        difference = Chain(code, "-")
        yield from islice(difference.words(name, each_word(a), each_word(b)), size)
        yield code.compute("and", "borrow", code.compute("sbc", "-borrow", None, None, difference.carry), 1)

    return on_demand(code, name, code.target.word**size, words())


def subtract_from(code: Code, name: str, minuend: int, minuend_name: str, b: Number) -> Number:
    """A constant minus b, which cannot be negative."""
    if b.bound - 1 > minuend:
        raise OverflowError(f"{name} can be negative")
    a = constant(code, minuend_name, minuend)
    return replace(wrapping_subtract(code, name, a, b, len(a)), bound=minuend + 1)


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
    difference = wrapping_subtract(code, name, a, b, size)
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
    return sum(a.most * b.most for a, b in factors) + sum(addend.most for addend in addends) + 1
