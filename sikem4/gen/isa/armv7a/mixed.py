"""ARMv7-A with UMAAL and NEON at once (Seo, Liu, Longa and Hu): each unit takes a part of every large product."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from sikem4.gen.compiler.ir import Address, Place, Value
from sikem4.gen.isa.armv7a import opcodes as op
from sikem4.gen.isa.armv7a.target import NARROW
from sikem4.gen.isa.cortex_a.integers import ArmIntegers, Multiplier
from sikem4.gen.words.integers import exactly
from sikem4.gen.words.numbers import Chain, Number, padded

_ROW = 4  # words that UMAAL keeps in registers while the other operand streams past
_COLUMNS = 4  # that NEON sums at a time
_NEON_FROM = 7  # words; below that, moving them costs more than it saves


class UmaalAndNeon(ArmIntegers):
    karatsuba_from = 17

    @property
    def multipliers(self) -> Sequence[Multiplier]:
        return self._with_neon, self._with_neon, self._with_umaal

    def schoolbook(self, name: str, x: Number, y: Number, addend: Number) -> Number:
        """UMAAL takes the low words of x, which can carry the addend along, and NEON the others."""
        if min(len(x), len(y)) < _NEON_FROM:
            return self._with_umaal(name, x, y, addend)
        count = 2 * len(x) // 5
        low, high = x.split(count)
        upper, lower = self._with_neon(f"{name}.hi", high, y, self.zero), self._with_umaal(f"{name}.lo", low, y, addend)
        self.code.heading = f"{name} = {lower.name} + {upper.name} W^{count}"
        words = chain(lower.words[:count], Chain(self.code, "+").words(name, lower.words[count:], upper.words, count))
        return self.number(name, words, *exactly([(x, y)], addend))

    def unless_borrow(self, olds: Iterable[Value], news: Iterable[Value]) -> Iterator[Value]:
        return (self.code.compute(op.MOVCC, old.name, new, old) for old, new in zip(olds, news, strict=True))

    def _with_umaal(self, name: str, x: Number, y: Number, addend: Number) -> Number:
        self.code.heading = f"UMAAL: {name} = {x.name} {y.name}" + f" + {addend.name}" * bool(addend)
        words, rows = list(padded(self.code, addend.words, len(y))), -(-len(x) // _ROW)
        for row in range(rows):
            first, end = row * len(x) // rows, (row + 1) * len(x) // rows
            window = [self.code.constant(0)] * (end - first)
            for step, streamed in enumerate(y.words, first):
                carry = words[step]
                for index, cached in enumerate(x.words[first:end]):
                    window[index], carry = self._umaal(name, step + index, (window[index], carry), cached, streamed)
                words[step], *window = *window, carry
            words += window
        return self.number(name, words, *exactly([(x, y)], addend))

    def _umaal(self, name: str, at: int, terms: Sequence[Value], x: Value, y: Value) -> Iterable[Value]:
        """The two words of xy plus both terms."""
        addends = [term for term in terms if term.constant != 0]
        if 0 in (x.constant, y.constant) and len(addends) < 2:
            return padded(self.code, addends, 2)
        low, high = self.code.multiply_add(f"{name}[{at}]", x, y, addends)
        high.name = f"{name}[{at + 1}]"
        return low, high

    def _with_neon(self, name: str, x: Number, y: Number, addend: Number) -> Number:
        """The lanes take the halves of a word of x. Their products have 48 bits, so a column's sum cannot overflow."""
        assert not addend
        code, size = self.code, len(x) + len(y)
        code.heading = f"NEON: {name} = {x.name} {y.name}"
        halves = [it for pair in self._vectors(x.words) for it in self._halves(pair)][: len(x)]
        scalars = self._vectors(y.words)
        places = [Address(Value(f"{name}[{i}]", Place.STACK, NARROW)) for i in range(-(-size // 2))]
        columns: list[Value] = []
        for first in range(0, size, _COLUMNS):
            block: dict[int, Value] = {}
            for j in range(len(y)):
                for k in range(max(first, j), min(first + _COLUMNS, j + len(x))):
                    total, note = [block[k]] if k in block else [], f"{name}[{k}] += {x.name}[{k - j}] * {y.name}[{j}]"
                    opcode = op.LONG_PRODUCTS["vmlal.u32" if total else "vmull.u32", True]
                    factors = halves[k - j], scalars[j // 2], str(j % 2)
                    block[k] = code.compute(opcode, f"{name}[{k}]", *total, *factors, note=note)
            for k in range(first, min(first + _COLUMNS, size)):
                column = block.get(k) or code.compute(op.VMOV_I64, f"{name}[{k}]", 0)
                columns.append(self._carried(column, columns[-1] if columns else None))
                if k % 2 or k + 1 == size:
                    self._store(columns[k - k % 2 :], places[k // 2])
        words = (code.load(f"{name}[{k}]", places[k // 2] + 4 * (k % 2)) for k in range(size))
        return self.number(name, words, *exactly([(x, y)], addend))

    def _carried(self, column: Value, below: Value | None) -> Value:
        """Carry through both halves of a column. Its word is then in its low half, and its carry in the high one."""
        code, name = self.code, column.name
        if below:
            note = f"the carry into {name}"
            column = code.compute(op.VSRA_U64, name, column, below, 16, note=note, halves={"d": 0, "m": 1})
        column = code.compute(op.VSRA_U64, name, column, column, 16, note="and its high half", halves={"d": 1, "m": 0})
        return code.compute(op.VSLI_32, name, column, column, 16, halves={"d": 0, "m": 1})

    def _store(self, columns: Sequence[Value], place: Address) -> None:
        """The words of two columns go together."""
        note, pair = ", ".join(column.name for column in columns), columns[0]
        if columns[1:]:
            pair = self.code.compute(op.VSLI_64, note, *columns, 32, halves={"d": 0, "m": 0})
        self.code.emit(op.VSTR, [place], [pair], note, {"n": 0})

    def _vectors(self, words: Sequence[Value]) -> list[Value]:
        """Two words to a vector, straight from memory if they lie there side by side."""
        return [
            self.code.load(f"{low.name}, {high.name}", low.home, NARROW)
            if low.home and high.home == low.home + 4
            else self.code.compute(op.VMOV_WORDS, f"{low.name}, {high.name}", low, high)
            for low, high in zip(words[::2], [*words[1::2], words[-1]], strict=False)
        ]

    def _halves(self, pair: Value) -> list[Value]:
        halves, zero = [Value(pair.name, kind=NARROW) for _ in range(2)], self.code.compute(op.VMOV_I32, "0", 0)
        self.code.emit(op.VZIP, halves, [pair, zero], f"the halves of {pair.name}")
        return halves
