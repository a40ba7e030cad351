"""Calls the functions of an ELF file directly, without booting it."""

import struct
from dataclasses import dataclass
from pathlib import Path

from sikem4.emu import hook
from sikem4.emu.blocks import FRESH_PIPELINE
from sikem4.emu.cpu import SLICE, Cpu, Pause
from sikem4.emu.faults import EmulationError, Misuse, Trap
from sikem4.emu.memory import FLASH, FLASH_SIZE, SRAM, SRAM_SIZE, Memory, Region
from sikem4.emu.program import read_program
from sikem4.emu.registers import RegisterSet

MAX_CYCLES = 20_000_000_000
"""The default limit of a call: a quarter of an hour at 24 MHz."""

_CALLERS = FLASH + FLASH_SIZE  # a `bl` and a `wfi` for each function, just past the chip's flash
_RANDOM, _RANDOM_SIZE = 0x6000_0000, 1 << 20  # outside the chip's RAM, so that searches of RAM do not meet it
_STACK, _STACK_TOP = 0x3000_0000, 0x3000_0000 + SRAM_SIZE  # on its own, so that any overflow faults
_SRAM_END = SRAM + SRAM_SIZE
_PAINT = 0xDEADBEEF
_PAINTED_STACK = struct.pack("<I", _PAINT) * (SRAM_SIZE // 4)
_THUMB = 1 << 24  # in xPSR
_REGISTERS = (*(f"r{n}" for n in range(13)), "sp", "lr", "xpsr", *(f"s{n}" for n in range(32)))
_SAVED = (*(f"r{n}" for n in range(4, 12)), "sp", *(f"s{n}" for n in range(16, 32)))
_SENTINELS = {name: 0x9E37_79B1 * (index + 1) % 2**32 for index, name in enumerate(_REGISTERS)}


@dataclass(frozen=True)
class Call:
    """What one call did. Counts run from the `bl` to the return, both included."""

    result: int  # r0, unsigned
    cycles: int  # modelled, without flash wait states
    instructions: int
    stack: int  # bytes from the caller's SP down to the lowest word written
    trace: int | None  # if asked for: a hash of every branch, data address and division operand


class Routines:
    """An emulated Cortex-M4 with `elf` in its memory and the FPU on.

    With `strict`, misaligned multi-word accesses fault as they do on the chip, at some cost in speed.
    """

    def __init__(self, elf: Path, strict: bool = False) -> None:
        self.elf = Path(elf)
        self.program = read_program(self.elf)
        self._stack = Region(_STACK, _STACK_TOP - _STACK, writable=True, executable=False)
        self._memory = Memory(
            self._stack,
            Region(_CALLERS, 64 << 10, writable=False, executable=True),
            Region(_RANDOM, _RANDOM_SIZE, writable=False, executable=False),
        )
        self._callers: dict[int, int] = {}
        self._statics_end = max(
            (start + len(data) for start, data in self.program.sections.items() if SRAM <= start < _SRAM_END),
            default=SRAM,
        )
        self.reset()
        self.cpu = Cpu(self._memory, self.program, strict)
        self._registers = RegisterSet(self.cpu.engine, _REGISTERS)
        self.cpu.stack_top = _STACK_TOP
        self.cpu.state.follow_calls = True

    def reset(self) -> None:
        """Free all allocations, and give all RAM the contents that it has at start-up."""
        for ram in (self._memory.sram, self._memory.ccm):
            ram.data[:] = bytes(ram.size)
        for start, data in self.program.sections.items():
            if not self._memory.find(start, len(data)):
                raise EmulationError(f"{self.elf} does not fit an STM32F407: {len(data)} bytes at 0x{start:08x}")
            self._memory.write(start, data)
        self.release()

    def release(self) -> None:
        """Free all allocations."""
        self._free = self._statics_end

    def alloc(self, contents: bytes | int, offset: int = 0) -> int:
        """Return an address in RAM, `offset` past a multiple of 8, that holds `contents` or that many zeros."""
        data = bytes(contents)
        address = (self._free + 7 & -8) + offset
        if address + len(data) > _SRAM_END:
            raise EmulationError(f"no room for {len(data)} more bytes in {SRAM_SIZE} bytes of RAM")
        self.write(address, data)
        self._free = address + len(data)
        return address

    def read(self, address: int, size: int) -> bytes:
        return self._memory.read(address, size)

    def write(self, address: int, data: bytes) -> None:
        self._memory.write(address, data)

    def ram(self) -> dict[int, bytes]:
        """Return all writable memory, the stack included, by start address."""
        return {region.start: region.data[:] for region in self._memory.regions if region.writable}

    def registers(self) -> dict[str, int]:
        """Return r0-r12, sp, lr, xpsr and s0-s31 as the last call left them."""
        return self._registers.read()

    def symbol(self, name: str) -> int:
        """Return the address of a function or variable."""
        if name not in self.program.addresses:
            raise EmulationError(f"{self.elf.name} has no symbol {name}")
        return self.program.addresses[name]

    def set_random(self, data: bytes) -> int:
        """Have `randombytes` hand out `data` and fault past its end. Returns where the data starts."""
        address = _RANDOM + _RANDOM_SIZE - len(data)
        self.write(address, data)
        self.write(self.symbol("randombytes_source"), struct.pack("<I", address))
        return address

    def set_public(self, name: str) -> None:
        """Leave a function, its compiler-made clones and all that they call out of traces."""
        functions = [function for function in self.program.functions if function.name.partition(".")[0] == name]
        if not functions:
            raise EmulationError(f"{self.elf.name} has no function {name}; if it was inlined, name its caller")
        for function in functions:
            self.cpu.blocks.functions[function].is_public = True

    def call(self, name: str, *arguments: int, trace: bool = False, max_cycles: int = MAX_CYCLES) -> Call:
        """Call `name` with word-sized arguments. Raises EmulationError unless it returns as the ABI demands."""
        cpu, state = self.cpu, self.cpu.state
        caller = self._caller(self.symbol(name))
        words = [argument % 2**32 for argument in arguments]
        stack = _STACK_TOP - 4 * len(words[4:]) & -8
        self.write(_STACK, _PAINTED_STACK)
        self.write(stack, struct.pack(f"<{len(words[4:])}I", *words[4:]))
        before = _SENTINELS | {f"r{n}": word for n, word in enumerate(words[:4])} | {"sp": stack, "xpsr": _THUMB}
        self._registers.write(before)
        cpu.pc = caller
        cpu.hook.enable_probes(cpu.checks | hook.ProbeFlag.TRACE if trace else cpu.checks)
        state.cycles = state.instructions = state.events = state.digest = 0
        state.pipeline = FRESH_PIPELINE

        self._run(name, caller + 6, max_cycles)

        after = self.registers()
        if changed := [register for register in _SAVED if after[register] != before[register]]:
            raise EmulationError(f"{name} did not preserve {', '.join(changed)}")
        untouched = 4 * hook.library().painted_words(self._stack.pointer(_STACK), (stack - _STACK) // 4, _PAINT)
        return Call(
            result=after["r0"],
            cycles=state.cycles - 1,  # less the caller's wfi
            instructions=state.instructions - 1,
            stack=stack - _STACK - untouched,
            trace=state.digest if trace else None,
        )

    def _caller(self, target: int) -> int:
        if target not in self._callers:
            address = self._callers[target] = _CALLERS + 8 * len(self._callers)
            # The target is less than 4 MB back, so the sign and the two J bits of `bl` are all ones.
            distance = (target - address - 4) >> 1
            self.write(address, struct.pack("<3H", 0xF400 | distance >> 11 & 0x3FF, 0xF800 | distance & 0x7FF, 0xBF30))
        return self._callers[target]

    def _run(self, name: str, end: int, max_cycles: int) -> None:
        cpu, pause = self.cpu, Pause.DEADLINE
        try:
            while pause is Pause.DEADLINE and cpu.state.cycles <= max_cycles:
                pause = cpu.run(min(cpu.state.cycles + SLICE, max_cycles + 1))
        except (Trap, Misuse) as failure:
            fault = cpu.describe(failure)
            raise EmulationError(f"{name} faulted: {fault}", fault) from None
        finally:
            if cpu.state.depth:
                self._abandon_frames()
        if pause is not Pause.SLEEP or cpu.pc != end:
            how = f"did not return within {max_cycles:,} cycles" if pause is Pause.DEADLINE else "never returns"
            raise EmulationError(f"{name} {how}: it is in {self.program.name_at(cpu.pc)} (pc 0x{cpu.pc:08x})")

    def _abandon_frames(self) -> None:
        self.cpu.state.depth = self.cpu.state.public_depth = 0
        for function in self.cpu.blocks.functions.values():
            function.depth = 0
