"""Python's side of riesel.c: which one-word m make 2^x*m - 1 prime."""

import ctypes
from ctypes import POINTER, Array, c_size_t, c_uint, c_uint64
from functools import cache, lru_cache
from pathlib import Path

from sympy import primerange

from sikem4 import native

_DIVISORS = tuple(map(int, primerange(3, 8192)))


@cache
def library() -> ctypes.CDLL:
    loaded = native.load(Path(__file__).with_name("riesel.c"), ["-O3"])
    loaded.keep_primes.restype = c_size_t
    loaded.keep_primes.argtypes = (POINTER(c_uint64), c_size_t, c_uint, POINTER(c_uint64), c_size_t)
    return loaded


def prime_cofactors(candidates: "Array[c_uint64]", count: int, x: int) -> list[int]:
    """Those of the first `count` candidates, all odd, that give a prime. The array is overwritten."""
    return candidates[: library().keep_primes(candidates, count, x, _divisors(x), len(_DIVISORS))]


@lru_cache(maxsize=8)
def _divisors(x: int) -> "Array[c_uint64]":
    fields = [field for q in _DIVISORS for field in (-pow(2, -x, q) % q, pow(q, -1, 2**64), 2**64 // q)]
    return (c_uint64 * len(fields))(*fields)
