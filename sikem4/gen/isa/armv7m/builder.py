"""The steps that kernels are made of."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import accumulate

from sikem4.gen.compiler.ir import Claim, Code, Form, Value
from sikem4.gen.field.contracts import Contract, Operand
from sikem4.gen.field.layout import Layout
from sikem4.gen.isa.armv7m import plans
from sikem4.gen.isa.armv7m.plans import Method, Plan, Shape
from sikem4.gen.isa.armv7m.target import WITH_FPU, WITHOUT_FPU
from sikem4.gen.words import numbers
from sikem4.gen.words.columns import Block, Columns
from sikem4.gen.words.numbers import Destination, Number, Sink
from sikem4.model.field import word_count

Factors = Sequence[tuple[Number, Number]]
Builds = Mapping[str, Callable[..., None]]  # each kernel's code, by the name of its contract


def by_name(*builds: Callable[..., None]) -> Builds:
    return {build.__name__: build for build in builds}


@dataclass
class Reduction:
    """A sum whose products are done. `finish` reduces it and writes the result."""

    finish: Callable[[], None]


class Builder:
    """One kernel's code under one plan. It records which fields of the plan were consulted."""

    def __init__(self, contract: Contract, plan: Plan, fpu: bool, private: bool = False) -> None:
        self.contract, self.layout = contract, contract.layout
        self.plan = plan
        self.code = Code(WITH_FPU if fpu else WITHOUT_FPU)
        self.varied = {"horizon", "soon", "zero_reach"}
        self.results = [part for result in contract.results for part in self._destinations(result)]
        self.operands = [part for operand in contract.operands for part in self._numbers(operand)]
        self.kept_on_stack: list[Number] = []  # streamed from there under any plan: the FPU cannot hold them all
        make = numbers.constant_in_fpu if plan.constants_in_fpu else numbers.constant
        make = numbers.resident_constant if private else make
        self._chooses_constants = not private
        self._moduli = [make(self.code, name, value) for name, value in self.layout.reduction_constants.items()]

    def reduction_constants(self) -> list[Number]:
        self.varied |= {"reduction", "front", *["constants_in_fpu"] * self._chooses_constants}
        return self._moduli

    @contextmanager
    def using(self, layout: Layout) -> Iterator[None]:
        """Within it, products have the R and the bounds of another layout with the same digits."""
        usual, self.layout = self.layout, layout
        yield
        self.layout = usual

    def _pointer_and_starts(self, operand: Operand) -> tuple[Value, list[int]]:
        pointer = self.code.argument(operand.name if operand.by_value else f"&{operand.name}")
        return pointer, [0, *accumulate(part.words for part in operand.parts)]

    def _destinations(self, result: Operand) -> list[Destination]:
        pointer, starts = self._pointer_and_starts(result)
        return [
            Destination(self.code, part.name, pointer, start, part.words, part.bound)
            for part, start in zip(result.parts, starts, strict=False)
        ]

    def _numbers(self, operand: Operand) -> list[Number]:
        pointer, starts = self._pointer_and_starts(operand)
        if operand.by_value:
            return [Number(self.code, operand.name, operand.parts[0].bound, lambda _: pointer)]
        return [
            numbers.in_memory(self.code, part.name, pointer, start, part.bound)
            for part, start in zip(operand.parts, starts, strict=False)
        ]

    def fitted(self, number: Number) -> Number:
        """`number` as it is if R has room for it, else reduced: this is what decides which sums stay lazy."""
        if len(number) <= self.layout.words:
            return number
        multiple = min(self.layout.headroom, 2)
        return numbers.computed(numbers.reduce_below(self.code, number, self.layout.p, multiple))

    def in_step(self, heading: str, *sums: Number) -> None:
        """Compute `sums` side by side, so that they share the loads of their operands."""
        self.code.heading = heading
        for index in range(max(map(len, sums))):
            for number in sums:
                if index < len(number):
                    number.word(index)

    def store_in_step(self, heading: str, *pairs: tuple[Sink, Number]) -> None:
        """Like `in_step`. A word is written only after all operands' words of its index were read."""
        self.code.heading = heading
        for destination, number in pairs:
            destination.admit(number.bound)
        for index in range(pairs[0][0].words):
            words = [number.word_or_zero(index) for _, number in pairs]
            for (destination, _), word in zip(pairs, words, strict=True):
                destination.put(index, word)

    def product(
        self, name: str, factors: Factors, into: Destination | None = None, addends: Sequence[Number] = ()
    ) -> Number:
        """The sum of `addends` and the products of `factors`, not reduced."""
        bound = bound_of(factors, addends)
        columns = Columns(self.code, name, into.words if into else word_count(bound), self.plan.front)
        if into:
            columns.on_finished = into.put  # whether it fits is for the proof, which sees what cancels
        for addend in addends:
            columns.add(addend)
        self.multiply(columns, factors)
        self.code.claims.append(Claim(Form.SUM, name, columns.size, columns.words.__getitem__))
        return Number(self.code, name, bound, columns.words.__getitem__)

    def reducing(self, name: str, into: Sink, bound: int) -> tuple[Columns, Number]:
        """A sum whose low words become a quotient, and whose high words, below `bound`, go `into` if they fit."""
        size = word_count(self.layout.radix)
        columns = Columns(self.code, name, size + word_count(bound), self.plan.front)
        quotient = Number(self.code, "q" if name == "t" else f"q.{name}", self.layout.radix, columns.words.__getitem__)

        def on_finished(column: int, word: Value) -> None:
            word.name = f"{quotient.name}[{column}]" if column < size else f"{into.name}[{column - size}]"
            if column >= size and bound <= into.bound:
                into.put(column - size, word)

        columns.on_finished = on_finished
        self.code.claims.append(Claim(Form.MONTGOMERY, name, columns.size, columns.words.__getitem__, size))
        return columns, quotient

    def montgomery(
        self, into: Destination, factors: Factors, addend: Number | None = None, below: int | None = None
    ) -> Reduction:
        """Begin t / R modulo p, for t = addend + the products of `factors`. Two equal factors are squared.

        `below` bounds t, if the contract does that better than the factors' own bounds.

        With p = -1 modulo a word, the quotient q that makes t + qp a multiple of R is just the low half of
        t + q(p + 1), and the high half is the result. The zero words of p + 1 cost nothing.
        """
        layout, size, addends = self.layout, self.layout.words, [addend] if addend else []
        bound = ((below or bound_of(factors, addends)) - 1 + (layout.radix - 1) * layout.p) // layout.radix + 1
        name = into.name.partition(".")[2] or "t"
        columns, quotient = self.reducing(name, into, bound)
        (p_plus_1,) = self.reduction_constants()
        blocks = []
        if self.writes_while_multiplying:
            columns.multiply_when_finishing(quotient, p_plus_1)
        else:
            blocks = plans.reduction_blocks(self.plan.reduction, quotient, p_plus_1, layout.zero_words)
            columns.expect(blocks)
        if addend:
            columns.add(addend)
        self.multiply(columns, factors)

        def finish() -> None:
            for block in blocks:
                columns.multiply(block)
            if bound <= into.bound:
                into.admit(bound)
            else:
                self.code.heading = f"R leaves too little room: bring {into.name} into range"
                result = Number(self.code, into.name, bound, columns.words[size:].__getitem__)
                reduced = numbers.reduce_below(self.code, result, layout.p, into.bound // layout.p)
                self.store_in_step(self.code.heading, (into, reduced))

        return Reduction(finish)

    @property
    def writes_while_multiplying(self) -> bool:
        """Whether `montgomery` may write its result before `finish`, and so overwrite an operand."""
        return self.plan.reduction.how is Method.COLUMNS

    def multiply(self, columns: Columns, factors: Factors) -> None:
        tiled = [self._blocks(a, b) for a, b in factors]
        for blocks in tiled:
            columns.expect(blocks)
        for blocks in tiled:
            if self.plan.product.how is Shape.FPU_STRIPS and blocks[0].streamed not in self.kept_on_stack:
                self.code.heading = f"{columns.name} += {blocks[0]}"
                streamed = numbers.in_fpu(self.code, blocks[0].streamed)
                blocks = [replace(block, streamed=streamed) for block in blocks]
            for block in blocks:
                columns.multiply(block)
        columns.finish_ready_columns()

    def _blocks(self, a: Number, b: Number) -> list[Block]:
        self.varied |= {"product", "front"}
        if a is b:
            return plans.square_blocks(self.plan.product, a, numbers.add(self.code, f"2{a.name}", a, a, Form.DOUBLE))
        return plans.product_blocks(self.plan.product, a, b)


def bound_of(factors: Factors, addends: Sequence[Number]) -> int:
    return sum((a.bound - 1) * (b.bound - 1) for a, b in factors) + sum(addend.bound - 1 for addend in addends) + 1
