"""Checks memory and calls wherever a program asks for it, through common/programs/shadow.h."""

import re
import struct
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from sikem4.emu.faults import Trap
from sikem4.emu.hook import ProbeFlag
from sikem4.emu.machine import Machine
from sikem4.emu.program import Program
from sikem4.emu.shadow.engine import REGISTERS, Guard, Place, Shadow
from sikem4.emu.source import Sources

FOLLOWED = 25_000_000
"""The instructions that are followed in the first call of each name."""

_REPEATED = 2_000_000  # further calls are followed until their name has used this many
_BUFFER = struct.Struct("<5I")
_USES = {"BRANCH": "a branch", "ADDRESS": "an address", "CONDITIONAL": "whether a load or store happens"}


class _Use(IntEnum):
    FORBIDDEN = 0
    INPUT = 1
    OUTPUT = 2
    KEY = 3


_GUARDS: dict[_Use, Guard] = {_Use.FORBIDDEN: "OUT_OF_BOUNDS", _Use.INPUT: "READ_ONLY"}


@dataclass(frozen=True)
class _Buffer:
    name: str
    span: range
    use: _Use
    length: int  # the address of its true length, or 0
    before: bytes


class Watch:
    """Call `serve` whenever the machine has paused. The first finding ends the run: others tend to follow from it."""

    def __init__(self, machine: Machine, elf: Path) -> None:
        self._machine, self._memory, self._program = machine, machine.memory, machine.cpu.program
        self._shadow, self._sources = Shadow(machine, elf, checks_memory=True), Sources(elf, machine)
        state = self._shadow.state
        state.begin_pc, state.end_pc = (self._program.addresses[name] for name in ("shadow_begin", "shadow_end"))
        for pc in (state.begin_pc, state.end_pc):
            machine.cpu.hook.probe_at(pc).flags |= ProbeFlag.OBSERVED
        machine.cpu.hook.enable_probes(ProbeFlag.OBSERVED)
        self._call: str | None = None
        self._buffers: list[_Buffer] = []
        self._spent: Counter[str] = Counter()
        self._unwritten: dict[range, list[tuple[range, bytes, int]]] = {}  # in each key, with contents and origin
        self.finding: str | None = None
        self.unfollowed: list[str] = []

    @staticmethod
    def is_wanted(program: Program) -> bool:
        return {"shadow_begin", "shadow_end"} <= program.addresses.keys()

    def serve(self) -> None:
        request, arguments = self._shadow.request()
        if self._call:
            self._note(self._explain_places())
        try:
            if request == "BEGINS" and not self.finding:
                self._begin(*arguments)
            elif request == "ENDS" and self._call:
                self._end(status=arguments[0])
        except (Trap, ValueError):
            self.finding = self.finding or "overwrites the test's own data"
        if request == "ORDINARY":
            self._shadow.rest_if_spent()  # not sooner, since the next call may be followed too
        if self.finding:
            self._machine.end = self._machine.end or "stopped"

    def _note(self, findings: Iterator[str]) -> None:
        if not self.finding and (first := next(findings, None)):
            self.finding = f"in {self._call}, {first}"

    def _begin(self, name: int, table: int, count: int) -> None:
        shadow, call = self._shadow, self._string(name)
        if self._spent[call] >= _REPEATED:
            return
        self._call, self._buffers = call, []
        for label, start, size, use, length in _BUFFER.iter_unpack(self._memory.read(table, count * _BUFFER.size)):
            span = range(start, start + size)
            self._buffers.append(_Buffer(self._string(label), span, _Use(use), length, self._read(span)))
        shadow.map_memory()
        shadow.restore()
        for buffer in sorted(self._buffers, key=lambda each: each.use):
            shadow.guard(buffer.span, _GUARDS.get(buffer.use, "UNGUARDED"))
            if buffer.use >= _Use.OUTPUT:
                shadow.taint(buffer.span, shadow.origin(f"bytes of {buffer.name} that nobody wrote"))
        for buffer in self._having(_Use.INPUT):
            shadow.taint(buffer.span, 0)
            gaps = self._unwritten.get(buffer.span, [])
            if all(self._read(gap) == contents for gap, contents, _ in gaps):  # or the program has filled them since
                for gap, _, origin in gaps:
                    shadow.taint(gap, origin)
        shadow.follow(FOLLOWED)

    def _end(self, status: int) -> None:
        state = self._shadow.state
        assert self._call
        self._spent[self._call] += FOLLOWED - state.budget
        for key in self._having(_Use.KEY):
            self._unwritten[key.span] = list(self._gaps(key.span)) if state.budget else []
        self._note(self._changed_inputs())
        if state.budget:
            self._note(self._unwritten_results(status))
        if not state.budget and self._call not in self.unfollowed:
            self.unfollowed.append(self._call)
        self._call, state.budget = None, 0

    def _changed_inputs(self) -> Iterator[str]:
        """This holds even past the instructions that are followed."""
        outputs = [each.span for each in self._buffers if each.use >= _Use.OUTPUT]
        for buffer in self._having(_Use.INPUT):
            is_shared = any(each.start < buffer.span.stop and buffer.span.start < each.stop for each in outputs)
            if not is_shared and self._read(buffer.span) != buffer.before:
                yield f"the scheme changes its input, {buffer.name}"

    def _unwritten_results(self, status: int) -> Iterator[str]:
        if (returned := self._shadow.state.registers[0]).bits:
            yield f"the returned status depends on {self._origin(returned.origin)}"
        for buffer in self._having(_Use.OUTPUT) if not status else ():
            span = buffer.span[: self._memory.read_word(buffer.length)] if buffer.length else buffer.span
            if gap := next(self._gaps(span), None):
                yield f"{buffer.name} depends, from byte {gap[0].start - span.start} on, on {self._origin(gap[2])}"

    def _gaps(self, span: range) -> Iterator[tuple[range, bytes, int]]:
        for run in re.finditer(b"[^\0]+", self._shadow.tainted_bits(span)):
            gap = span[run.start() : run.end()]
            yield gap, self._read(gap), self._shadow.origin_at(gap.start)

    def _explain_places(self) -> Iterator[str]:
        places = self._shadow.take_places()
        self._sources.look_up(place.calls[0] for place in places if place.kind == "NOT_PRESERVED")
        places = [place for place in places if place.kind != "NOT_PRESERVED" or not self._is_private(place)]
        for place in places:
            if place.kind == "NOT_PRESERVED":
                same = (each for each in places if each.kind == place.kind and each.calls == place.calls)
                registers = ", ".join(REGISTERS[each.detail] for each in same)
                how = f"does not preserve {registers}, as the calling convention demands"
                if place.origin:
                    how = f"restores {REGISTERS[place.detail]} from {self._origin(place.origin)}"
                yield f"{self._program.name_at(place.callee)} {how}{self._callers(place)}"
            elif what := self._misdeed(place):
                yield f"{what}: {self._sources.locate(place.pc)}{self._callers(place)}"

    def _callers(self, place: Place) -> str:
        return f", called from {self._sources.chain(place.callers)}" if place.callers else ""

    def _is_private(self, change: Place) -> bool:
        return self._shadow.compiled.gives_up(self._sources.lines(change.calls[0])[0], REGISTERS[change.detail])

    def _misdeed(self, place: Place) -> str | None:
        function = self._program.name_at(place.pc)
        if place.kind in _USES:
            return f"{_USES[place.kind]} depends on {self._origin(place.origin)}"
        if place.kind == "KEPT_BELOW_SP":
            return f"{function} keeps data {place.address} bytes below SP, where any interrupt overwrites it"
        if place.kind == "WRITE_INPUT":
            buffer = next(each for each in self._having(_Use.INPUT) if place.address in each.span)
            return f"the scheme changes its input, {buffer.name}, at byte {place.address - buffer.span.start}"
        if place.kind in ("READ_OUTSIDE", "WRITE_OUTSIDE"):
            return f"{function} {'reads' if place.kind == 'READ_OUTSIDE' else 'writes'} {self._beside(place.address)}"
        return None

    def _beside(self, address: int) -> str:
        given = (each for each in self._buffers if each.use)
        near = min(given, key=lambda each: max(each.span.start - address, address - each.span.stop), default=None)
        if not near:
            return "out of bounds"
        side = "before" if address < near.span.start else "past"
        offset = address - near.span.start
        return f"out of bounds, {side} {near.name} (at byte {offset} of {len(near.span)})"

    def _origin(self, index: int) -> str:
        place = self._shadow.place(index)
        if place.kind == "GIVEN":
            return self._shadow.description(place)
        if place.kind == "CLOBBERED":
            register = "the flags" if REGISTERS[place.detail] == "xpsr" else REGISTERS[place.detail]
            callee, caller = self._program.name_at(place.callee), self._sources.place(place.calls[0])
            return f"{register}, which {caller} expects to survive its call of the C function {callee}"
        if place.kind == "HEAP":
            return f"memory that nobody wrote, from malloc in {self._sources.place(place.calls[0])}"
        if place.kind == "STACK":
            return f"bytes of the stack that nobody wrote, in the frame of {self._sources.lines(place.pc)[-1].function}"
        return f"data that {self._sources.place(place.pc)} keeps below SP, where any interrupt overwrites it"

    def _having(self, use: _Use) -> list[_Buffer]:
        return [each for each in self._buffers if each.use is use]

    def _read(self, span: range) -> bytes:
        return self._memory.read(span.start, len(span))

    def _string(self, address: int) -> str:
        text = bytearray()
        while byte := self._memory.read(address + len(text), 1)[0]:
            text.append(byte)
        return text.decode(errors="replace")
