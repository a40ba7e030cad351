"""The STM32F407's memories."""

import ctypes
import mmap
from dataclasses import dataclass, field

from sikem4.emu.faults import Status, Trap

FLASH, FLASH_SIZE = 0x0800_0000, 1 << 20
SRAM, SRAM_SIZE = 0x2000_0000, 128 << 10
CCM, CCM_SIZE = 0x1000_0000, 64 << 10


@dataclass
class Region:
    """Memory that Python and Unicorn share."""

    start: int
    size: int
    writable: bool
    executable: bool
    data: mmap.mmap = field(init=False)

    def __post_init__(self) -> None:
        self.data = mmap.mmap(-1, self.size, flags=mmap.MAP_PRIVATE)

    def pointer(self, address: int) -> int:
        """Return the host's address of the byte at `address`."""
        return ctypes.addressof(ctypes.c_char.from_buffer(self.data)) + address - self.start


class Memory:
    """Flash, SRAM, CCM and any `extra` regions. Access through this class ignores protection, as a debugger's does."""

    def __init__(self, *extra: Region) -> None:
        self.flash = Region(FLASH, FLASH_SIZE, writable=False, executable=True)
        self.sram = Region(SRAM, SRAM_SIZE, writable=True, executable=True)
        self.ccm = Region(CCM, CCM_SIZE, writable=True, executable=False)
        self.regions = [self.flash, self.sram, self.ccm, *extra]

    def find(self, address: int, size: int = 1) -> Region | None:
        """Return the region that holds all `size` bytes."""
        return next((r for r in self.regions if r.start <= address and address + size <= r.start + r.size), None)

    def read(self, address: int, size: int) -> bytes:
        region = self._require(address, size)
        return region.data[address - region.start : address - region.start + size]

    def write(self, address: int, data: bytes) -> None:
        region = self._require(address, len(data))
        region.data[address - region.start : address - region.start + len(data)] = data

    def read_word(self, address: int) -> int:
        return int.from_bytes(self.read(address, 4), "little")

    def _require(self, address: int, size: int) -> Region:
        if region := self.find(address, size):
            return region
        raise Trap("access to unmapped memory", Status.PRECISERR, address)
