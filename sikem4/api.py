"""The Python names that the manual offers. Every other name in the package may change with any release.

They can also be imported from the modules that they come from here, `sikem4.emu` and `sikem4.catalog.boards`.
"""

from sikem4.catalog.boards import BOARDS, DISCOVERY, NUCLEO
from sikem4.emu import Debugger, EmulationError, GdbServer, Routines, link, list_call, run_image

__all__ = [
    "BOARDS",
    "DISCOVERY",
    "NUCLEO",
    "Debugger",
    "EmulationError",
    "GdbServer",
    "Routines",
    "link",
    "list_call",
    "run_image",
]
