"""What pqm4's five scripts share. They start under any Python, so this imports only the standard library."""

import os
import sys
from pathlib import Path

_VENV = Path(__file__).resolve().parent.parent / ".venv"


def run(command: str) -> None:
    """Run `sikem4 <command>` with the script's arguments, in the checkout's .venv if there is one."""
    python = _VENV / "bin" / "python"
    if python.exists() and Path(sys.prefix).resolve() != _VENV.resolve() and (_VENV / "pyvenv.cfg").exists():
        os.execv(python, [str(python), *sys.argv])
    try:
        from sikem4.cli import main

        sys.exit(main([command, *sys.argv[1:]]))
    except ModuleNotFoundError as error:
        sys.exit(f"sikem4: the Python package {error.name} is missing; `make setup` installs it")
