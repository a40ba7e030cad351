import re

import pytest

from sikem4.analysis.stack import StackAnalysis, Unbounded

from ..verify.small_schemes import kem, line_of, signer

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
        ("ldr r3, =-70004; add sp, r3; sub sp, r3; bx lr", 70004),
        ("movw r3, #4464; movt r3, #1; sub sp, r3; add sp, r3; bx lr", 70000),
        ("and r0, r0, #63; sub sp, sp, r0, lsl #2; add sp, sp, r0, lsl #2; bx lr", 252),
        ("push {lr}; bl leaf; pop {r3}; bx r3", 28),
        ("vmov s16, lr; bl leaf; vmov r1, s16; bx r1", 24),
        ("push {r4, lr}; ldr r4, =leaf; blx r4; pop {r4, pc}", 32),
        ("ldr pc, =leaf", 24),
        # A subroutine that returns for its caller
        ("push {r4, lr}; cmp r0, #0; it eq; bleq 1f; pop {r4, pc}; 1: cbz r1, 2f; bx lr; 2: bl leaf; pop {r4, pc}", 32),
        # Conditions
        ("cmp r0, #7; it hi; pushhi {r4}; mov r0, r1; it hi; pophi {r4}; bx lr", 4),
        ("cmp r0, r1; ite lt; sublt sp, #8; subge sp, #64; ite ge; addge sp, #64; addlt sp, #8; bx lr", 64),
        ("subs r0, #1; it ne; pushne {r4}; it gt; movgt r1, #1; beq 1f; pop {r4}; 1: bx lr", 4),
        ("cmp r0, #0; it ne; pushne {r4}; adds r1, #1; cmp r0, #0; it ne; popne {r4}; bx lr", 4),
        ("cbz r0, 1f; push {r4}; 1: adds r1, #1; cbz r0, 2f; pop {r4}; 2: bx lr", 4),
        (
            "cmp r0, #0; itt eq; cmpeq r1, #0; subeq sp, #80; it eq; addeq sp, #80; bx lr",
            80,
        ),
        # Realigned frames
        ("ldr r2, =0x20000000; mov r3, sp; str r3, [r2]; bic r3, #63; mov sp, r3; ldr sp, [r2]; bx lr", 63),
        ("mov ip, sp; sub r1, ip, #64; bic r1, #15; mov sp, r1; push {r0}; mov sp, ip; bx lr", 64 + 15 + 4),
        ("push {r7, lr}; mov r7, sp; mov r1, sp; bfc r1, #0, #5; mov sp, r1; bl leaf; mov sp, r7; pop {r7, pc}", 63),
        ("mov r3, sp; lsrs r1, r3, #6; lsls r1, #6; mov sp, r1; mov sp, r3; bx lr", 63),
        ("mov r3, sp; mvn r2, #31; ands r2, r3; mov sp, r2; mov sp, r3; bx lr", 31),
        ("mov r3, sp; and r3, #24; sub sp, r3; push {r0}; pop {r0}; add sp, r3; bx lr", 28),
        ("mov r3, sp; bic r1, r3, #7; mov sp, r1; push {r3, lr}; bl leaf; pop {r3, lr}; mov sp, r3; bx lr", 39),
        (
            "mov r3, sp; sub r1, r3, #32; bic r1, #31; mov sp, r1; str r3, [sp]; movs r3, #0; ldr sp, [sp]; bx lr",
            63,
        ),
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
        ("pop {r4, pc}", "SP moved"),
        ("cmp r0, #0; it ne; pushne {r4}; adds r1, #1; it ne; popne {r4}; bx lr", "SP moved"),
        ("cmp r0, #0; it ne; pushne {r4}; mov r0, r1; cmp r0, #0; it ne; popne {r4}; bx lr", "SP moved"),
        ("mov r3, sp; bic r3, #31; mov sp, r3; bx lr", "SP moved"),
        ("mov r3, sp; push {r3}; str r0, [sp]; pop {r3}; mov sp, r3; bx lr", "only known at run time"),
        (
            "mov r3, sp; 1: mov r1, sp; subs r1, #8; bic r1, #7; mov sp, r1; bne 1b; mov sp, r3; bx lr",
            "run time|depths",
        ),
        ("push {r4, lr}; ldr r1, =subject; str r1, [r2]; blx r0; pop {r4, pc}", "recursive through a pointer"),
    ],
)
def test_code_without_a_bound_gets_none(assembled, code, reason):
    with pytest.raises(Unbounded, match=reason):
        bound(assembled(subject=code), "subject")


