"""The SIDH API and the field functions in C, on inputs that hashing never yields."""

from functools import cache
from random import Random

import pytest

from sikem4.catalog import IMPLEMENTATIONS
from sikem4.emu import Routines
from sikem4.harness import BuildOptions, build, find_implementation
from sikem4.model import sidh
from sikem4.model.parameters import SETS

ALL_ONES = 2**32 - 1
QUICK = ("sikep434/m4", "sikep434/m4fspeed", "sikep434/m4fstack")
LABELS = [f"{scheme}/{name}" for scheme in SETS for name, each in IMPLEMENTATIONS.items() if each.kernels]


def sampled(labels):
    return [pytest.param(label, marks=() if label in QUICK else pytest.mark.full) for label in labels]


def load(label):
    routines = Routines(build(find_implementation(label), BuildOptions(), ["routines"]).elf("routines"))
    return SETS[label.partition("/")[0]], routines


def call(routines, name, size, *inputs):
    """Every buffer is misaligned."""
    routines.release()
    output = routines.alloc(size, offset=1)
    routines.call(name, output, *(routines.alloc(data, offset=3) for data in inputs))
    return routines.read(output, size)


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
@pytest.mark.parametrize("label", sampled([*LABELS, "sikep434/ref"]))
def test_edge_scalars_against_the_model(label, letter):
    parameters, routines = load(label)
    party = getattr(parameters, letter)
    for scalar in (0, 1, -1, -2, 1 << party.scalar_bits - 1):  # -1 also sets the bits that are ignored
        peer, public_key, shared = expected(parameters.name, letter, scalar)
        assert call(routines, f"sidh_keygen_{letter}", len(public_key), secret(party, scalar)) == public_key
        assert call(routines, f"sidh_agree_{letter}", len(shared), secret(party, scalar), peer) == shared


def test_verify_compares_every_coordinate():
    parameters, routines = load("sikep434/m4fspeed")
    _, public_key, _ = expected("sikep434", "a", 1)

    def verdict(key):
        return routines.call(
            "sidh_verify_a", routines.alloc(bytes(key)), routines.alloc(secret(parameters.a, 1))
        ).result

    assert verdict(public_key) == ALL_ONES
    for index in (*range(0, len(public_key), parameters.field.byte_length), len(public_key) - 1):
        altered = bytearray(public_key)
        altered[index] ^= 0x80
        assert verdict(altered) == 0


@pytest.mark.parametrize("scheme", SETS)
def test_inverse_half_and_bytes_against_integers(scheme):
    parameters, routines = load(f"{scheme}/m4fstack")
    field, random = parameters.field, Random(scheme)
    p, size = field.p, 4 * field.words

    def apply(name, value, length=size):
        routines.release()
        result = routines.alloc(size)
        routines.call(name, result, routines.alloc(value.to_bytes(length, "little")))
        return int.from_bytes(routines.read(result, size), "little")

    powers = [2**bits + offset for bits in range(1, p.bit_length(), 29) for offset in (-1, 0)]
    edges = [0, 1, p - 1, p, p + 1, 2 * p - 1, p // 2, p // 3, *powers, *(p - power for power in powers)]
    for value in (*edges, *(random.randrange(2 * p) for _ in range(100))):
        assert apply("fp_inv", value) == (pow(value, -1, p) * field.radix**2 % p if value % p else 0)
        assert 2 * apply("fp_half", value) == value + p * (value % 2)
        assert apply("fp_to_bytes", value) == field.unscale(value) % p
    for value in (*edges, 256**field.byte_length - 1):
        element = apply("fp_from_bytes", value, field.byte_length)
        assert element % p == field.montgomery(value)
        assert element < 2 * p


@pytest.mark.parametrize("letter", "ab")
@pytest.mark.parametrize("label", sampled(LABELS))
def test_a_key_that_gives_no_kernel_gives_zeros(label, letter):
    parameters, routines = load(label)
    party = getattr(parameters, letter)
    own, zeros = secret(party, 5**200), bytes(2 * parameters.field.byte_length)
    wrong_torsion = sidh.keygen(parameters, party, own)
    for peer in (wrong_torsion, Random(label).randbytes(len(wrong_torsion))):
        assert call(routines, f"sidh_agree_{letter}", len(zeros), own, peer) == zeros
