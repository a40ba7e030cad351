"""Products and powers for any odd modulus, against Python's integers, on this machine and on both kinds of Arm."""

import os
import re
import shutil
import struct
import subprocess
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import pytest

from sikem4.catalog.targets import AARCH64, ARMV7
from sikem4.workspace import sources

DEFAULT, SCALAR64, LANES, SCALAR32 = range(4)
TOO_SMALL, EVEN, TOO_LARGE, UNAVAILABLE, BAD_LENGTH, NO_MODULUS = range(-1, -7, -1)
FOLDER = sources() / "montgomery"


class Build(NamedTuple):
    compiler: tuple[str, ...]
    launcher: tuple[str, ...] = ()
    methods: tuple[int, ...] = (SCALAR64, LANES, SCALAR32)


BUILDS = {
    "host": Build(("cc",)),
    "sanitizers": Build(("cc", "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")),
    "unoptimised": Build(("cc", "-O0")),
    "LTO": Build(("cc", "-flto")),
    "clang": Build(("clang", "-gdwarf-4")),
    "aarch64": Build((AARCH64.cross_compiler, "-static"), (AARCH64.emulator,)),
    "armv7": Build((ARMV7.cross_compiler, "-static", "-mfpu=neon"), (ARMV7.emulator,), (LANES, SCALAR32)),
}
NO_REGISTERS = '#include "wipe_registers.h"\n#define wipe_registers()\n#include "wipe.h"'
VALGRIND = ("valgrind", "--quiet", "--error-exitcode=9")


class Request(NamedTuple):
    method: int
    is_power: bool
    modulus: bytes
    a: bytes
    b: bytes
    result_length: int

    def encoded(self):
        lengths = map(len, (self.modulus, self.a, self.b))
        return struct.pack("<6I", *self[:2], *lengths, self.result_length) + self.modulus + self.a + self.b

    def expected(self):
        m, a, b = map(int.from_bytes, (self.modulus, self.a, self.b))
        return 0, 0, (pow(a, b, m) if self.is_power else a * b % m).to_bytes(self.result_length)


def require(*tools):
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        pytest.skip(f"{missing[0]} is not installed")


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    """driver(build) is the command that runs driver.c. `planted` is (file, old, new), for a copy of that file."""

    def run_compiler(name, *arguments):
        (compiler, *flags), launcher, _ = BUILDS[name]
        require(compiler, *launcher)
        output = tmp_path_factory.mktemp(name) / "output"
        includes = [f"-I{FOLDER}", f"-I{FOLDER}/include", f"-I{sources()}/core/support"]
        options = ["-O3", "-g", "-Wall", "-Wextra", "-Wshadow", "-Werror", *flags, *includes]
        subprocess.run([compiler, *options, *arguments, "-o", output], check=True)
        return output

    @cache
    def compiled(name, source, change=None):
        if change:
            text = source.read_text().replace('#include "scalar_product.h"', (FOLDER / "scalar_product.h").read_text())
            assert change[0] in text
            source = tmp_path_factory.mktemp("planted") / source.name
            source.write_text(text.replace(*change))
        return run_compiler(name, "-c", source)

    @cache
    def linked(name, planted=None, program="driver.c"):
        changes = {planted[0]: planted[1:]} if planted else {}
        files = [*FOLDER.glob("*.c"), Path(__file__).with_name(program)]
        return [*BUILDS[name].launcher, run_compiler(name, *(compiled(name, it, changes.get(it.name)) for it in files))]

    return lambda name, planted=None, program="driver.c": linked(name, planted, program)


def run(command, requests):
    given = b"".join(request.encoded() for request in requests)
    return subprocess.run(
        command, input=given, capture_output=True, env=os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
    )


def answers(command, requests):
    done = run(command, requests)
    assert done.returncode == 0, done.stderr.decode()
    flat = struct.unpack("<" + "".join(f"2i{request.result_length}s" for request in requests), done.stdout)
    return [flat[start : start + 3] for start in range(0, len(flat), 3)]


