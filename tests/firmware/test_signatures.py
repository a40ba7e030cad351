"""The programs for signature schemes: what they send, and which broken verifiers `test` catches."""

import re
import shutil
import struct
import subprocess

import pytest

from sikem4.harness import BuildOptions, Implementation, build
from sikem4.workspace import sources

SIGNER = sources() / "tests/fixtures/signers/toysign/ref"
OPERATIONS = ("keypair", "sign", "verify")
COMPARISON = "memcmp(tag, sm + NONCE_BYTES, TAG_BYTES) != 0"
RECOVERY = "memmove(m, sm + CRYPTO_BYTES, *mlen);"


@pytest.fixture(scope="module")
def signer():
    return Implementation.at(SIGNER)


@pytest.fixture
def altered(altered_schemes, private_builds):
    def copy(*replacements):
        folder = shutil.copytree(SIGNER, altered_schemes / "altered" / "ref")
        for name, old, new in replacements:
            assert old in (folder / name).read_text()
            (folder / name).write_text((folder / name).read_text().replace(old, new))
        return Implementation.at(folder)

    return copy


def on_host(implementation, program, **options):
    built = build(implementation, BuildOptions(**options), [f"host-{program}"])
    return subprocess.run([built.host(program)], capture_output=True, text=True, check=False).stdout


def test_pqm4s_scripts_get_their_thirty_verdicts(make, tmp_path):
    make(f"IMPLEMENTATION_PATH={SIGNER}", f"BUILD={tmp_path}", "bin-host/crypto_sign_toysign_ref_test")
    text = subprocess.run(tmp_path / "bin-host/crypto_sign_toysign_ref_test", capture_output=True, check=True).stdout
    assert (text.count(b"OK"), text.count(b"ERROR"), text.count(b"+")) == (30, 0, 30)


def test_measuring_programs_send_pqm4s_lines(signer, payload):
    texts = (payload(signer, name) for name in ("speed", "hashing", "stack"))
    speed, hashing, stack = (re.sub(r"(?m)^[0-9a-f]+$", "D", text) for text in texts)
    ending = "next random:\nD\n+\n"
    assert speed == "".join(f"{name} cycles:\nD\n" for name in OPERATIONS) + ending
    assert hashing == "".join(f"{name} cycles:\nD\n{name} hash cycles:\nD\n" for name in OPERATIONS) + ending
    assert stack == "".join(f"{name} stack usage:\nD\n" for name in OPERATIONS) + "Signature valid!\n\n"


def test_testvectors_draw_the_message_first_and_match_the_host(signer, payload):
    text = payload(signer, "testvectors")
    lines = text.split()
    assert [len(line) // 2 - 24 for line in lines[2::3]] == [0, *(2**n for n in range(11))]
    assert lines[1].startswith("934d60b3"), "the empty message takes nothing from pqm4's stream"
    assert text == on_host(signer, "testvectors")


def test_rsp_signs_each_records_message(signer, payload, tmp_path):
    records = tmp_path / "records"
    records.write_bytes(b"".join(bytes(48) + struct.pack("<I", size) + b"m" * size for size in (33, 3300, 4097)))
    first, second, third = payload(signer, "rsp", variables=(("KAT_VECTORS", str(records)),)).split("+\n")
    assert [record.split()[2][48:] for record in (first, second)] == ["6d" * 33, "6d" * 3300]
    assert third == "ERROR message longer than 4096 bytes\n"


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        (COMPARISON, "1", "Signature did not verify correctly!"),
        (COMPARISON, COMPARISON.replace("TAG_BYTES", "TAG_BYTES - 1"), "changed signature accepted"),
        (COMPARISON, f"(tag[5] = sm[NONCE_BYTES + 5], {COMPARISON})", "changed signature accepted"),
        ("&state, m, mlen", "&state, m, mlen - (mlen > 0)", "changed message accepted"),
        ("pk, CRYPTO_PUBLICKEYBYTES);\n    shake256_inc_a", "pk, 12);\n    shake256_inc_a", "changed key accepted"),
        (RECOVERY, "(void)m;", "message recovery failed"),
        (RECOVERY, RECOVERY + "m[smlen] = 0;", "canary overwritten"),
        ("*smlen = CRYPTO_BYTES + mlen;", "*smlen = 1000;", "signature too long"),
    ],
)
def test_test_program_catches(altered, old, new, error):
    assert f"ERROR {error}\n" in on_host(altered(("sign.c", old, new)), "test", rounds=1)


def test_unchecked_zero_padding_passes_and_function_like_macros_serve_as_the_api(altered, payload):
    macros = "#define crypto_sign(sm, smlen, m, mlen, sk) sign_it(sm, smlen, m, mlen, sk)\n#define CRYPTO_ALGNAME"
    padded = altered(
        ("api.h", "#define CRYPTO_ALGNAME", macros),
        ("api.h", "CRYPTO_BYTES 24", "CRYPTO_BYTES 30"),
        ("sign.c", "(CRYPTO_BYTES - NONCE_BYTES)", "16"),
        ("sign.c", "*smlen = CRYPTO_BYTES", "memset(sm + 24, 0, 6);\n    *smlen = CRYPTO_BYTES"),
    )
    assert re.findall("^OK|^ERROR", payload(padded, "test", rounds=1), re.MULTILINE) == ["OK", "OK"]


@pytest.mark.parametrize("options", [{}, {"lto": True}], ids=str)
def test_stack_program_sees_the_whole_frame(altered, payload, options):
    large = altered(("sign.c", RECOVERY, RECOVERY + "volatile uint8_t frame[5000]; frame[0] = 1; (void)frame;"))
    keypair, _, verify = map(int, re.findall(r"\d+", payload(large, "stack", **options)))
    assert keypair < 1000
    assert 5000 < verify < 6000
