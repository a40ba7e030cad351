"""The proof's own arithmetic, against trying every point of a small box."""

import math
from fractions import Fraction
from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from sikem4.gen.proof.extremes import extremes, interval
from sikem4.gen.proof.polynomial import Polynomial

BIT = -1
NAMES = (BIT, 0, 1, 2)


def terms_of(monomials):
    return st.dictionaries(monomials.map(lambda it: tuple(sorted(it))), st.integers(-9, 9).filter(bool), max_size=6)


multilinear = terms_of(st.sets(st.sampled_from(NAMES), max_size=3))
any_terms = terms_of(st.lists(st.sampled_from(NAMES), max_size=3).filter(lambda it: it.count(BIT) < 2))
polynomials = st.builds(Polynomial, any_terms, st.integers(0, 3))
ends = st.lists(st.integers(-3, 4), min_size=2, max_size=2).map(lambda it: tuple(sorted(it)))
boxes = st.fixed_dictionaries({BIT: st.just((0, 1)), 0: ends, 1: ends, 2: ends})
points = st.fixed_dictionaries({name: st.integers(0, 1) if name == BIT else st.integers(-9, 9) for name in NAMES})


def at(polynomial, point):
    total = sum(c * math.prod(map(point.get, monomial)) for monomial, c in polynomial.terms.items())
    return Fraction(total, 1 << polynomial.shift)


def true_range(terms, box):
    grid = product(*(range(least, most + 1) for least, most in box.values()))
    values = [at(Polynomial(terms), dict(zip(box, point, strict=True))) for point in grid]
    return min(values), max(values)


@given(any_terms, boxes)
def test_bounds_hold_everywhere(terms, box):
    least, most = true_range(terms, box)
    for low, high in (interval(terms, box), extremes(terms, box)):
        assert low <= least <= most <= high


@given(multilinear, boxes)
def test_extremes_are_exact_where_each_variable_is_linear(terms, box):
    assert extremes(terms, box) == true_range(terms, box)


def test_extremes_find_the_top_of_a_parabola():
    """(x + y)(x - y + k) is 9k^2/4 at most, which no corner reaches."""
    assert extremes({(0, 0): 1, (1, 1): -1, (0,): 8, (1,): 8}, {0: (0, 8), 1: (0, 8)}) == (0, 144)


@given(polynomials, polynomials, points)
def test_arithmetic_commutes_with_evaluation(a, b, point):
    x, y = at(a, point), at(b, point)
    assert [at(it, point) for it in (a + b, a - b, a * b, 3 - a.halved(2))] == [x + y, x - y, x * y, 3 - x / 4]
    assert at(a.substituted({1: b}), point) == at(a, {**point, 1: y})