def test_recursion_has_no_bound_under_a_name_like_newlibs(assembled):
    with pytest.raises(Unbounded, match="recursive"):
        bound(assembled(_sample_r="push {r4, lr}; bl _sample_r; pop {r4, pc}"), "_sample_r")


LIBRARY_CALLS = {
    "doubles": "volatile double x = i * 1e-310, y = 3; x = x * y / (x + y) - x / 0.0; return x < y ? (float)x : x;",
    "long division": "volatile long long x = 1LL << 50; volatile float f = x; return x / (i + 3) + (long long)f;",
    "libm": "volatile double x = i + 0.5; return sqrt(x) + exp(x) + log(x) + pow(x, x) + floor(x) + sin(x);",
    "malloc": "char *volatile p = malloc(i + 9); p = realloc(p, 99); free(p); return 0;",
    "snprintf": 'char text[40]; return snprintf(text, sizeof text, "%d %f", i, i / 7.0);',
    "printf": 'return printf("%d\\n", i) + fprintf(stderr, "%x", i);',
    "aligned local": "volatile char a[100] __attribute__((aligned(64))); a[i] = 1; return a[0];",
}


@pytest.mark.parametrize("body", LIBRARY_CALLS.values(), ids=LIBRARY_CALLS)
def test_the_compilers_libraries_have_bounds(compiled, body):
    headers = "".join(f"#include <{name}.h>\n" for name in ("math", "stdio", "stdlib"))
    heap = "void *_sbrk(int n) { static char heap[20000], *end = heap; return (end += n) - n; } void _fini(void) {}"
    routines = compiled(f"{headers}{heap} int subject(int i) {{ {body} }}", flags=["-lm"])
    assert 0 < max(routines.call("subject", i).stack for i in (0, 1)) <= bound(routines, "subject").depth < 8000


def test_a_pointer_reaches_every_function_whose_address_is_taken(compiled):
    chosen = "int (*volatile table[])(int) = {use40, use400}; int subject(int i) { return table[i](i) + 1; }"
    worst = bound(compiled(BRANCHY + chosen), "subject")
    assert [name for name, _ in worst.path] == ["subject", "use400"]


@pytest.fixture
def stack(command, installed):
    """Runs the command, and returns its result and each operation's measured depth and bound."""

    def run(files):
        result = command("stack", "small/ref", "--scheme-dir", installed(files).folder.parents[1])
        rows = re.findall(r"^(\w+) +(\d+) +(\d+|-) ", result.stdout.replace(",", ""), re.M)
        return result, {operation: (int(measured), worst) for operation, measured, worst in rows}

    return run


def test_the_command_counts_a_path_that_the_run_does_not_take(stack):
    rare = "void rare(void) { volatile char a[3000]; a[0] = 1; }"
    files = signer(sign="void rare(void); if (sk[0] == 1 && sk[1] == 2) rare();") | {"rare.c": rare}
    result, depths = stack(files)
    assert (result.returncode, list(depths)) == (0, ["keypair", "sign", "verify"]), result.stderr
    assert depths["sign"][0] < 1000 < 3000 < int(depths["sign"][1])
    assert "> rare 3000" in result.stdout


def test_the_command_names_a_variable_length_array(stack):
    result, depths = stack(kem(encaps="volatile uint8_t row[seven]; row[0] = 1;"))
    assert result.returncode == 1
    assert depths["encaps"][1] == "-" != depths["decaps"][1]
    assert f"in crypto_kem_enc (kem.c:{line_of('encaps')})" in result.stdout


def test_the_command_notices_a_store_below_sp(stack):
    result, _ = stack(kem(decaps='__asm__ volatile("sub r3, sp, #2000; str r3, [r3]" ::: "r3");'))
    assert (result.returncode, "decaps writes below its stack pointer" in result.stdout) == (1, True)
