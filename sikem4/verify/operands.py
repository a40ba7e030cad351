"""Operands at the edges of a kernel's contract, and ones built to drive its carry chains."""

from collections.abc import Iterator
from itertools import cycle
from random import Random

from sikem4.gen.field.contracts import Contract, Part
from sikem4.model.field import to_words, word_count


def _top_weight(part: Part, bits: int) -> int:
    return 1 << bits * (word_count(part.bound, bits) - 1)


def _edges(part: Part, p: int, bits: int) -> list[int]:
    """With these, a carry or a borrow runs through every word, or stops in the last."""
    top = _top_weight(part, bits)
    all_ones = part.bound // top * top - 1
    values = [part.bound - 1, 0, 1, all_ones, top, p - 1, p, p + 1, 2 * p - 1, part.bound // 2]
    return [min(max(value, 0), part.bound - 1) for value in values]


def _carry_heavy(part: Part, p: int, bits: int, random: Random) -> int:
    ones, top = (1 << bits) - 1, _top_weight(part, bits)
    usual = (0, 0, 1, 2, ones // 2, ones // 2 + 1, ones - 1, ones, ones, ones)
    words = [random.choice((*usual, word, ones - word)) for word in to_words(p, part.words, bits)]
    value = sum(word << bits * index for index, word in enumerate(words)) % top
    return min(value + top * random.randrange(part.bound // top + 1), part.bound - 1)


def admissible(contract: Contract, values: list[int]) -> list[int]:
    """Lower `values` just until they keep the relations of `contract`, each of which is linear in each value."""
    values = list(values)
    for relation in range(len(contract.slacks(values))):
        for index in reversed(range(len(values))):
            slack = contract.slacks(values)[relation]
            slope = contract.slacks([*values[:index], values[index] + 1, *values[index + 1 :]])[relation] - slack
            if slack < 0 and slope < 0:
                values[index] -= -(slack // -slope)
    return values


def operand_samples(contract: Contract, count: int) -> Iterator[list[int]]:
    """Yield values for the free parts: every pair of edges, then `count` each of mixed, extreme, heavy and random."""
    bits, random = contract.layout.word_bits, Random(contract.name)
    parts = list(zip(contract.free_parts, cycle(digit.of_p for digit in contract.layout.digits), strict=False))
    edges = [_edges(part, p, bits) for part, p in parts]
    half = max(len(parts) // 2, 1)
    for first in range(len(edges[0])):
        for second in range(len(edges[0]) if len(parts) > 1 else 1):
            yield admissible(contract, [values[first if i < half else second] for i, values in enumerate(edges)])
    for _ in range(count):
        yield admissible(contract, [random.choice(values) for values in edges])
        yield admissible(contract, [random.choice(values[:2]) for values in edges])
        yield admissible(contract, [_carry_heavy(part, p, bits, random) for part, p in parts])
        yield admissible(contract, [random.randrange(part.bound) for part, _ in parts])
