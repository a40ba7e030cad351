"""Products and Montgomery reduction for elements of two digits. `gen/field/two_digits.py` has the mathematics."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sikem4.gen.field.two_digits import TwoDigits
from sikem4.gen.isa.armv7m.builder import Builder, Reduction
from sikem4.gen.isa.armv7m.plans import Method
from sikem4.gen.words.columns import Block
from sikem4.gen.words.linear import Linear
from sikem4.gen.words.numbers import Destination, Number, Sink

Digits = Sequence[Number]


class Forms(NamedTuple):
    """A factor as `TwoDigits.digit_forms` describes it."""

    high: Number
    for0: Number
    for1: Number


Terms = Sequence[tuple[Digits, Forms]]


def layout_of(k: Builder) -> TwoDigits:
    assert isinstance(k.layout, TwoDigits)
    return k.layout


def _both(k: Builder, name: str, terms: Terms) -> Number:
    """The product that both digits share."""
    c = layout_of(k).c
    sums = [Linear.of(a0).plus(f"{a0.name[:-1]}.mix", Linear.of(a1), c).number for (a0, a1), _ in terms]
    return k.product(f"{name}.both", [_ordered(k, total, b.high) for total, (_, b) in zip(sums, terms, strict=True)])


def _ordered(k: Builder, a: Number, form: Number) -> tuple[Number, Number]:
    """The number to cache, and the one to stream."""
    if form.address is None:
        k.varied.add("swapped")
        k.kept_on_stack.append(form)
        if k.plan.swapped and a.address:
            return form, a
    return a, form


def _own(k: Builder, terms: Terms, digit: int) -> list[tuple[Number, Number]]:
    return [_ordered(k, a[digit], b.for1 if digit else b.for0) for a, b in terms]


def product(k: Builder, name: str, terms: Terms, into: Sequence[Destination] | None = None) -> Digits:
    """The sum of the products of `terms`, not reduced."""
    both = _both(k, name, terms)
    return [k.product(f"{name}{d}", _own(k, terms, d), into[d] if into else None, [both]) for d in (0, 1)]


def montgomery(k: Builder, into: Sequence[Sink], terms: Terms, addend: Digits = ()) -> Reduction:
    """Begin t / R modulo p, for t = addend + the products of `terms`.

    Each digit's quotient is the low half of that digit, once the other's quotient times cg or g has been added.
    """
    k.varied |= {"lead", "adds_early"}
    name = into[0].name[:-1].removeprefix("r").removeprefix(".") or "t"
    limits = k.reduction_constants()
    both = _both(k, name, terms)
    addends = [[*addend[d : d + 1], both] for d in (0, 1)]
    sums, quotients = [], []
    for d in (0, 1):
        columns, quotient = k.reducing(f"{name}{d}", into[d], into[d].bound)
        sums.append(columns)
        quotients.append(quotient)

    blocks = list(_blocks(k, quotients, limits))
    for d, block in blocks:
        sums[d].expect([block])
    for d in (1, 0):
        if k.plan.adds_early:
            sums[d].add(k.product(f"{name}{d}", _own(k, terms, d), addends=addends[d]))
            sums[d].finish_ready_columns()
        else:
            for number in addends[d]:
                sums[d].add(number)
            k.multiply(sums[d], _own(k, terms, d))
    early = next(i for i, (d, block) in enumerate(blocks) if _writes_a_result(blocks, i, len(quotients[0])))
    for d, block in blocks[:early]:
        sums[d].multiply(block)

    def finish() -> None:
        for d, block in blocks[early:]:
            sums[d].multiply(block)

    return Reduction(finish)


def _writes_a_result(blocks: Sequence[tuple[int, Block]], index: int, quotient_words: int) -> bool:
    later = [min(block.columns()) for d, block in blocks[index + 1 :] if d == blocks[index][0]]
    return min(later, default=quotient_words + 1) > quotient_words


def _blocks(k: Builder, quotients: Digits, limits: Digits) -> Iterator[tuple[int, Block]]:
    """The digits take turns. A turn uses what is known of the other's quotient, and makes more of its own known."""
    tiling, zero_words, size = k.plan.reduction, k.layout.zero_words, len(quotients[0])
    done, d = [0, 0], 0
    while min(done) < size:
        known = min(size, done[1 - d] + zero_words - (0 if any(done) else k.plan.lead))
        if tiling.how is Method.ROWS and size - done[d] > tiling.width:
            known = min(known, done[d] + tiling.width)
        words, upper = range(done[d], known), range(zero_words, len(limits[d]))
        if words and (tiling.how is Method.ROWS or len(words) < min(len(upper), tiling.width)):
            yield from ((d, Block(quotients[1 - d], rows, limits[d], upper)) for rows in tiling.split(words))
        elif words:
            yield from ((d, Block(limits[d], rows, quotients[1 - d], words)) for rows in tiling.split(upper))
        done[d], d = known, 1 - d
