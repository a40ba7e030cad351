"""`ref` on the host under AddressSanitizer and UBSan, and with SIKE_VERIFY's checks of every bound."""

import random
import shutil
import subprocess
from pathlib import Path

import pytest

from sikem4.catalog import SET_NAMES
from sikem4.harness import BuildOptions, Implementation, build, find_implementation
from sikem4.model import sidh
from sikem4.model.parameters import SETS

from .selection import sampled

SANITIZE = BuildOptions(variables=(("SANITIZE", "1"),))
VERIFY = BuildOptions(variables=(("EXTRA_CFLAGS", "-DSIKE_VERIFY"),))
SAMPLED_SETS = sampled(SET_NAMES, quick=["sikep610"])  # p610 alone has a 2-isogeny


class CheckFailedError(Exception):
    pass


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    """checked(implementation, options) gives a function that calls into that build, in a process of its own."""
    caller = tmp_path_factory.mktemp("caller") / "call_exact"
    source = Path(__file__).with_name("call_exact.c")
    flags = ["-Wall", "-Wextra", "-Werror", "-fsanitize=address,undefined"]
    subprocess.run(["cc", *flags, source, "-o", caller, "-ldl"], check=True)

    def load(implementation, options):
        library = build(implementation, options, ["host-library"]).host_library

        def call(name, *arguments, random=b""):
            command = [caller, library, name, *(bytes(argument).hex() for argument in (random, *arguments))]
            environment = {"ASAN_OPTIONS": "detect_leaks=0"}
            result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
            if result.returncode or result.stderr:
                raise CheckFailedError(result.stderr)
            return [bytes.fromhex(line) for line in result.stdout.split()]

        return call

    return load


@pytest.mark.parametrize("options", [SANITIZE, VERIFY], ids=["sanitizers", "bounds"])
@pytest.mark.parametrize("name", SAMPLED_SETS)
def test_kem_on_honest_and_malformed_input(checked, official, name, options):
    call, sizes, vector = checked(find_implementation(f"{name}/ref"), options), SETS[name], official[name][0]
    ss_size, ct_size = sizes.message_bytes, sizes.ciphertext_bytes

    pk, sk = call("crypto_kem_keypair", sizes.public_key_bytes, sizes.secret_key_bytes, random=vector.keypair_random)
    ct, ss, _ = call("crypto_kem_enc", ct_size, ss_size, pk, random=vector.encaps_random)
    assert vector.matches(pk, sk, ct, ss)
    assert call("crypto_kem_dec", ss_size, ct, sk)[0] == ss

    for fill in (bytes, lambda size: b"\xff" * size, random.Random(0).randbytes):
        assert call("crypto_kem_enc", ct_size, ss_size, fill(len(pk)), random=vector.encaps_random)[1] != ss
        assert call("crypto_kem_dec", ss_size, fill(len(ct)), fill(len(sk)))[0] != ss


@pytest.mark.parametrize("name", SAMPLED_SETS)
def test_sidh_reads_no_byte_past_a_scalar(checked, name):
    call, sizes = checked(find_implementation(f"{name}/ref"), SANITIZE), SETS[name]
    secrets = {party.name: b"\xff" * party.scalar_bytes for party in (sizes.a, sizes.b)}
    public = {side: call(f"sidh_keygen_{side}", sizes.public_key_bytes, secrets[side])[0] for side in "ab"}
    shared = sidh.agree(sizes, sizes.a, secrets["a"], public["b"])
    for side, peer in ("ab", "ba"):
        assert call(f"sidh_agree_{side}", len(shared), secrets[side], public[peer])[0] == shared


@pytest.mark.parametrize(
    ("planted", "report"),
    [
        ("ss[0] = pk[CRYPTO_PUBLICKEYBYTES];", "heap-buffer-overflow"),
        ("ss[0] = (uint8_t)(*(const uint32_t *)pk >> 4);", "misaligned address"),
    ],
)
def test_sanitizers_catch_a_planted_fault(checked, altered_toy, planted, report):
    kem = altered_toy("planted/ref", "    mask(ct,", f"    {planted}\n    mask(ct,")
    with pytest.raises(CheckFailedError, match=report):
        checked(kem, SANITIZE)("crypto_kem_enc", 16, 16, 16, random=bytes(16))


@pytest.mark.usefixtures("private_builds")
def test_bounds_check_catches_a_planted_lazy_sum(checked, tmp_path):
    folder = shutil.copytree(find_implementation("sikep434/ref").folder, tmp_path / "planted" / "ref")
    source = folder / "fp2_lazy.c"
    source.write_text(source.read_text().replace("&b->re, k)", "&b->re, 8)"))
    unoptimised = BuildOptions(variables=(("EXTRA_CFLAGS", "-DSIKE_VERIFY -O0 -g0"),))  # it stops at once
    with pytest.raises(CheckFailedError, match="Assertion"):
        checked(Implementation.at(folder), unoptimised)("sidh_keygen_b", SETS["sikep434"].public_key_bytes, 28)
