"""Finds where two traced calls part ways. Traces are never stored: the calls are repeated instead."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

from sikem4.cores.m4.instructions import Kind
from sikem4.emu.decode import Decoded, decode
from sikem4.emu.hook import CHECKPOINTS, WINDOW
from sikem4.emu.routines import Routines


@dataclass(frozen=True)
class Difference:
    """The first instruction that behaved differently."""

    instruction: Decoded
    kind: Literal["branch", "address", "division", "condition"]  # the last: it ran in one call only


def first_difference(
    routines: Routines, first: Callable[[], object], second: Callable[[], object]
) -> Difference | None:
    """Compare two experiments, each of which can be repeated and ends with a traced call on `routines`."""
    state = routines.cpu.state

    def checkpoints(experiment: Callable[[], object]) -> list[int]:
        experiment()
        return list(state.checkpoints[0 : min(state.events // WINDOW, CHECKPOINTS)])

    def events(experiment: Callable[[], object], start: int) -> list[tuple[int, int]]:
        state.window_start = start
        experiment()
        return [(event.pc, event.value) for event in state.window[0 : min(state.events - start, WINDOW)]]

    pairs = list(zip(checkpoints(first), checkpoints(second), strict=False))
    start = WINDOW * next((index for index, (a, b) in enumerate(pairs) if a != b), len(pairs))
    for a, b in zip_longest(events(first, start), events(second, start)):
        if a != b:
            # Within a block, the event with the lower address is one that the other call skipped.
            pc = min(event[0] for event in (a, b) if event)
            instruction = decode(routines.read(pc, 4), pc)[0]
            if not a or not b or a[0] != b[0]:
                return Difference(instruction, "condition")
            if instruction.record.branch:
                return Difference(instruction, "branch")
            return Difference(instruction, "division" if instruction.record.kind is Kind.DIVIDE else "address")
    return None
