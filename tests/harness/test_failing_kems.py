"""Each way in which somebody's KEM can fail is reported as just that, and stops no other KEM."""

import re

import pytest

from sikem4 import records

ENCAPSULATION = "    mask(ct, message, pk);"
DECAPSULATION = "    mask(message, ct, pk);"


def before_encapsulation(code):
    return ENCAPSULATION, f"{code}\n{ENCAPSULATION}"


FAILURES = {
    "syntax": (*before_encapsulation("not C"), "failed to build"),
    "header": ('#include "fips202.h"', '#include "gmp.h"', "needs the header gmp.h"),
    "huge": (
        *before_encapsulation("static volatile char big[5 << 20]; big[pk[0]]++;"),
        r"does not fit.*at least 5,2\d\d,\d+ bytes of RAM",
    ),
    "disagrees": (DECAPSULATION, f"{DECAPSULATION} message[0] ^= 1;", "disagrees with itself"),
    "overruns": (*before_encapsulation("ct[CRYPTO_CIPHERTEXTBYTES] = 0;"), "overruns a buffer|writes out of bounds"),
    "faults": (*before_encapsulation("__builtin_trap();"), "faults: undefined instruction.*in crypto_kem_enc"),
    "misaligned": (
        *before_encapsulation('__asm__ volatile("ldrd r2, r3, [%0]" : : "r"(0x20000102) : "r2", "r3");'),
        "faults: .*misaligned.*in crypto_kem_enc",
    ),
    "overflows": (
        *before_encapsulation("volatile char deep[5 << 20]; deep[0] = 1; ss[0] = deep[0];"),
        "overflows the stack",
    ),
    "spins": (*before_encapsulation("for (;;) {}"), "never returns"),
}


def summary_line(result, scheme):
    return next(line for line in result.stdout.splitlines() if line.startswith(f"  {scheme}/"))


@pytest.mark.parametrize("platform", ["emulator", pytest.param("mps2-an386", marks=pytest.mark.full)])
@pytest.mark.full
def test_each_failure_is_named(sikem4, altered_toy, platform):
    for scheme, (old, new, _) in FAILURES.items():
        altered_toy(f"{scheme}/ref", old, new)
    altered_toy("works/ref")
    limit = () if platform == "emulator" else ("--timeout", 20)  # only the emulator sees that a loop is empty
    result = sikem4("test", "-p", platform, "--scheme-dir", "kems", *FAILURES, "works", *limit)

    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    for scheme, (_, _, message) in FAILURES.items():
        assert f"{scheme} - ref FAILED" in result.stdout
        assert re.search(message, summary_line(result, scheme))
    assert re.search(r"kems/syntax/ref/kem\.c:\d+:\d+: error", result.stderr)
    assert ("at 0x20000102" in result.stdout) == (platform == "emulator")
    assert "works - ref SUCCESSFUL" in result.stdout
    assert result.stdout.splitlines()[-1] == f"{len(FAILURES)} of {len(FAILURES) + 1} implementations FAILED."


def test_a_run_ends_at_the_users_limit(sikem4, altered_toy):
    altered_toy("counts/ref", *before_encapsulation("for (volatile unsigned i = 1; i; i += 2) {}"))
    result = sikem4("test", "-p", "emulator", "--scheme-dir", "kems", "counts", "--timeout", 0.5)
    assert "never returns: timed out" in summary_line(result, "counts")


@pytest.mark.full
def test_a_run_has_a_deadline_by_default(sikem4, altered_toy):
    altered_toy("slow/ref", *before_encapsulation('for (;;) { __asm__(".rept 200\\nudiv r0, r0, r1\\n.endr"); }'))
    result = sikem4("test", "-p", "emulator", "--scheme-dir", "kems", "slow")
    assert "never returns: timed out in crypto_kem_enc after" in summary_line(result, "slow")


def test_a_kem_that_disagrees_leaves_no_figures(sikem4, altered_toy, tmp_path):
    altered_toy("bad/ref", *FAILURES["disagrees"][:2])
    result = sikem4("bench", "-p", "emulator", "--scheme-dir", "kems", "bad")
    assert result.returncode == 1
    assert result.stdout.count("disagrees with itself") == 3
    assert [record.kind for record in records.load(tmp_path / "benchmarks")] == ["size"]


@pytest.mark.full
def test_vectors_are_compared_with_the_reference(sikem4, altered_toy):
    altered_toy("pair/ref")
    altered_toy("pair/other", "randombytes(message, sizeof message);", "randombytes(message, 16); message[3] ^= 1;")
    altered_toy("alone/plain")
    (altered_toy("orphan/m4").folder / "nothing.S").touch()
    altered_toy("sikep434/impostor")
    result = sikem4(
        "testvectors", "-p", "emulator", "--scheme-dir", "kems", "pair", "alone", "orphan", "sikep434/impostor"
    )
    assert result.returncode == 1
    assert "pair - ref SUCCESSFUL" in result.stdout
    assert "alone - plain SUCCESSFUL" in result.stdout
    assert "differs from pair/ref on the host, first in ct of vector 0" in summary_line(result, "pair")
    assert "nothing to be compared with" in summary_line(result, "orphan")
    assert "differs from sikep434/ref on the host" in summary_line(result, "sikep434")


@pytest.mark.full
def test_a_reference_that_fails_on_the_host_passes_nobody(sikem4, altered_toy):
    altered_toy("pair/ref", *FAILURES["faults"][:2])
    altered_toy("pair/other")
    result = sikem4("testvectors", "-p", "emulator", "--scheme-dir", "kems", "pair/other")
    assert "pair/ref on the host: faults on the host" in result.stdout
    assert result.stdout.splitlines()[-1] == "1 of 1 implementation FAILED."


def test_an_old_image_never_stands_in(sikem4, altered_toy):
    kem = altered_toy("edited/ref", '#include "api.h"', '#include "api.h"\n#include "extra.inc"')
    (kem.folder / "extra.inc").write_text("static int unused;\n")
    arguments = ("-p", "emulator", "--scheme-dir", "kems", "edited")
    result = sikem4("test", *arguments)
    assert result.returncode == 0
    assert "builds with warnings" in result.stderr
    assert "'unused' defined but not used" in result.stderr

    (kem.folder / "extra.inc").write_text("#error planted\n")
    for command in ("test", "build"):
        result = sikem4(command, *arguments)
        assert result.returncode == 1
        assert "#error planted" in result.stderr
        assert "SUCCESSFUL" not in result.stdout
