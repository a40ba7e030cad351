"""Bounds on a polynomial, for variables that each lie in a range."""

from collections import Counter
from collections.abc import Iterator, Mapping

from sikem4.gen.proof.polynomial import Monomial, Terms

Range = tuple[int, int]  # both ends belong to it
Ranges = Mapping[int, Range]

_BRANCHINGS = 8  # in a row, before the search settles for intervals


def common(first: Range, second: Range) -> Range:
    return max(first[0], second[0]), min(first[1], second[1])


def interval(terms: Terms, ranges: Ranges) -> Range:
    """As if no two terms had a variable in common."""
    least = most = 0
    for monomial, coefficient in terms.items():
        low, high = _of_term(monomial, coefficient, ranges)
        least, most = least + low, most + high
    return least, most


def extremes(terms: Terms, ranges: Ranges) -> Range:
    """Slower, but it sees where terms cancel. It is exact for a small polynomial that is linear in each variable."""
    negated = {monomial: -coefficient for monomial, coefficient in terms.items()}
    return -_most(negated, ranges, _BRANCHINGS), _most(terms, ranges, _BRANCHINGS)


def _of_term(monomial: Monomial, coefficient: int, ranges: Ranges) -> Range:
    low = high = 1
    for variable in monomial:
        least, most = ranges[variable]
        if low >= 0 and least >= 0:
            low, high = low * least, high * most
        else:
            corners = low * least, low * most, high * least, high * most
            low, high = min(corners), max(corners)
    return (low * coefficient, high * coefficient) if coefficient > 0 else (high * coefficient, low * coefficient)


def _most(terms: Terms, ranges: Ranges, branchings: int) -> int:
    while ends := _monotone(terms, ranges):
        terms = _at(terms, ends)
    return terms.get((), 0) + sum(_most_of_linked(group, ranges, branchings) for group in _linked(terms))


def _monotone(terms: Terms, ranges: Ranges) -> dict[int, int]:
    """The better end of each variable whose slope keeps its sign."""
    slopes: dict[int, Range] = {}
    for monomial, coefficient in terms.items():
        for index, variable in enumerate(monomial):
            low, high = _of_term(monomial[:index] + monomial[index + 1 :], coefficient, ranges)
            least, most = slopes.get(variable, (0, 0))
            slopes[variable] = least + low, most + high
    return {variable: ranges[variable][low >= 0] for variable, (low, high) in slopes.items() if low >= 0 or high <= 0}


def _most_of_linked(terms: Terms, ranges: Ranges, branchings: int) -> int:
    """What is convex in a variable is largest at one of its ends."""
    counts = Counter(variable for monomial in terms for variable in monomial)
    concave = {
        variable
        for monomial, coefficient in terms.items()
        for variable in monomial
        if monomial.count(variable) > 1 and (len(monomial) > 2 or coefficient < 0)
    }
    chosen = next((variable for variable, _ in counts.most_common() if variable not in concave), None)
    if chosen is not None and branchings:
        return max(_most(_at(terms, {chosen: end}), ranges, branchings - 1) for end in ranges[chosen])
    most = interval(terms, ranges)[1]
    if len(counts) == len(concave) == 1 and max(map(len, terms)) == 2:  # a parabola, which is below its vertex
        (only,) = concave
        return min(most, terms.get((only,), 0) ** 2 // (-4 * terms[only, only]))
    return most


def _at(terms: Terms, values: Mapping[int, int]) -> Terms:
    result: Terms = {}
    for monomial, coefficient in terms.items():
        for variable in monomial:
            coefficient *= values.get(variable, 1)
        rest = tuple(variable for variable in monomial if variable not in values)
        result[rest] = result.get(rest, 0) + coefficient
    return {monomial: coefficient for monomial, coefficient in result.items() if coefficient}


def _linked(terms: Terms) -> Iterator[Terms]:
    """Groups of terms that share no variable."""
    groups: list[set[int]] = []
    for monomial in filter(None, terms):
        apart = [group for group in groups if group.isdisjoint(monomial)]
        groups = [*apart, set(monomial).union(*(group for group in groups if not group.isdisjoint(monomial)))]
    for group in groups:
        yield {monomial: coefficient for monomial, coefficient in terms.items() if monomial and monomial[0] in group}
