"""The boards that firmware is built for, as data. The emulator, the harness and the reports read them here."""

from dataclasses import dataclass
from typing import Literal

KIB, MIB = 1 << 10, 1 << 20


@dataclass(frozen=True)
class Bank:
    """One memory of a chip."""

    name: str
    start: int
    size: int
    executable: bool = True
    slow: bool = False  # data here costs extra cycles: see docs/cycle-model.md
    alias: int | None = None  # a second address of the same bytes

    @property
    def end(self) -> int:
        return self.start + self.size


@dataclass(frozen=True)
class Clock:
    """A core clock that the firmware offers, with the flash wait states that it needs."""

    mhz: int
    wait_states: int


@dataclass(frozen=True)
class Flasher:
    """The program that writes an image to a board."""

    program: str
    package: str  # Debian's name for it
    image_suffix: Literal[".bin", ".hex"]
    scripts: tuple[str, ...] = ()  # OpenOCD's own files for the probe and the chip


@dataclass(frozen=True)
class SerialPort:
    """Where the firmware prints, in 8N1."""

    peripheral: str
    transmit_pin: str | None
    usual_device: str | None  # on a Linux host
    baud: int = 38_400


@dataclass(frozen=True)
class Board:
    """A target for firmware. `name` is pqm4's, and the value of make's PLATFORM."""

    name: str
    title: str
    chip: str
    chip_id: int | None  # DEV_ID in DBGMCU_IDCODE, which a probe reads
    flash: Bank
    rams: tuple[Bank, ...]
    linked_ram: int  # bytes from the first RAM's start that hold an image's statics and stack
    clocks: tuple[Clock, ...]  # the one for benchmarks first, the fastest last
    flasher: Flasher | None  # None where the board exists in QEMU only
    serial: SerialPort
    emulator: str | None  # the platform name of its twin in sikem4.emu

    @property
    def benchmark_clock(self) -> Clock:
        return self.clocks[0]

    @property
    def fast_clock(self) -> Clock:
        return self.clocks[-1]


DISCOVERY = Board(
    name="stm32f4discovery",
    title="STM32F4 Discovery",
    chip="STM32F407",
    chip_id=0x413,
    flash=Bank("flash", 0x0800_0000, 1 * MIB),
    rams=(
        Bank("SRAM1", 0x2000_0000, 112 * KIB),
        Bank("SRAM2", 0x2001_C000, 16 * KIB),
        Bank("CCM", 0x1000_0000, 64 * KIB, executable=False),
    ),
    linked_ram=112 * KIB,
    clocks=(Clock(24, 0), Clock(168, 5)),
    flasher=Flasher("st-flash", "stlink-tools", ".bin"),
    serial=SerialPort("USART2", "PA2", "/dev/ttyUSB0"),
    emulator="emulator",
)

NUCLEO = Board(
    name="nucleo-l4r5zi",
    title="NUCLEO-L4R5ZI",
    chip="STM32L4R5",
    chip_id=0x470,
    flash=Bank("flash", 0x0800_0000, 2 * MIB),
    rams=(
        Bank("SRAM1", 0x2000_0000, 192 * KIB),
        Bank("SRAM2", 0x2003_0000, 64 * KIB, slow=True, alias=0x1000_0000),
        Bank("SRAM3", 0x2004_0000, 384 * KIB, slow=True),
    ),
    linked_ram=640 * KIB,
    clocks=(Clock(20, 0), Clock(120, 5)),
    flasher=Flasher("openocd", "openocd", ".hex", ("interface/stlink-dap.cfg", "target/stm32l4x.cfg")),
    serial=SerialPort("LPUART1", "PG7", "/dev/ttyACM0"),
    emulator="emulator-nucleo",
)

MPS2 = Board(
    name="mps2-an386",
    title="QEMU's MPS2-AN386",
    chip="Cortex-M4 on an FPGA",
    chip_id=None,
    flash=Bank("code memory", 0x0000_0000, 4 * MIB),
    rams=(Bank("RAM", 0x2000_0000, 4 * MIB), Bank("PSRAM", 0x2100_0000, 16 * MIB)),
    linked_ram=4 * MIB,
    clocks=(Clock(25, 0),),
    flasher=None,
    serial=SerialPort("UART0", None, None),
    emulator=None,
)

BOARDS = {board.name: board for board in (DISCOVERY, NUCLEO, MPS2)}
"""By name, from the smallest to the largest."""
