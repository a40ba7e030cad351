"""A fault ends the frame with a line that says what happened."""

import re

import pytest

from sikem4.emu.program import read_program
from sikem4.harness import BuildOptions, build

PLATFORMS = ["stm32f4discovery", "mps2-an386"]
ENCAPSULATION = "int crypto_kem_enc(unsigned char *ct, unsigned char *ss, const unsigned char *pk)\n{\n"
PRELUDE = """
#include <assert.h>
#include <stdlib.h>
int sink(volatile char *frame, int depth)
{
    volatile char next[64];
    next[0] = *frame;
    return depth ? sink(next, depth - 1) + next[0] : 0;
}
"""

FAULTS = {
    "recursion": ('sink("", 1 << 30);', r"stack overflow\b.*"),
    "one huge frame": ("volatile char frame[5 << 20]; frame[0] = 0; sink(frame, 0);", r"stack overflow\b.*"),
    "wild load": ("(void)*(volatile int *)0x70000004;", r"bus error, pc 0x\w{8}, address 0x70000004, cfsr 0x00008200"),
    "trap": ("__builtin_trap();", r"undefined instruction, pc 0x\w{8}, cfsr 0x00010000"),
    "no FPU": ('*(volatile int *)0xE000ED88 = 0; __asm__ volatile("isb\\n vmov s0, r0");', r"FPU disabled, pc .*"),
    "abort": ("abort();", "abort"),
    "exit": ("exit(3);", "abort"),
    "assert": ("assert(!pk);", "abort"),
}


@pytest.fixture
def planted(altered_toy):
    return lambda code: altered_toy("planted/ref", ENCAPSULATION, PRELUDE + ENCAPSULATION + code)


@pytest.mark.parametrize(
    ("fault", "options"),
    [
        *((fault, {}) for fault in FAULTS),
        *((fault, {"platform": "mps2-an386"}) for fault in ("recursion", "one huge frame", "wild load")),
        ("recursion", {"opt": "debug"}),
        ("recursion", {"lto": True}),
        ("assert", {"lto": True}),
    ],
    ids=str,
)
def test_fault_is_reported(planted, payload, fault, options):
    code, report = FAULTS[fault]
    *before, last = payload(planted(code), "stack", **options).splitlines()
    assert before[0] == "keypair stack usage:"
    assert re.fullmatch(f"ERROR fault: {report}", last)


def test_reported_pc_is_the_faulting_instruction(planted, payload):
    kem = planted("__builtin_trap();")
    pc = int(re.search(r"pc (\w+)", payload(kem, "speed"))[1], 16)
    program = read_program(build(kem, BuildOptions(), ["speed"]).elf("speed"))
    assert pc == program.addresses["crypto_kem_enc"] & ~1


def test_stack_and_statics_share_all_of_sram1(planted, payload):
    code = "static volatile char table[50 << 10]; volatile char frame[60 << 10]; frame[0] = table[0]; sink(frame, 0);"
    assert "OK KEYS" in payload(planted(code), "stack")


def test_statics_that_do_not_fit_fail_to_link(planted, make, tmp_path):
    kem = planted("static volatile char table[200 << 10]; sink(table, 0);")
    result = make(f"IMPLEMENTATION_PATH={kem.folder}", f"BUILD={tmp_path}/out", "tests", fails=True)
    assert "region `ram' overflowed" in result.stderr


def test_malloc_works_until_the_heap_is_full(planted, payload):
    code = "char *volatile block = malloc(40000); assert(block); block[39999] = 1;"
    code += "char *volatile second = malloc(40000); assert(!second); free(block);"
    assert "OK KEYS" in payload(planted(code), "speed")
