"""The Discovery's ST-LINK probe, through the programs of stlink-tools."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from sikem4.errors import UserError
from sikem4.harness.make import require_tool
from sikem4.harness.platforms.base import RunError

FLASH_ADDRESS = "0x8000000"
ARGUMENTS_VARIABLE = "MUPQ_ST_FLASH_ARGS"
PROBE_SECONDS = 10
FLASH_SECONDS = 90  # erasing and writing the whole megabyte takes well under a minute

_NO_PROBE = "connect the Discovery's mini-USB socket, with a cable that carries data"
_NO_RIGHTS = "install the udev rules that come with stlink-tools, and plug the board in again"
NO_TARGET = f"fit both ST-LINK jumpers (CN3), or set {ARGUMENTS_VARIABLE}=--connect-under-reset"
_ADVICE = {
    "access error": _NO_RIGHTS,
    "couldn't find any st-link": _NO_PROBE,
    "unable to claim": "another program holds the probe: close st-util, OpenOCD or the IDE",
    "chips": "stlink cannot find its chip descriptions: install stlink-tools again",
    "failed to connect": NO_TARGET,
}


class FlashError(RunError):
    """st-flash failed; another attempt may work."""


def probe_report() -> str:
    """What `st-info --probe` prints. Its status is 0 with or without a probe."""
    if not shutil.which("st-info"):
        return ""
    try:
        return subprocess.run(
            ["st-info", "--probe", "--hot-plug"],  # or it resets the chip, which another run may be measuring
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=PROBE_SECONDS,
            check=False,
        ).stdout
    except subprocess.TimeoutExpired as error:
        raise UserError("the ST-LINK probe does not answer: unplug it and plug it in again") from error


def shows_probe(report: str) -> bool:
    """A probe that is busy or forbidden is still attached, and its owner wants to hear of that."""
    return bool(re.search(r"Found [1-9]\d* stlink|unable to claim|access error", report))


def require_probe(report: str) -> None:
    if "access error" in report:
        raise UserError(f"you may not use the ST-LINK probe: {_NO_RIGHTS}")
    if not shows_probe(report):
        raise UserError(f"found no ST-LINK probe: {_NO_PROBE}")


def advice(words: str) -> str | None:
    """The next step after stlink has said this."""
    return next((text for clue, text in _ADVICE.items() if clue in words.lower()), None)


def flash(binary: Path, meanwhile: Callable[[], object], timeout: float = FLASH_SECONDS) -> None:
    """Write an image and start it. `meanwhile` is called over and over, and must take a moment each time."""
    command = [require_tool("st-flash"), *_users_arguments(), "--reset", "write", str(binary), FLASH_ADDRESS]
    deadline = time.monotonic() + timeout
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=subprocess.STDOUT) as process:
            try:
                while process.poll() is None:
                    if time.monotonic() > deadline:
                        raise RunError(f"st-flash did not end within {timeout:g} s: plug the board in again")
                    meanwhile()
            finally:
                process.kill()
        if process.returncode:
            log.seek(0)
            raise FlashError(_explain(process.returncode, log.read()))


def _users_arguments() -> list[str]:
    try:
        return shlex.split(os.environ.get(ARGUMENTS_VARIABLE, ""))
    except ValueError as error:
        raise UserError(f"cannot read {ARGUMENTS_VARIABLE}: {error}") from error


def _explain(status: int, words: str) -> str:
    quoted = "".join(f"\n  {line}" for line in words.strip().splitlines()[-12:])
    return f"st-flash failed with status {status}; {advice(words) or 'run `sikem4 doctor`'}:{quoted}"
