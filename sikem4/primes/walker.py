"""Python's side of walk.c: one short step of a search."""

import ctypes
import time
from collections.abc import Sequence
from ctypes import POINTER, c_double, c_size_t, c_uint64
from dataclasses import dataclass
from pathlib import Path

from sikem4 import native
from sikem4.model.field import WORD_BITS
from sikem4.model.prime import MAX_BITS
from sikem4.primes import riesel
from sikem4.primes.space import Basis, Node, Prime, Query

_LIMBS = 16
_BUCKETS = 64 << 6
_SLACK = 1e-9  # far above the rounding error of a product's size
_Report = ctypes.CFUNCTYPE(None, POINTER(c_uint64), c_uint64)


class _Node(ctypes.Structure):
    _fields_ = (("value", c_uint64 * _LIMBS), ("size", c_double), ("next", c_uint64))


class _Search(ctypes.Structure):
    _fields_ = (
        ("generators", POINTER(c_uint64)),
        ("generator_count", c_size_t),
        ("table", POINTER(c_uint64)),
        ("table_sizes", POINTER(c_double)),
        ("table_count", c_size_t),
        ("bucket_starts", c_size_t * _BUCKETS),
        ("low", c_double),
        ("high", c_double),
        ("limbs", c_size_t),
        ("tested_limbs", c_size_t),
        ("report", _Report),
        ("list", POINTER(c_uint64)),
        ("candidates", c_uint64),
    )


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
        library = native.load(Path(__file__).with_name("walk.c"), ["-O3", "-funroll-loops"])
        self._walk = library.walk
        self._walk.restype = c_size_t
        self._walk.argtypes = (POINTER(_Search), POINTER(_Node), c_uint64)
        self._stack = (_Node * MAX_BITS)()
        self._reported: list[int] = []
        generators, table = basis.generators(), basis.table()
        self._search = _Search(
            generators=(c_uint64 * len(generators))(*generators),
            generator_count=len(generators),
            table=(c_uint64 * len(table))(*table),
            table_sizes=(c_double * len(table))(*table),
            table_count=len(table),
            report=_Report(lambda value, entry: self._reported.append(self._join(value) * entry)),
        )
        library.index_table(ctypes.byref(self._search))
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
        limbs = (c_uint64 * _LIMBS)(*(node.value >> 64 * i for i in range(_LIMBS)))
        self._stack[0] = _Node(limbs, node.value, node.next)
        self._reported.clear()
        if self._query.one_word:
            search.list = listed = (c_uint64 * (budget + search.table_count))()
            depth = self._walk(search, self._stack, budget)
            (x,) = band.exponents
            found = [Prime(x, m) for m in riesel.prime_cofactors(listed, search.candidates, x) if band.holds(m)]
            primes = [prime for prime in found if self._query.fits(prime.bits)]
        else:
            depth = self._walk(search, self._stack, budget)
            primes = [prime for m in self._reported for prime in self._query.primes_with(m, band)]
        rest = [Node(node.band, self._join(left.value), left.next) for left in self._stack[:depth]]
        return Step(rest, primes, search.candidates, time.process_time() - start)

    def _join(self, limbs: Sequence[int]) -> int:
        return sum(limbs[i] << 64 * i for i in range(self._search.limbs))
