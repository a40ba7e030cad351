"""Boots a flash image on an emulated STM32F4 Discovery."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from unicorn.arm_const import UC_ARM_REG_SP

from sikem4.emu import clocks, exceptions, system
from sikem4.emu.cpu import SLICE, Cpu, Pause
from sikem4.emu.faults import Fault, Misuse, Trap
from sikem4.emu.hook import EdgeFlag
from sikem4.emu.memory import FLASH_SIZE, Memory, Region
from sikem4.emu.peripherals import attach_peripherals
from sikem4.emu.program import Program, read_program
from sikem4.errors import UserError

End = Literal["idle", "timeout", "error", "stopped"]

_FOREVER = 1 << 62
_ERASED = b"\xff"
_RAM_AT_POWER_UP = b"\xa5"  # anything but zero, which would hide a missing clearing of .bss


@dataclass(frozen=True)
class Run:
    """What an image did.

    `end` is "idle" once the firmware waits for good, "timeout" at a limit, "stopped" if `on_serial` asked for it,
    and "error" after a lock-up or the misuse of a peripheral.
    """

    serial: bytes
    end: End
    fault: Fault | None  # the first one, even if the firmware's handler dealt with it
    location: str  # the function in which the run ended, or its address
    cycles: int
    instructions: int
    clock_hz: int
    cycles_valid: bool  # False after flash wait states or code in RAM, which the model does not cover


def run_image(
    image: Path | bytes,
    *,
    elf: Path | None = None,
    timeout: float | None = None,
    max_cycles: int | None = None,
    max_silence: int | None = None,
    strict: bool = False,
    on_serial: Callable[[bytes], object] | None = None,
) -> Run:
    """Run `image` as st-flash would write it, for at most `timeout` seconds and `max_cycles` cycles.

    `max_silence` limits the cycles since the last serial byte.
    `elf` only gives names to addresses. `strict` makes misaligned multi-word accesses fault, at some cost in speed.
    `on_serial` gets each byte as it is sent, and ends the run by returning True.
    """
    try:
        contents = image if isinstance(image, bytes) else Path(image).read_bytes()
    except OSError as error:
        raise UserError(f"cannot read the image: {error}") from error
    if not 8 <= len(contents) <= FLASH_SIZE:
        raise UserError(f"an image of {len(contents):,} bytes cannot boot from {FLASH_SIZE:,} bytes of flash")
    board = _Discovery(contents, read_program(elf) if elf else Program(), strict, on_serial)
    return board.run(math.inf if timeout is None else timeout, max_cycles or _FOREVER, max_silence or _FOREVER)


class _Discovery:
    def __init__(self, image: bytes, program: Program, strict: bool, on_serial: Callable[[bytes], object] | None):
        mirror = Region(0, FLASH_SIZE, writable=False, executable=True)
        memory = Memory(mirror)
        memory.flash.data[:] = mirror.data[:] = image.ljust(FLASH_SIZE, _ERASED)
        for ram in (memory.sram, memory.ccm):
            ram.data[:] = _RAM_AT_POWER_UP * ram.size

        self._cpu = cpu = Cpu(memory, program, strict)
        self._system = system.SystemControl(cpu)
        self._exceptions = exceptions.Exceptions(cpu, self._system)
        self._clocks = clocks.Clocks()
        self._flash = clocks.FlashInterface(self._clocks)
        cpu.bus.attach(system.SYSTEM_CONTROL, self._system, 0x1000)
        cpu.bus.attach(system.DWT, system.CycleCounter(cpu, self._system), 0x1000)
        cpu.bus.attach(clocks.RCC, self._clocks)
        cpu.bus.attach(clocks.FLASH_INTERFACE, self._flash)
        attach_peripherals(cpu.bus, self._clocks, self._receive)

        self._serial = bytearray()
        self._last_sent = 0
        self._on_serial = on_serial
        self._pause: Pause | None = None
        self._end: End | None = None
        self._fault: Fault | None = None

    def run(self, timeout: float, max_cycles: int, max_silence: int) -> Run:
        cpu, give_up = self._cpu, time.monotonic() + timeout
        try:
            self._reset()
            while not self._end:
                limit = min(max_cycles, self._last_sent + max_silence)
                if cpu.state.cycles >= limit or time.monotonic() >= give_up:
                    self._end = "timeout"
                else:
                    self._step(min(cpu.state.cycles + SLICE, limit))
        except (Trap, Misuse) as failure:
            self._note(failure)
            self._end = "error"
        return Run(
            serial=bytes(self._serial),
            end=self._end,
            fault=self._fault,
            location=cpu.program.name_at(cpu.pc) or f"0x{cpu.pc:08x}",
            cycles=cpu.state.cycles,
            instructions=cpu.state.instructions,
            clock_hz=self._clocks.core_hz,
            cycles_valid=not (self._flash.has_had_wait_states or cpu.bus.ran_from_ram),
        )

    def _reset(self) -> None:
        stack, entry = self._system.vector(0), self._system.vector(1)
        if not entry & 1 or not self._cpu.memory.find(entry):
            raise Misuse("the image does not start with a vector table: its reset vector points", entry)
        self._cpu[UC_ARM_REG_SP] = self._cpu.stack_top = stack & -4
        self._cpu.pc = entry - 1

    def _step(self, deadline: int) -> None:
        cpu, systick = self._cpu, self._system.systick
        try:
            self._deliver_systick()
            # While an interrupt waits, look again wherever it may have been unmasked, but get past this place first.
            just_looked = self._pause is Pause.MAY_UNMASK
            cpu.watch(EdgeFlag.MAY_UNMASK, systick.pending and not just_looked)
            if just_looked:
                deadline = cpu.state.cycles + 1
            pause = self._pause = cpu.run(min(deadline, systick.next_interrupt() or deadline))
            if pause is Pause.EXCEPTION_RETURN:
                self._exceptions.leave()
            elif pause is Pause.SUPERVISOR_CALL:
                self._enter(exceptions.SUPERVISOR_CALL)
            elif pause is Pause.IDLE or (pause is Pause.SLEEP and not self._sleep()):
                self._end = self._end or "idle"
        except Trap as trap:
            self._note(trap)
            self._exceptions.enter_fault(trap)

    def _deliver_systick(self) -> None:
        systick = self._system.systick
        systick.advance(self._cpu.state.cycles)
        if systick.pending and not self._exceptions.systick_is_masked():
            systick.pending = False
            self._enter(exceptions.SYSTICK)

    def _enter(self, number: int) -> None:
        interrupted = self._cpu.pc
        if trap := self._exceptions.enter(number):
            cause = f"stack overflow on entering an interrupt: {trap}"
            self._fault = self._fault or Fault(cause, trap.address, interrupted, self._cpu.program.name_at(interrupted))
            raise trap

    def _sleep(self) -> bool:
        """Skip to the next interrupt. False if none can come."""
        systick = self._system.systick
        systick.advance(self._cpu.state.cycles)
        if self._system.active:
            return False
        if not systick.pending:
            if (wake := systick.next_interrupt()) is None:
                return False
            self._cpu.state.cycles = wake
        return True

    def _note(self, failure: Trap | Misuse) -> None:
        self._fault = self._fault or self._cpu.describe(failure)

    def _receive(self, byte: int) -> None:
        self._serial.append(byte)
        self._last_sent = self._cpu.state.cycles
        if self._on_serial and self._on_serial(bytes([byte])) is True:
            self._end = "stopped"
            self._cpu.pause_soon()
