"""Runs assembled kernels on the emulator against their contracts, and measures them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, product

from sikem4.emu import Call, Routines
from sikem4.errors import UserError
from sikem4.gen.field.contracts import Contract
from sikem4.verify.operands import operand_samples

_GUARD = bytes(range(0xA0, 0xA8))
_STALE = b"\xee"


class ContractError(UserError):
    """A kernel broke its contract."""


@dataclass(frozen=True)
class Measurement:
    cycles: int  # modelled, from call to return
    stack: int
    code_bytes: int


def measurement(routines: Routines, name: str, call: Call) -> Measurement:
    size = next(function.size for function in routines.program.functions if function.name == name)
    return Measurement(call.cycles, call.stack, size)


def check_kernel(routines: Routines, contract: Contract, samples: int = 20) -> Measurement:
    """Check results, bounds, neighbouring memory and constant time, under every overlap that the contract allows.

    `Routines` itself checks the saved registers and the stack pointer.
    """
    ways = list(overlaps(contract))
    traces: dict[int, set[int | None]] = {index: set() for index in range(len(ways))}
    cycles = set()
    for values, index in zip(operand_samples(contract, samples), cycle(traces), strict=False):
        for chosen in {0, index}:
            call = _run(routines, contract, values, ways[chosen])
            traces[chosen].add(call.trace)
            cycles.add(call.cycles)
    if len(cycles) > 1 or any(len(seen) > 1 for seen in traces.values()):
        raise ContractError(f"{contract.name}: its operands decide a branch or an address")
    return measurement(routines, contract.name, call)


def overlaps(contract: Contract) -> Iterator[Mapping[str, str]]:
    """Yield each way for results to share an address with distinct operands, the way without any first."""
    choices = [[None, *(operand.name for operand in contract.may_overlap(result))] for result in contract.results]
    for names in product(*choices):
        shared = {result.name: name for result, name in zip(contract.results, names, strict=True) if name}
        if len(set(shared.values())) == len(shared):
            yield shared


def _run(routines: Routines, contract: Contract, values: Sequence[int], overlap: Mapping[str, str]) -> Call:
    trial = Trial(contract, values, overlap)
    routines.release()
    base = routines.alloc(trial.memory)
    call = routines.call(contract.name, *trial.arguments(base), trace=True)
    trial.judge(routines.read(base, len(trial.memory)))
    return call


class Trial:
    """One call of a kernel, on any processor: the memory to give it, and the verdict on what it leaves there."""

    def __init__(self, contract: Contract, values: Sequence[int], overlap: Mapping[str, str]) -> None:
        self._contract, self._values, self._overlap = contract, values, overlap
        self._word_bytes = size = contract.layout.word_bits // 8
        self._contents = {
            operand.name: b"".join(
                value.to_bytes(size * part.words, "little") for part, value in zip(operand.parts, stored, strict=True)
            )
            for operand, stored in zip(contract.operands, contract.by_operand(values), strict=True)
        }
        room = size * max(argument.words for argument in contract.arguments)
        self.memory = _GUARD
        self._starts: dict[str, int] = {}
        for argument in (*contract.operands, *contract.results):
            self._starts[argument.name] = self._starts.get(overlap.get(argument.name, ""), len(self.memory))
            self.memory += self._contents.get(argument.name, b"").ljust(room, _STALE) + _GUARD

    def arguments(self, base: int) -> list[int]:
        """For `memory` at the address `base`."""
        return [
            int.from_bytes(self._contents[it.name], "little") if it.by_value else base + self._starts[it.name]
            for it in self._contract.arguments
        ]

    def judge(self, after: bytes) -> None:
        """Raise ContractError unless the results are right and within their bounds, and nothing else changed."""
        contract, expected, found = self._contract, bytearray(self.memory), []
        for result in contract.results:
            start = self._starts[result.name]
            for part in result.parts:
                place = slice(start, start := start + self._word_bytes * part.words)
                expected[place] = after[place]
                found.append((part, int.from_bytes(after[place], "little")))
        for name, error in contract.errors(self._values, [value for _, value in found]):
            if error if contract.exact else error % contract.layout.p:
                raise self._failure(f"{name} is wrong")
        for part, value in found:
            if value >= part.bound:
                raise self._failure(f"{part.name} exceeds its bound")
        if expected != after:
            raise self._failure("it wrote outside its results")

    def _failure(self, what: str) -> ContractError:
        operands = ", ".join(map(hex, self._values))
        return ContractError(f"{self._contract.name}: {what}, for the operands {operands} and overlaps {self._overlap}")
