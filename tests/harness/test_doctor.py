import pytest


def line_about(result, subject):
    return next(line for line in result.stdout.splitlines() if line[8:].startswith(subject))


def test_all_is_well(sikem4, board):
    result = sikem4("doctor", "-u", board.port)
    assert result.returncode == 0, result.stdout
    assert line_about(result, "probe").startswith("ok")
    assert line_about(result, "serial port").endswith(board.port)


def test_a_board_is_required_only_when_asked_for(sikem4, board):
    board.attach({"state": "busy"})
    assert sikem4("doctor").returncode == 0
    board.attach()
    result = sikem4("doctor", "-p", "stm32f4discovery", "-u", "ttyUSB9")
    assert result.returncode == 1
    assert "no ST-LINK probe" in line_about(result, "probe")
    assert "plug the adapter in" in line_about(result, "serial port")


@pytest.mark.parametrize(
    ("probe", "fix"),
    [
        ({"state": "forbidden"}, "udev rules"),
        ({"state": "busy"}, "close st-util"),
        ({"state": "asleep"}, "jumpers"),
        ({"chip_id": 0x470, "family": "STM32L4Rx"}, "-p nucleo-l4r5zi"),
    ],
)
def test_probe_faults_name_their_fix(sikem4, board, probe, fix):
    board.attach(probe)
    result = sikem4("doctor", "-u", board.port)
    assert result.returncode == 1
    assert fix in line_about(result, "probe")


def test_the_nucleo_needs_openocd(sikem4, board, path_without):
    board.attach({"chip_id": 0x470})
    assert sikem4("doctor", "-p", "nucleo-l4r5zi", "-u", board.port).returncode == 0
    result = sikem4("doctor", "-p", "nucleo-l4r5zi", "-u", board.port, PATH=path_without("openocd"))
    assert result.returncode == 1
    assert "apt install openocd" in line_about(result, "openocd")


def test_an_old_openocd_is_refused(sikem4, board, toy_words):
    board.attach({"chip_id": 0x470})
    board.openocd = "Open On-Chip Debugger 0.11.0-rc2"
    for command in (["doctor"], ["test", *toy_words]):
        result = sikem4(*command, "-p", "nucleo-l4r5zi", "-u", board.port)
        assert result.returncode == 1
        assert "needs openocd 0.12 or later" in result.stdout + result.stderr


def test_missing_compiler(sikem4, toy_words):
    result = sikem4("doctor", CROSS_PREFIX="absent")
    assert result.returncode == 1
    assert "apt install gcc-arm-none-eabi" in line_about(result, "Arm compiler")

    result = sikem4("test", *toy_words, "-p", "emulator", CROSS_PREFIX="absent")
    assert result.returncode == 1
    assert result.stderr == "sikem4: absent-gcc is not installed, or not on PATH; `sikem4 doctor` says how to get it\n"
