"""Nothing is written to a chip that is not the board's, and each reason for having no probe is told apart."""

import shutil
import subprocess

import pytest

from sikem4.catalog.boards import DISCOVERY, NUCLEO
from sikem4.errors import UserError
from sikem4.harness import BuildOptions, build
from sikem4.harness.platforms import flashers, probes

BLUE_PILL = {"serial": "F1", "chip_id": 0x410, "family": "F1xx Medium-density"}


@pytest.fixture
def flash(board, toy):
    image = build(toy, BuildOptions(), ["speed"]).bin("speed")
    board.script = [lambda _: None]
    return lambda: flashers.flash(DISCOVERY, image, lambda: None)


@pytest.mark.parametrize("version", ["1.7.0", "1.8.0"])
@pytest.mark.parametrize("wanted", [DISCOVERY, NUCLEO], ids=lambda board: board.name)
def test_another_chip_is_refused_by_name(board, version, wanted):
    board.version = version
    board.attach(BLUE_PILL)
    with pytest.raises(UserError, match=rf"is F1xx Medium-density \(chip id 0x410\).* {wanted.chip}"):
        probes.probe_for(wanted)


@pytest.mark.parametrize(
    ("probe", "message"),
    [
        (BLUE_PILL, "F1xx Medium-density"),
        ({"chip_id": 0x470, "family": "STM32L4Rx"}, "-p nucleo-l4r5zi"),
        ({"state": "busy"}, "another program holds the ST-LINK probe"),
        ({"state": "forbidden"}, "udev rules"),
        ({"state": "asleep"}, "reaches no chip"),
    ],
)
def test_a_named_board_that_cannot_be_used_is_not_replaced(sikem4, board, toy_words, tmp_path, probe, message):
    board.attach(probe)
    result = sikem4("bench", *toy_words, "-p", "stm32f4discovery", "-u", board.port)
    assert result.returncode == 1
    assert message in result.stderr
    assert not board.flashes
    assert not (tmp_path / "benchmarks").exists()


@pytest.mark.parametrize("command", ["bench", "test", "testvectors"])
def test_a_board_that_is_not_named_is_not_touched(sikem4, board, toy_words, command):
    result = sikem4(command, *toy_words, "-u", board.port)
    (notice,) = result.stderr.splitlines()
    assert (result.returncode, board.calls) == (0, 0)
    assert "emulated Discovery, whose cycles are modelled" in notice
    assert "-p stm32f4discovery" in notice


def test_a_named_board_needs_a_probe_and_its_tools(sikem4, board, toy_words, path_without):
    board.attach()
    for environment, cause in [({}, "found no ST-LINK probe"), ({"PATH": path_without("st-info")}, "stlink-tools")]:
        result = sikem4("bench", *toy_words, "-p", "stm32f4discovery", "-u", board.port, **environment)
        assert result.returncode == 1
        assert cause in result.stderr


def test_the_write_goes_to_the_probe_that_was_checked(board, flash, monkeypatch):
    board.attach({"serial": "F4"}, BLUE_PILL)
    flash()
    assert board.flashes[0][:2] == ["--serial", "F4"]
    for arguments, message in [("--serial F1", "F1xx"), ("--serial=F4 --serial=F1", "F1xx"), ("--serial 77", "absent")]:
        monkeypatch.setenv("MUPQ_ST_FLASH_ARGS", arguments)
        with pytest.raises(UserError, match=message):
            flash()
    assert len(board.flashes) == 1


def test_the_user_chooses_between_two_boards_that_would_do(board, flash, monkeypatch):
    board.attach({"serial": "AA"}, {"serial": "BB"})
    with pytest.raises(UserError, match=r"several boards would do \(AA, BB\)"):
        flash()
    monkeypatch.setenv("MUPQ_ST_FLASH_ARGS", "--serial AA")
    flash()
    assert [words[:3] for words in board.flashes] == [["--serial", "AA", "--reset"]]


def test_a_board_that_is_swapped_in_mid_run_is_left_alone(sikem4, board, toy_words):
    board.script = [lambda output: (board.send(output), board.attach(BLUE_PILL))]
    result = sikem4("bench", *toy_words, "-p", "stm32f4discovery", "-u", board.port)
    assert "speed: the attached chip is F1xx" in result.stderr
    assert len(board.flashes) == 1


def test_a_core_that_was_halted_under_reset_runs_again(board, flash, monkeypatch):
    monkeypatch.setenv("MUPQ_ST_FLASH_ARGS", "--connect-under-reset")
    board.attach({**BLUE_PILL, "state": "asleep"})
    with pytest.raises(UserError, match="F1xx"):
        flash()
    assert (board.resets, board.flashes) == (1, [])
    assert not (board.probes[0].halted or board.probes[0].debugged)

    board.attach({"state": "asleep"})
    board.script = [lambda _: setattr(board.probes[0], "halted", True)]
    flash()
    assert (len(board.flashes), board.probes[0].halted, board.probes[0].debugged) == (1, False, False)


@pytest.mark.skipif(not shutil.which("openocd"), reason="OpenOCD is not installed")
@pytest.mark.parametrize("options", ["", "--connect-under-reset"])
def test_the_real_openocd_understands_our_command(tmp_path, monkeypatch, options):
    monkeypatch.setenv("MUPQ_ST_FLASH_ARGS", options)
    # Without the last two commands, which would call `init`, no probe is opened.
    setup = flashers._openocd(NUCLEO, probes.Probe("00", 0x470, None), tmp_path / "image.hex")[:-4]
    ask = "echo [reset_config]; info args prepare_chip; shutdown"
    result = subprocess.run(["openocd", *setup, "-c", ask], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert ("connect_assert_srst" in result.stderr) == bool(options)
