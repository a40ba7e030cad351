import pytest

from sikem4.analysis.stack import StackAnalysis, Unbounded

BRANCHY = """
#define USE(n) __attribute__((noinline)) int use##n(int i) { volatile char a[n]; a[0] = a[n - 1] = i; return a[0]; }
USE(40) USE(400) USE(9000)
__attribute__((noinline, noreturn)) void die(void) { for (;;) {} }
int choose(int i)
{
    switch (i) {
    case 0: return use40(i) + 1;
    case 1: return use400(i);
    case 2: return use40(i) * use400(i);
    case 3: return 7;
    case 4: return use9000(i) - 1;
    case 5: die();
    case 6: return use400(3) ^ 9;
    }
    return 0;
}
"""


def bound(routines, name):
    return StackAnalysis(routines.program).bound(routines.symbol(name))


@pytest.mark.parametrize("optimisation", ["-O0", "-Os", "-O3"])
def test_the_bound_is_the_deepest_case_of_compiled_code(compiled, optimisation):
    routines = compiled(BRANCHY, flags=[optimisation])
    worst = bound(routines, "choose")
    measured = {case: routines.call("choose", case).stack for case in (0, 1, 2, 3, 4, 6)}
    assert 9000 <= max(measured.values()) == measured[4] <= worst.depth <= measured[4] + 16
    assert [name for name, _ in worst.path] == ["choose", "use9000"]
    assert sum(size for _, size in worst.path) == worst.depth


@pytest.mark.parametrize(
    ("code", "depth"),
    [
        ("push {r4-r11, lr}; vpush {d8-d9}; sub sp, #12; add sp, #12; vpop {d8-d9}; pop {r4-r11, pc}", 64),
        ("str lr, [sp, #-8]!; strd r4, r5, [sp, #-8]!; ldrd r4, r5, [sp], #8; ldr pc, [sp], #8", 16),
        ("movw ip, #5000; sub sp, ip; add sp, ip; bx lr", 5000),
        ("mov r3, sp; sub r2, r3, #96; mov sp, r2; mov sp, r3; bx lr", 96),
        ("push {r4, lr}; bl 1f; pop {r4, pc}; 1: push {r0}; pop {r0}; bx lr", 12),
        ("push {r4, lr}; pop {r4, lr}; b leaf", 24),
        (
            "push {r4, lr}; sub sp, #8; cmp r0, #0; itt eq; addeq sp, #8; popeq {r4, pc}; bl leaf; pop {r2-r4, pc}",
            40,
        ),
        ("cbz r0, 1f; sub sp, #400; add sp, #400; 1: bx lr", 400),
    ],
)
def test_frames_of_assembly(assembled, code, depth):
    assert bound(assembled(subject=code, leaf="sub sp, #24; add sp, #24; bx lr"), "subject").depth == depth


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("push {r4, lr}; blx r0; pop {r4, pc}", "calls through a register"),
        ("bx r0", "jumps through a register"),
        ("push {r4, lr}; bl subject; pop {r4, pc}", "recursive"),
        ("sub sp, r0; add sp, r0; bx lr", "only known at run time"),
        ("ldr sp, [sp, #4]; bx lr", "only known at run time"),
        ("1: push {r0}; subs r0, #1; bne 1b; b .", "different stack depths"),
        ("push {r0}; bx lr", "SP moved"),
    ],
)
def test_code_without_a_bound_gets_none(assembled, code, reason):
    with pytest.raises(Unbounded, match=reason):
        bound(assembled(subject=code), "subject")


def table(result):
    rows = (line.replace(",", "").split() for line in result.stdout.splitlines())
    return {
        row[0]: (int(row[1]), row[2]) for row in rows if row[0] in ("keypair", "encaps", "decaps") and row[1].isdigit()
    }


def test_the_command_counts_a_path_that_the_run_does_not_take(sikem4, altered_toy):
    rare = "static __attribute__((noinline)) void rare(void) { volatile char a[3000]; a[0] = 1; }\n"
    start = "int crypto_kem_enc(unsigned char *ct, unsigned char *ss, const unsigned char *pk)\n{\n"
    altered_toy("deep/ref", start, f"{rare}{start}if (!ct[0] && pk[0] == 1 && pk[1] == 2) rare();")
    result = sikem4("stack", "deep/ref", "--scheme-dir", "kems")
    assert result.returncode == 0, result.stderr
    measured, worst = table(result)["encaps"]
    assert measured < 1000 < 3000 < int(worst)
    assert "> rare 3000" in result.stdout


def test_the_command_names_a_variable_length_array(sikem4, altered_toy):
    altered_toy("vla/ref", "uint8_t message[MESSAGE_BYTES];", "volatile int n = 16; uint8_t message[n];")
    result = sikem4("stack", "vla/ref", "--scheme-dir", "kems")
    assert result.returncode == 1
    assert table(result)["encaps"][1] == "-" != table(result)["decaps"][1]
    assert "in crypto_kem_enc (kem.c:" in result.stdout
