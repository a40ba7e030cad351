"""Integers of several words, and the carry chains that add and multiply them.

Each integer knows its largest value. That decides how many words it has, and so which carries cannot occur.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from sikem4.gen.isa.x86_64.code import Address, Code, Op, Value
from sikem4.model.field import to_words, word_count

BITS = 64
WORD = 1 << BITS
_CLEAR = "xor {0:half}, {0:half}"  # and both flags


def words_for(largest: int) -> int:
    return word_count(largest + 1, BITS)


@dataclass(frozen=True)
class Integer:
    name: str
    words: Sequence[Value]
    largest: int

    def at_most(self, largest: int) -> "Integer":
        """The same integer, for a caller who knows more than intervals show."""
        return Integer(self.name, self.words[: words_for(largest)], min(largest, self.largest))

    def named(self, name: str) -> "Integer":
        return replace(self, name=name)

    def low(self, count: int) -> "Integer":
        return Integer(self.name, self.words[:count], min(self.largest, WORD**count - 1))

    def high(self, count: int) -> "Integer":
        return Integer(self.name, self.words[count:], self.largest // WORD**count)


def in_memory(name: str, address: Address, count: int, largest: int) -> Integer:
    return Integer(name, [Value(f"{name}[{i}]", address + 8 * i) for i in range(count)], largest)


class Chains(Code):
    def constant(self, name: str, value: int) -> Integer:
        count = words_for(value)
        return in_memory(name, self.table(name, to_words(value, count, BITS)), count, value)

    def put(self, address: Address, name: str, words: Iterable[Value]) -> None:
        """Store each word as soon as `words` yields it."""
        for i, word in enumerate(words):
            self.store("mov {0}, {1}", address + 8 * i, word, f"{name}[{i}]")

    def zero(self, name: str) -> Value:
        """Leaves the flags as they are."""
        return self.make("mov {0:half}, 0", name)

    def padded(self, a: Integer, count: int) -> list[Value]:
        return [*a.words, *(self.zero(f"{a.name}[{i}]") for i in range(len(a.words), count))]

    def chain(self, name: str, a: Integer, sign: str, b: Integer, count: int) -> Iterator[Value]:
        """Yield `count` words of a + b or a - b, emitting each when it is asked for."""
        first, rest = ("add", "adc") if sign == "+" else ("sub", "sbb")
        for i in range(count):
            mnemonic, word = rest if i else first, f"{name}[{i}]"
            left = a.words[i] if i < len(a.words) else self.zero(word)
            if i < len(b.words):
                yield self.update(mnemonic + " {0}, {2}", word, left, b.words[i], commutes=sign == "+")
            else:
                yield self.update(mnemonic + " {0}, 0", word, left)

    def add(self, name: str, a: Integer, b: Integer) -> Integer:
        a, b = sorted((a, b), key=lambda integer: -len(integer.words))
        largest = a.largest + b.largest
        return Integer(name, list(self.chain(name, a, "+", b, words_for(largest))), largest)

    def subtract(self, name: str, a: Integer, b: Integer) -> Integer:
        """a - b, which must not be negative."""
        return Integer(name, list(self.chain(name, a, "-", b, words_for(a.largest))), a.largest)

    def reduce_once(self, a: Integer, modulus: Integer) -> Integer:
        """a, less `modulus` unless that is negative."""
        self.heading(f"{a.name} -= {modulus.name}, unless that is negative")
        largest = max(a.largest - modulus.largest, modulus.largest - 1)
        lower = list(self.chain(f"lower {a.name}", a, "-", modulus, len(a.words)))[: words_for(largest)]
        words = [self.update("cmovnc {0}, {2}", old.name, old, new) for old, new in zip(a.words, lower, strict=False)]
        return Integer(a.name, words, largest)

    def subtract_modulo(self, name: str, a: Integer, b: Integer, modulus: Integer) -> Iterator[Value]:
        """Yield the words of a - b, plus `modulus` if that is negative."""
        count = len(modulus.words)
        difference = replace(a, words=list(self.chain(name, a, "-", b, count)))
        self.heading(f"{name} += {modulus.name}, if it is negative")
        masked = [self.update("cmovc {0}, {2}", word.name, self.zero(word.name), word) for word in modulus.words]
        return self.chain(name, difference, "+", replace(modulus, words=masked), count)

    def add_row(self, total: Integer, at: int, row: Integer, multiplier: Value, most: int = WORD - 1) -> Integer:
        """total + row * multiplier, shifted up by `at` words, for a multiplier of `most` at most."""
        largest = total.largest + row.largest * most * WORD**at
        self._set_multiplier(multiplier)
        add = self._one_chain if len(total.words) <= at or len(row.words) == 1 else self._two_chains
        return Integer(total.name, add(total, at, row, words_for(largest)), largest)

    def double_and_add_squares(self, total: Integer, a: Integer) -> Integer:
        """a^2, from the sum of the products of its different words."""
        words = self.padded(total, 2 * len(a.words))
        self.make(_CLEAR, "flags")
        for i, word in enumerate(a.words):
            self._set_multiplier(word)
            for at, half in enumerate(self._multiply(word, total.name, 2 * i), 2 * i):
                doubled = self.update("adcx {0}, {0}", half.name, words[at])
                words[at] = self.update("adox {0}, {2}", half.name, doubled, half)
        return Integer(total.name, words, a.largest**2)

    def _set_multiplier(self, word: Value) -> None:
        self.steps.append(Op("mov rdx, {0}", (), (word,), note=word.name))

    def _multiply(self, word: Value, name: str, at: int) -> tuple[Value, Value]:
        low, high = Value(f"{name}[{at}]"), Value(f"{name}[{at + 1}]")
        self.steps.append(Op("mulx {0}, {1}, {2}", (high, low), (word,), note=word.name))
        return low, high

    def _one_chain(self, total: Integer, at: int, row: Integer, count: int) -> list[Value]:
        """For a first row, or a row of one word: no word has more than two terms."""
        terms = [[word] for word in total.words] + [[] for _ in range(len(total.words), count + 1)]
        words, carries = list(total.words[:at]), False
        for i in range(at, count):
            if i - at < len(row.words):
                low, high = self._multiply(row.words[i - at], total.name, i)
                terms[i].append(low)
                terms[i + 1].append(high)
            name = f"{total.name}[{i}]"
            if len(terms[i]) == 2:
                words.append(self.update(("adc" if carries else "add") + " {0}, {2}", name, *terms[i], commutes=True))
                carries = True
            else:
                word = terms[i][0] if terms[i] else self.zero(name)
                words.append(self.update("adc {0}, 0", name, word) if carries else word)
        return words

    def _two_chains(self, total: Integer, at: int, row: Integer, count: int) -> list[Value]:
        """Low halves ride on the carry flag, and high halves on the overflow flag."""
        words = [*total.words, *(self.make(_CLEAR, f"{total.name}[{i}]") for i in range(len(total.words), count))]
        top = at + len(row.words)
        if len(words) == len(total.words):
            self.make(_CLEAR, "flags")
        for i, word in enumerate(row.words, at):
            low, high = self._multiply(word, total.name, i)
            words[i] = self.update("adcx {0}, {2}", low.name, words[i], low, commutes=True)
            if i + 1 < count:
                words[i + 1] = self.update("adox {0}, {2}", high.name, words[i + 1], high, commutes=True)
        for i in range(top + 1, count):
            words[i] = self.update("adox {0}, {2}", words[i].name, words[i], self.zero("0"))
        for i in range(top, count):
            words[i] = self.update("adc {0}, 0", words[i].name, words[i])
        return words
