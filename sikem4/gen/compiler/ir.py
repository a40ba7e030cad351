"""Straight-line code on single-assignment words, before registers are chosen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from sikem4.gen.compiler.target import Target
from sikem4.model.field import word_count


class Place(Enum):
    REGISTER = auto()
    CARRY = auto()
    STACK = auto()
    FPU = auto()


@dataclass(eq=False, slots=True)
class Value:
    """A word or a carry, written once."""

    name: str
    place: Place = Place.REGISTER
    constant: int | None = None  # made afresh instead of spilled
    parks: bool = False  # spills to an FPU register instead of the stack


@dataclass(eq=False, slots=True)
class Op:
    """An instruction on values, or one of these:

    load, store     a word at `immediate` words from the pointer, which is the last input
    spill, reload   between a register and the stack or the FPU
    constant        the output's constant
    address         of the routine's table
    save_carry, restore_carry
    """

    mnemonic: str
    outputs: tuple[Value, ...]
    inputs: tuple[Value, ...]
    immediate: int | None = None
    note: str = ""
    heading: str = ""

    @property
    def overwritten(self) -> tuple[Value, ...]:
        """The inputs whose registers the outputs must take."""
        return self.inputs[:2] if self.mnemonic == "umaal" else ()


class Form(Enum):
    SUM = auto()  # of earlier numbers and their products, which fits its words
    DOUBLE = auto()  # the same, but a square takes its words apart again
    DIFFERENCE = auto()  # that may be negative; the word after its last is the borrow
    ESTIMATE = auto()  # one word: a sum of numbers' top words, times a fraction
    MONTGOMERY = auto()  # a sum whose low half is also the quotient


@dataclass(frozen=True)
class Claim:
    """Tells `proof` that some words form a number."""

    form: Form
    name: str
    size: int
    word: Callable[[int], Value]
    quotient_words: int = 0  # of a Montgomery sum, whose R has as many


@dataclass
class Code:
    """A routine under construction."""

    target: Target
    arguments: list[Value] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)
    table: list[int] = field(default_factory=list)
    resident: dict[Value, int] = field(default_factory=dict)  # constants that the caller has parked, from slot 0 on
    claims: list[Claim] = field(default_factory=list)
    heading: str = ""  # the comment above whatever is emitted next
    constants: dict[int, Value] = field(default_factory=dict)

    def words_below(self, bound: int) -> int:
        return word_count(bound, self.target.word_bits)

    def argument(self, name: str) -> Value:
        self.arguments.append(Value(name, parks=self.target.parking > 0))
        return self.arguments[-1]

    def emit(
        self,
        mnemonic: str,
        outputs: Sequence[Value],
        inputs: Sequence[Value],
        immediate: int | None = None,
        note: str = "",
    ) -> None:
        self.ops.append(Op(mnemonic, tuple(outputs), tuple(inputs), immediate, note, self.heading))

    def compute(self, mnemonic: str, name: str, *inputs: Value, immediate: int | None = None) -> Value:
        result = Value(name)
        self.emit(mnemonic, [result], inputs, immediate, note=name)
        return result

    def constant(self, word: int, name: str = "") -> Value:
        if word not in self.constants:
            self.constants[word] = Value(name, constant=word)
        return self.constants[word]

    def load(self, name: str, pointer: Value, index: int) -> Value:
        return self.compute("load", name, pointer, immediate=index)

    def store(self, name: str, word: Value, pointer: Value, index: int) -> None:
        self.emit("store", [], [word, pointer], index, note=name)

    def load_to_fpu(self, names: Sequence[str], pointer: Value, index: int = 0) -> list[Value]:
        """Copy consecutive words to FPU registers, from where each then costs one cycle and no pointer."""
        if index:
            pointer = self.compute("addw", f"&{names[0]}", pointer, immediate=4 * index)
        words = [Value(name, Place.FPU) for name in names]
        self.emit("vldm", words, [pointer], note=f"{names[0]} to {names[-1]}")
        return words

    def multiply_add(self, name: str, x: Value, y: Value, addends: Sequence[Value] = ()) -> tuple[Value, Value]:
        """Return the low and high word of x * y plus up to two addends, which never overflows."""
        result = Value(name), Value(name)
        factors = " * ".join(factor.name or "0" for factor in (x, y) if factor.constant != 1) or "1"
        note = f"{name} {'+=' if addends else '='} {factors}"
        if addends:
            first, second, *_ = *addends, Value("", constant=0)
            self.emit("umaal", result, [first, second, x, y], note=note)
        else:
            self.emit("umull", result, [x, y], note=note)
        return result

    def add(self, name: str, x: Value, y: Value, carry: Value | None) -> tuple[Value, Value]:
        """Return x + y + carry and the carry out."""
        return self._with_carry("adc" if carry else "add", name, x, y, carry)

    def subtract(self, name: str, x: Value, y: Value, carry: Value | None) -> tuple[Value, Value]:
        """Return x - y - borrow and the carry out. As on the chip, a carry of 1 means no borrow."""
        return self._with_carry("sbc" if carry else "sub", name, x, y, carry)

    def _with_carry(self, mnemonic: str, name: str, x: Value, y: Value, carry: Value | None) -> tuple[Value, Value]:
        result = Value(name), Value("carry", Place.CARRY)
        immediate = y.constant if y.constant is not None and self.target.is_immediate(y.constant) else None
        inputs = [x] if immediate is not None else [x, y]
        self.emit(mnemonic, result, [*inputs, carry] if carry else inputs, immediate, note=name)
        return result


def share_carry_flag(ops: Sequence[Op]) -> list[Op]:
    """Drop carries that nothing reads, and keep a carry in a word while another chain needs the one flag."""
    read = {value for op in ops for value in op.inputs}
    result: list[Op] = []
    waiting: Value | None = None  # in the flag, and not yet read
    saved: dict[Value, Value] = {}
    for op in ops:
        outputs = tuple(value for value in op.outputs if value.place is not Place.CARRY or value in read)
        needed = next((value for value in op.inputs if value.place is Place.CARRY), None)
        made = next((value for value in outputs if value.place is Place.CARRY), None)
        if needed or made:
            if waiting and waiting is not needed:
                saved[waiting] = Value("saved carry")
                result.append(Op("save_carry", (saved[waiting],), (waiting,), None, "save the carry", op.heading))
            if needed and needed is not waiting:
                note = "restore the carry"
                result.append(Op("restore_carry", (Value(""), needed), (saved[needed],), None, note, op.heading))
            waiting = made
        result.append(Op(op.mnemonic, outputs, op.inputs, op.immediate, op.note, op.heading))
    return result
