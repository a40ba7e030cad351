"""The Arm toolchain, for loose sources that have no place in the firmware's Makefile."""

import os
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from sikem4.emu.memory import FLASH, SRAM
from sikem4.errors import UserError

_TARGET = ("-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16")
_LAYOUT = ("-nostartfiles", f"-Wl,-Ttext={FLASH:#x},-Tdata={SRAM:#x},--entry={FLASH:#x}", "--specs=nosys.specs")


def run_tool(name: str, *arguments: str | Path) -> str:
    """Run a program of the toolchain, such as `gcc`, and return its output."""
    tool = f"{os.environ.get('CROSS_PREFIX', 'arm-none-eabi')}-{name}"
    try:
        done = subprocess.run([tool, *arguments], capture_output=True, text=True, errors="replace")
    except FileNotFoundError:
        raise UserError(f"{tool} was not found. Install the Arm toolchain (Debian: gcc-arm-none-eabi).") from None
    if done.returncode:
        raise UserError(f"{tool} failed:\n{done.stderr.strip()}")
    return done.stdout


def link(sources: Iterable[Path], output: Path, flags: Sequence[str] = ()) -> Path:
    """Build C and assembly `sources` into an ELF file for `Routines`, and return `output`."""
    paths = [Path(source).absolute() for source in sources]
    run_tool("gcc", *_TARGET, "-O2", "-g", "-Wa,--fatal-warnings", *_LAYOUT, *paths, *flags, "-o", output)
    return output
