"""What one instruction does to the known registers, and to the words that were saved in memory."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from sikem4.analysis.stack.values import RETURN_ADDRESS, Unknown, Value
from sikem4.cores.m4.instructions import canonical_register
from sikem4.emu.decode import Decoded

Known = Mapping[str | Value, Value]  # by register, or by address

SCRATCH = ("r0", "r1", "r2", "r3", "r12", "lr", *(f"s{n}" for n in range(16)))
_FPU = tuple(f"s{n}" for n in range(32))
_ADDRESS = re.compile(r"(?P<data>.*), \[(?P<base>\w+)(, (?P<offset>[^]]+))?\](?P<before>!)?(, (?P<after>#\S+))?")
_LIST = re.compile(r"((?P<base>\w+)(?P<moves>!)?, )?\{(?P<data>.*)\}")
_NARROW = {"uxtb": 0xFF, "ldrb": 0xFF, "uxth": 0xFFFF, "ldrh": 0xFFFF}
_PARTS_OF_WORDS = ("ldrb", "ldrh", "ldrsb", "ldrsh", "strb", "strh")


def operands_of(text: str) -> list[str]:
    return [canonical_register(operand) for operand in text.split(", ")]


def written(name: str, step: Decoded) -> tuple[str, ...]:
    """The registers that `step` may change. `name` is its mnemonic without a condition or a width."""
    if step.is_call:
        return SCRATCH
    if not name.startswith("v") or name.startswith(("vst", "vpush", "vcmp")):
        return tuple(step.record.writes)
    first, *others = operands_of(step.operands)
    if name == "vmov" and first in step.record.writes:
        return tuple(step.record.writes)
    return (*step.record.writes, *([first] if first in _FPU and len(others) < 3 else _FPU))


def execute(name: str, step: Decoded, before: Known, literal: Callable[[int], int]) -> Known:
    """Return what is known after `step`. A store through an unknown pointer is taken to miss the saved words."""
    lost = written(name, step)
    # In a loop, the unknown that this instruction made last time is another number than the one that it makes now.
    after = {
        place: value for place, value in before.items() if place not in lost and not value.depends_on(step.address)
    }
    if step.is_call:
        return after
    if access := _LIST.fullmatch(step.operands):
        _transfer_list(name, step, access, before, after)
    elif access := _ADDRESS.fullmatch(step.operands):
        _transfer_one(name, step, access, before, after, literal)
    elif step.operands and (result := _compute(name, step, before)):
        after[operands_of(step.operands)[0]] = result
    return after


def _transfer_list(
    name: str, step: Decoded, access: re.Match[str], before: Known, after: dict[str | Value, Value]
) -> None:
    base = canonical_register(access["base"] or "sp")
    if base in before:
        descends = name.endswith(("push", "db"))
        end = before[base] + Value(4 * step.record.words * (-1 if descends else 1))
        if access["moves"] or not access["base"]:
            after[base] = end
        _move_words(name, step, access["data"], end if descends else before[base], before, after)


def _transfer_one(
    name: str,
    step: Decoded,
    access: re.Match[str],
    before: Known,
    after: dict[str | Value, Value],
    literal: Callable[[int], int],
) -> None:
    base, offset = canonical_register(access["base"]), _value(access["offset"] or "#0", before)
    register = operands_of(access["data"])[0]
    if name in _NARROW:
        after[register] = Value.of(Unknown(step.address, _NARROW[name]))
    if base == "pc" and name == "ldr" and offset:
        after[register] = Value.word(literal((step.address + 4 & ~3) + offset.constant))
    elif base in before and offset:
        address = before[base] + offset
        if access["before"] or access["after"]:
            after[base] = address + Value(int((access["after"] or "#0")[1:], 0))
        _move_words(name, step, access["data"], address, before, after)


def _move_words(
    name: str, step: Decoded, registers: str, address: Value, before: Known, after: dict[str | Value, Value]
) -> None:
    """Only return addresses and pointers into the stack are followed through memory, since only they restore SP."""
    if address.depth is None and address.bits is None:
        return
    slots = [replace(address, constant=address.constant + 4 * index) for index in range(step.record.words)]
    pairs = zip(operands_of(registers), slots, strict=False) if name not in _PARTS_OF_WORDS else ()
    if name.removeprefix("v").startswith(("ld", "pop")):
        after.update((register, before[slot]) for register, slot in pairs if slot in before)
        return
    for slot in slots:
        after.pop(slot, None)
    for register, slot in pairs:
        if (value := before.get(register)) and (value == RETURN_ADDRESS or value.depth is not None):
            after[slot] = value


def _value(operand: str, known: Known) -> Value | None:
    if re.fullmatch(r"#-?(0x[0-9a-f]+|\d+)", operand):
        return Value.word(int(operand[1:], 0))
    value = known.get(canonical_register(operand))
    return None if value is None or value.shifted_right else value


def _compute(name: str, step: Decoded, known: Known) -> Value | None:
    operands = operands_of(step.operands)
    name = name.removesuffix("s").removesuffix("w")
    shift = re.fullmatch(r"lsl #(\w+)", operands[-1])
    if shift:
        operands.pop()
    if name in _NARROW:
        return Value.of(Unknown(step.address, _NARROW[name]))
    if len(operands) < 2 or " " in operands[-1] or (b := _value(operands[-1], known)) is None:
        return None
    b *= 1 << int(shift[1], 0) if shift else 1
    a, bits = _value(operands[-2], known), b.bits
    match name:
        case "mov" | "vmov" if len(operands) == 2:
            return b
        case "mvn":
            return Value(-1) - b
        case "movt" if a and a.bits is not None and bits is not None:
            return Value.word(bits << 16 | a.bits & 0xFFFF)
        case "add" if a:
            return a + b
        case "sub" if a:
            return a - b
        case "and" if bits is not None:
            return a.masked(bits, step.address) if a else Value.of(Unknown(step.address, bits))
        case "and" if a and a.bits is not None:
            return b.masked(a.bits, step.address)
        case "bic" if a and bits is not None:
            return a.masked(~bits % 2**32, step.address)
        case "bfc" if a and bits is not None and (whole := _value(operands[0], known)):
            return whole.masked(~(2**bits - 1 << a.constant) % 2**32, step.address)
        case "lsr" if a and bits is not None and 0 < bits < 32:
            return replace(a, shifted_right=bits)
        case "lsl" if bits is not None and bits < 32 and (source := known.get(operands[-2])):
            if source.shifted_right == bits:
                return replace(source, shifted_right=0).masked(-(2**bits) % 2**32, step.address)
            return a * 2**bits if a else None
    return None
