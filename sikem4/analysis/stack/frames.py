"""One function's frame: follows SP, and whatever is derived from it, along every branch."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sikem4.analysis.stack.code import Code
from sikem4.analysis.stack.conditions import OPPOSITE, Conditions
from sikem4.analysis.stack.registers import Known, execute, operands_of, written
from sikem4.analysis.stack.values import ENTRY_SP, RETURN_ADDRESS, Value
from sikem4.cores.m4.instructions import Kind
from sikem4.emu.decode import Decoded

_MAX_DEPTHS = 32  # with which one instruction may be reached; a loop that pushes passes any number
_MAX_FRAME = 1 << 24
_COMPARISONS = ("cmp", "cmn", "tst", "teq")
_TRAPS = ("udf", "trap", "bkpt")


class Unbounded(Exception):
    """The code does something whose effect on the stack cannot be read from it."""

    def __init__(self, reason: str, instruction: Decoded) -> None:
        super().__init__(reason)
        self.instruction = instruction


@dataclass(eq=False)
class CallSite:
    instruction: Decoded
    targets: tuple[int, ...]
    depth: int = 0  # of the caller's frame


@dataclass
class Frame:
    """A function without its callees. Code that it jumps to is part of it."""

    deepest_at: int
    depth: int = 0
    calls: list[CallSite] = field(default_factory=list)
    # Returns that pop this many bytes of the caller's frame too, and so return for it, as in libgcc's subroutines.
    unwinds: dict[int, Decoded] = field(default_factory=dict)


class _State(NamedTuple):
    known: Known
    conditions: Conditions


_Path = tuple[int, _State]  # where it goes on


class Frames:
    def __init__(self, code: Code) -> None:
        self.code = code
        self._frames: dict[int, Frame] = {}

    def of(self, entry: int) -> Frame:
        """Raises Unbounded. To a recursive caller, the frame is only as complete as its walk is."""
        if entry not in self._frames:
            earlier = dict(self._frames)
            self._frames[entry] = Frame(entry)
            try:
                _Walk(self, self._frames[entry]).run(entry)
            except Unbounded:
                self._frames = earlier
                raise
        return self._frames[entry]


class _Walk:
    """Paths that meet with the same SP go on as one. The others stay apart, with the conditions that led to each."""

    def __init__(self, frames: Frames, frame: Frame) -> None:
        self._frames, self._code, self._frame = frames, frames.code, frame
        self._seen: dict[int, dict[Value, _State]] = defaultdict(dict)
        self._in_it_block: dict[int, str] = {}
        self._sites: dict[tuple[int, tuple[int, ...]], CallSite] = {}

    def run(self, entry: int) -> None:
        waiting = [(entry, _State({"sp": ENTRY_SP, "lr": RETURN_ADDRESS}, Conditions()))]
        while waiting:
            address, arriving = waiting.pop()
            step = self._code.at(address)
            if state := self._merge(step, arriving):
                waiting += self._choose(step, state)
        self._frame.calls += self._sites.values()

    def _merge(self, step: Decoded, state: _State) -> _State | None:
        """Return what holds on all paths to `step` with this SP, or None if that has been followed already."""
        states, sp = self._seen[step.address], state.known["sp"]
        if earlier := states.get(sp):
            known = dict(earlier.known.items() & state.known.items())
            state = _State(known, earlier.conditions.merged(state.conditions))
            if state == earlier:
                return None
        states[sp] = state
        if len(states) > _MAX_DEPTHS:
            raise Unbounded("paths meet with different stack depths", step)
        return state

    def _choose(self, step: Decoded, state: _State) -> Iterator[_Path]:
        """Follow `step` both as run and as skipped, unless the path has settled its condition."""
        name, comparison = step.mnemonic.partition(".")[0], None
        if step.record.kind is Kind.IT:
            self._note_it_block(step)
            yield step.end, state
            return
        if condition := self._in_it_block.get(step.address):
            name = name.removesuffix(condition)
        elif name[0] == "b" and name[1:] in OPPOSITE:
            name, condition = "b", name[1:]
        elif name in ("cbz", "cbnz"):
            condition, comparison = "eq" if name == "cbz" else "ne", ("cmp", operands_of(step.operands)[0], "#0")
        if condition not in OPPOSITE:
            yield from self._run(name, step, state)
            return
        if skipped := state.conditions.given(OPPOSITE[condition], comparison):
            yield step.end, _State(state.known, skipped)
        if taken := state.conditions.given(condition, comparison):
            yield from self._run(name, step, _State(state.known, taken))

    def _note_it_block(self, it: Decoded) -> None:
        address = it.end
        for letter in it.mnemonic[1:]:
            self._in_it_block[address] = it.operands if letter == "t" else OPPOSITE[it.operands]
            address = self._code.at(address).end

    def _run(self, name: str, step: Decoded, before: _State) -> Iterator[_Path]:
        known = execute(name, step, before.known, self._code.word)
        conditions = before.conditions.overwritten(written(name, step))
        if name in _COMPARISONS and not step.operands.count(",") > 1:
            conditions = conditions.flags_set((name, *operands_of(step.operands)))
        elif step.is_call or name.endswith("s") or name in (*_COMPARISONS, "msr"):
            conditions = conditions.flags_set()
        depth = known["sp"].depth if "sp" in known else None
        if depth is None or depth > _MAX_FRAME:
            raise Unbounded("SP takes a value that is only known at run time", step)
        if depth > self._frame.depth:
            self._frame.depth, self._frame.deepest_at = depth, step.address

        if step.is_call:
            self._call(step, before.known, depth)
            targets = [step.end] if self._code.continues_after(step) else []
        elif step.record.branch:
            targets = self._jump(step, before.known, known, depth)
        else:
            targets = [] if name in _TRAPS else [step.end]
        yield from ((target, _State(known, conditions)) for target in targets)

    def _call(self, step: Decoded, known: Known, depth: int) -> None:
        target = step.target or _code_address(known.get(operands_of(step.operands)[-1]))
        targets = (target,) if target else self._code.pointed_to
        if not targets:
            raise Unbounded(f"it {'calls' if step.is_call else 'jumps'} through a register", step)
        site = self._sites.setdefault((step.address, targets), CallSite(step, targets))
        site.depth = max(site.depth, depth)
        for popped, instruction in list(self._frames.of(target).unwinds.items()) if target else ():
            self._return(instruction, known["sp"] + Value(popped))

    def _jump(self, step: Decoded, before: Known, after: Known, depth: int) -> list[int]:
        """Return where a branch goes. A return and a tail call through a pointer end the path."""
        source = operands_of(step.operands)[-1]
        destination = before.get(source) if step.mnemonic.startswith("bx") else after.get("pc")
        if target := step.target or _code_address(destination):
            return [target]
        if len(step.record.address_registers) == 2 and (targets := self._code.switch_targets(step)):
            return targets
        if source == "lr" or destination == RETURN_ADDRESS or step.record.address_registers == ("sp",):
            if source == "lr" and after["sp"] != ENTRY_SP and destination == RETURN_ADDRESS:
                raise Unbounded("it returns with SP moved", step)
            self._return(step, after["sp"])
        elif step.mnemonic.startswith("bx") and after["sp"] == ENTRY_SP:
            self._call(step, before, depth)
        else:
            raise Unbounded("it jumps through a register", step)
        return []

    def _return(self, step: Decoded, sp: Value) -> None:
        moved = sp - ENTRY_SP
        if moved.terms or moved.constant < 0:
            raise Unbounded("it returns with SP moved", step)
        if moved.constant:
            self._frame.unwinds[moved.constant] = step


def _code_address(value: Value | None) -> int | None:
    return value.bits & ~1 if value and value.bits else None
