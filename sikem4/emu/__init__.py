"""Emulated boards that count cycles by `sikem4.cores.m4`. They know nothing of what they run."""

from sikem4.emu.board import Run, run_image
from sikem4.emu.debugger import Debugger
from sikem4.emu.faults import EmulationError, Fault
from sikem4.emu.gdb import GdbServer
from sikem4.emu.listing import Listing, list_call
from sikem4.emu.routines import Call, Routines
from sikem4.emu.toolchain import link

__all__ = [
    "Call",
    "Debugger",
    "EmulationError",
    "Fault",
    "GdbServer",
    "Listing",
    "Routines",
    "Run",
    "link",
    "list_call",
    "run_image",
]
