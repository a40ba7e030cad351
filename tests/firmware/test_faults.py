"""A fault ends the frame with a line that says what happened."""

import re
import subprocess

import pytest

from sikem4.catalog.boards import BOARDS
from sikem4.emu import run_image
from sikem4.emu.machine import Machine
from sikem4.emu.program import read_program
from sikem4.emu.system import DEMCR
from sikem4.harness import BuildOptions, build

NUCLEO = "nucleo-l4r5zi"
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
        ("recursion", {"platform": "mps2-an386"}),
        ("recursion", {"platform": NUCLEO}),
        ("recursion", {"variables": (("RAM_CODE", "1"),)}),
        ("assert", {"lto": True}),
        pytest.param("one huge frame", {"platform": "mps2-an386"}, marks=pytest.mark.full),
        pytest.param("wild load", {"platform": "mps2-an386"}, marks=pytest.mark.full),
        pytest.param("one huge frame", {"platform": NUCLEO}, marks=pytest.mark.full),
        pytest.param("recursion", {"opt": "debug"}, marks=pytest.mark.full),
        pytest.param("recursion", {"lto": True}, marks=pytest.mark.full),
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


@pytest.mark.parametrize("platform", ["stm32f4discovery", NUCLEO])
def test_heap_is_reported_apart_from_the_stack(planted, payload, platform):
    code = "volatile char *block = malloc(30000); block[0] = block[29999] = 1; free((void *)block);"
    figures = dict(re.findall(r"(\w+)(?: stack)? usage:\n(\d+)", payload(planted(code), "stack", platform=platform)))
    assert 30000 <= int(figures["heap"]) < 30000 + 2 * 4096
    assert int(figures["encaps"]) < 1000


def test_on_the_nucleo_heap_and_stack_share_what_is_left_and_never_meet(planted, payload):
    code = "char *volatile block = malloc(600 << 10); assert(block); assert(!malloc(50 << 10));"
    code += 'sink("", 100); extern void hal_send_str(const char *); hal_send_str("fits"); sink("", 1000);'
    assert re.search("fits\nERROR fault: stack overflow", payload(planted(code), "stack", platform=NUCLEO))


STEPS_OVER_THE_GUARD = {
    "a fixed frame": '__asm__("sub sp, #0x40000; str r0, [sp]; add sp, #0x40000");',
    "small steps": '__asm__(".rept 512; sub sp, #508; .endr; str r0, [sp]; .rept 512; add sp, #508; .endr");',
    "a variable frame": "volatile int size = 256 << 10; volatile char frame[size]; frame[0] = 0; sink(frame, 0);",
}


@pytest.mark.parametrize("frame", STEPS_OVER_THE_GUARD)
def test_on_the_nucleo_a_frame_that_steps_over_the_guard_faults(planted, frame):
    code = f"char *volatile block = malloc(500 << 10); assert(block); {STEPS_OVER_THE_GUARD[frame]}"
    built = build(planted(code), BuildOptions(platform=NUCLEO), ["stack"])
    for timed in (False, True):
        run = run_image(built.bin("stack"), board=BOARDS[NUCLEO], elf=built.elf("stack"), timed=timed)
        assert b"ERROR fault: stack overflow" in run.serial
        assert re.match("stack overflow: .* in crypto_kem_enc", str(run.fault))


def test_a_debuggers_vector_catches_are_disarmed(planted):
    built = build(planted(""), BuildOptions(), ["stack"])
    machine = Machine(BOARDS["stm32f4discovery"], read_program(built.elf("stack")))
    machine.power_up({machine.board.flash.start: built.bin("stack").read_bytes()})
    machine.system.registers[DEMCR] = 1 << 24 | 0x7F1
    while not machine.end:
        machine.advance(machine.cpu.state.cycles + (1 << 24))
    assert machine.system.registers[DEMCR] == 1 << 24


SECTIONS = r"""
    __attribute__((section(".ccmram"))) static volatile int a = 1;
    __attribute__((section(".note"))) static volatile int b = 20;
    __attribute__((section("mine"))) static const int c = 300;
    extern const int d;
    __asm__(".pushsection .flagless; .balign 4; d: .word 4000; .popsection");
    a++;
    assert(a + b + *(volatile const int *)&c + d == 4322);
"""


@pytest.mark.parametrize("platform", ["stm32f4discovery", NUCLEO])
def test_sections_of_any_name_get_their_contents(planted, make, tmp_path, platform):
    kem = planted(SECTIONS)
    image, hex_file = (tmp_path / f"bin/crypto_kem_planted_ref_stack.{suffix}" for suffix in ("bin", "hex"))
    make(f"IMPLEMENTATION_PATH={kem.folder}", f"BUILD={tmp_path}", f"PLATFORM={platform}", image, hex_file)
    assert b"OK KEYS" in run_image(image, board=BOARDS[platform]).serial
    # Flash is all ones where a .hex has a gap, and the image's checksum must come out the same.
    command = ["arm-none-eabi-objcopy", "-I", "ihex", "-O", "binary", "--gap-fill", "255", hex_file, tmp_path / "flash"]
    subprocess.run(command, check=True)
    assert (tmp_path / "flash").read_bytes() == image.read_bytes()
