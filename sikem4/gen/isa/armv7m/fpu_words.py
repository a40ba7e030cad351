"""Numbers in FPU registers, where reading a word takes one cycle and no pointer, and competes with no load."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from sikem4.gen.compiler.ir import Address, Code, Place, Value
from sikem4.gen.compiler.target import WORD
from sikem4.gen.isa.armv7m.opcodes import ADDW, WORDS
from sikem4.gen.words import numbers
from sikem4.gen.words.numbers import Number
from sikem4.model.field import to_words, word_count


def _loaded(code: Code, names: Sequence[str], address: Address) -> list[Value]:
    if address.offset:
        address = Address(code.compute(ADDW, f"&{names[0]}", address.base, address.offset))
    words = [Value(name, Place.PARKED) for name in names]
    code.emit(WORDS.VLDM, [tuple(words)], [address], f"{names[0]} to {names[-1]}")
    return words


def _nonzero_words(value: int) -> dict[int, int]:
    return {index: word for index, word in enumerate(to_words(value, word_count(value + 1))) if word}


def constant(code: Code, name: str, value: int) -> Number:
    """A constant whose nonzero words are read from flash together, when the first of them is needed."""
    words = _nonzero_words(value)

    @cache
    def loaded() -> dict[int, Value]:
        offset = code.tabled(name, list(words.values())).offset
        pointer = code.compute(WORDS.ADR, "", f"{code.label}+4*{offset // 4}" if offset else code.label)
        return dict(zip(words, _loaded(code, [f"{name}[{index}]" for index in words], Address(pointer)), strict=True))

    return replace(numbers.constant(code, name, value), word=lambda i: loaded()[i])


def resident_constant(code: Code, name: str, value: int) -> Number:
    """A constant whose nonzero words the caller has parked, after those of earlier such constants."""
    for index, word in _nonzero_words(value).items():
        code.constants[WORD, word] = parked = Value(f"{name}[{index}]", Place.PARKED)
        code.resident[parked] = word
    return numbers.constant(code, name, value)


def copied(code: Code, number: Number) -> Number:
    """`number`, loaded there at once if it lies in memory, and otherwise spilled there."""
    if number.address is None:
        for word in number.words:
            word.parks = True
        return number
    names = [f"{number.name}[{index}]" for index in range(len(number))]
    return Number(number.code, number.name, number.bound, _loaded(code, names, number.address).__getitem__)
