"""The STM32F407 peripherals that benchmark firmware uses."""

import random
from collections.abc import Callable

from sikem4.emu.bus import Bus
from sikem4.emu.clocks import AHB1ENR, AHB2ENR, APB1ENR, Clocks
from sikem4.emu.faults import Misuse

BAUD = 38_400

_BAUD_TOLERANCE = 0.03
_GPIOA, _PWR, _USART2, _RNG = 0x4002_0000, 0x4000_7000, 0x4000_4400, 0x5006_0800
_GPIOA_RESET = {0x00: 0xA800_0000, 0x08: 0x0C00_0000, 0x0C: 0x6400_0000}


class Peripheral:
    """Registers that hold their value, behind a clock gate: an RCC register and a bit number."""

    def __init__(self, name: str, clocks: Clocks, gate: tuple[int, int], reset: dict[int, int]) -> None:
        self._name, self._clocks, self._gate = name, clocks, gate
        self.registers = dict(reset)

    def read(self, offset: int) -> int:
        self._require_clock()
        return self.registers.get(offset, 0)

    def write(self, offset: int, value: int) -> None:
        self._require_clock()
        self.registers[offset] = value

    def _require_clock(self) -> None:
        register, bit = self._gate
        if not self._clocks.read(register) >> bit & 1:
            raise Misuse(f"{self._name} is used while its clock is off")


class Usart(Peripheral):
    """USART2, sending on PA2 to a host that listens at 38400 baud, 8N1. A byte takes no time."""

    SR, DR, BRR, CR1 = 0x00, 0x04, 0x08, 0x0C
    _TE, _PCE, _M, _UE, _OVER8 = 1 << 3, 1 << 10, 1 << 12, 1 << 13, 1 << 15
    _TXE_AND_TC = 0xC0

    def __init__(self, clocks: Clocks, port_a: Peripheral, send: Callable[[int], None]) -> None:
        super().__init__("USART2", clocks, (APB1ENR, 17), {self.SR: self._TXE_AND_TC})
        self._port_a, self._send = port_a, send

    def write(self, offset: int, value: int) -> None:
        super().write(offset, self._TXE_AND_TC if offset == self.SR else value)
        if offset == self.DR:
            self._check_line()
            self._send(value & 0xFF)

    def _check_line(self) -> None:
        control, divider = self.read(self.CR1), self.read(self.BRR)
        if not control & self._UE or not control & self._TE:
            raise Misuse("USART2 is written while its transmitter is off")
        if control & (self._PCE | self._M):
            raise Misuse("USART2 is not set to 8 bits without parity")
        mode, function = (self._port_a.registers.get(offset, 0) for offset in (0x00, 0x20))
        if mode >> 4 & 3 != 2 or function >> 8 & 15 != 7:
            raise Misuse("USART2 is written while PA2 is not connected to it")
        if control & self._OVER8:
            divider = divider >> 4 << 3 | divider & 7
        baud = self._clocks.apb_hz(1) / divider if divider else 0
        if abs(baud / BAUD - 1) > _BAUD_TOLERANCE:
            raise Misuse(f"USART2 sends at {baud:.0f} baud and not at {BAUD}")


class Rng(Peripheral):
    """The random number generator. Its stream is fixed, so that runs repeat, and a word is always ready."""

    CR, SR, DR = 0x00, 0x04, 0x08
    _RNGEN, _DRDY = 1 << 2, 1

    def __init__(self, clocks: Clocks) -> None:
        super().__init__("RNG", clocks, (AHB2ENR, 6), {})
        self._stream = random.Random(0)

    def read(self, offset: int) -> int:
        control = super().read(self.CR)
        if offset == self.CR:
            return control
        if not control & self._RNGEN or not self._clocks.pll_is_on:
            raise Misuse("RNG is read while it is disabled or the PLL is off")
        return self._DRDY if offset == self.SR else self._stream.getrandbits(32)


def attach_peripherals(bus: Bus, clocks: Clocks, send: Callable[[int], None]) -> None:
    """Map the GPIO ports, PWR, the RNG, and a USART2 that hands each byte to `send`."""
    ports = [
        Peripheral(f"GPIO{letter}", clocks, (AHB1ENR, index), _GPIOA_RESET if letter == "A" else {})
        for index, letter in enumerate("ABCDE")
    ]
    for index, port in enumerate(ports):
        bus.attach(_GPIOA + 0x400 * index, port)
    voltage_scale_1 = 1 << 14  # selected in CR, and ready in CSR
    bus.attach(_PWR, Peripheral("PWR", clocks, (APB1ENR, 28), {0x00: voltage_scale_1, 0x04: voltage_scale_1}))
    bus.attach(_USART2, Usart(clocks, ports[0], send))
    bus.attach(_RNG, Rng(clocks))
