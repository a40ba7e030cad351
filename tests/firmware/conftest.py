import ctypes
import os
import shutil
import subprocess

import pytest

from sikem4.emu import Routines, run_image
from sikem4.harness import BuildOptions, build, frames
from sikem4.harness.platforms.processes import QEMU
from sikem4.workspace import sources


@pytest.fixture(scope="session")
def make(private_build_root):
    """Runs make as a user would, and demands success unless `fails`. Keywords become environment variables."""

    def run(*arguments, folder=None, fails=False, **environment):
        # An object names the folder that it was compiled in, so copies of the checkout keep theirs apart.
        cache = f"OBJECT_CACHE={private_build_root}/{'.objects-of-copies' if folder else '.objects'}"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "OPENCM3"))}
        result = subprocess.run(
            [shutil.which("make"), cache, *map(str, arguments)],
            cwd=folder or sources(),
            env={**inherited, **{name: str(value) for name, value in environment.items()}},
            capture_output=True,
            text=True,
            timeout=600,
            start_new_session=True,
            check=False,
        )
        assert bool(result.returncode) == fails, result.stdout + result.stderr
        return result

    return run


@pytest.fixture
def checkout(tmp_path, toy):
    """A copy of the firmware's sources, at a path with a space, whose only KEM is crypto_kem/toy/ref."""
    folder = tmp_path / "my checkout"
    for name in ("common", "mk"):
        shutil.copytree(sources() / name, folder / name)
    shutil.copy(sources() / "Makefile", folder)
    shutil.copytree(toy.folder, folder / "crypto_kem" / "toy" / "ref")
    return folder


@pytest.fixture
def in_checkout(make, checkout):
    return lambda *arguments, **keywords: make(*arguments, folder=checkout, **keywords)


@pytest.fixture
def altered_schemes(tmp_path_factory):
    """One path for all these tests, so that each builds only what differs from the one before."""
    folder = tmp_path_factory.getbasetemp() / "altered"
    folder.mkdir()
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def stand_in(tmp_path):
    """Writes a shell script into tmp_path/tools, and returns that folder."""

    def write(name, script):
        (tmp_path / "tools").mkdir(exist_ok=True)
        (tmp_path / "tools" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "tools" / name).chmod(0o755)
        return tmp_path / "tools"

    return write


def serial_on_qemu(image):
    if not shutil.which(QEMU):
        pytest.skip(f"{QEMU} is not installed")
    command = [QEMU, "-M", "mps2-an386", "-nographic", "-semihosting", "-kernel", image]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=300, check=False).stdout


@pytest.fixture(scope="session")
def payload():
    """Builds a program with no warning, boots it on the emulator or on QEMU, and returns its checked payload."""

    def run(implementation, program, shadow=True, **options):
        options = BuildOptions(**options)
        built = build(implementation, options, [program])
        assert built.warnings == ""
        image = built.bin(program)
        if options.platform == "mps2-an386":
            serial = serial_on_qemu(image)
        else:
            elf = built.elf(program) if shadow else None
            serial = run_image(image, board=options.board, elf=elf, timeout=300).serial
        reader = frames.FrameReader(frames.header(image.stem, image.read_bytes()))
        reader.feed(serial)
        assert reader.payload is not None, serial
        return reader.payload

    return run


class Checked:
    def output_of(self, size, call, offset=0):
        """What `call(address)` writes, which must be exactly `size` bytes."""
        address = self.alloc(b"\xa5" * (size + 16), offset) + 8
        call(address)
        assert self.read(address - 8, 8) == self.read(address + size, 8) == b"\xa5" * 8
        return self.read(address, size)


class Emulator(Routines, Checked):
    pass


class Host(Checked):
    """A shared library, with the methods of `Routines` that these tests use."""

    def __init__(self, path):
        self._library = ctypes.CDLL(str(path))
        self._buffers = []

    def alloc(self, contents, offset=0):
        self._buffers.append(ctypes.create_string_buffer(bytes(offset) + bytes(contents) + bytes(16)))
        return ctypes.addressof(self._buffers[-1]) + offset

    def read(self, address, size):
        return ctypes.string_at(address, size)

    def call(self, name, *arguments):
        getattr(self._library, name)(*map(ctypes.c_size_t, arguments))

    def release(self):
        self._buffers.clear()


@pytest.fixture(scope="session")
def emulator(toy):
    return Emulator(build(toy, BuildOptions(), ["routines"]).elf("routines"))


@pytest.fixture(scope="session", params=["host", "emulator"])
def loaded(request, toy):
    if request.param == "emulator":
        return request.getfixturevalue("emulator")
    return Host(build(toy, BuildOptions(), ["host-library"]).host_library)


@pytest.fixture
def machine(loaded):
    """The common library, on the host and then on the emulator."""
    loaded.release()
    return loaded
