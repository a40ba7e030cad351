"""`make flash` writes to the board's own chip and to no other. No test here can reach a real probe."""

import os
import re
import shutil

import pytest

TOY = "IMPLEMENTATION_PATH=crypto_kem/toy/ref"
STLINK_1_7 = "  serial:     {}\n  flash:      1048576 (pagesize: 16384)\n  chipid:     0x0{}\n  descr:      {}\n"
STLINK_1_8 = "  serial:     {}\n  flash:      1048576 (pagesize: 16384)\n  chipid:     0x{}\n  dev-type:   {}\n"
OURS, OTHER = STLINK_1_7.format("AA01", 413, "F4xx"), STLINK_1_8.format("BB02", 410, "STM32F1xx_MD")

# The real OpenOCD reads our script, with no adapter, and with these in place of its commands.
PRETENDED_CHIP = """
proc init {} {}
proc reset {mode} { echo "reset $mode" }
proc read_memory {address width count} { return $::env([expr {$address == 0xE0042000 ? "IDCODE" : "FLASH_SR"}]) }
proc write_memory {args} { echo "wrote $args" }
proc program {args} { echo "called with $args"; shutdown }
"""


def with_tools(folder):
    return f"{folder}:{os.environ['PATH']}"


def test_discovery(in_checkout, stand_in):
    stand_in("st-info", 'echo "asked $*" >&2; printf "Found some stlink programmers\\n$PROBES"')
    path = with_tools(stand_in("st-flash", 'echo "called with $*"; exit ${STATUS:-0}'))

    def flash(probes, options="", **more):
        return in_checkout(TOY, "PROGRAM=stack", "flash", PATH=path, PROBES=probes, MUPQ_ST_FLASH_ARGS=options, **more)

    written = "called with --freq=950 --serial AA01 --reset write bin/crypto_kem_toy_ref_stack.bin 0x8000000"
    result = flash(OURS, "--freq=950")
    assert written in result.stdout
    assert re.findall("asked (.*)", result.stderr) == ["--probe --hot-plug"]
    assert "asked --probe --connect-under-reset" not in flash(OURS, "--connect-under-reset").stderr
    asleep = flash(STLINK_1_8.format("AA01", "000", "unknown"), "--connect-under-reset", fails=True)
    assert "asked --probe --connect-under-reset" in asleep.stderr
    assert "called with" in flash(OTHER + STLINK_1_8.format("AA01", 413, "STM32F4x5"), "--serial aa01").stdout
    flash(OURS, STATUS=255, fails=True)
    for probes, options, reason in (
        (OTHER, "", "no STM32F407 (0x413): st-info reports 0x410 STM32F1xx_MD"),
        (OURS + OTHER, "--serial=BB02", "STM32F1xx_MD"),
        (OURS + OTHER, "", "Several ST-LINKs"),
        ("", "", "no free ST-LINK"),
    ):
        refused = flash(probes, options, fails=True)
        assert reason in refused.stderr
        assert "called with" not in refused.stdout


@pytest.mark.skipif(not shutil.which("openocd"), reason="OpenOCD is not installed")
def test_nucleo(in_checkout, stand_in, tmp_path):
    (tmp_path / "chip.tcl").write_text(PRETENDED_CHIP)
    path = with_tools(stand_in("openocd", f'exec {shutil.which("openocd")} -c noinit -f {tmp_path}/chip.tcl "$@"'))

    def flash(idcode="0x101f6470", status="0", **more):
        arguments = (TOY, "PLATFORM=nucleo-l4r5zi", "OPENOCD_SETUP=-c 'adapter driver dummy'", "flash")
        return in_checkout(*arguments, PATH=path, IDCODE=idcode, FLASH_SR=status, **more).stderr

    written = flash()
    assert "called with bin/crypto_kem_toy_ref_speed.hex verify reset exit" in written
    assert "wrote" not in written
    assert "reset halt" not in written
    blank = flash(status="0x20000", MUPQ_ST_FLASH_ARGS="--serial AA01 --connect-under-reset")
    assert "wrote 0x40022010 32 0x20000" in blank
    assert "reset halt" in blank
    refused = flash("0x10076413", status="0x20000", fails=True)
    assert "has the id 0x413, so it is no STM32L4R5" in refused
    assert "called with" not in refused
    assert "wrote" not in refused


def test_flash_needs_a_folder_and_a_real_board(in_checkout):
    assert "needs a folder" in in_checkout("flash", fails=True).stderr
    assert "QEMU only" in in_checkout(TOY, "PLATFORM=mps2-an386", "flash", fails=True).stderr
