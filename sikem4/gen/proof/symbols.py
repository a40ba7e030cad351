"""The algebra on symbols. Running a routine on it leaves a graph of variables, each with its equation and its range."""

import math
from dataclasses import dataclass
from typing import Any

from sikem4.errors import UserError
from sikem4.gen.compiler.opcodes import Algebra
from sikem4.gen.proof.extremes import Range, extremes, interval
from sikem4.gen.proof.polynomial import Polynomial, Terms, Value, variable


class ProofError(UserError):
    """The kernel may overflow, or may compute something else than its contract says."""


@dataclass(frozen=True, slots=True)
class Split:
    """value = low + 2^bits high, where low is from 0 to 2^bits - 1."""

    value: Polynomial
    bits: int
    low: int
    high: int
    place: str  # in the listing


@dataclass(frozen=True, slots=True)
class Choice:
    """A variable that equals `cases[bit]`."""

    bit: int
    cases: tuple[Polynomial, Polynomial]


class Symbols(Algebra):
    """A variable is greater than those that it is made of. One without an origin is only known to be in its range."""

    def __init__(self) -> None:
        self.ranges: dict[int, Range] = {}
        self.origins: dict[int, Split | Choice] = {}
        self.place = ""  # of the instruction at hand
        self.doubts: dict[int, str] = {}  # for the message: why little is known of a variable
        self._splits: dict[tuple[Polynomial, int], Split] = {}

    def new(self, least: int, most: int) -> int:
        number = len(self.ranges)
        self.ranges[number] = least, most
        return number

    def unknown(self, bits: int, doubt: str) -> Polynomial:
        number = self.new(0, (1 << bits) - 1)
        self.doubts[number] = f"{self.place} {doubt}"
        return variable(number)

    def split(self, x: Value, bits: int) -> tuple[Value, Value]:
        return self._divided(x, bits, is_word=True)

    def unsigned(self, x: Value, bits: int) -> Value:
        return self._divided(x, bits)[0]

    def shifted(self, x: Value, bits: int) -> Value:
        return self._divided(x, bits)[1]

    def known(self, x: Value) -> int:
        if not isinstance(value := _plain(x), int):
            raise ProofError("this needs a value that does not depend on the operands")
        return value

    def choose(self, bit: Value, if_set: Value, if_clear: Value) -> Any:
        if isinstance(bit := _plain(bit), int):
            return super().choose(bit, if_set, if_clear)
        cases = Polynomial.of(if_clear), Polynomial.of(if_set)
        if (cases[1] - cases[0]).is_constant:
            return _plain(cases[0] + bit * (cases[1] - cases[0]))
        if not (selector := self._on_one_bit(bit)):
            raise ProofError("this chooses by more than one carry")
        number, *values = selector
        common = math.gcd(*cases[0].terms.values(), *cases[1].terms.values())  # which makes a mask a multiple of a bit
        first, second = (Polynomial({it: c // common for it, c in cases[value].terms.items()}) for value in values)
        ends = *interval(first.terms, self.ranges), *interval(second.terms, self.ranges)
        self.origins[result := self.new(min(ends), max(ends))] = Choice(number, (first, second))
        return variable(result) * common

    def bitwise_and(self, x: Value, y: Value, bits: int) -> Any:
        x, y, ones = _plain(x), _plain(y), (1 << bits) - 1
        if isinstance(x, int) and isinstance(y, int):
            return super().bitwise_and(x, y, bits)
        for word, mask in ((x, y), (y, x)):
            if (bit := self._of_mask(mask, bits)) is not None:
                return self.choose(bit, self.unsigned(word, bits), 0)
        word, mask = (y, x) if isinstance(x, int) else (x, y)
        if isinstance(mask, int):
            kept, cleared = mask & ones, ~mask & ones
            if not kept & kept + 1:
                return self.unsigned(word, kept.bit_length())
            if not cleared & cleared + 1:
                rest = Polynomial.of(self.unsigned(word, bits) - self.unsigned(word, cleared.bit_length()))
                least, most = interval(rest.terms, self.ranges)
                return rest if least >= 0 else variable(self._split(rest, bits, 0, min(most, kept)).low)
        return self.unknown(bits, "combines bits in a way that has no rule")

    def bitwise_or(self, x: Value, y: Value, bits: int) -> Any:
        x, y = self.unsigned(x, bits), self.unsigned(y, bits)
        if isinstance(x, int) and isinstance(y, int):
            return super().bitwise_or(x, y, bits)
        for low, high in ((x, y), (y, x)):
            above = 1 << interval(Polynomial.of(low).terms, self.ranges)[1].bit_length()
            if all(c % above == 0 for c in Polynomial.of(high).terms.values()):
                return x + y
        return self.unknown(bits, "combines bits that may overlap")

    def bitwise_xor(self, x: Value, y: Value, bits: int) -> Any:
        if isinstance(x, int) and isinstance(y, int):
            return super().bitwise_xor(x, y, bits)
        if x == y:
            return 0
        for word, mask in ((x, y), (y, x)):
            if (bit := self._of_mask(_plain(mask), bits)) is not None:
                word = self.unsigned(word, bits)
                return self.choose(bit, (1 << bits) - 1 - word, word)
        return self.unknown(bits, "combines bits in a way that has no rule")

    def _on_one_bit(self, x: Polynomial) -> tuple[int, int, int] | None:
        """The only variable of x, if that is a bit, and what x is if it is clear and if it is set."""
        if len(x.terms) == 1 + (() in x.terms) and len(monomial := max(x.terms)) == 1:
            base = x.terms.get((), 0)
            if self.ranges[monomial[0]] == (0, 1):
                return monomial[0], base, base + x.terms[monomial]
        return None

    def _of_mask(self, x: Value, bits: int) -> Value | None:
        """1 where x is all ones and 0 where it is zero, if it can be nothing else."""
        masks = {0: 0, (1 << bits) - 1: 1}
        if isinstance(x, int):
            return masks.get(x)
        if (found := self._on_one_bit(x)) and {found[1], found[2]} == masks.keys():
            return _between(found[0], masks[found[1]], masks[found[2]])
        return None

    def _divided(self, x: Value, bits: int, *, is_word: bool = False) -> tuple[Value, Value]:
        """A sum that `is_word` gets a variable even if it cannot carry, since it may be the top of a number."""
        if isinstance(x, int):
            return super().unsigned(x, bits), super().shifted(x, bits)
        mask = (1 << bits) - 1
        whole = {monomial: c >> bits for monomial, c in x.terms.items() if monomial and not c & mask}
        if whole:
            low, high = self._divided(x - Polynomial(whole) * (mask + 1), bits, is_word=is_word)
            return low, Polynomial(whole) + high
        cancels = is_word and any(c < 0 and len(monomial) > 1 for monomial, c in x.terms.items())
        least, most = (extremes if cancels else interval)(x.terms, self.ranges)
        high = least >> bits
        if high == most >> bits and not (is_word and sum(map(len, x.terms)) > 1):
            return _plain(x - (high << bits) if high else x), high
        if found := self._on_one_bit(x):
            bit, clear, raised = found
            return _between(bit, clear & mask, raised & mask), _between(bit, clear >> bits, raised >> bits)
        split = self._split(x, bits, least, most)
        if (known := self._low_bits(x, bits)) is not None:
            return known, variable(split.high)
        return variable(split.low), high if high == most >> bits else variable(split.high)

    def _low_bits(self, x: Polynomial, bits: int) -> Value | None:
        """Those of a word, where the sum that made it shows them. The lowest of y + y + carry is the carry."""
        if len(x.terms) > 1 or len(monomial := max(x.terms)) > 1 or x.terms[monomial] != 1:
            return None
        origin = self.origins.get(monomial[0])
        if not isinstance(origin, Split) or origin.low != monomial[0] or origin.bits <= bits:
            return None
        rest: Terms = {it: c for it, c in origin.value.terms.items() if c % (1 << bits)}
        least, most = interval(rest, self.ranges)
        return _plain(Polynomial(rest)) if least >> bits == most >> bits == 0 else None

    def _split(self, x: Polynomial, bits: int, least: int, most: int) -> Split:
        if not (split := self._splits.get((x, bits))):
            mask = (1 << bits) - 1
            low = self.new(least & mask, most & mask) if least >> bits == most >> bits else self.new(0, mask)
            split = Split(x, bits, low, self.new(least >> bits, most >> bits), self.place)
            self._splits[x, bits] = self.origins[split.low] = self.origins[split.high] = split
        return split


def _between(bit: int, clear: int, raised: int) -> Value:
    return _plain(Polynomial({(): clear, (bit,): raised - clear}))


def _plain(x: Value) -> Value:
    return x.terms.get((), 0) if isinstance(x, Polynomial) and x.is_constant else x
