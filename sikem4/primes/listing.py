"""The primes of a search as a table, the most promising first."""

from collections.abc import Iterable, Mapping, Sequence

from sikem4.gen.outputs.any_prime import price
from sikem4.primes.space import Prime, Query
from sikem4.processes import side_by_side
from sikem4.report.formats import Document
from sikem4.report.table import Cell, Column, Table


def expression(prime: Prime, query: Query) -> str:
    """The prime as `sikem4 field` takes it."""
    powers = {2: prime.x, **query.factorise(prime.m)}
    return "*".join(f"{base}^{exponent}" if exponent > 1 else str(base) for base, exponent in powers.items()) + "-1"


def prices(primes: Sequence[Prime], jobs: int) -> dict[Prime, dict[str, int]]:
    """The modelled cycles of each prime's kernels."""
    return dict(zip(primes, side_by_side(price, [prime.value for prime in primes], jobs), strict=True))


def document(
    primes: Iterable[Prime], query: Query, priced: Mapping[Prime, Mapping[str, int]], notes: Iterable[str]
) -> Document:
    rows: list[dict[str, str | float | None]] = []
    cells: list[list[Cell]] = []
    cycles: Mapping[str, int] = {}
    for prime in primes:
        cycles = priced.get(prime, {})
        shape = {"bits": prime.bits, "x": prime.x, "headroom": prime.headroom, "reduction_words": prime.reduction_words}
        text = expression(prime, query)
        costs = {f"{kernel}_modelled_cycles": count for kernel, count in cycles.items()}
        rows.append({**shape, **costs, "prime": text, "m": hex(prime.m)})
        cells.append([*shape.values(), *cycles.values(), text])
    columns = [Column("Size", "bits"), Column("x"), Column("Headroom", "bits"), Column("Reduction", "words")]
    columns += [*(Column(kernel, "cycles") for kernel in cycles), Column("Prime")]
    kind = "m of one word" if query.one_word else "a zero word in m"
    table = Table(f"Primes 2^x*m-1 with {kind}, and m {query.bound}-smooth", columns, cells)
    caveat = "Cycles are modelled, for kernels from a quick search; `sikem4 field` searches longer and may beat them."
    return Document([table], rows, [*notes, caveat] if cycles else list(notes))
