"""The emulated Discovery, driven by small images that share no code with the real firmware."""

import struct

import pytest

from sikem4.emu import run_image
from sikem4.errors import UserError

HARD_FAULT, MEM_MANAGE = 3, 4
PLL_24_MHZ, PLL_168_MHZ = 0x24433008, 0x27405408


@pytest.fixture
def run(firmware):
    def run(scenario, **options):
        image, elf = firmware(scenario)
        return run_image(image, elf=elf, **{"max_cycles": 10_000_000, **options})

    return run


def words(result):
    return [word for (word,) in struct.iter_unpack("<I", result.serial)]


def spin(iterations):
    """A loop of three cycles a turn."""
    return f'__asm__ volatile("ldr r0, ={iterations}; 1: subs r0, #1; bne 1b" ::: "r0", "cc")'


def test_an_image_runs_until_it_idles(run):
    result = run("send(0x44434241)")
    assert (result.serial, result.end, result.fault, result.location) == (b"ABCD", "idle", None, "reset")
    assert (result.clock_hz, result.cycles_valid) == (16_000_000, True)


def test_runs_repeat_and_need_no_elf(firmware):
    rng = f"start_pll({PLL_24_MHZ}); RCC_AHB2ENR = 1 << 6; RNG_CR = 4; send(RNG_DR); send(RNG_DR)"
    image, _ = firmware(f"start_systick(1000); {spin(5000)}; send(SYST_CVR); {rng}")
    first = run_image(image)
    assert first == run_image(image.read_bytes())
    assert len(set(words(first))) == 3


@pytest.mark.parametrize(
    ("start", "elapsed"),
    [
        ("SYST_RVR = 0xFFFFFF; SYST_CSR = 5", "-SYST_CVR & 0xFFFFFF"),
        ("REG(0xE000EDFC) = 1 << 24; REG(0xE0001000) = 1", "REG(0xE0001004)"),
    ],
    ids=["SysTick", "DWT"],
)
def test_timers_count_modelled_cycles(run, start, elapsed):
    short, long = (words(run(f"{start}; {spin(turns)}; send({elapsed})"))[0] for turns in (70_001, 170_001))
    assert long - short == 300_000


def test_systick_can_run_at_an_eighth(run):
    (ticks,) = words(run(f"SYST_RVR = 0xFFFFFF; SYST_CSR = 1; {spin(80_000)}; send(0x1000000 - SYST_CVR)"))
    assert 30_000 <= ticks < 30_010


