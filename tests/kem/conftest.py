import ctypes
import hashlib
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from sikem4.emu import Routines
from sikem4.harness import BuildOptions, build, find_implementation
from sikem4.model.parameters import SETS

from .drbg import Drbg

FENCE = b"\xa5" * 8


class Kem:
    """One build of SIKE with the interface of `sikem4.model.kem`. `random` is all that randombytes hands out."""

    def __init__(self, label, options, target):
        self.label = label
        self.sizes = SETS[label.partition("/")[0]]
        self.built = build(find_implementation(label), options, [target])
        assert self.built.warnings == ""

    def keypair(self, random):
        sizes = [self.sizes.public_key_bytes, self.sizes.secret_key_bytes]
        return self.call("crypto_kem_keypair", sizes, [], random)

    def encaps(self, pk, random):
        return self.call("crypto_kem_enc", [self.sizes.ciphertext_bytes, self.sizes.message_bytes], [pk], random)

    def decaps(self, sk, ct):
        return self.call("crypto_kem_dec", [self.sizes.message_bytes], [ct, sk])[0]

    def call(self, name, output_sizes, inputs, random=b""):
        """Demands that the call writes nothing but its outputs, and returns -1 if they are zeros and else 0."""
        contents = [*(b"\xee" * size for size in output_sizes), *inputs]
        result, buffers = self._run(name, [FENCE + content + FENCE for content in contents], random)
        assert all(buffer.startswith(FENCE) and buffer.endswith(FENCE) for buffer in buffers)
        contents = [buffer[len(FENCE) : -len(FENCE)] for buffer in buffers]
        assert contents[len(output_sizes) :] == inputs
        outputs = tuple(contents[: len(output_sizes)])
        assert ctypes.c_int(result).value == (0 if any(map(any, outputs)) else -1)
        return outputs


class HostKem(Kem):
    def __init__(self, label, options):
        super().__init__(label, options, "host-library")
        self._library = ctypes.CDLL(str(self.built.host_library))

    def _run(self, name, contents, random):
        buffers = [ctypes.create_string_buffer(content, len(content)) for content in contents]
        source = ctypes.c_char_p.in_dll(self._library, "randombytes_source")
        source.value = random
        result = getattr(self._library, name)(*(ctypes.byref(buffer, len(FENCE)) for buffer in buffers))
        return result, [buffer.raw for buffer in buffers]


class EmulatedKem(Kem):
    """With `offsets`, the arguments lie that far past alignment."""

    def __init__(self, label, options, offsets):
        super().__init__(label, options, "routines")
        self.routines = Routines(self.built.elf("routines"))
        self._offsets = offsets

    def _run(self, name, contents, random):
        self.routines.release()
        addresses = list(map(self.routines.alloc, contents, self._offsets))
        self.routines.set_random(random)
        call = self.routines.call(name, *(address + len(FENCE) for address in addresses))
        return call.result, list(map(self.routines.read, addresses, map(len, contents)))


@pytest.fixture(scope="session")
def host():
    """host("sikep434", MAKE_VARIABLE=...) is that set's `ref` on the host."""
    return cache(lambda name, **variables: HostKem(f"{name}/ref", BuildOptions(variables=tuple(variables.items()))))


@pytest.fixture(scope="session")
def emulated():
    """emulated("sikep434/m4", opt=...) is that implementation on the emulator."""
    return lambda label, offsets=(0, 0, 0), **options: EmulatedKem(label, BuildOptions(**options), offsets)


@dataclass(frozen=True)
class OfficialVector:
    """A record of NIST's file, known by its seed and by a digest of its results."""

    seed: bytes
    keypair_random: bytes
    encaps_random: bytes
    digest: str

    def matches(self, pk, sk, ct, ss):
        return hashlib.sha256(pk + sk + ct + ss).hexdigest().startswith(self.digest)

    def check(self, kem):
        pk, sk = kem.keypair(self.keypair_random)
        ct, ss = kem.encaps(pk, self.encaps_random)
        assert self.matches(pk, sk, ct, ss)
        assert kem.decaps(sk, ct) == ss


@pytest.fixture(scope="session")
def digests():
    return tomllib.loads((Path(__file__).parent / "digests.toml").read_text())


@pytest.fixture(scope="session")
def official(digests):
    """Each set's 100 vectors. NIST's generator draws their seeds from the entropy 0, 1, ..., 47."""
    master = Drbg(bytes(range(48)))
    seeds = [master.random_bytes(48) for _ in range(100)]

    def vector(sizes, seed, digest):
        draws = (sizes.message_bytes, sizes.b.scalar_bytes, sizes.message_bytes)
        rejection, scalar, message = map(Drbg(seed).random_bytes, draws)
        return OfficialVector(seed, rejection + scalar, message, digest)

    return {
        name: [vector(sizes, *pair) for pair in zip(seeds, digests[name]["official"].split(), strict=True)]
        for name, sizes in SETS.items()
    }
