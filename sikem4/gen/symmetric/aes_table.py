"""AES for public inputs: one table of 1 KiB holds SubBytes and MixColumns, and rotations serve the other rows."""

from collections.abc import Sequence

from sikem4.gen.c_text import c_file, rows
from sikem4.gen.isa.armv7m.asm import Asm, Routine, source_file

GENERATOR = "gen/symmetric/aes_table.py"
MOST_ROUNDS = 14
COLUMNS = ROWS = range(4)

A, B, BYTES = ([f"{role}_{n}" for n in COLUMNS] for role in ("a", "b", "byte"))
ALIASES = dict(zip(("table", "keys", *BYTES, *A, *B), (*(f"r{n}" for n in range(13)), "lr"), strict=True))


def double(byte: int) -> int:
    return byte << 1 ^ (byte >> 7) * 0x11B


def s_box() -> list[int]:
    """FIPS 197, section 5.1.1. The inverse of 3^n is 3^(255 - n)."""
    powers = [1]
    while len(powers) < 255:
        powers.append(powers[-1] ^ double(powers[-1]))
    inverses = {0: 0} | {power: powers[-n] for n, power in enumerate(powers)}
    spread = [x ^ x << 1 ^ x << 2 ^ x << 3 ^ x << 4 for x in map(inverses.__getitem__, range(256))]
    return [x & 0xFF ^ x >> 8 ^ 0x63 for x in spread]


def table() -> str:
    words = [int.from_bytes(bytes([double(s), s, s, double(s) ^ s]), "little") for s in s_box()]
    return c_file(
        GENERATOR,
        "The column (2s, s, s, 3s) for each output s of the S-box, with row 0 in the lowest byte.\n"
        "It is not const, so that it lies in RAM: loads from flash would hold up the fetching of instructions.",
        '#include "aes/table.h"',
        "uint32_t aes_table[256] = {\n" + rows([f"0x{word:08x}" for word in words]) + "};",
    )


def emit_round(asm: Asm, new: Sequence[str], old: Sequence[str], number: int, *, is_last: bool = False) -> None:
    """new = a round of old. `keys` points to the last round key, and `number` counts back from it."""
    for column in COLUMNS:
        for row in ROWS:
            asm.op("ubfx", BYTES[row], old[(column + row) % 4], f"#{8 * row}", "#8")
        asm.op("ldr", new[column], f"[keys, #{4 * column - 16 * number}]")
        for byte in BYTES:
            asm.op("ldrb" if is_last else "ldr", byte, f"[table, {byte}, lsl #2]")
        for row in ROWS:
            asm.op("eor", new[column], new[column], BYTES[row], *[f"ror #{32 - 8 * row}"] * (row > 0))


def encrypt() -> Routine:
    asm = Asm()
    for alias, register in ALIASES.items():
        asm.directive(alias, f".req {register}")
    asm.op("push", "{r0, r4-r11, lr}")
    asm.note("a = the input + the first round key")
    for column in COLUMNS:
        asm.op("ldr", A[column], f"[r1, #4*{column}]")
        asm.op("ldr", B[column], f"[r2, #4*{column}]")
    for column in COLUMNS:
        asm.op("eor", A[column], A[column], B[column])
    asm.op("add", "keys", "r2", "r3", "lsl #4")
    asm.op("movw", "table", "#:lower16:aes_table")
    asm.op("movt", "table", "#:upper16:aes_table")
    asm.op("cmp", "r3", "#12")
    asm.op("blo.w", ".Lrounds_10")
    asm.op("beq.w", ".Lrounds_12")
    for left in range(MOST_ROUNDS, 1, -1):
        if left in (10, 12):
            asm.label(f".Lrounds_{left}")
        asm.note(f"{left} rounds are left")
        emit_round(asm, *((A, B) if left % 2 else (B, A)), left - 1)
    asm.note("the last round takes only the S-box, which is byte 1 of each entry")
    asm.op("add", "table", "table", "#1")
    emit_round(asm, A, B, 0, is_last=True)
    asm.op("ldr", "r0", "[sp]", "#4")
    for column in COLUMNS:
        asm.op("str", A[column], f"[r0, #4*{column}]")
    asm.op("pop", "{r4-r11, pc}")
    contract = [
        "aes_table_encrypt(output, input, keys, rounds): one block, in 10, 12 or 14 rounds. 40 bytes of stack.",
        "The blocks need no alignment, and may be the same. Addresses depend on the key and the input.",
    ]
    return Routine("aes_table_encrypt", contract, asm.lines)


def files() -> dict[str, str]:
    return {"common/aes/table_rounds.S": source_file(GENERATOR, [encrypt()]), "common/aes/table_entries.c": table()}
