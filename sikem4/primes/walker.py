"""Python's side of walk.c: one short step of a search."""

import time
from collections.abc import Sequence
from ctypes import c_uint64
from dataclasses import dataclass
from pathlib import Path

from sikem4 import native
from sikem4.model.field import WORD_BITS, to_words
from sikem4.model.prime import MAX_BITS
from sikem4.primes import riesel
from sikem4.primes.space import Basis, Node, Prime, Query

_SLACK = 1e-9  # far above the rounding error of a product's size


@dataclass(frozen=True)
class Step:
    """What became of a node."""

    rest: list[Node]
    primes: list[Prime]
    candidates: int
    cpu_seconds: float


class Walker:
    def __init__(self, query: Query, basis: Basis) -> None:
        self._query = query
        source = Path(__file__).with_name("walk.c")
        self._ffi = ffi = native.types(source.with_suffix(".h"))
        self._library = ffi.dlopen(native.load(source, ["-O3", "-funroll-loops"])._name)
        self._stack = ffi.new("node[]", MAX_BITS)
        self._reported: list[int] = []
        generators, table = basis.generators(), basis.table()
        self._fields = {  # a structure does not keep alive what it points to
            "generators": ffi.new("uint64_t[]", generators),
            "generator_count": len(generators),
            "table": ffi.new("uint64_t[]", table),
            "table_sizes": ffi.new("double[]", table),
            "table_count": len(table),
            "report": ffi.callback("reporter", self._report),
        }
        self._search = ffi.new("search *", self._fields)
        self._library.index_table(self._search)
        if query.one_word:
            riesel.library()

    def step(self, node: Node, budget: int) -> Step:
        """Test about `budget` of the node's candidates."""
        start = time.process_time()
        band, search = self._query.bands[node.band], self._search
        search.low, search.high = 2.0**band.low * (1 - _SLACK), 2.0**band.high * (1 + _SLACK)
        search.limbs = band.high // 64 + 1
        search.tested_limbs = -(-band.high // WORD_BITS) // 2
        search.candidates = 0
        limbs = to_words(node.value, self._library.LIMBS, 64)
        self._stack[0] = {"value": limbs, "size": node.value, "next": node.next}
        self._reported.clear()
        if self._query.one_word:
            listed = (c_uint64 * (budget + search.table_count))()
            search.list = self._ffi.from_buffer("uint64_t[]", listed)
            depth = self._library.walk(search, self._stack, budget)
            (x,) = band.exponents
            found = [Prime(x, m) for m in riesel.prime_cofactors(listed, search.candidates, x) if band.holds(m)]
            primes = [prime for prime in found if self._query.fits(prime.bits)]
        else:
            depth = self._library.walk(search, self._stack, budget)
            primes = [prime for m in self._reported for prime in self._query.primes_with(m, band)]
        rest = [Node(node.band, self._join(left.value), left.next) for left in self._stack[0:depth]]
        return Step(rest, primes, search.candidates, time.process_time() - start)

    def _report(self, value: Sequence[int], entry: int) -> None:
        self._reported.append(self._join(value) * entry)

    def _join(self, limbs: Sequence[int]) -> int:
        return sum(limbs[i] << 64 * i for i in range(self._search.limbs))
