"""Inputs that honest use never yields, with the model's results. Any build of SIKE can be run against them."""

from functools import cache, cached_property
from hashlib import shake_256
from itertools import count
from random import Random

from sikem4.model import kem as model
from sikem4.model import sidh
from sikem4.model.parameters import SETS

RUN_OF_BITS = 14  # in an ephemeral scalar. It is a hash, so each further bit doubles the search for its message.


class EdgeCases:
    """Each operation's cases, as {name: (arguments, result)}, around one honest exchange."""

    def __init__(self, name):
        self.sizes = sizes = SETS[name]
        self.rejection, self.message, self.scalar = (
            self._noise(what, size)
            for what, size in (("s", sizes.message_bytes), ("m", sizes.message_bytes), ("k", sizes.b.scalar_bytes))
        )
        self.pk, self.sk = model.keypair(sizes, self.rejection + self.scalar)
        self.ct, self.ss = model.encaps(sizes, self.pk, self.message)
        self.points = self.ct[: len(self.pk)]

    def failures(self, kem, operation, only=None):
        """Name the cases that `kem` gets wrong. It has keypair(random), encaps(pk, random) and decaps(sk, ct)."""
        cases = getattr(self, operation)
        run = getattr(kem, operation)
        return [name for name in only or cases if run(*cases[name][0]) != cases[name][1]]

    @cached_property
    def keypair(self):
        party = self.sizes.b
        every_byte = 256**party.scalar_bytes // 255
        scalars = {
            "0": 0,
            "1": 1,
            "2": 2,
            "3": 3,
            "ones, spare bits included": 0xFF * every_byte,
            "top bit": 1 << party.scalar_bits - 1,
            "alternating bits": 0x55 * every_byte,
            "every nibble 8": 0x88 * every_byte,
            "largest power of 3": 3 ** (party.exponent - 1),
            "every ternary digit 2": 3 ** (party.exponent - 1) - 1,
            "every ternary digit 1": 3**party.exponent // 2,
            "half the order, rounded up": 3**party.exponent // 2 + 1,
            "multiple of 3": int.from_bytes(self.scalar, "little") % 2**party.scalar_bits // 3 * 3,
        }
        randoms = {name: self.rejection + k.to_bytes(party.scalar_bytes, "little") for name, k in scalars.items()}
        return {name: ((random,), model.keypair(self.sizes, random)) for name, random in randoms.items()}

    @cached_property
    def encaps(self):
        size, run, top = len(self.message), 2**RUN_OF_BITS - 1, self.sizes.a.scalar_bits - RUN_OF_BITS
        keys = self._malformed(self.pk)
        arguments = {
            "zero message": (self.pk, bytes(size)),
            "ones to the key of scalar 0": (self._keys_of_zero[0], b"\xff" * size),
            "ephemeral scalar ends in zeros": (self.pk, self._message_whose_scalar_has(run, 0)),
            "ephemeral scalar ends in ones": (self.pk, self._message_whose_scalar_has(run, run)),
            "ephemeral scalar starts with zeros": (self.pk, self._message_whose_scalar_has(run << top, 0)),
            **{name: (keys[name], self.message) for name in ("plus p", "zeros", "ones", "swapped", "singular curve")},
            "points of the other party's order": (self.points, self.message),
            "points of half the order": (self._doubled(self.pk), self.message),
        }
        return {name: (pair, model.encaps(self.sizes, *pair)) for name, pair in arguments.items()}

    @cached_property
    def decaps(self):
        return self.accepted | {
            name: ((sk, ct), self._shared_secret(sk[: len(self.rejection)], ct))
            for name, (sk, ct) in self.rejected.items()
        }

    @cached_property
    def accepted(self):
        sizes, head = self.sizes, self.sk[: -len(self.pk)]
        spare_bits = 0xFF << (sizes.b.scalar_bits - 1) % 8 + 1 & 0xFF
        ct_for_zero, ss_for_zero = model.encaps(sizes, self._keys_of_zero[0], self.message)
        # The public key inside a secret key is only hashed, so a sender who hashes the same bytes is accepted.
        other_pk = self._noise("pk", len(self.pk))
        other_ct = self._remasked(sidh.keygen(sizes, sizes.a, model.ephemeral_secret(sizes, self.message, other_pk)))
        return {
            "honest": ((self.sk, self.ct), self.ss),
            "key of scalar 0": ((self._keys_of_zero[1], ct_for_zero), ss_for_zero),
            "spare scalar bits": ((head[:-1] + bytes([head[-1] | spare_bits]) + self.pk, self.ct), self.ss),
            "other public key": ((head + other_pk, other_ct), self._shared_secret(self.message, other_ct)),
        }

    @cached_property
    def rejected(self):
        """A changed bit scrambles the message too, so `still_decrypt` is what tests the comparison of the points."""
        element = len(self.points) // 3
        flips = {"xP": 0, "xQ": element, "xR": 2 * element, "the masked message": len(self.ct) - 1}
        ciphertexts = {f"a bit of {name}": _flipped(self.ct, at) for name, at in flips.items()} | self.still_decrypt
        return {name: (self.sk, ct) for name, ct in ciphertexts.items()} | {
            "another key": (self._keys_of_zero[1], self.ct),
            "random key": (self._noise("sk", len(self.sk)), self.ct),
        }

    @cached_property
    def still_decrypt(self):
        """Dishonest ciphertexts that give the honest message."""
        field, xs = self.sizes.field, sidh.decode(self.sizes.field, self.points)
        same_isogeny = {
            "plus p": self._malformed(self.points)["plus p"],
            "negated": sidh.encode(field, *(-x for x in xs)),
            "doubled": self._doubled(self.points),
        }
        others = self._malformed(self.points) | {
            f"only coordinate {i}": _flipped(self.points, i * field.byte_length) for i in range(6)
        }
        others["singular curve with a kernel"] = self.singular_with_a_kernel
        return {
            name: points + self.ct[len(points) :] if name in same_isogeny else self._remasked(points)
            for name, points in (others | same_isogeny).items()
        }

    @cached_property
    def singular_with_a_kernel(self):
        """Points of party B's order on y^2 = x(x + 1)^2, whose group is that of the u with x = -((u + 1)/(u - 1))^2."""
        field = self.sizes.field
        for n in count(2):
            u = field(n, 1).conjugate() / field(n, 1)  # its order divides p + 1
            for _ in range(self.sizes.a.exponent):
                u = u.square()
            lowest = u
            for _ in range(self.sizes.b.exponent - 1):
                lowest *= lowest.square()
            if lowest != field(1):
                return sidh.encode(field, *(-((v + 1) / (v - 1)).square() for v in (u, u * u * u, u * u)))

    def _doubled(self, points):
        p, q, r = xs = sidh.decode(self.sizes.field, points)
        a = (p * q + p * r + q * r - 1).square() / (4 * p * q * r) - p - q - r
        return sidh.encode(self.sizes.field, *((x.square() - 1).square() / (4 * x * (x * (x + a) + 1)) for x in xs))

    def _malformed(self, points):
        field = self.sizes.field
        p, q, r = xs = sidh.decode(field, points)
        # y^2 = x(x + 1)^2 has the points (t^2, t^3 + t); take t = p and t = q.
        slope = (p * (p.square() + 1) + q * (q.square() + 1)) / (p.square() - q.square())
        triples = {
            "swapped": (q, p, r),
            "repeated": (p, p, r),
            "conjugated": (x.conjugate() for x in xs),
            "scaled": (2 * x for x in xs),
            "starting basis": self.sizes.b.basis,
            "singular curve": (p.square(), q.square(), slope.square() - 2 - p.square() - q.square()),
        }
        return {name: sidh.encode(field, *triple) for name, triple in triples.items()} | {
            "plus p": points[: -field.byte_length] + (r.im + field.p).to_bytes(field.byte_length, "little"),
            "zeros": bytes(len(points)),
            "ones": b"\xff" * len(points),
            "random": self._noise("points", len(points)),
        }

    @cached_property
    def _keys_of_zero(self):
        return model.keypair(self.sizes, self.rejection + bytes(len(self.scalar)))

    def _remasked(self, points):
        return points + model.apply_pad(self.message, sidh.agree(self.sizes, self.sizes.b, self.scalar, points))

    def _message_whose_scalar_has(self, mask, bits):
        for message in (n.to_bytes(len(self.message), "little") for n in count()):
            if int.from_bytes(model.ephemeral_secret(self.sizes, message, self.pk), "little") & mask == bits:
                return message

    def _shared_secret(self, message, ct):
        return shake_256(message + ct).digest(self.sizes.message_bytes)

    def _noise(self, purpose, size):
        return Random(f"{self.sizes.name} {purpose}").randbytes(size)


def _flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


edge_cases = cache(EdgeCases)
