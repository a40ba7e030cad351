import subprocess

import pytest

from sikem4.cores.cortex_a.cores import A7, A15, A53, A72, CORES
from sikem4.cores.cortex_a.instructions import FLAGS, Kind, decode
from sikem4.cores.cortex_a.pipeline import cycles
from sikem4.cores.cortex_a.trace import modelled_run
from sikem4.errors import UserError


def steady_cycles(core, *lines):
    body = [decode(line, core.a64) for line in lines]
    return (cycles(core, body * 120) - cycles(core, body * 60)) / 60


@pytest.mark.parametrize(
    ("line", "a64", "kind", "reads", "writes"),
    [
        ("adcs x0, x1, xzr", True, Kind.ARITHMETIC, {"x1", FLAGS}, {"x0", FLAGS}),
        ("madd w0, w1, w2, w3", True, Kind.MULTIPLY, {"x1", "x2", "x3"}, {"x0"}),
        ("umulh x0, x1, x2", True, Kind.MULTIPLY_HIGH, {"x1", "x2"}, {"x0"}),
        ("csel x0, x1, x2, hs", True, Kind.ARITHMETIC, {"x1", "x2", FLAGS}, {"x0"}),
        ("ldp q0, q1, [x2, #0x20]", True, Kind.VECTOR_LOAD, {"x2"}, {"v0", "v1"}),
        ("b.ne #0x400", True, Kind.BRANCH, {FLAGS}, set()),
        ("bls #0x400", False, Kind.BRANCH, {FLAGS}, set()),
        ("bl #0x400", False, Kind.CALL, set(), set()),
        ("adds r0, r1", False, Kind.ARITHMETIC, {"r0", "r1"}, {"r0", FLAGS}),
        ("movlo r0, r1", False, Kind.IMMEDIATE, {"r0", "r1", FLAGS}, {"r0"}),
        ("orr r0, r1, r2, lsl #3", False, Kind.SHIFTED, {"r1", "r2"}, {"r0"}),
        ("umaal r0, ip, r2, r3", False, Kind.UMAAL, {"r0", "ip", "r2", "r3"}, {"r0", "ip"}),
        ("vmlal.s32 q8, d0, d1[1]", False, Kind.VECTOR_MULTIPLY, {"d16", "d17", "d0", "d1"}, {"d16", "d17"}),
        ("vbic.i32 d3, #0xfe000000", False, Kind.VECTOR, {"d3"}, {"d3"}),
        ("vmov r0, r1, d2", False, Kind.CROSSING, {"d2"}, {"r0", "r1"}),
        ("vpush {d8-d10}", False, Kind.VECTOR_STORE, {"sp", "d8", "d9", "d10"}, set()),
        ("poplo {r8}", False, Kind.LOAD, {"sp"}, {"r8"}),
    ],
)
def test_an_instruction_is_read_with_its_registers(line, a64, kind, reads, writes):
    found = decode(line, a64)
    assert (found.kind, {*found.reads, *found.late_reads}, set(found.writes)) == (kind, reads, writes)


def test_a_full_product_takes_the_seven_cycles_that_the_paper_found():
    row = ["mul x0, x4, x5", "umulh x1, x4, x5", "adds x10, x10, x2", "adcs x11, x11, x3", "adc x12, x12, xzr"]
    swapped = ["mul x2, x4, x5", "umulh x3, x4, x5", "adds x10, x10, x0", "adcs x11, x11, x1", "adc x12, x12, xzr"]
    assert steady_cycles(A53, *row, *swapped) == steady_cycles(A72, *row, *swapped) == 14


def test_only_a_core_with_a_window_works_past_a_stall():
    stalling = ["ldr x0, [x9]", "add x1, x0, x0", "ldr x2, [x9]", "add x3, x2, x2"]
    scheduled = stalling[::2] + stalling[1::2]
    assert steady_cycles(A72, *stalling) == steady_cycles(A72, *scheduled) == 2
    assert (steady_cycles(A53, *stalling), steady_cycles(A53, *scheduled)) == (6, 4)


def test_umaal_and_neon_overlap_on_the_a15_and_not_on_the_a7():
    scalar, vector = ["umaal r0, r1, r8, r9", "umaal r2, r3, r8, r9"], [f"vmlal.u32 q{8 + i}, d0, d1" for i in range(4)]
    assert steady_cycles(A15, *scalar, *vector) == steady_cycles(A15, *scalar) == steady_cycles(A15, *vector) == 4
    assert steady_cycles(A7, *scalar, *vector) == steady_cycles(A7, *scalar) + steady_cycles(A7, *vector) == 12


def test_a_load_waits_for_a_store_to_the_same_word_only():
    def through(offset):
        return steady_cycles(A72, "str x0, [sp, #8]", f"ldr x0, [sp, #{offset}]")

    assert (through(16), through(8)) == (1, 5)


_PROGRAM = """
#include <stdio.h>
__attribute__((noinline)) void spin(long n) { while (n--) __asm__ volatile(BODY ::: CLOBBERED); }
int main(int argc, char **argv) { spin(1000); spin(3000); puts("done"); return argc - 1; }
"""


@pytest.mark.parametrize(
    ("a64", "body", "clobbered", "each"),
    [
        (True, "mul x9, x10, x10; umulh x11, x10, x10", '"x9", "x11"', {"Cortex-A53": 7, "Cortex-A72": 7}),
        (False, "umaal r4, r5, r6, r6; umaal r5, r4, r6, r6", '"r4", "r5"', {"Cortex-A7": 6, "Cortex-A15": 8}),
    ],
)
def test_a_trace_prices_each_call(architecture, tmp_path, a64, body, clobbered, each):
    chosen, program = architecture(a64), tmp_path / "spin"
    options = ["-O1", "-static", f'-DBODY="{body}"', f"-DCLOBBERED={clobbered}", "-o", program]
    subprocess.run([chosen.cross_compiler, *options, "-xc", "-"], input=_PROGRAM, text=True, check=True)
    run = modelled_run(chosen.emulator, [program], ["spin"])
    short, long = run.calls
    assert run.output == b"done\n"
    assert long.cycles.keys() == each.keys()
    for core, least in each.items():  # the loop itself may cost a core without a window two more
        assert least <= (long.cycles[core] - short.cycles[core]) / 2000 <= least + 2 * (not CORES[core].window)
    with pytest.raises(UserError, match="with status 1"):
        modelled_run(chosen.emulator, [program, "fail"], ["spin"])


def test_a_missing_emulator_is_named():
    with pytest.raises(UserError, match="install qemu-user"):
        modelled_run("qemu-aarch64-absent", ["program"], ["main"])
