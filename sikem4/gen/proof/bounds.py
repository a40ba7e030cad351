"""The numbers that are known so far, and bounds on polynomials in them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from sikem4.gen.proof.extremes import Range, Ranges, common, extremes, interval
from sikem4.gen.proof.polynomial import Polynomial, Terms, variable, weighted
from sikem4.gen.proof.symbols import Symbols

Case = Mapping[int, Polynomial]  # the values of some bits


@dataclass(frozen=True)
class Number:
    """A variable for a sum of words, which equals `definition` unless it is an operand."""

    name: int
    words: Mapping[int, int]  # and their weights. The top word is the last, and its weight is a power of two
    definition: Polynomial | None = None
    closed: bool = False  # its own range says more than its definition would

    @cached_property
    def top(self) -> int:
        return list(self.words)[-1]

    @cached_property
    def bits(self) -> set[int]:
        """The comparisons that its definition depends on."""
        return {name for name in self.definition.variables if name < 0} if self.definition else set()

    @cached_property
    def top_by_the_rest(self) -> Polynomial:
        rest = weighted((word, weight) for word, weight in self.words.items() if word != self.top)
        return (variable(self.name) - rest).halved(self.words[self.top].bit_length() - 1)


class Numbers:
    """Polynomials here never have a top word: it is its number less the other words, which then cancel."""

    def __init__(self, symbols: Symbols) -> None:
        self.symbols, self.ranges = symbols, symbols.ranges
        self.by_name: dict[int, Number] = {}
        self.tops: dict[int, Polynomial] = {}
        self.owners: dict[int, Number] = {}  # of each word
        self.given: list[Polynomial] = []  # what the contract keeps from being negative

    def add(self, number: Number) -> None:
        self.by_name[number.name] = number
        self.tops[number.top] = number.top_by_the_rest
        self.owners |= dict.fromkeys(number.words, number)
        self.narrow(number.name, interval(weighted(number.words.items()).terms, self.ranges))
        self.narrow(number.top, _rounded(interval, number.top_by_the_rest, self.ranges))

    def narrow(self, name: int, span: Range) -> None:
        self.ranges[name] = common(self.ranges[name], span)

    def range_of(
        self, value: Polynomial, enough: Callable[[Range], bool], case: Case, given: Sequence[Polynomial] = ()
    ) -> Range:
        """For a `value` that is an integer, where nothing `given` is negative. It looks ever deeper, until `enough`."""
        span = _rounded(interval, value, self.ranges)
        for found in self._ranges(value, [*self.given, *given], case):
            if enough(span := common(span, found)):
                break
        return span

    def _ranges(self, value: Polynomial, given: Sequence[Polynomial], case: Case) -> Iterator[Range]:
        yield from self._as_it_stands(value, given, interval)
        for expand in (self.with_sums_expanded, self.with_factors_expanded, self.written_out):
            before, value, given = value, expand(value, case), [expand(it, case) for it in given]
            if value is not before or given or expand == self.with_factors_expanded:
                yield from self._as_it_stands(value, given, interval if expand == self.with_sums_expanded else extremes)

    def _as_it_stands(
        self, value: Polynomial, given: Sequence[Polynomial], method: Callable[[Terms, Ranges], Range]
    ) -> Iterator[Range]:
        variables = value.variables
        torn = {
            name: weighted(self.by_name[name].words.items()) for name in variables if self._is_torn(name, variables)
        }
        span = _rounded(interval if torn else method, value, self.ranges)
        yield span
        if torn:
            yield _rounded(interval, value.substituted(torn), self.ranges)
        for slack in given:
            yield self._with_slack(value, slack, span)

    def _with_slack(self, value: Polynomial, slack: Polynomial, span: Range) -> Range:
        """Add the multiple of what is never negative that cancels the widest term, to raise the value or lower it."""

        def width(term: Terms) -> int:
            least, most = interval(term, self.ranges)
            return most - least

        shared = [monomial for monomial in slack.terms if monomial and monomial in value.terms]
        if not shared:
            return span
        pivot = max(shared, key=lambda monomial: width({monomial: slack.terms[monomial]}))
        ours, theirs = value.terms[pivot], slack.terms[pivot]
        raises = (ours > 0) != (theirs > 0)
        total = Polynomial(value.terms) * abs(theirs) + Polynomial(slack.terms) * (abs(ours) if raises else -abs(ours))
        (least, most), scale = interval(total.terms, self.ranges), abs(theirs) << value.shift
        return (span[0], most // scale) if raises else (-(-least // scale), span[1])

    def _is_torn(self, name: int, variables: set[int]) -> bool:
        """Whether it stands beside some of its own words, as the upper half of a number does."""
        return name in self.by_name and not variables.isdisjoint(self.by_name[name].words)

    def with_sums_expanded(self, value: Polynomial, case: Case) -> Polynomial:
        """Replace the numbers that are no factors by their definitions."""
        return self._expanded(value, case, lambda value: value.variables - value.factors)

    def with_factors_expanded(self, value: Polynomial, case: Case) -> Polynomial:
        """Also the factors that are sums of earlier numbers."""

        def candidates(value: Polynomial) -> set[int]:
            variables, factors = value.variables, value.factors
            kept = {it for it in factors if self._is_torn(it, variables) or self._is_product(it)}
            return variables - kept

        return self._expanded(value, case, candidates)

    def written_out(self, value: Polynomial, case: Case) -> Polynomial:
        """In the operands and the closed numbers."""
        value = self.with_sums_expanded(value, case)
        return self._expanded(value, case, lambda value: value.variables, new_bits=True)

    def _is_product(self, name: int) -> bool:
        return bool((number := self.by_name.get(name)) and number.definition and number.definition.factors)

    def _expanded(
        self, value: Polynomial, case: Case, candidates: Callable[[Polynomial], set[int]], *, new_bits: bool = False
    ) -> Polynomial:
        """The latest goes first, so that terms cancel before they multiply.

        A distance is kept unless its sign is at hand, since its definition does not show that it is never negative.
        """
        at_hand = value.variables | case.keys()
        while True:
            found = (self.by_name[name] for name in candidates(value) & self.by_name.keys())
            numbers = (it for it in found if new_bits or it.bits <= at_hand)
            latest = max((it for it in numbers if it.definition and not it.closed), key=_name, default=None)
            if not latest:
                return value
            assert latest.definition
            value = value.substituted({latest.name: latest.definition.substituted(case)})


def _name(number: Number) -> int:
    return number.name


def _rounded(method: Callable[[Terms, Ranges], Range], value: Polynomial, ranges: Ranges) -> Range:
    least, most = method(value.terms, ranges)
    return -(-least >> value.shift), most >> value.shift
