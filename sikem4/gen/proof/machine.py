"""Runs a listing on symbols. It follows every register and every cell of memory, so no pass can hide a mistake."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from sikem4.gen.compiler.opcodes import PIECE, Register, Slot
from sikem4.gen.proof.extremes import interval
from sikem4.gen.proof.listing import CODE, PIECE_BYTES, Address, Argument, Instruction, Listing, Sum
from sikem4.gen.proof.polynomial import Polynomial, Value, variable
from sikem4.gen.proof.symbols import ProofError, Split, Symbols

Piece = tuple[Value, int]  # a value, and which of its pieces. Moving it says nothing about what it means
_MARGIN = 1 << 20  # bytes between any object and the ends of the address space


@dataclass(eq=False)
class Region:
    """What an argument points to. A result may lie where one of its `twins` does."""

    name: str
    size: int
    writable: bool
    cells: dict[int, Piece] = field(default_factory=dict)
    twins: list["Region"] = field(default_factory=list)


def pieces_of(value: Value, bits: int) -> list[Piece]:
    return [(value, index) for index in range(bits // PIECE)]


class Machine:
    def __init__(self, listing: Listing, symbols: Symbols) -> None:
        self._listing, self._on, self._processor = listing, symbols, listing.processor
        self._bits = self._processor.word_bits
        self._registers: dict[tuple[str, int], Piece] = {}
        self.flags: dict[str, Value] = {}
        self._regions: dict[Polynomial, Region] = {}
        self._stack: dict[Polynomial, dict[int, Piece]] = {}  # by the part of an address that is not constant
        self._sp, self._pc = (self._processor.registers[name] for name in (self._processor.stack_pointer, "pc"))
        self._zero = self._processor.registers.get(self._processor.zero_register)
        self._top, self._caller = self._pointer(), self._pointer()
        self.set(self._sp, pieces_of(self._top, self._bits))
        link = pieces_of(self._caller, self._bits)
        if register := self._processor.registers.get(self._processor.link_register):
            self.set(register, link)
            self._end = self._top
        else:
            self._stack[self._top] = {PIECE_BYTES * index: piece for index, piece in enumerate(link)}
            self._end = self._top + PIECE_BYTES * len(link)

    def _pointer(self) -> Polynomial:
        return variable(self._on.new(_MARGIN, (1 << self._bits) - _MARGIN))

    def pointer_to(self, region: Region) -> list[Piece]:
        self._regions[pointer := self._pointer()] = region
        return pieces_of(pointer, self._bits)

    def call(self, routine: str, arguments: Sequence[Sequence[Piece]], changed: Collection[str] = ()) -> None:
        """Run it to its return, and see that it keeps the calling convention for all registers but the `changed`."""
        processor, lines = self._processor, self._listing.lines
        for name, pieces in zip(processor.arguments, arguments, strict=False):
            self.set(processor.registers[name], pieces)
        kept = {name: self.get(processor.registers[name]) for name in processor.preserved if name not in changed}
        index, seen = self._listing.labels[routine] - CODE, set()
        while index not in seen and 0 <= index < len(lines):
            seen.add(index)
            self._on.place = f"line {index + 1} ({lines[index]})"
            try:
                target = self._step(index)
            except ProofError as error:
                raise ProofError(f"{self._on.place}: {error}") from None
            if not isinstance(target, int):
                break
            index = target - CODE
        else:
            target = None
        if target != self._caller:
            raise ProofError("it does not return to its caller")
        if self.word(self.get(self._sp)) != self._end:
            raise ProofError("it moves the stack pointer")
        for name, pieces in kept.items():
            if self.get(processor.registers[name]) != pieces:
                raise ProofError(f"it changes {name}, which is its caller's")

    def _step(self, index: int) -> Value:
        """Return the address of what comes next."""
        instruction, following = self._listing.instruction(index), CODE + index + 1
        if not instruction:
            return following
        jumps = any(isinstance(it, tuple) and self._pc in it for it in instruction.outputs)
        if jumps and (self._pc,) in instruction.inputs:
            if not any(slot.implied for slot in instruction.opcode.inputs):
                raise ProofError("this computes with its own address")
            self.set(self._pc, pieces_of(following, self._bits))
        self.execute(instruction)
        if not jumps:
            return following
        target = self.word(self.get(self._pc))
        for piece in self._pc.pieces:
            del self._registers[self._pc.bank, piece]
        return target

    def execute(self, instruction: Instruction) -> None:
        opcode, on = instruction.opcode, self._on
        inputs = [self._read(*each, opcode.moves) for each in zip(opcode.inputs, instruction.inputs, strict=True)]
        for flag in opcode.reads:
            inputs.append(self.flags[flag] if flag in self.flags else on.unknown(1, f"reads a {flag} that is not set"))
        try:
            results = opcode.equation(on, *inputs)
        except (ValueError, IndexError):
            raise ProofError("an immediate is out of range") from None
        for slot, argument, result in zip(opcode.outputs, instruction.outputs, results, strict=False):
            if opcode.moves:
                pieces = [piece or (0, 0) for piece in result]
            elif slot.lane:
                pieces = [piece for lane in result for piece in pieces_of(lane, slot.lane)]
            else:
                pieces = pieces_of(result, slot.bits)
            self._write(argument, pieces)
        for flag in opcode.clobbers:
            self.flags.pop(flag, None)
        self.flags.update(zip(opcode.writes, results[len(opcode.outputs) :], strict=True))

    # Values and their pieces

    def lane(self, pieces: Sequence[Piece]) -> Value:
        """What they hold, modulo their range."""
        value = pieces[0][0]
        if all(it is value and index == position for position, (it, index) in enumerate(pieces)):
            return value
        parts = [self._on.shifted(it, PIECE * index) if index else it for it, index in pieces]
        exact = [*(self._on.unsigned(part, PIECE) for part in parts[:-1]), parts[-1]]
        return sum(part * (1 << PIECE * position) for position, part in enumerate(exact))

    def word(self, pieces: Sequence[Piece]) -> Value:
        return self._on.unsigned(self.lane(pieces), PIECE * len(pieces))

    def _read(self, slot: Slot, argument: Argument, as_pieces: bool) -> Any:
        if isinstance(argument, Sum):
            value = self._on.known(self._total(argument)) % (1 << slot.bits)
            return pieces_of(value, slot.bits) if as_pieces and slot.name != "i" else value
        if isinstance(argument, Address):
            pieces = self._load(argument)
        else:
            pieces = [piece for register in argument for piece in self.get(register)]
        if as_pieces:
            return pieces
        if size := slot.lane // PIECE:
            return [self.lane(pieces[start : start + size]) for start in range(0, len(pieces), size)]
        return self.word(pieces)

    def _write(self, argument: Argument, pieces: Sequence[Piece]) -> None:
        assert not isinstance(argument, Sum)
        sizes = [argument.pieces] if isinstance(argument, Address) else [len(it.pieces) for it in argument]
        if sum(sizes) != len(pieces):
            raise ProofError("an immediate is out of range")
        if isinstance(argument, Address):
            self._store(argument, pieces)
        else:
            for register, size in zip(argument, sizes, strict=True):
                self.set(register, pieces[:size])
                pieces = pieces[size:]

    def _total(self, terms: Sum) -> Value:
        total: Value = terms.number
        for name in terms.names:
            if register := self._processor.registers.get(name):
                total += self.word(self.get(register))
            elif name in self._listing.labels:
                total += self._listing.labels[name]
            elif name != self._processor.relative_to:
                raise ProofError(f"{name} is not defined")
        return total if terms.half is None else self._on.known(total) >> terms.half & 0xFFFF

    # Registers

    def get(self, register: Register) -> list[Piece]:
        if register is self._zero:
            return pieces_of(0, self._bits)
        pieces = []
        for index in register.pieces:
            if (key := (register.bank, index)) not in self._registers:
                self._registers[key] = self._on.unknown(PIECE, "reads a register that holds nothing known"), 0
            pieces.append(self._registers[key])
        return pieces

    def set(self, register: Register, pieces: Sequence[Piece]) -> None:
        for index, piece in zip(register.pieces, pieces, strict=True):
            self._registers[register.bank, index] = piece
        for index in register.clears:
            self._registers[register.bank, index] = 0, 0
        if register.bank == self._sp.bank and register.pieces[0] in self._sp.pieces:
            for base, cells in self._stack.items():  # an interrupt may overwrite what is now below the stack
                floor = self._floor(base)
                self._stack[base] = {offset: piece for offset, piece in cells.items() if offset >= floor}

    # Memory

    def _floor(self, base: Polynomial) -> int:
        """The least offset from `base` that surely belongs to the stack."""
        return interval((self.word(self.get(self._sp)) - base).terms, self._on.ranges)[1] - self._processor.red_zone

    def _locate(self, at: Address) -> tuple[Polynomial, range]:
        place = Polynomial.of(self._total(at.place))
        offset = place.terms.get((), 0)
        if offset % PIECE_BYTES:
            raise ProofError("the address is not aligned")
        return place - offset, range(offset, offset + PIECE_BYTES * at.pieces, PIECE_BYTES)

    def _move_on(self, at: Address, place: Polynomial) -> None:
        if at.step is not None:
            self.set(self._processor.registers[at.place.names[0]], pieces_of(place + at.step, self._bits))

    def _load(self, at: Address) -> list[Piece]:
        base, offsets = self._locate(at)
        pieces = [self._cell(base, offset) for offset in offsets]
        self._move_on(at, base + offsets[0])
        return pieces

    def _cell(self, base: Polynomial, offset: int) -> Piece:
        if not base.terms and offset in self._listing.constants:
            return self._listing.constants[offset], 0
        if (region := self._regions.get(base)) and 0 <= offset < region.size:
            piece = region.cells.get(offset)
            for twin in region.twins:
                if twin.cells.get(offset, piece) != piece:
                    return self._on.unknown(PIECE, f"reads {region.name} after {twin.name} may have replaced it"), 0
            return piece or (self._on.unknown(PIECE, f"reads {region.name} before it is written"), 0)
        if base in self._stack and offset >= self._floor(base) and self._in_frame(base, offset, self._end):
            return self._stack[base].get(offset) or (self._on.unknown(PIECE, "reads a slot that was not written"), 0)
        raise ProofError("this reads outside the arguments, the tables and the frame")

    def _is_public(self, base: Polynomial) -> bool:
        """Whether it comes from the stack pointer alone, which may have been aligned."""
        origins = (self._on.origins.get(name) for name in base.variables - self._top.variables)
        return all(isinstance(it, Split) and it.value.variables == self._top.variables for it in origins)

    def _in_frame(self, base: Polynomial, offset: int, end: Polynomial) -> bool:
        return interval((base - end).terms, self._on.ranges)[1] + offset + PIECE_BYTES <= 0

    def _store(self, at: Address, pieces: Sequence[Piece]) -> None:
        base, offsets = self._locate(at)
        self._move_on(at, base + offsets[0])
        if (region := self._regions.get(base)) and region.writable and offsets[0] >= 0 and offsets[-1] < region.size:
            region.cells.update(zip(offsets, pieces, strict=True))
        elif self._is_public(base) and offsets[0] >= self._floor(base) and self._in_frame(base, offsets[-1], self._top):
            for other in self._stack.keys() - {base}:  # how far apart an aligned frame is from the rest is not known
                cells = self._stack[other].items()
                self._stack[other] = {offset: piece for offset, piece in cells if other == self._top and offset >= 0}
            self._stack.setdefault(base, {}).update(zip(offsets, pieces, strict=True))
        else:
            raise ProofError("this writes outside the results and the frame")
