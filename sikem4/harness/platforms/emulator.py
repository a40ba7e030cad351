"""The emulated Discovery, which boots the very image that the board would."""

import importlib

from sikem4.harness.frames import MAX_BYTES, CorruptFrameError
from sikem4.harness.images import Image
from sikem4.harness.jobs import Listener
from sikem4.harness.platforms.base import MORE_TIME, Platform, RunError, feeder
from sikem4.records import Cycles

MODELLED_CLOCK_MHZ = 24  # faster clocks need flash wait states, which the cycle model leaves out


class Emulator(Platform):
    name = "emulator"
    description = "the emulated Discovery"

    def prepare(self) -> None:
        importlib.import_module("sikem4.emu")  # slow: do it once, and let every job's process inherit it

    def cycles(self, clock_mhz: int) -> Cycles:
        return "modelled" if clock_mhz == MODELLED_CLOCK_MHZ else "none"

    def run(self, image: Image, listener: Listener) -> str:
        from sikem4.emu import run_image

        reader = image.frame_reader()
        feed = feeder(reader, listener)
        garbled = False

        def is_enough(data: bytes) -> bool:
            nonlocal garbled
            try:
                feed(data)
            except CorruptFrameError:
                garbled = True
            return garbled or reader.payload is not None or reader.received > MAX_BYTES

        run = run_image(
            image.path,
            elf=image.elf,
            timeout=self.timeout,
            max_silence=None if self.timeout else image.silent_cycles,
            max_cycles=None if self.timeout else image.silent_cycles * (image.exchanges + 1),
            on_serial=is_enough,
        )
        if reader.payload is not None:
            if image.clock_mhz == MODELLED_CLOCK_MHZ and not run.cycles_valid and not run.fault:
                raise RunError("runs code from RAM or with flash wait states, which the cycle model does not cover")
            return reader.payload
        if run.fault:
            raise RunError(f"faults: {run.fault}")
        if garbled:
            raise RunError("garbles its own output; does it overrun a buffer?")
        if run.end == "timeout":
            limit = f"{self.timeout:g} s" if self.timeout else f"{run.cycles:,} modelled cycles"
            raise RunError(f"never returns: timed out in {run.location} after {limit}; {MORE_TIME}")
        raise RunError(f"never returns: it spins for ever in {run.location}")
