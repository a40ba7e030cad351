import contextlib
import functools
import json
import os
import socket
import sys
import tempfile
import threading
import tty
from pathlib import Path

import pytest

from sikem4.emu import run_image

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
DISCOVERY = "Found 1 stlink programmers\n  version:    V2J45S30\n  flash:      1048576\n  chipid:     0x413\n"


@pytest.fixture(autouse=True)
def _own_environment(private_builds, monkeypatch):
    monkeypatch.delenv("MUPQ_ST_FLASH_ARGS", raising=False)


@pytest.fixture(scope="session")
def toy_words(toy):
    """The words that select the toy KEM on a command line."""
    return ["toy", "--scheme-dir", str(toy.folder.parent.parent)]


@functools.cache
def boot(binary):
    return run_image(binary, max_cycles=10**9).serial


class StandInBoard:
    """A pseudo-terminal as the serial port, and an st-flash that boots the written image on the emulator.

    Each flash takes the next function of `script` (the last one repeats) and gives it the image's output to send.
    """

    def __init__(self, folder):
        self.script = [self.send]
        self.probe_report = DISCOVERY
        self.flashes = []
        self.resets = 0  # by st-info, which resets the chip unless told otherwise
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self.port = os.ttyname(self._slave)
        self._caller = None
        self._server = socket.create_server(str(folder / "socket"), family=socket.AF_UNIX)
        for tool in ("st-flash", "st-info"):
            (folder / tool).write_text(f"#!{sys.executable} -S\n{(FIXTURES / 'stlink_stand_in.py').read_text()}")
            (folder / tool).chmod(0o755)
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def send(self, data):
        while data:
            data = data[os.write(self._master, data) :]

    def end_flash(self, status=0, words="Flash written and verified! jolly good!"):
        """Let st-flash exit now, and not only when the script's function returns."""
        if self._caller:
            with self._caller as caller, contextlib.suppress(BrokenPipeError):  # it may have been killed
                caller.sendall(json.dumps([status, words]).encode())
            self._caller = None

    def unplug(self):
        for descriptor in (self._master, self._slave):
            if descriptor is not None:
                os.close(descriptor)
        self._master = self._slave = None

    def close(self):
        self._server.shutdown(socket.SHUT_RDWR)
        self._thread.join(10)
        self._server.close()
        self.unplug()

    def _serve(self):
        while True:
            try:
                self._caller, _ = self._server.accept()
            except OSError:
                return
            with self._caller.makefile() as request:
                tool, *arguments = json.loads(request.readline())
            if arguments == ["--version"]:
                self.end_flash(0, "v1.8.0")
            elif tool == "st-info":
                self.resets += "--hot-plug" not in arguments
                self.end_flash(0, self.probe_report)
            else:
                behave = self.script[min(len(self.flashes), len(self.script) - 1)]
                self.flashes.append(arguments)
                try:
                    behave(boot(Path(arguments[-2]).read_bytes()))
                finally:
                    self.end_flash()


@pytest.fixture
def board(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:  # short, as the path of a socket must be
        stand_in = StandInBoard(Path(folder))
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
        yield stand_in
        stand_in.close()


@pytest.fixture
def path_without(tmp_path):
    """A PATH that has every program but those whose names start with `prefix`."""

    def make(prefix):
        folder = tmp_path / "path"
        folder.mkdir()
        for directory in map(Path, os.get_exec_path()):
            for program in directory.glob("*"):
                if not program.name.startswith(prefix) and not (folder / program.name).is_symlink():
                    (folder / program.name).symlink_to(program)
        return folder

    return make
