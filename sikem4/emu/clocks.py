"""The STM32F407's clock tree and flash interface, with the limits of its data sheet."""

from sikem4.emu.faults import Misuse

RCC, FLASH_INTERFACE = 0x4002_3800, 0x4002_3C00
AHB1ENR, AHB2ENR, APB1ENR = 0x30, 0x34, 0x40

_CR, _PLLCFGR, _CFGR = 0x00, 0x04, 0x08
_HSI, _HSE, _PLL = range(3)  # values of CFGR.SW
_ON_BITS = (1 << 0, 1 << 16, 1 << 24)  # in CR, each followed by its ready bit
_MHZ = 1_000_000
_OSCILLATORS = (16 * _MHZ, 8 * _MHZ)  # the Discovery's crystal has 8 MHz
_AHB_DIVIDERS = (1,) * 8 + (2, 4, 8, 16, 64, 128, 256, 512)
_APB_DIVIDERS = (1,) * 4 + (2, 4, 8, 16)
_HZ_PER_WAIT_STATE = 30 * _MHZ


class Clocks:
    """RCC. Oscillators and the PLL are ready as soon as they are on."""

    def __init__(self) -> None:
        self._registers = {_CR: 0x83, _PLLCFGR: 0x2400_3010, _CFGR: 0, AHB1ENR: 0x0010_0000}
        self.wait_states = 0

    @property
    def pll_is_on(self) -> bool:
        return self._is_ready(_PLL)

    @property
    def core_hz(self) -> int:
        source = self.read(_CFGR) >> 2 & 3
        system_hz = (
            self._vco_hz // (2 + 2 * (self.read(_PLLCFGR) >> 16 & 3)) if source == _PLL else _OSCILLATORS[source]
        )
        return system_hz // _AHB_DIVIDERS[self.read(_CFGR) >> 4 & 15]

    def apb_hz(self, bus: int) -> int:
        """Return the clock of APB1 or APB2."""
        return self.core_hz // _APB_DIVIDERS[self.read(_CFGR) >> (7 + 3 * bus) & 7]

    def read(self, offset: int) -> int:
        return self._registers.get(offset, 0)

    def write(self, offset: int, value: int) -> None:
        if offset == _PLLCFGR and self.pll_is_on and value != self.read(offset):
            raise Misuse("the PLL is reconfigured while it runs")
        if offset == _CR:
            value = self._switch_oscillators(value)
        elif offset == _CFGR:
            source = value & 3 if value & 3 <= _PLL and self._is_ready(value & 3) else self.read(_CFGR) >> 2 & 3
            value = value & ~0xC | source << 2
        self._registers[offset] = value
        self.check()

    def check(self) -> None:
        """Raise Misuse if the chip would not run reliably like this."""
        if self.pll_is_on:
            if not self._is_ready(self._pll_source):
                raise Misuse("the PLL is on while its oscillator is off")
            _check_range("the PLL's input", self._pll_input_hz, 1, 2)
            _check_range("the PLL's VCO", self._vco_hz, 100, 432)
        _check_range("the core", self.core_hz, 0, 168)
        _check_range("APB1", self.apb_hz(1), 0, 42)
        _check_range("APB2", self.apb_hz(2), 0, 84)
        if self.wait_states < (self.core_hz - 1) // _HZ_PER_WAIT_STATE:
            raise Misuse(f"{self.wait_states} flash wait states are too few for {self.core_hz / _MHZ:g} MHz")

    @property
    def _pll_source(self) -> int:
        return self.read(_PLLCFGR) >> 22 & 1

    @property
    def _pll_input_hz(self) -> int:
        return _OSCILLATORS[self._pll_source] // max(self.read(_PLLCFGR) & 63, 1)

    @property
    def _vco_hz(self) -> int:
        return self._pll_input_hz * (self.read(_PLLCFGR) >> 6 & 511)

    def _is_ready(self, source: int) -> bool:
        return bool(self.read(_CR) & _ON_BITS[source] << 1)

    def _switch_oscillators(self, control: int) -> int:
        # The chip refuses to stop whatever clocks the core.
        source = self.read(_CFGR) >> 2 & 3
        control |= _ON_BITS[source] | (_ON_BITS[self._pll_source] if source == _PLL else 0)
        on = control & sum(_ON_BITS)
        return control & ~(sum(_ON_BITS) << 1) | on << 1


class FlashInterface:
    """FLASH_ACR. Flash cannot be programmed here."""

    def __init__(self, clocks: Clocks) -> None:
        self._clocks = clocks
        self._access_control = 0
        self.has_had_wait_states = False

    def read(self, offset: int) -> int:
        return 0 if offset else self._access_control

    def write(self, offset: int, value: int) -> None:
        if offset:
            raise Misuse("the emulator cannot program flash", FLASH_INTERFACE + offset)
        self._access_control = value
        self._clocks.wait_states = value & 7
        self.has_had_wait_states |= bool(value & 7)
        self._clocks.check()


def _check_range(name: str, hz: int, lowest_mhz: int, highest_mhz: int) -> None:
    if not lowest_mhz * _MHZ <= hz <= highest_mhz * _MHZ:
        raise Misuse(f"{name} runs at {hz / _MHZ:g} MHz, outside {lowest_mhz} to {highest_mhz} MHz")
