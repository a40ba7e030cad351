"""Every implementation against the Python model, on seeded random and malformed input."""

import random
from functools import cache
from hashlib import shake_256

import pytest

from sikem4.catalog import SET_NAMES
from sikem4.model import kem as model
from sikem4.model import sidh
from sikem4.model.parameters import SETS

from .selection import ASSEMBLY_LABELS, sampled


class Cases:
    """An honest exchange in the model, and ways to spoil it."""

    def __init__(self, name):
        self.sizes = sizes = SETS[name]
        self.random = random.Random(name)
        self.keypair_random = self.random.randbytes(sizes.message_bytes + sizes.b.scalar_bytes)
        self.message = self.random.randbytes(sizes.message_bytes)
        self.pk, self.sk = model.keypair(sizes, self.keypair_random)
        self.ct, self.ss = model.encaps(sizes, self.pk, self.message)
        self.encapsulations = {
            case: (pk, *model.encaps(sizes, pk, self.message)) for case, pk in self._spoilt_points(self.pk).items()
        }
        self.decapsulations = {
            case: (sk, ct, model.decaps(sizes, sk, ct))
            for case, (sk, ct) in (self._spoilt_ciphertexts() | self._spoilt_secret_keys()).items()
        }

    def _spoilt_points(self, points):
        size, p = self.sizes.field.byte_length, self.sizes.field.p
        x_p, x_q, x_r = (points[start : start + 2 * size] for start in range(0, len(points), 2 * size))
        plus_p = (int.from_bytes(x_p[:size], "little") + p).to_bytes(size, "little")
        flipped = int.from_bytes(points, "little") ^ 1 << self.random.randrange(8 * len(points))
        return {
            "random": self.random.randbytes(len(points)),
            "zeros": bytes(len(points)),
            "ones": b"\xff" * len(points),
            "bit flip": flipped.to_bytes(len(points), "little"),
            "plus p": plus_p + points[size:],
            "swapped": x_q + x_p + x_r,
            "repeated": x_p + x_p + x_r,
        }

    def _masked_for_us(self, points):
        """A ciphertext of these points that still decrypts to the message, so that only re-encryption rejects it."""
        scalar = self.sk[self.sizes.message_bytes : -len(self.pk)]
        return points + model.apply_pad(self.message, sidh.agree(self.sizes, self.sizes.b, scalar, points))

    def _spoilt_ciphertexts(self):
        points = self._spoilt_points(self.ct[: len(self.pk)])
        ciphertexts = {case: self._masked_for_us(spoilt) for case, spoilt in points.items()}
        ciphertexts["last bit"] = self.ct[:-1] + bytes([self.ct[-1] ^ 0x80])
        return {case: (self.sk, ct) for case, ct in ciphertexts.items()}

    def _spoilt_secret_keys(self):
        sizes, head = self.sizes, self.sk[: -len(self.pk)]
        spare_bits = 0xFF << (sizes.b.scalar_bits - 1) % 8 + 1 & 0xFF
        # The public key inside a secret key is only hashed, so a sender who hashes the same bytes is accepted.
        other_pk = self.random.randbytes(len(self.pk))
        other_ct = self._masked_for_us(
            sidh.keygen(sizes, sizes.a, model.ephemeral_secret(sizes, self.message, other_pk))
        )
        return {
            "random key": (self.random.randbytes(len(self.sk)), self.ct),
            "spare scalar bits": (head[:-1] + bytes([head[-1] | spare_bits]) + self.pk, self.ct),
            "other public key": (head + other_pk, other_ct),
        }


cases_of = cache(Cases)


TARGETS = [*(f"{name}/host" for name in SET_NAMES), *ASSEMBLY_LABELS]


@pytest.fixture(params=sampled(TARGETS, quick=["sikep434/host", "sikep434/m4fspeed"]))
def kem(request, host, emulated):
    name, implementation = request.param.split("/")
    return host(name) if implementation == "host" else emulated(request.param)


def test_the_cases_reach_both_verdicts():
    cases = cases_of("sikep434")
    accepted = {
        case
        for case, (_, ct, ss) in cases.decapsulations.items()
        if ss == shake_256(cases.message + ct).digest(len(ss))
    }
    assert accepted == {"spare scalar bits", "other public key"}


def test_random_exchange(kem):
    cases = cases_of(kem.sizes.name)
    assert kem.keypair(cases.keypair_random) == (cases.pk, cases.sk)
    assert kem.encaps(cases.pk, cases.message) == (cases.ct, cases.ss)
    assert kem.decaps(cases.sk, cases.ct) == cases.ss


def test_malformed_ciphertexts_and_secret_keys(kem):
    cases = cases_of(kem.sizes.name).decapsulations
    assert [case for case, (sk, ct, ss) in cases.items() if kem.decaps(sk, ct) != ss] == []


def test_malformed_public_keys(kem):
    cases = cases_of(kem.sizes.name)
    assert [
        case for case, (pk, *wanted) in cases.encapsulations.items() if [*kem.encaps(pk, cases.message)] != wanted
    ] == []