def leftovers(command):
    # The C library's memcpy would use AVX-512's upper registers, which a build for any x86-64 cannot name.
    environment = os.environ | {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F,-AVX512VL"}
    return set(subprocess.check_output(command, env=environment, text=True).splitlines())


@cache
def expected_answers(method):
    return {request: request.expected() for request in cases(method)}


def cases(method):
    """Every count of words, with moduli and operands that drive each carry as far as it goes."""
    random = Random(method)
    for bits in (2, 9, 64, 511, 513, 521, 1023, 2047, *range(512, 2049, 32)):
        length = -(-bits // 8)
        words = (random.choice((0, 1, 2**31, 2**32 - 2, 2**32 - 1, 2**32 - 1)) << 32 * i for i in range(64))
        for m in (2**bits - 1, 1, sum(words) % 2**bits, random.getrandbits(bits)):
            m |= 1 << bits - 1 | 1
            radix = 2 ** (128 * -(-bits // 128))
            # The last is m - 1 once it is in Montgomery form.
            edges = [0, 1, m - 1, m, 256**length - 1, random.randrange(m), -pow(radix, -1, m) % m]
            modulus, *operands = (value.to_bytes(length) for value in (m, *edges))
            for a in operands:
                yield from (Request(method, False, modulus, a, b, length) for b in (a, random.choice(operands)))
            exponent = random.choice((b"", b"\0", b"\1", b"\1\0\1", b"\xff" * 5, random.randbytes(9)))
            yield Request(method, True, modulus, random.choice(operands), exponent, length)
        if bits in (512, 521, 1024, 2048):
            yield Request(method, True, modulus, operands[-2], random.randbytes(length + 1), length)


def wrong_answers(command, methods):
    expected = {request: answer for method in methods for request, answer in expected_answers(method).items()}
    pairs = zip(expected, answers(command, list(expected)), strict=True)
    return [request for request, answer in pairs if answer != expected[request]]


def builds(*left_out):
    slow = ("unoptimised", "LTO")
    return [pytest.param(name, marks=[pytest.mark.full] * (name in slow)) for name in BUILDS if name not in left_out]


@pytest.mark.parametrize("build", builds())
def test_every_method_agrees_with_python(driver, build):
    assert wrong_answers(driver(build), BUILDS[build].methods)[:1] == []


def test_a_lost_carry_is_caught(driver):
    planted = ("scalar32.c", "~(no_borrow | top)", "~no_borrow")
    assert wrong_answers(driver("host", planted), [SCALAR32])


def test_padding_and_short_operands_change_nothing(driver):
    modulus = bytes(3) + (2**2048 - 1557).to_bytes(256)
    requests = [Request(DEFAULT, True, modulus, a, b, 300) for a in (b"", b"\7") for b in (b"", bytes(70) + b"\x81")]
    assert answers(driver("sanitizers"), requests) == [request.expected() for request in requests]


@pytest.mark.parametrize("method", [SCALAR64, LANES, SCALAR32])
def test_an_operand_may_be_as_long_as_the_buffer_of_the_modulus(driver, method):
    random, requests = Random(method), []
    for bits, length in ((2040, 256), (1920, 256), (1024, 256), (2, 256), (127, 33), (2048, 257), (2047, 600)):
        modulus = (random.getrandbits(bits) | 1 << bits - 1 | 1).to_bytes(length)
        for a in (b"\xff" * length, random.randbytes(length), modulus, random.randbytes(length - 1)):
            requests += [Request(method, is_power, modulus, a, b"\1\3", length) for is_power in (False, True)]
    assert answers(driver("sanitizers"), requests) == [request.expected() for request in requests]


@pytest.mark.parametrize("build", builds("sanitizers"))
def test_no_working_value_outlives_a_call(driver, build):
    assert leftovers(driver(build, program="wiping.c")) == set()


@pytest.mark.parametrize(
    ("planted", "expected"),
    [
        (("power.c", " + PRODUCTS_DEPTH + 512", ""), "power: stack"),
        (("modulus.c", '#include "wipe.h"', NO_REGISTERS), "multiply: registers"),
    ],
    ids=["too shallow", "no registers"],
)
def test_a_wipe_that_falls_short_is_caught(driver, planted, expected):
    assert expected in leftovers(driver("host", planted, "wiping.c"))


@pytest.mark.parametrize("is_power", [False, True])
@pytest.mark.parametrize(
    ("change", "statuses"),
    [
        ({"modulus": b""}, (TOO_SMALL, NO_MODULUS)),
        ({"modulus": bytes(64)}, (TOO_SMALL, NO_MODULUS)),
        ({"modulus": (1).to_bytes(64)}, (TOO_SMALL, NO_MODULUS)),
        ({"modulus": (2**512 - 2).to_bytes(64)}, (EVEN, NO_MODULUS)),
        ({"modulus": (2**2048 + 1).to_bytes(257)}, (TOO_LARGE, NO_MODULUS)),
        ({"method": 7}, (UNAVAILABLE, NO_MODULUS)),
        ({"a": b"\1" * 65}, (0, BAD_LENGTH)),
        ({"a": bytes(65)}, (0, BAD_LENGTH)),
        ({"result_length": 63}, (0, BAD_LENGTH)),
    ],
    ids=["empty", "zero", "one", "even", "oversized", "unknown method", "long operand", "long zero", "short result"],
)
def test_bad_input_gets_a_code_and_no_result(driver, is_power, change, statuses):
    request = Request(LANES, is_power, b"\xff" * 64, b"\2", b"\3", 64)._replace(**change)
    assert answers(driver("sanitizers"), [request]) == [(*statuses, bytes(request.result_length))]


def test_a_32_bit_processor_has_no_64_bit_limbs(driver):
    requests = [Request(method, True, b"\xff" * 64, b"\2", b"\3", 64) for method in (SCALAR64, DEFAULT)]
    assert answers(driver("armv7"), requests) == [(UNAVAILABLE, NO_MODULUS, bytes(64)), requests[1].expected()]


def with_secrets(seed, methods, exponent_length):
    random = Random(seed)
    modulus = b"\x80" + random.randbytes(62) + b"\1"
    return [
        Request(each, True, modulus, random.randbytes(64), random.randbytes(exponent_length), 64) for each in methods
    ]


READS_ONE_ENTRY = (
    "power.c",
    "const ct_mask is_wanted =",
    "if (entry != index) { continue; }\nconst ct_mask is_wanted =",
)


@pytest.mark.parametrize(("build", "planted"), [("host", None), ("clang", None), ("host", READS_ONE_ENTRY)])
def test_valgrind_sees_no_use_of_a_secret_unless_one_is_planted(driver, build, planted):
    require("valgrind")
    done = run([*VALGRIND, *driver(build, planted)], with_secrets(0, range(4), 65))
    assert (done.returncode, b"look_up" in done.stderr) == ((9, True) if planted else (0, False)), done.stderr.decode()


@pytest.mark.parametrize(("build", "planted"), [("aarch64", None), ("armv7", None), ("armv7", READS_ONE_ENTRY)])
def test_on_arm_secrets_decide_no_branch_unless_one_is_planted(driver, build, planted):
    emulator, program = driver(build, planted)

    def blocks(seed):
        command = [emulator, "-d", "exec,nochain", program]
        log = run(command, with_secrets(seed, BUILDS[build].methods, 2)).stderr.decode()
        return re.findall(r"\[\w+/(\w+)/", log.partition("sikem4_modulus_init")[2])

    first = blocks(0)
    assert len(first) > 10_000
    assert (first == blocks(1)) == (not planted)
