"""A real board: flashed through its ST-LINK probe, and heard on a serial port."""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from sikem4.catalog import boards
from sikem4.harness.frames import CorruptFrameError, FrameReader
from sikem4.harness.images import Image
from sikem4.harness.jobs import Listener, say
from sikem4.harness.platforms import flashers, probes
from sikem4.harness.platforms.base import Deadline, Platform, RunError, feeder
from sikem4.harness.platforms.port import Port, find_port, open_port, wiring
from sikem4.records import Cycles

ATTEMPTS = 3
START_SECONDS = 10.0  # an image waits up to 0.9 s for the host; a large one at -O0 takes longer to sum its own flash
CHECKSUM_SECONDS = 2.0
TURN_SECONDS = 4 * 3600  # the longest job of another run: pqm4's test of portable p751 takes 40 minutes

# st-flash starts an image twice, and the same image may have been running before.
_MAX_STARTS = 4


class _LineError(RunError):
    """The image's output did not arrive intact; another attempt may work."""


class Board(Platform):
    board: boards.Board
    parallel = False
    has_clock = True

    def __init__(
        self, timeout: float | None = None, port: str | None = None, board: boards.Board = boards.DISCOVERY
    ) -> None:
        super().__init__(timeout)
        self.board, self.name, self.description = board, board.name, f"the {board.title}"
        self._port = port or ""

    def prepare(self) -> None:
        flashers.flasher_version(self.board)
        with probes.turn():
            probe = probes.probe_for(self.board)
        self._port = find_port(self.board, self._port, probe.serial)
        with self._turn(), open_port(self.board, self._port):
            pass

    def cycles(self, clock_mhz: int) -> Cycles:
        return "measured"

    def run(self, image: Image, listener: Listener) -> str:
        with self._turn():
            for _ in range(ATTEMPTS - 1):
                try:
                    return self._attempt(image, listener)
                except (flashers.FlashError, _LineError) as error:
                    say(f"{image.name}: trying again, as {str(error).partition(';')[0]}", notice=True)
            return self._attempt(image, listener)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Runs that share a board take turns, an image at a time."""
        port_id = hashlib.sha256(os.fsencode(Path(self._port).resolve())).hexdigest()[:16]
        lock = FileLock(platformdirs.user_cache_path("sikem4", ensure_exists=True) / f"board-{port_id}.lock")
        try:
            lock.acquire(timeout=1)
        except Timeout:
            say(f"Waiting for another run to finish with the board on {self._port}.", notice=True)
            try:
                lock.acquire(timeout=TURN_SECONDS)
            except Timeout as error:
                raise RunError(f"another run keeps the board on {self._port} busy") from error
        try:
            yield
        finally:
            lock.release()

    def _attempt(self, image: Image, listener: Listener) -> str:
        # Listen before flashing: on a slow host the image speaks before the flasher has ended.
        with open_port(self.board, self._port) as port:
            early = bytearray()
            flashers.flash(self.board, image.path, lambda: early.extend(port.read()))
            try:
                return self._listen(port, image, bytes(early), listener)
            except CorruptFrameError as error:
                raise _LineError(
                    "the output arrived corrupted; check the wires, and that nothing else reads the port"
                ) from error

    def _listen(self, port: Port, image: Image, early: bytes, listener: Listener) -> str:
        reader = image.frame_reader()
        feed = feeder(reader, listener)
        feed(early)

        start_by = time.monotonic() + min(START_SECONDS, self.timeout or START_SECONDS)
        while not reader.starts:
            if time.monotonic() > start_by:
                raise _LineError(self._why_no_start(reader))
            feed(port.read())

        deadline = Deadline(image, image.clock_mhz * 1e6, self.timeout)
        checksum_by = float("inf")
        while reader.payload is None:
            if reader.starts > _MAX_STARTS:
                raise RunError("the board keeps resetting; check its power supply and its reset button")
            checksum_by = min(checksum_by, time.monotonic() + CHECKSUM_SECONDS) if reader.ending else float("inf")
            if time.monotonic() > checksum_by:
                raise CorruptFrameError
            data = port.read()
            feed(data)
            if reader.payload is None:
                deadline.check(data)
        return reader.payload

    def _why_no_start(self, reader: FrameReader) -> str:
        if reader.other_image:
            return f"the board runs another image, {reader.other_image}; is {self._port} wired to the flashed board?"
        heard = f"{reader.received} bytes arrived, but not the image's start," if reader.received else "nothing arrived"
        return f"{heard} on {self._port}; the board needs {wiring(self.board)}"
