import pytest


def line_about(result, subject):
    return next(line for line in result.stdout.splitlines() if line[8:].startswith(subject))


def test_all_is_well(sikem4, board):
    result = sikem4("doctor", "-u", board.port)
    assert result.returncode == 0, result.stdout
    assert line_about(result, "probe").startswith("ok")
    assert line_about(result, "serial port").endswith(board.port)


def test_a_board_is_required_only_when_asked_for(sikem4, board):
    board.probe_report = "Found 0 stlink programmers"
    assert sikem4("doctor").returncode == 0
    result = sikem4("doctor", "-p", "stm32f4discovery", "-u", "ttyUSB9")
    assert result.returncode == 1
    assert "mini-USB" in line_about(result, "probe")
    assert "plug the adapter in" in line_about(result, "serial port")


@pytest.mark.parametrize(
    ("report", "fix"),
    [
        ("Could not open USB device 0x0483:0x3748, access error.", "udev rules"),
        ("Stlink usb device found, but unable to claim", "close st-util"),
        ("Found 1 stlink programmers\n chipid: 0x0000", "jumpers"),
        ("Found 1 stlink programmers\n chipid: 0x0470", "connect an STM32F407"),
    ],
)
def test_probe_faults_name_their_fix(sikem4, board, report, fix):
    board.probe_report = report
    result = sikem4("doctor", "-u", board.port)
    assert result.returncode == 1
    assert fix in line_about(result, "probe")


def test_missing_compiler(sikem4, toy_words):
    result = sikem4("doctor", CROSS_PREFIX="absent")
    assert result.returncode == 1
    assert "apt install gcc-arm-none-eabi" in line_about(result, "Arm compiler")

    result = sikem4("test", *toy_words, "-p", "emulator", CROSS_PREFIX="absent")
    assert result.returncode == 1
    assert result.stderr == "sikem4: absent-gcc is not installed, or not on PATH; `sikem4 doctor` says how to get it\n"
