"""The generator behind NIST's post-quantum vector files: CTR_DRBG (SP 800-90A) on AES-256, no derivation function.

It is the oracle for the one in common/programs/rsp.c.
"""

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from sikem4.harness.rsp import SEED_BYTES

_KEY_BYTES = 32
_BLOCK_BYTES = 16


class Drbg:
    """Rekeys after every request, so its output depends on how a KEM splits its calls of `randombytes`."""

    def __init__(self, seed: bytes) -> None:
        if len(seed) != SEED_BYTES:
            raise ValueError(f"a seed has {SEED_BYTES} bytes, not {len(seed)}")
        self._key = bytes(_KEY_BYTES)
        self._counter = 0
        self._rekey(seed)

    def random_bytes(self, length: int) -> bytes:
        output = self._encrypt(bytes(length))
        self._rekey(bytes(SEED_BYTES))
        return output

    def _encrypt(self, data: bytes) -> bytes:
        """XOR `data` with the next blocks of the key stream."""
        first_block = ((self._counter + 1) % 2**128).to_bytes(_BLOCK_BYTES, "big")
        self._counter += -(-len(data) // _BLOCK_BYTES)
        return Cipher(algorithms.AES(self._key), modes.CTR(first_block)).encryptor().update(data)

    def _rekey(self, material: bytes) -> None:
        state = self._encrypt(material)
        self._key, self._counter = state[:_KEY_BYTES], int.from_bytes(state[_KEY_BYTES:], "big")
