"""The board's whole path, through real pyserial on a pseudo-terminal and stand-ins for the probe's tools."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
import serial

from sikem4 import records
from sikem4.catalog.boards import DISCOVERY, NUCLEO
from sikem4.errors import UserError
from sikem4.harness.platforms import flashers, port

ONLY_SPEED = ("--nostack", "--nohashing", "--nosize")


@pytest.fixture
def arguments(board, toy_words):
    return ["bench", *toy_words, "-p", "stm32f4discovery", "-u", board.port]


@pytest.fixture
def bench(sikem4, arguments):
    return lambda *more, **environment: sikem4(*arguments, *ONLY_SPEED, *more, **environment)


@pytest.fixture
def stored(tmp_path):
    return lambda: records.load(tmp_path / "benchmarks") if (tmp_path / "benchmarks").exists() else []


def printed_cycles(output):
    return {name.decode(): int(value) for name, value in re.findall(rb"(\w+ cycles):\n(\d+)", output)}


def assert_fails(result, *phrases):
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    for phrase in phrases:
        assert phrase in result.stderr


def test_the_discovery_is_flashed_through_st_flash(sikem4, board, arguments, stored):
    result = sikem4(*arguments, MUPQ_ST_FLASH_ARGS="--freq '1800 k'")
    assert result.returncode == 0, result.stderr
    assert {record.kind for record in stored()} == {"speed", "stack", "hashing", "size"}
    assert {(record.setup.platform, record.setup.cycles) for record in stored()} == {("stm32f4discovery", "measured")}
    assert [[*words[:6], words[-1]] for words in board.flashes] == [
        ["--freq", "1800 k", "--serial", board.probes[0].serial, "--reset", "write", "0x8000000"]
    ] * 3
    assert board.resets == 0  # looking for the probe leaves the chip running


def test_the_nucleo_is_flashed_through_openocd(sikem4, board, signer_words, stored):
    board.attach({"serial": "AA"}, {"serial": "BB", "chip_id": 0x470, "family": "STM32L4Rx"})
    result = sikem4("bench", *signer_words, "-p", "nucleo-l4r5zi", "-u", board.port, *ONLY_SPEED, "-i", 2)
    assert result.returncode == 0, result.stderr
    assert [(r.setup.platform, r.setup.clock_mhz, r.setup.cycles) for r in stored()] == [
        ("nucleo-l4r5zi", 20, "measured")
    ] * 2
    (words,) = board.flashes
    assert "adapter serial BB" in words
    assert words[-1] == "program crypto_sign_toysign_ref_speed.hex verify reset exit"


@pytest.mark.parametrize("command", ["test", pytest.param("testvectors", marks=pytest.mark.full)])
def test_checks_pass(sikem4, board, toy_words, command):
    result = sikem4(command, *toy_words, "-p", "stm32f4discovery", "-u", board.port, "-v")
    assert result.returncode == 0, result.stderr
    assert "toy - ref SUCCESSFUL" in result.stdout
    assert result.stderr.count("| OK ") == (30 if command == "test" else 0)


def test_168_mhz_is_kept_apart_and_has_milliseconds(bench, stored):
    assert bench().returncode == 0
    result = bench("--clock", 168)
    assert "168 MHz" in result.stdout
    assert re.search(r"\bms\b", result.stdout)
    assert [(record.setup.clock_mhz, record.setup.cycles) for record in records.current(stored())] == [
        (24, "measured"),
        (168, "measured"),
    ]


def test_failed_flash_passes_on_the_flashers_words(bench, board, stored):
    def fail_while_the_old_image_runs(output):
        board.send(output)
        board.end_flash(255, "/usr/share/stlink/chips: No such file or directory")

    board.script = [fail_while_the_old_image_runs]
    assert_fails(bench(), "status 255", "/usr/share/stlink/chips: No such", "install stlink-tools again")
    assert len(board.flashes) == 3
    assert not stored()


def test_flaky_flash_is_repeated(bench, board, stored):
    board.script = [lambda _: board.end_flash(255, "stlink_fwrite_flash() == -1"), board.send]
    assert bench().returncode == 0
    assert len(stored()) == 1


def test_hanging_flasher_is_stopped(board, tmp_path):
    (tmp_path / "image.bin").write_bytes(bytes(8))
    released = threading.Event()
    board.script = [lambda _: released.wait(30)]
    with pytest.raises(UserError, match="st-flash did not end"):
        flashers.flash(DISCOVERY, tmp_path / "image.bin", lambda: time.sleep(0.01), timeout=0.3)
    released.set()


def test_missing_port_and_plain_file(bench, tmp_path):
    assert_fails(bench("-u", tmp_path / "ttyUSB9"), "ttyUSB9 does not exist")
    (tmp_path / "file").touch()
    assert_fails(bench("-u", tmp_path / "file"), "file is not a serial device")


def test_busy_port(bench, board):
    with serial.Serial(board.port, exclusive=True):
        assert_fails(bench(), f"{board.port} is busy")


def test_forbidden_port(board, arguments, tmp_path):
    Path(board.port).chmod(0)
    as_mortal = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
    if subprocess.run(["env", *as_mortal, "sh", "-c", f"! test -w {board.port}"], check=False).returncode:
        pytest.skip("root cannot give up its right to open any file here")
    command = [*as_mortal, sys.executable, "-m", "sikem4", *arguments]
    assert_fails(subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False), "dialout")


def test_the_only_usb_adapter_is_found(monkeypatch):
    ports = [
        SimpleNamespace(device="/dev/ttyS0", vid=None, pid=None),
        SimpleNamespace(device="/dev/ttyACM0", vid=0x0483, pid=0x374B),
    ]
    monkeypatch.setattr(port.list_ports, "comports", lambda: ports)
    with pytest.raises(UserError, match=r"no serial port.*PA2"):
        port.find_port(DISCOVERY, None)
    ports.append(SimpleNamespace(device="/dev/ttyUSB0", vid=0x0403, pid=0x6001))
    assert port.find_port(DISCOVERY, None) == "/dev/ttyUSB0"
    ports.append(SimpleNamespace(device="/dev/ttyUSB1", vid=0x10C4, pid=0xEA60))
    with pytest.raises(UserError, match="ttyUSB0, /dev/ttyUSB1"):
        port.find_port(DISCOVERY, None)


def test_the_nucleo_talks_through_its_own_probe(monkeypatch):
    ports = [
        SimpleNamespace(device="/dev/ttyUSB0", vid=0x0403, pid=0x6001, serial_number="CC"),
        SimpleNamespace(device="/dev/ttyACM0", vid=0x0483, pid=0x374B, serial_number="AA"),
        SimpleNamespace(device="/dev/ttyACM1", vid=0x0483, pid=0x374B, serial_number="BB"),
    ]
    monkeypatch.setattr(port.list_ports, "comports", lambda: ports)
    assert port.find_port(NUCLEO, None, "BB") == "/dev/ttyACM1"


def stale_frame(output):
    """A whole frame of an earlier build of the same program, with other figures."""
    return re.sub(rb"(image: \S+) \w+", rb"\1 00000000", re.sub(rb"cycles:\n\d+", b"cycles:\n7", output))


HARMLESS = {
    "stale frame": lambda output: stale_frame(output) + output,
    "stale half frame": lambda output: stale_frame(output)[-90:] + output,
    "noise before the start": lambda output: b"\xff=\x00==#+\n====== #\n\xfe" + output,
    "CR LF": lambda output: output.replace(b"\n", b"\r\n"),
    "marker twice": lambda output: output[: output.index(b"keypair")] + output,
    "marker cut in half": lambda output: output[: output.index(b"=") + 13] + output,
    "one reset in mid-run": lambda output: output[: output.index(b"decaps") - 3] + output,
}


@pytest.mark.parametrize("disturb", HARMLESS.values(), ids=HARMLESS)
def test_disturbances_that_leave_a_whole_frame(bench, board, stored, disturb):
    expected = {}

    def send(output):
        expected.update(printed_cycles(output))
        board.send(disturb(output))

    board.script = [send]
    result = bench()
    assert result.returncode == 0, result.stderr
    assert [record.values for record in stored()] == [{**expected, records.RAM_CODE: 0}]
    assert len(board.flashes) == 1


def test_late_start(bench, board):
    def start_late(output):
        board.end_flash()
        time.sleep(3)
        board.send(output)

    board.script = [start_late]
    assert bench().returncode == 0
    assert len(board.flashes) == 1


def replace_a_digit(output, byte):
    at = output.index(b"encaps cycles:\n") + len(b"encaps cycles:\n") + 1
    return output[:at] + (byte or (b"1" if output[at : at + 1] == b"0" else b"0")) + output[at + 1 :]


HOPELESS = {
    "digit as 0xFF": (lambda output: replace_a_digit(output, b"\xff"), "corrupted"),
    "digit as another": (lambda output: replace_a_digit(output, None), "corrupted"),
    "silent board": (lambda output: b"", "nothing arrived on /dev/"),
    "wrong baud rate": (lambda output: b"\xe0\x00\xfc" * 40, "38400 baud"),
    "another image": (stale_frame, "the board runs another image, crypto_kem_toy_ref_speed"),
    "marker, then silence": (lambda output: output[: output.index(b"keypair")], "timed out"),
    "endless resets": (lambda output: output[: output.index(b"decaps")] * 6, "keeps resetting"),
}


@pytest.mark.parametrize(("disturb", "message"), HOPELESS.values(), ids=HOPELESS)
@pytest.mark.full
def test_disturbances_that_leave_no_result(bench, board, stored, disturb, message):
    board.script = [lambda output: board.send(disturb(output))]
    result = bench("--timeout", 0.5)
    assert_fails(result, message)
    assert result.stdout.splitlines()[-1] == "1 of 1 implementation FAILED."
    assert len(board.flashes) <= 3
    assert not stored()


@pytest.mark.parametrize(
    "disturb", [lambda output: replace_a_digit(output, None), lambda output: output[:-5]], ids=["digit", "checksum"]
)
def test_passing_noise_costs_one_more_run(bench, board, stored, disturb):
    board.script = [lambda output: board.send(disturb(output)), board.send]
    result = bench()
    assert result.returncode == 0
    assert "trying again" in result.stderr
    assert (len(board.flashes), len(stored())) == (2, 1)


def test_hard_fault_is_located_and_the_others_go_on(bench, altered_toy, stored):
    altered_toy("faulty/ref", "mask(ct,", "*(volatile int *)0x60000000 = 1;\nmask(ct,")
    result = bench("faulty", "--scheme-dir", "kems")
    assert_fails(result, "faults: bus error", "in crypto_kem_enc at kem.c:")
    assert "  faulty/ref speed: faults" in result.stdout
    assert [record.scheme for record in stored()] == ["toy"]


def test_unplugged_adapter_keeps_finished_results(sikem4, arguments, board, stored):
    def unplug_midway(output):
        board.send(output[: output.index(b"decaps")])
        board.end_flash()
        board.unplug()

    board.script = [board.send, unplug_midway]
    result = sikem4(*arguments)
    assert_fails(result, "speed: lost the serial port", "hashing: the serial port")
    assert {record.kind for record in stored()} == {"size", "stack"}


@pytest.mark.parametrize("number", [signal.SIGINT, pytest.param(signal.SIGTERM, marks=pytest.mark.full)])
def test_interruption_keeps_finished_results_and_frees_the_port(arguments, board, stored, tmp_path, number):
    midway = threading.Event()

    def stall(output):
        board.send(output[: output.index(b"decaps")])
        midway.set()

    board.script = [board.send, stall]
    with subprocess.Popen(
        [sys.executable, "-m", "sikem4", *arguments],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # a background job inherits "ignore"
    ) as process:
        assert midway.wait(120)
        process.send_signal(number)
        _, errors = process.communicate(timeout=30)
    assert process.returncode == 130
    assert "Traceback" not in errors
    assert {record.kind for record in stored()} == {"size", "stack"}
    serial.Serial(board.port, exclusive=True).close()


def test_two_runs_take_turns_on_one_board(arguments, board, stored, tmp_path):
    processes = [subprocess.Popen([sys.executable, "-m", "sikem4", *arguments], cwd=tmp_path) for _ in range(2)]
    assert [process.wait(300) for process in processes] == [0, 0]
    assert (len(board.flashes), len(stored())) == (6, 8)
