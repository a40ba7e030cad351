"""The SIDH API and the field functions in C, on inputs that hashing never yields."""

from functools import cache
from itertools import product
from random import Random

import pytest

from sikem4.catalog import IMPLEMENTATIONS, M4FSPEED
from sikem4.emu import Routines
from sikem4.gen.outputs.implementations import layout
from sikem4.harness import BuildOptions, build, find_implementation
from sikem4.model import sidh
from sikem4.model.comb import Comb
from sikem4.model.parameters import SETS

from ..kem.selection import ASSEMBLY_LABELS, sampled

ALL_ONES = 2**32 - 1
QUICK = ("sikep434/m4", "sikep434/m4fspeed", "sikep434/m4fstack")


def load(label):
    routines = Routines(build(find_implementation(label), BuildOptions(), ["routines"]).elf("routines"))
    return SETS[label.partition("/")[0]], routines


def call(routines, name, size, *inputs, aligned=False):
    routines.release()
    output = routines.alloc(size, offset=0 if aligned else 1)
    routines.call(name, output, *(routines.alloc(data, offset=0 if aligned else 3) for data in inputs))
    return routines.read(output, size)


def changed_to_edges(parameters, party):
    """Party A's scalars whose s in trace.h is all ones, where a ladder on G ends at infinity."""
    if party.prime != 2:
        return []
    comb, order = Comb.of(parameters.field, party), 2**party.exponent
    return [k * comb.v * pow(1 + k * comb.u, -1, order) % order for k in (order - 1, order - 2)]


def secret(party, scalar):
    return (scalar % 256**party.scalar_bytes).to_bytes(party.scalar_bytes, "little")


@cache
def expected(scheme, letter, scalar):
    """Returns the peer's public key, and what the model makes of the scalar: a public key and a shared value."""
    parameters = SETS[scheme]
    party, other = (parameters.a, parameters.b) if letter == "a" else (parameters.b, parameters.a)
    peer = sidh.keygen(parameters, other, secret(other, 3**300 if scalar else 0))
    own = secret(party, scalar)
    return peer, sidh.keygen(parameters, party, own), sidh.agree(parameters, party, own, peer)


@pytest.mark.parametrize("letter", "ab")
@pytest.mark.parametrize("label", [*ASSEMBLY_LABELS, "sikep434/ref"])
@pytest.mark.full
def test_edge_scalars_against_the_model(label, letter):
    parameters, routines = load(label)
    party = getattr(parameters, letter)
    for scalar in (0, 1, -1, -2, 1 << party.scalar_bits - 1, *changed_to_edges(parameters, party)):
        peer, public_key, shared = expected(parameters.name, letter, scalar)
        assert call(routines, f"sidh_keygen_{letter}", len(public_key), secret(party, scalar)) == public_key
        assert call(routines, f"sidh_agree_{letter}", len(shared), secret(party, scalar), peer) == shared


@pytest.mark.parametrize("letter", "ab")
@pytest.mark.parametrize("scheme", SETS)
@pytest.mark.full
def test_every_entry_of_the_tabled_steps_gives_the_key_that_walking_does(scheme, letter):
    (parameters, tabled), (_, walking) = load(f"{scheme}/m4fspeed"), load(f"{scheme}/m4")
    party = getattr(parameters, letter)
    entries = party.prime ** (party.digits_a_step * M4FSPEED.tabled_steps[scheme][party.prime - 2])
    for residue in range(entries):
        own = secret(party, 5**60 * entries + residue)
        found, wanted = (
            call(it, f"sidh_keygen_{letter}", 6 * parameters.field.byte_length, own) for it in (tabled, walking)
        )
        assert found == wanted


def test_verify_compares_every_coordinate():
    parameters, routines = load("sikep434/m4fspeed")
    public_key = sidh.keygen(parameters, parameters.a, secret(parameters.a, 1))

    def verdict(key):
        return routines.call(
            "sidh_verify_a", routines.alloc(bytes(key)), routines.alloc(secret(parameters.a, 1))
        ).result

    assert verdict(public_key) == ALL_ONES
    for index in (*range(0, len(public_key), parameters.field.byte_length), len(public_key) - 1):
        altered = bytearray(public_key)
        altered[index] ^= 0x80
        assert verdict(altered) == 0


@pytest.mark.parametrize("name", ["m4", "m4fspeed"])  # one integer, and two digits
@pytest.mark.parametrize("scheme", SETS)
def test_the_fields_c_against_integers(scheme, name):
    parameters, routines = load(f"{scheme}/{name}")
    form, random = layout(parameters, IMPLEMENTATIONS[name]), Random(scheme)
    p, size, digit_bytes = form.p, 4 * form.words, 4 * form.digits[0].words

    def element(digits):
        return b"".join(digit.to_bytes(digit_bytes, "little") for digit in digits)

    def number(digits):
        return sum(value * digit.weight for value, digit in zip(digits, form.digits, strict=True))

    def modular(function, *operands):
        found = call(routines, function, size, *operands, aligned=True)
        digits = [int.from_bytes(found[at : at + digit_bytes], "little") for at in range(0, size, digit_bytes)]
        assert all(value < form.bound(digit, 2) for value, digit in zip(digits, form.digits, strict=True))
        return number(digits) % p

    def edges(digit):
        powers = [2**bits - less for bits in range(1, digit.of_p.bit_length(), 59) for less in (0, 1)]
        return [0, 1, digit.of_p - 1, digit.of_p, digit.of_p + 1, form.bound(digit, 2) - 1], powers

    corners = list(product(*(edges(digit)[0] for digit in form.digits)))
    inner = [[random.choice(edges(digit)[1]) for digit in form.digits] for _ in range(15)]
    inner += [[random.randrange(2 * digit.of_p) for digit in form.digits] for _ in range(15)]
    for digits in (*corners, *inner):
        a, value, other = element(digits), number(digits) % p, random.choice(corners)
        assert modular("fp_inv", a) == (pow(value, -1, p) * form.radix**2 % p if value else 0)
        assert 2 * modular("fp_half", a) % p == value
        for b in (digits, other):
            assert modular("fp_add", a, element(b)) == (value + number(b)) % p
            assert modular("fp_sub", a, element(b)) == (value - number(b)) % p
        assert routines.call("fp_is_zero", routines.alloc(a)).result == (0 if value else ALL_ONES)
        encoded = call(routines, "fp_to_bytes", form.field.byte_length, a, aligned=True)
        assert int.from_bytes(encoded, "little") == form.unscale(value) % p
    for value in (0, 1, p - 1, p, p + 1, 256**form.field.byte_length - 1, random.randrange(p)):
        assert modular("fp_from_bytes", value.to_bytes(form.field.byte_length, "little")) == form.montgomery(value)


@pytest.mark.parametrize("letter", "ab")
@pytest.mark.parametrize("label", sampled(ASSEMBLY_LABELS, QUICK))
def test_a_key_that_gives_no_kernel_gives_zeros(label, letter):
    parameters, routines = load(label)
    party = getattr(parameters, letter)
    own, zeros = secret(party, 5**200), bytes(2 * parameters.field.byte_length)
    wrong_torsion = sidh.keygen(parameters, party, own)
    for peer in (wrong_torsion, Random(label).randbytes(len(wrong_torsion))):
        assert call(routines, f"sidh_agree_{letter}", len(zeros), own, peer) == zeros
