"""Prices each block for hook.c, once per way of entering it."""

from collections import defaultdict
from collections.abc import Iterator
from ctypes import pointer
from typing import NamedTuple

from sikem4 import timing
from sikem4.emu.decode import Decoded, decode
from sikem4.emu.hook import Edge, EdgeFlag, Function, Hook, ProbeFlag
from sikem4.emu.memory import Memory
from sikem4.emu.program import Program, Symbol
from sikem4.emu.registers import register_id

FRESH_PIPELINE = 0
"""The state at reset and on entering an exception."""

_IDLE_BODY = ("wfi", "wfe", "nop", "dsb", "isb", "cpsid")
_LONGEST_IDLE_LOOP = 16


class _Context(NamedTuple):
    """A pipeline state of hook.c: the last instruction run, and what the timing rules remember."""

    last: Decoded | None
    pipeline: timing.Pipeline


class Blocks:
    """The blocks that one CPU has met."""

    def __init__(self, hook: Hook, memory: Memory, program: Program) -> None:
        self._hook, self._memory, self._program = hook, memory, program
        self._code: dict[tuple[int, int], list[Decoded]] = {}
        self._contexts = [_Context(None, timing.Pipeline())]
        self._context_ids = {self._contexts[0]: FRESH_PIPELINE}
        self._prices: dict[tuple[int, int, timing.Pipeline], tuple[int, int, EdgeFlag]] = {}
        self._edges: dict[tuple[int, int, int], Edge] = {}
        self.functions: dict[Symbol | None, Function] = defaultdict(Function)

    def last_instruction(self) -> Decoded | None:
        """Return the end of the last block that ran."""
        return self._contexts[int(self._hook.state.pipeline)].last

    def stopped_at(self) -> tuple[EdgeFlag, list[Decoded]]:
        """Return the flags and the code of the known block before which the CPU stopped."""
        state = self._hook.state
        edge = self._edges[state.pipeline, state.stop_address, state.stop_size]
        return EdgeFlag(edge.flags), self._code[edge.address, edge.size]

    def executed(self) -> Iterator[tuple[Edge, list[Decoded]]]:
        """Yield each edge taken since `clear_counts`, with its code."""
        return ((edge, self._code[edge.address, edge.size]) for edge in self._edges.values() if edge.count)

    def clear_counts(self) -> None:
        """Forget how often edges were taken and how long functions ran."""
        for edge in self._edges.values():
            edge.count = 0
        for function in self.functions.values():
            function.total_cycles = 0

    def add_edge(self) -> None:
        """Price the block before which the CPU stopped."""
        state = self._hook.state
        address, size = state.stop_address, state.stop_size
        code = self._decode(address, size)
        last, pipeline = self._contexts[state.pipeline]
        function = self._program.function_at(address)
        edge = Edge(from_=state.pipeline, address=address, size=size, instructions=len(code))
        edge.function = pointer(self.functions[function])
        if last:
            edge.source = last.address
            edge.flags |= EdgeFlag.AFTER_BRANCH if last.record.branch else 0
            edge.flags |= EdgeFlag.MAY_UNMASK if last.mnemonic.startswith(("cpsie", "msr")) else 0
            if last.record.branch and code and (address != last.end or not last.record.conditional):
                edge.penalty = timing.branch_penalty(last.record.branch, code[0].record, address)
                edge.flags |= self._branch_flags(last, address, function)
                edge.return_address = last.end if last.is_call else 0
                pipeline = timing.Pipeline()

        if (address, size, pipeline) not in self._prices:
            self._prices[address, size, pipeline] = self._price(code, pipeline)
        edge.cycles, edge.to, flags = self._prices[address, size, pipeline]
        edge.flags |= flags
        self._edges[state.pipeline, address, size] = edge
        self._hook.add_edge(edge)

    def _price(self, code: list[Decoded], pipeline: timing.Pipeline) -> tuple[int, int, EdgeFlag]:
        """Return the cycles of `code`, the number of the context that it leaves, and its own flags."""
        cycles = 0
        for instruction in code:
            cost, pipeline = timing.step(pipeline, instruction.record, instruction.address)
            cycles += cost
        after = _Context(code[-1] if code else None, pipeline)
        if after not in self._context_ids:
            self._context_ids[after] = len(self._contexts)
            self._contexts.append(after)
        return cycles, self._context_ids[after], self._block_flags(code)

    def _decode(self, address: int, size: int) -> list[Decoded]:
        if (address, size) not in self._code:
            self._code[address, size] = decode(self._memory.read(address, size), address)
            for instruction in self._code[address, size]:
                self._add_probe(instruction)
        return self._code[address, size]

    def _add_probe(self, instruction: Decoded) -> None:
        record, flags = instruction.record, ProbeFlag.TRACE
        names = record.address_registers
        if record.kind is timing.Kind.DIVIDE:
            names = tuple(instruction.operands.split(", ")[-2:])
        elif record.kind is timing.Kind.MULTIPLE or instruction.mnemonic.startswith(("vldr", "vstr")):
            flags |= ProbeFlag.ALIGNED
        if registers := [register_id(name) for name in names if name != "pc"]:
            self._hook.add_probe(instruction.address, flags, registers)

    def _block_flags(self, code: list[Decoded]) -> EdgeFlag:
        flags = EdgeFlag(0)
        if any(instruction.mnemonic.startswith("v") for instruction in code):
            flags |= EdgeFlag.USES_FPU
        if code and self._is_idle_loop(code[0].address, code[-1]):
            flags |= EdgeFlag.IDLE
        return flags

    def _is_idle_loop(self, start: int, last: Decoded) -> bool:
        top = last.target
        if (
            top is None
            or last.record.conditional
            or last.is_call
            or not last.address - _LONGEST_IDLE_LOOP <= top <= start
        ):
            return False
        body = decode(self._memory.read(top, last.address - top), top) if top < last.address else []
        return all(instruction.mnemonic.startswith(_IDLE_BODY) for instruction in body)

    def _branch_flags(self, branch: Decoded, address: int, function: Symbol | None) -> EdgeFlag:
        if branch.is_call:
            return EdgeFlag.CALL
        if function and function.address == address and function != self._program.function_at(branch.address):
            return EdgeFlag.TAIL_CALL
        return EdgeFlag.MAY_RETURN if branch.record.branch is timing.Branch.INDIRECT else EdgeFlag(0)
