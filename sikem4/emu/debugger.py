"""Breakpoints, single steps, registers and memory of an emulated board."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from sikem4.catalog.boards import DISCOVERY, Board
from sikem4.emu.blocks import FRESH_PIPELINE
from sikem4.emu.cpu import Pause
from sikem4.emu.faults import EmulationError, Fault, Misuse, Trap
from sikem4.emu.hook import ProbeFlag
from sikem4.emu.machine import Machine
from sikem4.emu.program import read_program
from sikem4.emu.registers import register_id
from sikem4.emu.routines import Routines

Stop = Literal["halted", "interrupted", "fault", "finished"]
"""Why the CPU stands: at a breakpoint or after a step, on request, at a fault, or with nothing left to do."""

_SLICE = 1 << 20


class Debugger:
    """Holds a stopped CPU. An IT block is one step, so a breakpoint inside one stops at its end."""

    def __init__(self, machine: Machine) -> None:
        self.machine, self._cpu = machine, machine.cpu
        self._first_cycle = self._cpu.state.cycles
        machine.stops_at_faults = True
        self._cpu.hook.enable_probes(ProbeFlag.DEBUG)

    @classmethod
    def at_reset(cls, elf: Path, board: Board = DISCOVERY) -> "Debugger":
        """Flash a whole firmware, and stop before its first instruction."""
        program = read_program(elf)
        machine = Machine(board, program)
        machine.power_up(program.segments)
        if machine.fault:
            raise EmulationError(f"{elf} cannot start: {machine.fault.cause} at {machine.fault.address:#010x}")
        return cls(machine)

    @classmethod
    def at_call(cls, routines: Routines, name: str, *arguments: int) -> "Debugger":
        """Call one function, and stop before its first instruction. `routines` then belongs to the debugger."""
        routines.prepare(routines.symbol(name), arguments)
        debugger = cls(routines.machine)
        debugger.step()
        return debugger

    @property
    def cycles(self) -> int:
        """The modelled cycles since the start."""
        return int(self._cpu.state.cycles - self._first_cycle)

    @property
    def fault(self) -> Fault | None:
        """The fault at which the CPU last stopped."""
        return self.machine.fault

    def __getitem__(self, register: str) -> int:
        return self._cpu.pc if register == "pc" else self._cpu[register_id(register)]

    def __setitem__(self, register: str, value: int) -> None:
        if register != "pc":
            self._cpu[register_id(register)] = value & -4 if register == "sp" else value
        elif value & -2 != self._cpu.pc:
            self.dismiss_fault()
            self._cpu.pc, self._cpu.state.pipeline, self.machine.end = value & -2, FRESH_PIPELINE, None

    def read(self, address: int, size: int) -> bytes:
        """Read memory, whatever the MPU says, or the registers of a peripheral."""
        try:
            if self.machine.memory.find(address):
                return self.machine.memory.read(address, size)
            words = b"".join(
                self._cpu.bus.read(at, 4).to_bytes(4, "little") for at in range(address & -4, address + size, 4)
            )
        except (Trap, Misuse) as failure:
            raise EmulationError(f"cannot read {size} bytes at {address:#010x}: {failure}") from None
        return words[address % 4 :][:size]

    def write(self, address: int, data: bytes) -> None:
        """Write to memory, flash included, or to one register of a peripheral."""
        region = self.machine.memory.find(address)
        try:
            if region or len(data) not in (1, 2, 4):
                self.machine.memory.write(address, data)
            else:
                self._cpu.bus.write(address, len(data), int.from_bytes(data, "little"))
        except (Trap, Misuse) as failure:
            raise EmulationError(f"cannot write {len(data)} bytes at {address:#010x}: {failure}") from None

    def set_breakpoint(self, where: str | int, enabled: bool = True) -> None:
        """Set or clear a breakpoint at an address or at the start of a function."""
        if isinstance(where, str) and where not in self._cpu.program.addresses:
            raise EmulationError(f"the program has no symbol {where}")
        address = self._cpu.program.addresses[where] if isinstance(where, str) else where & -2
        if not self.machine.memory.find(address) and address >= self.machine.board.flash.start:
            raise EmulationError(f"no code can lie at {address:#010x}")
        probe = self._cpu.hook.probe_at(address)
        probe.flags = probe.flags & ~ProbeFlag.BREAKPOINT | ProbeFlag.BREAKPOINT * enabled

    def dismiss_fault(self) -> None:
        """After a fault, have the CPU try the instruction again, and not enter the handler."""
        if self.machine.pending_trap:
            self.machine.pending_trap, self._cpu.state.pipeline = None, FRESH_PIPELINE

    def step(self) -> Stop:
        """Run one instruction."""
        return self._run(True, lambda: False)

    def resume(self, interrupted: Callable[[], bool] = lambda: False) -> Stop:
        """Run until a breakpoint, a fault or the end. `interrupted` is asked about every million cycles."""
        return self._run(False, interrupted)

    def _run(self, halting: bool, interrupted: Callable[[], bool]) -> Stop:
        machine, state = self.machine, self._cpu.state
        if not machine.end:
            # After a fault the next instruction is the handler's first, which has not been seen yet.
            state.halting, state.free_steps, machine.fault = halting, not machine.pending_trap, None
        while not machine.end:
            machine.advance(state.cycles + _SLICE)
            if machine.fault:
                return "fault"
            if machine.pause is Pause.HALT:
                return "halted"
            if interrupted():
                return "interrupted"
        return "finished"
