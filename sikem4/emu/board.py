"""Boots a flash image on an emulated board."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sikem4.catalog.boards import DISCOVERY, Board
from sikem4.emu.cpu import SLICE
from sikem4.emu.faults import Fault
from sikem4.emu.machine import MAX_SERIAL, End, Machine
from sikem4.emu.program import Program, read_program
from sikem4.emu.shadow.watch import Watch
from sikem4.errors import UserError

_FOREVER = 1 << 62


@dataclass(frozen=True)
class Run:
    """What an image did.

    `end` is "idle" once the firmware waits for good, "timeout" at a limit of time, "flood" at the limit of output,
    "stopped" if `on_serial` or a finding ended it, and "error" after a lock-up or the misuse of a peripheral.
    """

    serial: bytes
    end: End
    fault: Fault | None  # the first one, even if the firmware's handler dealt with it
    location: str  # the function in which the run ended, or its address
    cycles: int
    instructions: int
    clock_hz: int
    cycles_valid: bool
    unmodelled: str | None = None  # why the cycles are not valid
    finding: str | None = None  # of the shadow
    unfollowed: tuple[str, ...] = ()  # the calls that were too long for the shadow


def run_image(
    image: Path | bytes,
    *,
    board: Board = DISCOVERY,
    elf: Path | None = None,
    timeout: float | None = None,
    max_cycles: int | None = None,
    max_silence: int | None = None,
    max_serial: int = MAX_SERIAL,
    timed: bool = True,
    on_serial: Callable[[bytes], object] | None = None,
) -> Run:
    """Run `image` as a flasher would write it, for at most `timeout` seconds and `max_cycles` cycles.

    `max_silence` limits the cycles since the last serial byte, and `max_serial` the bytes in all.
    `elf` gives names to addresses, and has the shadow check the calls that the program marks with `shadow_begin`.
    `on_serial` gets each byte as it is sent, and ends the run by returning True.
    Without `timed`, wait states and slow banks cost nothing, and the run takes less time.
    """
    machine = Machine(board, read_program(elf) if elf else Program(), timed=timed)
    machine.max_serial, machine.on_serial = max_serial, on_serial
    machine.power_up({board.flash.start: _read_image(image, board)})
    cpu, give_up = machine.cpu, math.inf if timeout is None else time.monotonic() + timeout
    watch = Watch(machine, elf) if elf and Watch.is_wanted(cpu.program) else None
    while not machine.end:
        limit = min(max_cycles or _FOREVER, machine.last_sent + (max_silence or _FOREVER))
        if cpu.state.cycles >= limit or time.monotonic() >= give_up:
            machine.end = "timeout"
        else:
            machine.advance(min(cpu.state.cycles + SLICE, limit))
        if watch:
            watch.serve()
    return Run(
        serial=bytes(machine.serial),
        end=machine.end,
        fault=machine.fault,
        location=cpu.program.name_at(cpu.pc) or f"0x{cpu.pc:08x}",
        cycles=cpu.state.cycles,
        instructions=cpu.state.instructions,
        clock_hz=machine.chip.clocks.core_hz,
        cycles_valid=not machine.unmodelled,
        unmodelled=machine.unmodelled,
        finding=watch.finding if watch else None,
        unfollowed=tuple(watch.unfollowed) if watch else (),
    )


def _read_image(image: Path | bytes, board: Board) -> bytes:
    try:
        if not isinstance(image, bytes):
            with Path(image).open("rb") as file:
                image = file.read(board.flash.size + 1)
    except OSError as error:
        raise UserError(f"cannot read the image: {error}") from error
    if not 8 <= len(image) <= board.flash.size:
        raise UserError(f"an image for the {board.title} must have 8 to {board.flash.size:,} bytes")
    return image