def test_systick_interrupts_once_a_period(run):
    result = run(f"start_systick(10000); {spin(100_000)}; send(TICKS)")
    assert words(result) == [result.cycles // 10_000] == [30]


def test_interrupts_leave_no_trace_in_the_interrupted_code(run):
    # The IT block straddles a page, where Unicorn cuts blocks, and SP is not a multiple of 8.
    loop = r"""
        enable_fpu(); start_systick(101); uint32_t sum;
        __asm__ volatile("push {r0}; movw r0, #2000; movs r1, #0; vmov s0, r1; b 1f; .balign 1024; .skip 1024 - 16;"
                         "1: vmov r1, s0; lsls r2, r0, #31; nop; nop; nop; itet ne; addne r1, #1; addeq r1, #2;"
                         "addne r1, #4; vmov s0, r1; subs r0, #1; bne 1b; pop {r0}; mov %0, r1"
                         : "=r"(sum) :: "r0", "r1", "r2", "s0", "cc");
        SYST_CSR = 0; send(sum); send(TICKS)"""
    total, ticks = words(run(loop))
    assert total == 1000 * (5 + 2)
    assert ticks > 200


@pytest.mark.parametrize(("use_fpu", "frame"), [("", 32), ("vmov s0, r0;", 104)])
def test_the_fpu_enlarges_the_interrupt_frame(run, use_fpu, frame):
    scenario = f"""
        enable_fpu(); volatile uint32_t *top = (uint32_t *)0x20001000, *lowest = top - 64;
        __asm__ volatile("{use_fpu} mov r4, sp; mov sp, %0; svc 0; mov sp, r4" :: "r"(top) : "r4", "memory");
        while (*lowest == top[-100]) lowest++;
        send(4 * (top - lowest))"""
    assert words(run(scenario)) == [frame]


def test_a_masked_interrupt_waits(run):
    masked = f'__asm__ volatile("cpsid i"); start_systick(100000); {spin(50_000)}; __asm__ volatile("cpsid i")'
    unmasked = '__asm__ volatile("msr basepri, %0; nop; cpsie i" :: "r"(0))'
    assert words(run(f"{masked}; send(TICKS); {unmasked}; send(TICKS)")) == [0, 1]


def test_wfi_sleeps_until_the_interrupt(run):
    result = run('start_systick(1 << 20); __asm__ volatile("wfi"); send(TICKS); for (;;) __asm__ volatile("wfi")')
    assert (words(result), result.end) == ([1], "idle")
    assert result.cycles > 1 << 20 > 1000 > result.instructions


@pytest.mark.parametrize(
    ("scenario", "cause", "address", "status"),
    [
        ("send(REG(0x30000004))", "read of unmapped memory", 0x30000004, [0x8200, 0x30000004]),
        ("REG(0x20020000) = 1", "write to unmapped memory", 0x20020000, [0x8200, 0x20020000]),
        ("REG(0x08000010) = 1", "write to read-only memory", 0x08000010, [0x8200, 0x08000010]),
        ("((void (*)(void))0x10000001)(); send(0)", "jump to memory that holds no code", 0x10000000, [1 << 8, 0]),
        ('__asm__ volatile("vmov s0, r0")', "FPU instruction while the FPU is disabled", None, [1 << 19, 0]),
        ('__asm__ volatile("udf 0")', "undefined instruction", None, [1 << 16, 0]),
        ('__asm__ volatile(".inst.w 0xE8D00FAF")', "undefined instruction", None, [1 << 16, 0]),  # Armv8's lda
        (
            '__asm__ volatile("1: push {r0-r7}; b 1b")',
            "stack overflow: write to unmapped memory",
            range(0x1FFFFFE0, 0x20000000),
            [0x9200],
        ),
    ],
)
def test_a_fault_is_recorded_and_enters_the_handler(run, scenario, cause, address, status):
    result = run(scenario)
    assert (result.end, result.fault.cause, result.fault.symbol) == ("idle", cause, "scenario")
    assert result.fault.address in address if isinstance(address, range) else result.fault.address == address
    assert words(result)[: 1 + len(status)] == [HARD_FAULT, *status]


UNALIGN_TRP, DIV_0_TRP = "REG(0xE000ED14) |= 8; BARRIER()", "REG(0xE000ED14) |= 16; BARRIER()"
UNALIGNED_LOAD = '__asm__ volatile("ldrh r0, [%0, #1]" :: "r"(0x20000000) : "r0")'
DIVIDE_BY_ZERO = '__asm__ volatile("udiv r0, %0, %0" :: "r"(0) : "r0")'


def svc_handler(code):
    """Runs `code` as the handler of an `svc`, by a vector table in RAM."""
    table = "for (int i = 0; i < 16; i++) REG(0x20000000 + 4 * i) = REG(4 * i); REG(0xE000ED08) = 0x20000000"
    enter = f'"adr r0, 1f; adds r0, #1; str r0, [%0]; svc 0; b 2f; .balign 4; 1: {code}; .ltorg; 2:"'
    return f'{table}; __asm__ volatile({enter} :: "r"(0x2000002C) : "r0", "memory")'


@pytest.mark.parametrize(
    ("scenario", "cause", "status"),
    [
        ('__asm__ volatile("ldm %0, {r2, r3}" :: "r"(0x20000002) : "r2", "r3")', "misaligned `ldm", 1 << 24),
        (f"{UNALIGNED_LOAD}; {UNALIGN_TRP}; {UNALIGNED_LOAD}", "which CCR traps, at 0x20000001", 1 << 24),
        (f"{DIVIDE_BY_ZERO}; {DIV_0_TRP}; {DIVIDE_BY_ZERO}", "division by zero", 1 << 25),
        (svc_handler("mvn lr, #0x0A; bx lr"), "invalid exception return at 0xfffffff5", 1 << 18),
        (svc_handler("mvn lr, #0x0E; bx lr"), "invalid exception return at 0xfffffff1", 1 << 18),
        (svc_handler("movs r0, #0; str r0, [sp, #28]; bx lr"), "return that leaves Thumb state", 1 << 17),
        ('__asm__ volatile("cpsid i; svc 0")', "svc while it cannot be taken", 0),
        ('__asm__ volatile("msr control, %0; isb" :: "r"(1)); send(SYST_CVR)', "unprivileged read", 0x8200),
    ],
)
def test_the_usage_faults_of_the_manual_reach_the_firmware(run, scenario, cause, status):
    result = run(scenario)
    assert cause in str(result.fault)
    assert result.fault.symbol == "scenario"
    assert words(result)[:2] == [HARD_FAULT, status]


def test_what_the_chip_allows_does_not_fault(run):
    bit_band = "REG(0x20000004) = 1; REG(0x22000000 + 32 * 5 + 4 * 2) = 1; send(REG(0x20000004)); send(REG(0x22000080))"
    result = run(f'{UNALIGNED_LOAD}; {DIVIDE_BY_ZERO}; {svc_handler("bx lr")}; __asm__("sev; wfe; yield"); {bit_band}')
    assert (result.fault, words(result)) == (None, [0x401, 1])


def test_sram_can_take_the_place_of_flash_at_address_0(run):
    copy = "REG(0x20000100) = 0x47702007; REG(0xE000ED08) = 0x08000000; RCC_APB2ENR = 1 << 14"  # movs r0, #7; bx lr
    call = "send(((uint32_t (*)(void))0x101)())"
    result = run(f"{copy}; send(REG(4)); REG(0x40013800) = 3; BARRIER(); {call}; REG(0x200) = 9; send(REG(0x20000200))")
    assert words(result)[0] >> 24 == 8
    assert (words(result)[1:], result.fault, result.cycles_valid) == ([7, 9], None, True)


@pytest.mark.parametrize("runs_at", [0x2000_0100, 0x100])
def test_code_that_is_overwritten_after_it_ran_is_run_anew(run, runs_at):
    remap = "REG(0xE000ED08) = 0x08000000; RCC_APB2ENR = 1 << 14; REG(0x40013800) = 3"
    load = "REG(0x20000100) = 0x47702000 + i; REG(0x20000104) = i; BARRIER()"  # movs r0, #i; bx lr, and data beside it
    result = run(f"{remap}; for (int i = 0; i < 3; i++) {{ {load}; send(((uint32_t (*)(void)){runs_at + 1})()); }}")
    assert (words(result), result.fault) == ([0, 1, 2], None)


def test_an_untimed_run_gives_the_same_output_but_no_cycles(run):
    timed, untimed = (run("FLASH_ACR = 0x705; BARRIER(); send(1)", timed=timed) for timed in (True, False))
    assert timed.serial == untimed.serial
    assert timed.cycles > untimed.cycles
    assert (timed.unmodelled, untimed.cycles_valid) == (None, False)


def test_a_jump_out_of_thumb_state_faults(run):
    result = run("((void (*)(void))(REG(0x0800003C) - 1))(); send(0)")
    assert "Thumb state" in result.fault.cause
    assert words(result) == [HARD_FAULT, 1 << 17, 0]


@pytest.mark.parametrize("size_log2", [5, 10])
@pytest.mark.parametrize(("enable", "handler"), [("", HARD_FAULT), ("SHCSR = 1 << 16;", MEM_MANAGE)])
def test_the_mpu_guards_a_region_and_nothing_beside_it(run, size_log2, enable, handler):
    base, end = 0x20000400, 0x20000400 + (1 << size_log2)
    guard = f"REG({base}) = 0; {enable} MPU_RBAR = {base}; MPU_RASR = {2 * size_log2 - 1}; MPU_CTRL = 5; BARRIER()"
    beside = f"REG({base - 4}) = 7; REG({end}) = 8; send(REG({base - 4}) + REG({end}))"
    result = run(f"{guard}; {beside}; REG({end - 4}) = 1")
    assert words(result) == [15, handler, 0x82, end - 4]
    assert result.fault.cause == "write to memory that the MPU protects"


def test_a_fault_in_the_fault_handler_locks_up(run):
    broken_table = "for (int i = 0; i < 16; i++) REG(0x20000000 + 4 * i) = 0x30000001; REG(0xE000ED08) = 0x20000000"
    result = run(f'{broken_table}; __asm__ volatile("udf 0")')
    assert (result.end, result.fault.cause) == ("error", "undefined instruction")


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [
        ("RCC_APB1ENR = 0; send(0)", "USART2 is used while its clock is off"),
        ("RNG_CR = 4", "RNG is used while its clock is off"),
        ("REG(0x40020C00) = 0", "GPIOD is used while its clock is off"),
        ("RCC_AHB2ENR = 1 << 6; RNG_CR = 4; send(RNG_DR)", "the PLL is off"),
        ("USART_BRR = 313; send(0)", "USART2 sends at 51118 baud"),
        ("USART_CR1 = 0x2000; send(0)", "transmitter is off"),
        ("USART_CR1 |= 1 << 10; send(0)", "without parity"),
        ("GPIOA_AFRL = 0; send(0)", "PA2 is not connected"),
        (f"start_pll({PLL_24_MHZ}); RCC_PLLCFGR = {PLL_168_MHZ}", "reconfigured while it runs"),
        (f"start_pll({PLL_24_MHZ - 6})", "the PLL's input runs at 4 MHz"),
        (f"start_pll({PLL_168_MHZ}); FLASH_ACR = 4; RCC_CFGR = 0x9402", "4 flash wait states are too few for 168 MHz"),
        (f"start_pll({PLL_168_MHZ}); FLASH_ACR = 5; RCC_CFGR = 0x9002", "APB1 runs at 84 MHz"),
        ("REG(0x40013800) = 3", "SYSCFG is used while its clock is off"),
        ("send(REG(0xE0001004))", "TRCENA is clear"),
        ("REG(0x40000000) = 1", "a peripheral that the emulator does not have"),
    ],
)
def test_misuse_of_a_peripheral_ends_the_run(run, scenario, cause):
    result = run(scenario)
    assert (result.end, result.serial) == ("error", b"")
    assert cause in str(result.fault)


