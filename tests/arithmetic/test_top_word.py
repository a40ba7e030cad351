"""The kernels for primes whose p + 1 is one top word, and the addition chains of square roots."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sikem4.catalog.sqisign import SETS
from sikem4.errors import UserError
from sikem4.gen.isa.armv7m import top_word, top_word_kernels
from sikem4.gen.isa.armv7m.estimates import Divider
from sikem4.gen.isa.armv7m.plans import Plan
from sikem4.gen.outputs import powers
from sikem4.model.field import WORD, Field

from ..kem.selection import sampled
from .proving import prove_kernel

FIELDS = {name: Field(chosen.p) for name, chosen in SETS.items()}


def prove_all(layout):
    for kernel in top_word_kernels.kernels(layout).values():
        prove_kernel(kernel, Plan(), fpu=True)


@pytest.mark.parametrize("name", sampled(SETS, quick=["lvl1", "lvl3"]))
def test_sqisigns_primes_are_proved(name):
    layout = top_word.layout_for(FIELDS[name])
    assert layout.is_tight == (name in ("lvl3", "p664_17"))
    prove_all(layout)


ENDS = [32, WORD // 21 - 1, WORD // 21 + 1, 4 * WORD // 13]


@pytest.mark.parametrize("top", sampled([*ENDS, 33, 2**16, 2**28, 2**30], quick=ENDS))
def test_the_ends_of_each_range_are_proved(top):
    """The modulus need not be prime for this. The condition on R^2 is only for conversions."""
    prove_all(top_word.TopWordLayout(Field((top << 128) - 1)))


@pytest.mark.parametrize("p", [2**127 - 1, 31 * 2**128 - 1, (2**32 + 1) * 2**128 - 1])
def test_other_shapes_are_declined(p):
    assert top_word.layout_for(Field(p)) is None


@pytest.mark.parametrize("kernel", ["fp_add", "fp2_sub", "fp_sqr", "fp2_mul"])
@pytest.mark.parametrize("factor", [0.98, 1.2])
def test_the_proof_catches_a_wrong_estimate(monkeypatch, kernel, factor):
    layout = top_word.layout_for(FIELDS["lvl3"])
    wrong = Divider.for_step(int(factor * layout.top), precise=True)
    monkeypatch.setattr(top_word.TopWordLayout, "divider", wrong)
    with pytest.raises(UserError, match="not proved"):
        prove_kernel(top_word_kernels.kernels(layout)[kernel], Plan(), fpu=True)


def test_the_proof_catches_a_subtraction_that_claims_to_add():
    kernels = top_word_kernels.kernels(top_word.layout_for(FIELDS["lvl1"]))
    subtracting = type("Subtracting", (top_word_kernels.TopWord,), {"fp2_add": top_word_kernels.TopWord.fp2_sub})
    with pytest.raises(UserError, match="not what the contract says"):
        prove_kernel(replace(kernels["fp2_add"], lowering=subtracting), Plan(), fpu=True)


def exponent_of(function):
    """Follows the generated C, with exponents for elements. The result lies on the operand."""
    values = {"a": 1}
    for line in function.splitlines():
        name, _, arguments = line.strip().removesuffix(");").partition("(")
        if name in ("square_times", "fp_mul"):
            result, x, y = arguments.split(", ")
            values["a" if result == "r" else result] = (
                values[x] + values[y] if name == "fp_mul" else values[x] << int(y)
            )
    return values["a"]


@settings(max_examples=60)
@given(st.integers(96, 700), st.integers(0, 40) | st.integers(0, 2**300))
def test_the_chains_reach_their_exponents(x, half_of_m):
    field = Field(((2 * half_of_m + 1) << x) - 1)
    _, root, inverse_root = powers.powers_header(field).split("void ")
    assert (exponent_of(root), exponent_of(inverse_root)) == ((field.p + 1) // 4, (field.p - 3) // 4)


@pytest.mark.parametrize("name", SETS)
def test_the_chains_are_nearly_all_squares(name):
    squares = FIELDS[name].p.bit_length() - 3
    assert powers.cost(powers.root_chain(FIELDS[name])) <= squares + 3
    assert powers.cost(powers.inverse_root_chain(FIELDS[name])) <= squares + 16
