"""The primes of a search as a table, the most promising first."""

from collections.abc import Callable, Iterable, Mapping

from sikem4.primes.space import Prime, Query, words
from sikem4.report.formats import Document
from sikem4.report.table import Cell, Column, Table

Price = Callable[[int], Mapping[str, int]]
"""A prime's kernels, by name, and their modelled cycles."""


def ranked(primes: Iterable[Prime]) -> list[Prime]:
    """Fewest words first, then the fewest that the reduction multiplies by, then the most headroom."""
    return sorted(primes, key=lambda p: (len(words(p.value)), p.reduction_words, -p.headroom, p.m, p.x))


def expression(prime: Prime, query: Query) -> str:
    """The prime as `sikem4 field` takes it."""
    powers = {2: prime.x, **query.factorise(prime.m)}
    return "*".join(f"{base}^{exponent}" if exponent > 1 else str(base) for base, exponent in powers.items()) + "-1"


def document(primes: Iterable[Prime], query: Query, price: Price | None, notes: Iterable[str]) -> Document:
    rows: list[dict[str, str | float | None]] = []
    cells: list[list[Cell]] = []
    cycles: Mapping[str, int] = {}
    for prime in primes:
        cycles = price(prime.value) if price else {}
        shape = {"bits": prime.bits, "x": prime.x, "headroom": prime.headroom, "reduction_words": prime.reduction_words}
        text = expression(prime, query)
        costs = {f"{kernel}_modelled_cycles": count for kernel, count in cycles.items()}
        rows.append({**shape, **costs, "prime": text, "m": hex(prime.m)})
        cells.append([*shape.values(), *cycles.values(), text])
    columns = [Column("Size", "bits"), Column("x"), Column("Headroom", "bits"), Column("Reduction", "words")]
    columns += [*(Column(kernel, "cycles") for kernel in cycles), Column("Prime")]
    kind = "m of one word" if query.one_word else "a zero word in m"
    table = Table(f"Primes 2^x*m-1 with {kind}, and m {query.bound}-smooth", columns, cells)
    return Document([table], rows, [*notes, *(["Cycles are modelled, from call to return."] if cycles else [])])
