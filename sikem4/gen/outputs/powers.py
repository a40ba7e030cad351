"""Addition chains for the two powers that square roots take, and the C that follows them."""

from collections.abc import Iterator, Sequence
from itertools import count, pairwise
from typing import NamedTuple

from sikem4.gen import c_text
from sikem4.model.field import Field

_WIDEST_WINDOW = 3  # each bit more doubles the table on the stack


class Step(NamedTuple):
    """Squares the power with exponent `base` a number of times, and multiplies by that with exponent `addend`."""

    base: int
    squarings: int
    addend: int = 0

    @property
    def exponent(self) -> int:
        return (self.base << self.squarings) + self.addend


def cost(chain: Sequence[Step]) -> int:
    """Its squares and products."""
    return sum(step.squarings + bool(step.addend) for step in chain)


def _star_chain(length: int) -> list[int]:
    """A short chain from 1 to `length`, each entry the last plus an earlier one: its path in Knuth's power tree."""
    paths = {1: [1]}
    waiting = [1]
    for last in waiting:
        for total in (last + earlier for earlier in paths[last]):
            if total <= length and total not in paths:
                paths[total] = [*paths[last], total]
                waiting.append(total)
    return paths[length]


def _ones(length: int) -> list[Step]:
    """The chain to 2^length - 1, which joins runs of ones."""
    return [Step(2**run - 1, more - run, 2 ** (more - run) - 1) for run, more in pairwise(_star_chain(length))]


def _by_windows(unit: int, multiple: int, width: int) -> list[Step]:
    windows: list[tuple[int, int]] = []  # each value, and how many bits lie below it
    while multiple:
        below = max(multiple.bit_length() - width, 0)
        below = next(bit for bit in count(below) if multiple >> bit & 1)
        windows.append((multiple >> below, below))
        multiple %= 1 << below
    largest = max(value for value, _ in windows)
    chain = [Step(unit, 1)] * (largest > 1) + [Step(odd * unit, 0, 2 * unit) for odd in range(1, largest, 2)]
    reached = windows[0][0] * unit
    for (_, above), (value, below) in pairwise([*windows, (0, 0)]):
        if above > below:
            chain.append(Step(reached, above - below, value * unit))
            reached = chain[-1].exponent
    return chain


def _multiple(unit: int, multiple: int) -> list[Step]:
    """The chain from `unit` to a multiple of it, by sliding windows of the best width."""
    return min((_by_windows(unit, multiple, width + 1) for width in range(_WIDEST_WINDOW)), key=cost)


def root_chain(field: Field) -> list[Step]:
    """To (p + 1)/4, whose low end is all squarings."""
    return _multiple(1, (field.p + 1) // 4)


def inverse_root_chain(field: Field) -> list[Step]:
    """To (p - 3)/4, which is m - 1 above a run of ones. The run, plus one, is the unit that m - 1 multiplies."""
    length = field.two_adicity - 2
    run, rest = 2**length - 1, ((field.p + 1) >> field.two_adicity) - 1
    upper = [Step(run, 0, 1), *_multiple(run + 1, rest), Step(rest << length, 0, run)] if rest else []
    return _ones(length) + upper


def _statements(chain: Sequence[Step], places: dict[int, str]) -> Iterator[str]:
    """`places` gains the variable of each power. Only the last call writes r, which may be a."""
    for index, step in enumerate(chain):
        needed = {step.addend, *(power for later in chain[index + 1 :] for power in (later.base, later.addend))}
        taken = {places.get(power) for power in needed}
        free = places[step.exponent] = next(name for i in count() if (name := f"&t[{i}]") not in taken)
        source, result = places[step.base], "r" if step is chain[-1] else free
        if step.squarings:
            yield f"square_times({free if step.addend else result}, {source}, {step.squarings});"
            source = free
        if step.addend:
            yield f"fp_mul({result}, {source}, {places[step.addend]});"


def _function(name: str, exponent: str, chain: Sequence[Step]) -> str:
    places = {1: "a"}
    statements = list(_statements(chain, places))
    used = sum(any(place in line for line in statements) for place in set(places.values()) - {"a"})
    squarings = sum(step.squarings for step in chain)
    body = "\n".join(line and f"    {line}" for line in [*([f"fp t[{used}];", ""] * bool(used)), *statements])
    comment = f"/* r = a^({exponent}). Squares: {squarings}. Products: {cost(chain) - squarings}. */"
    return f"{comment}\nvoid {name}(fp *r, const fp *a)\n{{\n{body}\n}}"


def powers_header(field: Field) -> str:
    return c_text.c_file(
        "gen/outputs/powers.py",
        "For roots.c alone.",
        _function("fp_root", "(p + 1)/4", root_chain(field)),
        _function("fp_inverse_root", "(p - 3)/4", inverse_root_chain(field)),
    )
