"""Once a hash or the cipher has returned, the stack holds nothing that depends on its secret input."""

import random

import pytest

from sikem4.emu import Routines
from sikem4.harness import BuildOptions, build

DEPTH = 2048
CALLS = [
    *(f"{name} out in 150" for name in ("sha256", "sha512", "sha3_256")),
    *(f"{name}_inc_blocks ctx in 2" for name in ("sha256", "sha512")),
    "crypto_hashblocks_sha512 ctx in 256 0",  # a length of 64 bits
    "shake256 out 200 in 150",
    *(f"aes{bits}_ecb_keyexp ctx in" for bits in (128, 256)),
    "aes256_ecb out in 3 ctx",
    "aes128_ctr out 40 in ctx",
]


@pytest.fixture(
    scope="module", params=["speed", *(pytest.param(opt, marks=pytest.mark.full) for opt in ("size", "debug"))]
)
def library(request, toy):
    return Routines(build(toy, BuildOptions(opt=request.param), ["routines"]).elf("routines"))


def stack_after(library, call, seed):
    library.reset()
    name, *arguments = call.split()
    secret = bytearray(random.Random(seed).randbytes(512))
    secret[32:40] = secret[64:72] = bytes(8)  # where SHA-2's contexts count their input, which is no secret
    library.call(name, *(int(each) if each.isdigit() else library.alloc(bytes(secret)) for each in arguments))
    return library.read(library.registers()["sp"] - DEPTH, DEPTH)


@pytest.mark.parametrize("call", CALLS)
def test_no_trace_of_the_input_stays(library, call):
    first, second = (stack_after(library, call, seed) for seed in (1, 2))
    assert [DEPTH - at for at in range(0, DEPTH, 4) if first[at : at + 4] != second[at : at + 4]] == []


def test_a_function_that_does_not_wipe_is_caught(library):
    assert stack_after(library, "sha256_compress ctx in", 1) != stack_after(library, "sha256_compress ctx in", 2)
