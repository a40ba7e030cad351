"""SIKE's three operations. `random` is all that `randombytes` would return, in order."""

from hashlib import shake_256

from sikem4.model import sidh
from sikem4.model.parameters import ParameterSet


def keypair(parameters: ParameterSet, random: bytes) -> tuple[bytes, bytes]:
    """Return (public key, secret key)."""
    party, size = parameters.b, parameters.message_bytes
    scalar = int.from_bytes(random[size:], "little") % 2**party.scalar_bits
    secret = scalar.to_bytes(party.scalar_bytes, "little")
    public_key = sidh.keygen(parameters, party, secret)
    return public_key, random[:size] + secret + public_key


def ephemeral_secret(parameters: ParameterSet, message: bytes, public_key: bytes) -> bytes:
    return shake_256(message + public_key).digest(parameters.a.scalar_bytes)


def apply_pad(text: bytes, j_invariant: bytes) -> bytes:
    return bytes(x ^ y for x, y in zip(text, shake_256(j_invariant).digest(len(text)), strict=True))


def encaps(parameters: ParameterSet, public_key: bytes, random: bytes) -> tuple[bytes, bytes]:
    """Return (ciphertext, shared secret). Both are zeros if the key gives no isogeny, which is an error."""
    secret = ephemeral_secret(parameters, random, public_key)
    j_invariant = sidh.agree(parameters, parameters.a, secret, public_key)
    if not any(j_invariant):
        return bytes(parameters.ciphertext_bytes), bytes(parameters.message_bytes)
    ciphertext = sidh.keygen(parameters, parameters.a, secret) + apply_pad(random, j_invariant)
    return ciphertext, shake_256(random + ciphertext).digest(parameters.message_bytes)


def decaps(parameters: ParameterSet, secret_key: bytes, ciphertext: bytes) -> bytes:
    """Return the shared secret, which for a dishonest ciphertext comes from the secret key's rejection string."""
    size, key_size = parameters.message_bytes, parameters.public_key_bytes
    rejection, secret, public_key = secret_key[:size], secret_key[size:-key_size], secret_key[-key_size:]
    points, masked = ciphertext[:key_size], ciphertext[key_size:]
    message = apply_pad(masked, sidh.agree(parameters, parameters.b, secret, points))
    honest = sidh.keygen(parameters, parameters.a, ephemeral_secret(parameters, message, public_key)) == points
    return shake_256((message if honest else rejection) + ciphertext).digest(size)
