"""What runs under `bench` also runs under `profile`, `stack` and `check-ct`."""

import re

import pytest

from sikem4.analysis.tables import profile_tables, stack_table
from sikem4.errors import UserError
from sikem4.harness import BuildOptions
from sikem4.harness.direct import load
from sikem4.verify.constant_time import check_constant_time, with_declassification

from ..verify.small_schemes import kem, signer

# One scheme has every habit, since a build for each would take a minute.
HABITS = r"""
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include "hal.h"
#define REGISTER(address) (*(volatile uint32_t *)(address))
#ifdef PROFILE_HASHING
extern unsigned long long hash_cycles;
#endif
__attribute__((section(".ccmram"))) volatile uint32_t elsewhere[2] = {11, 22};
static uint32_t constructed, prepared;
__attribute__((constructor)) static void construct(void) { constructed = 1; }
static void (*volatile report)(const char *) = hal_send_str;

void habits(int is_keypair)
{
    char line[40];
    const uint64_t start = hal_get_time();
    volatile double ratio = 3;
    uint8_t *volatile room = malloc(3000);

    prepared |= is_keypair; /* the later operations lean on this */
    assert(elsewhere[1] == 22 && constructed && prepared && room);
    REGISTER(0xE000EDFC) |= 1U << 24;
    REGISTER(0xE0001000) |= 1;
    ratio = ratio * ratio / 7;
    snprintf(line, sizeof line, "%lu %lu", REGISTER(0xE0001004), (uint32_t)(hal_get_time() - start));
    report(line);
    printf("%d\n", is_keypair);
    free(room);
#ifdef PROFILE_HASHING
    hash_cycles += hal_get_time() - start;
#endif
}
"""
DEAD_CODE = "void missing(void); const char huge[3 << 20] = {1}; void dead(void) { missing(); }"
CALL_HABITS = "void habits(int); habits(%d);"
RENAMED = "".join(f"#define crypto_kem_{name} small_{name}\n" for name in ("keypair", "enc", "dec"))
WITH_CONTEXT = """
int small_sign(uint8_t *, size_t *, const uint8_t *, size_t, const uint8_t *, const char *);
#define crypto_sign(sm, smlen, m, mlen, sk) small_sign(sm, smlen, m, mlen, sk, "context")
"""
EMULATED_BOARDS = ["stm32f4discovery", "nucleo-l4r5zi"]


@pytest.fixture
def analyse(installed):
    """Demands that all three analyses succeed, and returns the functions of each operation's profile."""

    def run(files, **options):
        implementation = installed(files)
        scheme = load(implementation, with_declassification(implementation, BuildOptions(**options)))
        booted = scheme.start
        profiles = profile_tables(scheme, "", None)
        for each in profiles:
            cycles = int(re.search("([0-9,]+) modelled", each.title)[1].replace(",", ""))
            assert 0 < cycles - sum(row[2] for row in each.rows) <= 4  # the outermost call
        scheme.start = booted
        table, is_bounded = stack_table(scheme, "")
        assert is_bounded, table
        scheme.start = booted
        assert [each.leaks for each in check_constant_time(scheme, secrets=1) if each.leaks] == []
        return [{row[0] for row in each.rows} for each in profiles]

    return run


@pytest.mark.parametrize("platform", EMULATED_BOARDS)
def test_a_kem_with_ordinary_habits(analyse, platform):
    files = kem(keypair=CALL_HABITS % 1, encaps=CALL_HABITS % 0, decaps=CALL_HABITS % 0)
    files |= {"api.h": RENAMED + files["api.h"], "habits.c": HABITS, "dead.c": DEAD_CODE}
    for functions, name in zip(analyse(files, platform=platform), ("keypair", "enc", "dec"), strict=True):
        assert {f"small_{name}", "habits", "hal_send_str", "snprintf"} <= functions
        assert not any(function.startswith("direct_") for function in functions)


@pytest.mark.parametrize("options", [{"opt": "debug"}, {"lto": True}], ids=["O0", "LTO"])
@pytest.mark.full
def test_the_schemes_own_functions_are_called_at_any_optimisation(analyse, options):
    for functions, name in zip(analyse(kem(), **options), ("keypair", "enc", "dec"), strict=True):
        assert [function for function in functions if re.match("direct_|crypto_", function)] == [f"crypto_kem_{name}"]


@pytest.mark.full
def test_a_signer_whose_macro_adds_an_argument(analyse):
    files = signer()
    files["api.h"] += WITH_CONTEXT
    files["sign.c"] = re.sub(r"int crypto_sign\((.*)\)", r"int small_sign(\1, const char *context)", files["sign.c"])
    assert "small_sign" in analyse(files)[1]


def test_a_signer_that_draws_no_randomness(analyse):
    files = signer()
    files["sign.c"] = re.sub(r"randombytes\((.*), HALF\)", r"memset(\1, 1, HALF)", files["sign.c"])
    assert not any("randombytes" in functions for functions in analyse(files))


@pytest.mark.full
def test_a_signer_from_pqclean_that_fits_only_the_nucleo(analyse):
    files = signer(sign="volatile uint8_t large[400000]; large[0] = 1;")
    files = {name: re.sub(r"\b(crypto_sign|CRYPTO_)", r"PQCLEAN_SMALL_REF_\1", text) for name, text in files.items()}
    assert "PQCLEAN_SMALL_REF_crypto_sign_open" in analyse(files, platform="nucleo-l4r5zi")[2]
    with pytest.raises(UserError, match=r"stack overflow.*emulator-nucleo"):
        analyse(files)


@pytest.mark.parametrize(
    ("files", "says"),
    [
        (signer(sign="sm[0] ^= 1;"), "disagrees with itself"),
        (kem(encaps="assert(!pk);"), "assertion failed in crypto_kem_enc"),
        (kem(encaps="for (;;) randombytes(ss, HALF);"), "encaps draws more than the limit"),
    ],
    ids=["wrong signature", "assertion", "endless draws"],
)
def test_a_scheme_that_does_not_work_is_refused_with_the_cause(analyse, files, says):
    with pytest.raises(UserError, match=says):
        analyse(files)