@pytest.mark.parametrize(
    ("scenario", "hz", "valid"),
    [
        (f"start_pll({PLL_24_MHZ}); RCC_CFGR = 0x1002", 24_000_000, True),
        (f"start_pll({PLL_168_MHZ}); FLASH_ACR = 5; RCC_CFGR = 0x9402", 168_000_000, True),
        ("RCC_CFGR = 2", 16_000_000, True),  # the PLL is not ready, so the switch does not happen
        ("REG(0x20000000) = 0x4770; ((void (*)(void))0x20000001)()", 16_000_000, False),
    ],
)
def test_cycles_are_valid_unless_code_runs_over_the_system_bus(run, scenario, hz, valid):
    result = run(scenario)
    assert (result.fault, result.clock_hz, result.cycles_valid) == (None, hz, valid)


@pytest.mark.parametrize(
    "limit", [{"max_cycles": 50_000}, {"max_silence": 50_000}, {"max_cycles": None, "timeout": 0.05}]
)
def test_an_endless_run_times_out(run, limit):
    result = run("for (;;) TICKS++", **limit)
    assert (result.end, result.location) == ("timeout", "scenario")


def test_each_serial_byte_restarts_the_limit_on_silence(run):
    assert run(f"for (int i = 0; i < 5; i++) {{ {spin(10_000)}; send(i); }}", max_silence=40_000).end == "idle"


def test_a_listener_hears_each_byte_and_can_stop_the_run(run):
    heard = []
    result = run("for (uint32_t i = 0;; i++) send(i)", on_serial=lambda byte: heard.append(byte) or byte == b"\x02")
    assert (result.end, b"".join(heard)) == ("stopped", result.serial)
    assert result.serial.startswith(struct.pack("<2IB", 0, 1, 2))


def test_endless_output_ends_at_the_limit(run):
    result = run("for (;;) send(0)", max_serial=1001)
    assert (result.end, len(result.serial)) == ("flood", 1001)
    assert run("send(0)", max_serial=4).end == "idle"


def test_files_that_are_no_image_are_refused(tmp_path):
    for image in (b"", bytes(2 << 20), tmp_path / "missing.bin"):
        with pytest.raises(UserError, match="image"):
            run_image(image)
    assert "vector table" in run_image(b"This is text, not an image.").fault.cause
