"""The native search against brute force in Python, and against published primes."""

import math
import random
from ctypes import c_uint64

import pytest
from sympy import isprime, primerange

from sikem4.primes import riesel, search
from sikem4.primes.space import Basis, Node, Prime, Query, words
from sikem4.primes.state import Checkpoint, State
from sikem4.primes.walker import Walker

# Bos and Friedberger, Faster Modular Arithmetic For Isogeny Based Crypto on Embedded Devices, section 5.3.
EXAMPLES = [
    Prime(384, 3**154 * 5**5 * 7**22 * 11**6 * 17**3 * 29**3 * 37**2 * 43),
    Prime(480, 3**192 * 5**17 * 7**9 * 11**4 * 13**10 * 17**5 * 19 * 31**2 * 43 * 47**3),
]


def smooth_multiples(factor, bound, limit):
    numbers = [factor]
    for prime in primerange(3, bound + 1):
        for number in numbers:  # the list grows under the loop, which so reaches every power
            if number * prime <= limit:
                numbers.append(number * prime)
    return numbers


def brute_force(query):
    """The primes, and how many candidates it takes to find them."""
    primes, candidates = set(), 0
    exponents = [x for x in range(query.min_x, min(query.max_x, query.max_bits) + 1) if query.one_word or x % 32 == 0]
    limit = 2**32 if query.one_word else 2 ** (query.max_bits - exponents[0])
    for m in smooth_multiples(query.factor, query.bound, limit):
        fitting = [x for x in exponents if query.min_bits <= ((m << x) - 1).bit_length() <= query.max_bits]
        candidates += len(fitting) if query.one_word else bool(fitting and m > 2**64)
        if query.one_word or any(m >> shift & 0xFFFFFFFF == 0 for shift in range(0, m.bit_length(), 32)):
            primes |= {Prime(x, m) for x in fitting if isprime((m << x) - 1)}
    return primes, candidates


def finished(query, jobs=2):
    state = State.start(query)
    search.run(state, jobs, lambda: True)
    assert not state.pending
    return state


@pytest.mark.parametrize("fields", [(127, 130, 96, 1024, 7, 1), (250, 253, 230, 250, 13, 5)])
def test_one_word_search_equals_brute_force(fields):
    query = Query(*fields, one_word=True)
    assert finished(query).primes == brute_force(query)[0] != set()


@pytest.mark.parametrize("x", [96, 97, 127, 128, 159, 160, 161, 191, 224, 248, 255, 256, 480, 511, 992, 1023])
def test_native_primality_test_agrees_with_sympy(x):
    rng = random.Random(x)
    sizes = [rng.choice((32, rng.randint(1, 32))) for _ in range(1500 if x < 512 else 500)]
    # Multiples of many small primes need the longest search for the test's parameter.
    candidates = [1, 2**32 - 1, *range(255255, 255255 * 200, 255255 * 2), *(rng.getrandbits(n) | 1 for n in sizes)]
    found = riesel.prime_cofactors((c_uint64 * len(candidates))(*candidates), len(candidates), x)
    assert found == [m for m in candidates if isprime((m << x) - 1)] != []


def test_a_long_list_of_primes_keeps_its_best_and_its_count(monkeypatch, tmp_path):
    query = Query(127, 130, 96, 1024, 7, 1, one_word=True)
    whole = finished(query)
    best = whole.best()[:5]
    monkeypatch.setattr("sikem4.primes.state.KEPT_PRIMES", 5)
    Checkpoint(tmp_path / "state.json").save(finished(query))
    short = Checkpoint(tmp_path / "state.json").load(query)
    assert (short.best(), short.found) == (best, whole.found)
    assert len(short.primes) <= 10 < whole.found


def test_one_word_search_begins_with_the_fewest_words_and_the_smallest_m():
    assert [band.high for band in Query(251, 251, 96, 1024, 53, 1, one_word=True).bands] == list(range(33))
    assert Query(127, 1024, 96, 1024, 53, 1, one_word=True).bands[0].exponents == [127]


@pytest.mark.parametrize(("x", "m"), [(127, 1), (521, 1), (248, 5), (376, 65), (500, 27)])
def test_finds_the_primes_of_mersenne_and_sqisign(x, m):
    prime = Prime(x, m)
    assert prime in finished(Query(prime.bits, prime.bits, x, x, 13, 1, one_word=True), jobs=1).primes


@pytest.mark.parametrize(
    ("example", "bound", "cofactor"), [(EXAMPLES[0], 43, 11**2 * 29 * 37**2 * 43), (EXAMPLES[1], 47, 3**4 * 19 * 47**3)]
)
def test_zero_word_search_equals_brute_force(example, bound, cofactor):
    query = Query(example.bits - 6, example.bits + 2, example.x, example.x, bound, example.m // cofactor, False)
    state = finished(query)
    assert (state.primes, state.candidates) == brute_force(query)
    assert example in state.primes


def test_finds_the_papers_first_example_among_millions():
    state = finished(Query(765, 765, 384, 384, 43, 3**154 * 5**5 * 7**22, one_word=False))
    assert EXAMPLES[0] in state.primes
    assert state.candidates == pytest.approx(state.query.estimate(), rel=0.1)


@pytest.mark.parametrize(
    "fields", [(127, 200, 96, 1024, 7), (250, 254, 96, 160, 7), (1000, 1024, 96, 96, 5), (200, 900, 96, 96, 3)]
)
@pytest.mark.parametrize("budget", [7, 10**6])
def test_every_candidate_is_tested_once_whatever_the_steps(fields, budget):
    query = Query(*fields, 1, one_word=False)
    state = State.start(query)
    walker, order = Walker(query, state.basis), random.Random(1)
    while state.pending:
        node = order.choice(state.pending[-3:])
        state.advance(node, walker.step(node, budget))
    assert state.candidates == brute_force(query)[1]


@pytest.mark.parametrize("length", [3, 4, 5, 12, 15, 28, 29])
def test_native_loop_reports_a_zero_word_at_every_place_and_no_near_miss(length, monkeypatch):
    reported = []
    monkeypatch.setattr(Query, "primes_with", lambda _query, m, _band: reported.append(m) or [])
    bits = 96 + 32 * length
    query = Query(bits, bits, 96, 96, 7, 1, one_word=False)
    walker, rng, cofactor = Walker(query, Basis.choose(query)), random.Random(length), 3**4 * 5**2 * 7
    for place in range(1, length - 1):
        for word in (0, 1, 2**31, 2**32 - 1):
            digits = [2**31, *(rng.randrange(2**31, 2**32) for _ in range(length - 1))]
            digits[place] = word
            m = sum(digit << 32 * i for i, digit in enumerate(digits)) // cofactor * cofactor
            reported.clear()
            walker.step(Node(0, m // cofactor, 0), 10**6)
            assert reported.count(m) == (word == 0)
            assert all(0 in words(other) for other in reported)


@pytest.mark.parametrize(("bound", "entries"), [(3, 30), (5, 200), (4096, 10_000)])
def test_table_and_generators_fit_a_limb(bound, entries):
    basis = Basis.choose(Query(765, 765, 384, 384, bound, 1, one_word=False))
    assert len(set(basis.table())) == math.prod(basis.periods) > entries
    assert max(basis.table() + basis.generators()) < 2**64


def test_shape_of_a_prime():
    example = EXAMPLES[0]
    assert words(example.m)[2] == 0
    assert (example.bits, example.headroom, example.reduction_words) == (765, 3, 11)
    assert (Prime(248, 5).headroom, Prime(248, 5).reduction_words, Prime(254, 5).reduction_words) == (5, 1, 2)
