"""The structures of hook.c, and its attachment to a Unicorn engine."""

import ctypes
import mmap
from ctypes import POINTER, Structure, byref, c_size_t, c_uint8, c_uint32, c_uint64, c_void_p
from enum import IntEnum, IntFlag
from functools import cache
from pathlib import Path

from unicorn import UC_HOOK_BLOCK, UC_HOOK_CODE
from unicorn.unicorn_py3.unicorn import Uc, UcError, uclib

from sikem4 import native

WINDOW = 1 << 16
"""Trace events between two checkpoints, and the number that one run can record."""
CHECKPOINTS = 1 << 16


class Stop(IntEnum):
    """Why the block hook stopped the CPU."""

    NONE = 0
    NEW_EDGE = 1
    WATCHED = 2
    DEADLINE = 3


class EdgeFlag(IntFlag):
    """The first four steer hook.c's call stack and trace; the rest can be watched for."""

    CALL = 1
    TAIL_CALL = 2
    MAY_RETURN = 4
    AFTER_BRANCH = 8  # taken or not; Unicorn also cuts long blocks, and not always in the same place
    IDLE = 16
    USES_FPU = 32
    MAY_UNMASK = 64  # the instruction before it may have allowed interrupts


class ProbeFlag(IntFlag):
    """What the instruction hook does with a probe's registers."""

    TRACE = 1
    ALIGNED = 2


def _fields(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


class Function(Structure):
    _fields_ = (("total_cycles", c_uint64), *_fields(c_uint32, "depth is_public"))


class Edge(Structure):
    _fields_ = (
        ("next", c_void_p),
        ("function", POINTER(Function)),
        ("count", c_uint64),
        *_fields(c_uint32, "from_ address size to source penalty cycles instructions flags return_address"),
    )


class Probe(Structure):
    _fields_ = (("flags", c_uint8), ("registers", c_uint8 * 2))


class State(Structure):
    _fields_ = (
        *_fields(c_void_p, "stop_cpu read_register"),
        *_fields(c_uint64, "cycles instructions now deadline"),
        *_fields(c_uint32, "pipeline watched_flags stop stop_address stop_size"),
        *_fields(c_uint32, "probe_flags misaligned_pc misaligned_address follow_calls depth public_depth"),
        *_fields(c_uint64, "events digest window_start"),
        ("buckets", c_void_p * (1 << 14)),
        ("frames", c_uint64 * 3 * (1 << 12)),
        ("checkpoints", c_uint64 * CHECKPOINTS),
        ("window", c_uint32 * (2 * WINDOW)),
        ("probes", Probe * (1 << 21)),
    )


@cache
def library() -> ctypes.CDLL:
    """Return hook.c, compiled."""
    hook = native.load(Path(__file__).with_suffix(".c"))
    hook.state_size.restype = hook.painted_words.restype = c_size_t
    hook.probe_at.restype = POINTER(Probe)
    hook.probe_at.argtypes = (POINTER(State), c_uint32)
    hook.painted_words.argtypes = (c_void_p, c_size_t, c_uint32)
    assert hook.state_size() == ctypes.sizeof(State), "hook.py and hook.c disagree"
    return hook


class Hook:
    """hook.c at work on one engine."""

    def __init__(self, engine: Uc) -> None:
        self._engine = engine
        self._instruction_hook: c_size_t | None = None
        # Anonymous memory stays untouched until used, and most of the probes never are.
        self.state = State.from_buffer(mmap.mmap(-1, ctypes.sizeof(State), flags=mmap.MAP_PRIVATE))
        self.state.stop_cpu = ctypes.cast(uclib.uc_emu_stop, c_void_p)
        self.state.read_register = ctypes.cast(uclib.uc_reg_read, c_void_p)
        self._attach(UC_HOOK_BLOCK, library().on_block)

    def add_edge(self, edge: Edge) -> None:
        """Make `edge` known to the block hook. The caller keeps it alive."""
        library().add_edge(byref(self.state), byref(edge))

    def add_probe(self, pc: int, flags: ProbeFlag, registers: list[int]) -> None:
        """Have the instruction hook read `registers` whenever the instruction at `pc` runs."""
        probe = library().probe_at(self.state, pc).contents
        probe.flags = flags
        probe.registers[: len(registers)] = registers

    def enable_probes(self, flags: ProbeFlag) -> None:
        """Choose the probes that act. With none, the instruction hook and its cost go away."""
        self.state.probe_flags = flags
        if bool(flags) == (self._instruction_hook is not None):
            return
        if self._instruction_hook is None:
            self._instruction_hook = self._attach(UC_HOOK_CODE, library().on_instruction)
        else:
            uclib.uc_hook_del(self._engine._uch, self._instruction_hook)
            self._instruction_hook = None
        self._engine.ctl_flush_tb()  # hooks are compiled into translated code

    def _attach(self, kind: int, callback: object) -> c_size_t:
        # The binding's own hook_add would wrap the callback in Python.
        handle = c_size_t()
        everywhere = (c_uint64(1), c_uint64(0))
        if status := uclib.uc_hook_add(
            self._engine._uch, byref(handle), kind, callback, byref(self.state), *everywhere
        ):
            raise UcError(status)
        return handle
