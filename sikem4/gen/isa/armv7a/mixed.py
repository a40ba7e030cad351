"""ARMv7-A with UMAAL and NEON at once (Seo, Liu, Longa and Hu): each unit takes a part of every large product."""

from collections.abc import Sequence
from itertools import chain

from sikem4.gen.isa.cortex_a.code import Address, Area, Value
from sikem4.gen.isa.cortex_a.integers import ZERO, Integer, Integers, Pair, Word, padded
from sikem4.gen.isa.cortex_a.isa import Bank

_ROW = 4  # words that UMAAL keeps in registers while the other operand streams past
_COLUMNS = 4  # that NEON sums at a time
_NEON_FROM = 7  # words; below that, moving them costs more than it saves


class UmaalAndNeon(Integers):
    zero = "#0"
    karatsuba_from = 17

    def three_products(self, pairs: dict[str, Pair]) -> list[Integer]:
        units = self._with_neon, self._with_neon, self._with_umaal
        return [unit(name, *pair) for unit, (name, pair) in zip(units, pairs.items(), strict=True)]

    def schoolbook(self, name: str, x: Integer, y: Integer, addend: Integer = ZERO) -> Integer:
        """UMAAL takes the low words of x, which can carry the addend along, and NEON the others."""
        if min(len(x), len(y)) < _NEON_FROM:
            return self._with_umaal(name, x, y, addend)
        count = 2 * len(x) // 5
        low, high = self.split(x, count)
        upper, lower = self._with_neon(f"{name}.hi", high, y), self._with_umaal(f"{name}.lo", low, y, addend)
        self.code.step = f"{name} = {lower.name} + {upper.name} W^{count}"
        words = chain(lower.words[:count], self.carries(name, lower.words[count:], "+", upper.words, count))
        return self.integer(name, words, x.most * y.most + addend.most)

    def unless_borrow(self, old: Value, new: Value) -> Value:
        chosen = self.code.copy(new, old.name)
        self.code.emit("movcc {0}, {1}", chosen, old, note=old.name)
        return chosen

    def _with_umaal(self, name: str, x: Integer, y: Integer, addend: Integer = ZERO) -> Integer:
        self.code.step = f"UMAAL: {name} = {x.name} {y.name}" + f" + {addend.name}" * bool(addend.words)
        words, rows = list(padded(addend.words, len(y))), -(-len(x) // _ROW)
        for row in range(rows):
            first, end = row * len(x) // rows, (row + 1) * len(x) // rows
            window: list[Word] = [None] * (end - first)
            for step, streamed in enumerate(y.words, first):
                carry = words[step]
                for index, cached in enumerate(x.words[first:end]):
                    window[index], carry = self._umaal(name, step + index, (window[index], carry), cached, streamed)
                words[step], *window = *window, carry
            words += window
        return self.integer(name, words, x.most * y.most + addend.most)

    def _umaal(self, name: str, at: int, terms: tuple[Word, Word], x: Word, y: Word) -> tuple[Word, Word]:
        """The two words of xy plus both terms."""
        names = f"{name}[{at}]", f"{name}[{at + 1}]"
        if not (x and y) and not all(terms):
            return terms[0] or terms[1], None
        if any(terms):
            mnemonic = "umaal"
            low, high = (self.code.copy(self.in_register(it), called) for it, called in zip(terms, names, strict=True))
        else:
            mnemonic, low, high = "umull", Value(Bank.WORD, names[0]), Value(Bank.WORD, names[1])
        x, y = self.in_register(x), self.in_register(y)
        self.code.emit(mnemonic + " {0}, {1}, {2}, {3}", low, high, x, y, note=f"{names[0]} += {x.name} * {y.name}")
        return low, high

    def _with_neon(self, name: str, x: Integer, y: Integer) -> Integer:
        """The lanes take the halves of a word of x. Their products have 48 bits, so a column's sum cannot overflow."""
        code, size = self.code, len(x) + len(y)
        code.step = f"NEON: {name} = {x.name} {y.name}"
        halves = [it for pair in self._vectors(x.words) for it in self._halves(pair)][: len(x)]
        scalars = self._vectors(y.words)
        result = Area(8 * -(-size // 2))
        columns: list[Value] = []
        for first in range(0, size, _COLUMNS):
            block: dict[int, Value] = {}
            for j in range(len(y)):
                for k in range(max(first, j), min(first + _COLUMNS, j + len(x))):
                    template = f"{'vmlal' if k in block else 'vmull'}.u32 {{0}}, {{1}}, {{2}}[{j % 2}]"
                    total = block.setdefault(k, Value(Bank.WIDE, f"{name}[{k}]"))
                    note = f"{total.name} += {x.name}[{k - j}] * {y.name}[{j}]"
                    code.emit(template, total, halves[k - j], scalars[j // 2], note=note)
            for k in range(first, min(first + _COLUMNS, size)):
                columns.append(block.get(k) or code.new(Bank.WIDE, f"{name}[{k}]", "vmov.i64 {0}, #0"))
                self._finish(columns, Address(result, 8 * (k // 2)), last=k + 1 == size)
        words = (Value(Bank.WORD, f"{name}[{k}]", Address(result, 4 * k)) for k in range(size))
        return self.integer(name, words, x.most * y.most)

    def _finish(self, columns: Sequence[Value], place: Address, *, last: bool) -> None:
        """Carry through both halves of the newest column, and store its word together with a neighbour."""
        code, column = self.code, columns[-1]
        if columns[:-1]:
            code.emit("vsra.u64 {0.low}, {1.high}, #16", column, columns[-2], note=f"the carry into {column.name}")
        code.emit("vsra.u64 {0.high}, {0.low}, #16", column, note="and into its high half")
        code.emit("vsli.32 {0.low}, {0.high}, #16", column, note=column.name)
        if len(columns) % 2 == 0:
            note = f"{columns[-2].name}, {column.name}"
            code.emit("vsli.64 {0.low}, {1.low}, #32", columns[-2], column, note=note)
            code.emit("vstr {0.low}, {at}", columns[-2], note=note, address=place)
        elif last:
            code.emit("vstr {0.low}, {at}", column, note=column.name, address=place)

    def _vectors(self, words: Sequence[Word]) -> list[Value]:
        """Two words to a vector, straight from memory if they lie there side by side."""
        vectors = []
        for low, high in zip(words[::2], [*words[1::2], words[-1]], strict=False):
            low, high = self.in_register(low), self.in_register(high)
            name = f"{low.name}, {high.name}"
            if low.home and high.home == Address(low.home.area, low.home.offset + 4, low.home.pointer):
                vectors.append(Value(Bank.NARROW, name, low.home))
            else:
                vectors.append(self.code.new(Bank.NARROW, name, "vmov {0}, {1}, {2}", low, high))
        return vectors

    def _halves(self, pair: Value) -> tuple[Value, Value]:
        first, second = self.code.copy(pair), self.code.new(Bank.NARROW, pair.name, "vmov.i32 {0}, #0")
        self.code.emit("vzip.16 {0}, {1}", first, second, note=f"the halves of {pair.name}")
        return first, second
