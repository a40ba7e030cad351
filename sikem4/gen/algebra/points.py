"""The formulas on points, as steps in GF(p^2). Their contracts, prices, C and kernels all follow from these steps.

Only the ratio of a point's x and z counts. So the formulas leave out the powers of two that divide both, and a step
on small operands may divide by a shorter R.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple


class Step(NamedTuple):
    """A call of a function of the seam, or of another formula. Each name is one element or one prepared factor."""

    results: Sequence[str]
    function: str
    operands: Sequence[str]
    small: bool = False  # it may divide by a shorter R


class Formula(NamedTuple):
    operands: Sequence[str]
    steps: Sequence[Step]
    results: Sequence[str] = ("r.x", "r.z")


def _step(results: str, function: str, operands: str, *, small: bool = False) -> Step:
    return Step(results.split(), function, operands.split(), small)


FORMULAS = {
    "fp2_cross": Formula(
        ("a.x", "a.z", "b", "real"),
        [
            _step("u v", "fp2_sum_diff", "a.x a.z"),
            _step("t", "fp2_mul_factor", "v b"),
            _step("s", "fp2_mul_real", "u real"),
            _step("r.x r.z", "fp2_sum_diff", "s t"),
        ],
    ),
    "fp2_cross_sum": Formula(
        ("a.x", "a.z", "b", "c0", "c1", "c2"),
        [
            _step("u v", "fp2_sum_diff", "a.x a.z"),
            _step("s", "fp2_mul_sum", "u b c0 c1"),
            _step("t", "fp2_mul_real", "v c2"),
            _step("r.x r.z", "fp2_sum_diff", "s t"),
        ],
    ),
    "fp2_times_square": Formula(
        ("a", "b"),
        [
            _step("b^2", "fp2_sqr", "b", small=True),
            _step("r", "fp2_mul", "b^2 a", small=True),
        ],
        results=("r",),
    ),
    "fp2_step3": Formula(
        ("a.x", "a.z", "b", "real"),
        [
            _step("(s+t) (s-t)", "fp2_cross", "a.x a.z b real"),
            _step("r.x", "fp2_times_square", "a.x (s+t)"),
            _step("r.z", "fp2_times_square", "a.z (s-t)"),
        ],
    ),
    "fp2_step4": Formula(
        ("a.x", "a.z", "c0", "c1", "c2"),
        [
            _step("(x-z)", "fp2_sub_lazy", "a.x a.z"),
            _step("(x-z)^2", "fp2_sqr", "(x-z)", small=True),
            _step("x^2", "fp2_sqr", "a.x", small=True),
            _step("z^2", "fp2_sqr", "a.z", small=True),
            _step("(s+t) (s-t)", "fp2_cross_sum", "x^2 z^2 (x-z)^2 c0 c1 c2"),
            _step("r.x", "fp2_sqr", "(s+t)"),
            _step("r.z", "fp2_sqr", "(s-t)"),
        ],
    ),
}


def expanded(name: str) -> Iterator[Step]:
    """A formula's steps, with those of the formulas that it calls in their places."""
    for call in FORMULAS[name].steps:
        if inner := FORMULAS.get(call.function):
            names = dict(zip([*inner.results, *inner.operands], [*call.results, *call.operands], strict=True))
            for step in expanded(call.function):
                yield step._replace(results=_renamed(step.results, names), operands=_renamed(step.operands, names))
        else:
            yield call


def _renamed(variables: Sequence[str], names: Mapping[str, str]) -> list[str]:
    """A power takes the new name of its base."""
    return [names.get(base, base) + caret + power for base, caret, power in (it.partition("^") for it in variables)]
