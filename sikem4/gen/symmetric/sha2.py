"""The compression functions of SHA-256 and SHA-512 (FIPS 180-4) for the Cortex-M4.

Each first expands the block into all of W on the stack, and then runs the rounds. The letters a to h change places
by name, so nothing moves. A word is a list of registers: one for SHA-256, and low then high for SHA-512.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sympy import integer_nthroot, primerange

from sikem4.gen.c_text import c_file, rows
from sikem4.gen.isa.armv7m.asm import Asm, Routine, source_file

GENERATOR = "gen/symmetric/sha2.py"
PRIMES = list(primerange(410))  # the first 80
W_POINTER, K_POINTER = "r12", "lr"

Word = Sequence[str]
Counts = tuple[int, int, int]


class Shape(NamedTuple):
    """Section 4.1. The small sigmas' third count is a shift."""

    name: str
    halves: int
    rounds: int
    big_sigma: tuple[Counts, Counts]
    small_sigma: tuple[Counts, Counts]
    letter_bytes: int  # of the frame, below W

    @property
    def size(self) -> int:
        return 4 * self.halves

    @property
    def frame_bytes(self) -> int:
        return self.letter_bytes + self.size * self.rounds

    def words(self, count: int) -> list[Word]:
        return [[f"r{n * self.halves + half}" for half in range(self.halves)] for n in range(count)]


SHA256 = Shape("sha256", 1, 64, ((2, 13, 22), (6, 11, 25)), ((7, 18, 3), (17, 19, 10)), 0)
SHA512 = Shape("sha512", 2, 80, ((28, 34, 39), (14, 18, 41)), ((1, 8, 7), (19, 61, 6)), 64)


def move(asm: Asm, mnemonic: str, word: Word, base: str, offset: int, note: str = "") -> None:
    for half, register in enumerate(word):
        asm.op(mnemonic, register, f"[{base}, #{offset + 4 * half}]", note="" if half else note)


def move_big_endian(asm: Asm, mnemonic: str, word: Word, base: str, offset: int) -> None:
    """The caller reverses the bytes of each half."""
    move(asm, mnemonic, word[::-1], base, offset)


def reverse_bytes(asm: Asm, *words: Word) -> None:
    for register in (register for word in words for register in word):
        asm.op("rev.w", register, register)


def add(asm: Asm, result: Word, x: Word, y: Word, note: str = "") -> None:
    for half, mnemonic in enumerate(["add"] if len(x) == 1 else ["adds", "adc"]):
        asm.op(mnemonic, result[half], x[half], y[half], note="" if half else note)


def bitwise(asm: Asm, mnemonic: str, x: Word, y: Word) -> None:
    for left, right in zip(x, y, strict=True):
        asm.op(mnemonic, left, left, right)


def sigma(asm: Asm, result: Word, x: Word, counts: Counts, spare: str, *, shifts: bool = False) -> None:
    """result = the sum of three rotations of x, or with `shifts` of two and a shift."""
    if len(x) == 1:
        asm.op("mov", result[0], x[0], f"ror #{counts[0]}")
        asm.op("eor", result[0], result[0], x[0], f"ror #{counts[1]}")
        asm.op("eor", result[0], result[0], x[0], f"{'lsr' if shifts else 'ror'} #{counts[2]}")
        return
    # A 64-bit rotation is one of each half, and a correction that is the same for both.
    asm.op("eor", result[0], *x)
    asm.op("mov", spare, result[0], f"lsl #{-counts[0] % 32}")
    for count in counts[1:]:
        asm.op("eor", spare, spare, result[0], f"lsl #{-count % 32}")
    for half, register in enumerate(result):
        first, *others = ((x[(half + count // 32) % 2], count % 32) for count in counts)
        for index, (source, count) in enumerate(others):
            asm.op("eor", register, register if index else first[0], source, f"ror #{(count - first[1]) % 32}")
        asm.op("eor", register, spare, register, f"ror #{first[1]}")
    if shifts:
        asm.op("eor", result[1], result[1], x[0], f"lsl #{32 - counts[2]}")


def emit_loop_end(asm: Asm, shape: Shape, words: int, label: str, spare: str) -> None:
    asm.op("add", W_POINTER, W_POINTER, f"#{shape.size}*{words}")
    asm.op("add", spare, "sp", f"#{shape.frame_bytes}")
    asm.op("cmp", W_POINTER, spare)
    asm.op("bne.w", label)


def emit_schedule(asm: Asm, shape: Shape) -> None:
    size, unrolled = shape.size, 8 // shape.halves
    w_16, w_15, w_2, w_1, t = shape.words(5)
    asm.note("W[0..15] = the block")
    asm.op("mov", W_POINTER, "r1")
    for first in range(0, 16, unrolled):
        batch = list(enumerate(shape.words(unrolled), first))
        for index, word in batch:
            move_big_endian(asm, "ldr", word, W_POINTER, size * index)
        reverse_bytes(asm, *(word for _, word in batch))
        for index, word in batch:
            move(asm, "str", word, "sp", shape.letter_bytes + size * index)
    for index, word in ((0, w_16), (14, w_2), (15, w_1)):
        move(asm, "ldr", word, "sp", shape.letter_bytes + size * index)
    asm.op("add", W_POINTER, "sp", f"#{shape.letter_bytes + size * 16}")
    asm.label(f".L{shape.name}_schedule")
    for step in range(unrolled):
        asm.note("W[t] = sigma1(W[t-2]) + W[t-7] + sigma0(W[t-15]) + W[t-16]")
        move(asm, "ldr", w_15, W_POINTER, size * (step - 15), "W[t-15]")
        move(asm, "ldr", t, W_POINTER, size * (step - 7), "W[t-7]")
        move(asm, "str", w_1, W_POINTER, size * (step - 1), "W[t-1], which is free after a load")
        add(asm, w_16, w_16, t)
        sigma(asm, t, w_15, shape.small_sigma[0], K_POINTER, shifts=True)
        add(asm, w_16, w_16, t)
        sigma(asm, t, w_2, shape.small_sigma[1], K_POINTER, shifts=True)
        add(asm, w_2, w_16, t, "W[t]")
        w_16, w_15, w_2, w_1 = w_15, w_16, w_1, w_2
    emit_loop_end(asm, shape, unrolled, f".L{shape.name}_schedule", t[0])
    move(asm, "str", w_1, W_POINTER, -size)


def emit_pointers(asm: Asm, shape: Shape) -> None:
    asm.op("movw", K_POINTER, f"#:lower16:{shape.name}_round_constants")
    asm.op("movt", K_POINTER, f"#:upper16:{shape.name}_round_constants")
    asm.op("add", W_POINTER, "sp", f"#{shape.letter_bytes}")
    asm.label(f".L{shape.name}_rounds")


def emit_rounds_end(asm: Asm, shape: Shape, unrolled: int, spare: str) -> None:
    asm.op("add", K_POINTER, K_POINTER, f"#{shape.size}*{unrolled}")
    emit_loop_end(asm, shape, unrolled, f".L{shape.name}_rounds", spare)


def emit_state_address(asm: Asm, shape: Shape) -> None:
    asm.op("ldr", K_POINTER, f"[sp, #{shape.frame_bytes}]", note="the state")


def emit_add_to_state(asm: Asm, shape: Shape, letters: dict[int, Word], spares: Sequence[Word]) -> None:
    """state[i] += letters[i]"""
    work = list(zip(letters.items(), spares, strict=True))
    for (index, _), spare in work:
        move_big_endian(asm, "ldr", spare, K_POINTER, shape.size * index)
    for (index, letter), spare in work:
        reverse_bytes(asm, spare)
        add(asm, spare, spare, letter)
        reverse_bytes(asm, spare)
        move_big_endian(asm, "str", spare, K_POINTER, shape.size * index)


def add_big_sigma_256(asm: Asm, total: str, x: str, counts: Counts, spare: str) -> None:
    """The addition does the first rotation."""
    asm.op("eor", spare, x, x, f"ror #{counts[1] - counts[0]}")
    asm.op("eor", spare, spare, x, f"ror #{counts[2] - counts[0]}")
    asm.op("add", total, total, spare, f"ror #{counts[0]}")


def emit_rounds_256(asm: Asm) -> None:
    """All eight letters stay in registers."""
    words = SHA256.words(12)
    *letters, b_xor_c, a_xor_b, t, u = (word[0] for word in words)
    emit_state_address(asm, SHA256)
    for index in range(8):
        move_big_endian(asm, "ldr", words[index], K_POINTER, 4 * index)
    reverse_bytes(asm, letters)
    asm.op("eor", b_xor_c, letters[1], letters[2])
    emit_pointers(asm, SHA256)
    for step in range(8):
        a, b, _, d, e, f, g, h = letters[-step:] + letters[:-step]
        asm.note(f"round 8i + {step}: h += K + W + Ch(e, f, g) + Sigma1(e); d += h; h += Maj(a, b, c) + Sigma0(a)")
        asm.op("ldr", t, f"[{K_POINTER}, #4*{step}]")
        asm.op("ldr", u, f"[{W_POINTER}, #4*{step}]")
        asm.op("add", h, h, t)
        asm.op("add", h, h, u)
        asm.op("eor", t, f, g)
        asm.op("and", t, t, e)
        asm.op("eor", t, t, g, note="Ch")
        asm.op("add", h, h, t)
        add_big_sigma_256(asm, h, e, SHA256.big_sigma[1], t)
        asm.op("add", d, d, h)
        asm.op("eor", a_xor_b, a, b, note="the next round's b ^ c")
        asm.op("and", t, a_xor_b, b_xor_c)
        asm.op("eor", t, t, b, note="Maj")
        asm.op("add", h, h, t)
        add_big_sigma_256(asm, h, a, SHA256.big_sigma[0], t)
        a_xor_b, b_xor_c = b_xor_c, a_xor_b
    emit_rounds_end(asm, SHA256, 8, t)
    asm.note("add the letters to the state")
    emit_state_address(asm, SHA256)
    for first in (0, 4):
        emit_add_to_state(asm, SHA256, {index: words[index] for index in range(first, first + 4)}, words[8:])


def slot(letter: str, step: int = 0) -> int:
    """Where SHA-512 keeps a letter in its frame: a ring of the last four values of a, then one for e."""
    ring, age = divmod("abcdefgh".index(letter), 4)
    return 8 * (4 * ring + (step - age) % 4)


def emit_rounds_512(asm: Asm) -> None:
    """a, b, e and f stay in registers. The new a and e take those of b and f."""
    a, b, e, f, t, u = words = SHA512.words(6)
    held = dict(zip("abef", words, strict=False))
    emit_state_address(asm, SHA512)
    for index, letter in enumerate("abcdefgh"):
        move_big_endian(asm, "ldr", held.get(letter, t), K_POINTER, 8 * index)
        reverse_bytes(asm, held.get(letter, t))
        move(asm, "str", held.get(letter, t), "sp", slot(letter), letter)
    emit_pointers(asm, SHA512)
    for step in range(4):
        asm.note(f"round 4i + {step}: T1 = Ch(e, f, g) + W[t] + h + K[t] + Sigma1(e)")
        move(asm, "ldr", t, "sp", slot("g", step), "g")
        move(asm, "ldr", u, W_POINTER, 8 * step, "W[t]")
        move(asm, "str", e, "sp", slot("e", step), "e")
        for mnemonic, operand in (("eor", t), ("and", e), ("eor", t)):
            bitwise(asm, mnemonic, f, operand)
        add(asm, f, f, u)
        move(asm, "ldr", t, "sp", slot("h", step), "h")
        move(asm, "ldr", u, K_POINTER, 8 * step, "K[t]")
        move(asm, "str", a, "sp", slot("a", step), "a")
        add(asm, f, f, t)
        add(asm, f, f, u)
        sigma(asm, t, e, SHA512.big_sigma[1], u[0])
        add(asm, f, f, t, "T1")
        asm.note("the new a = Maj(a, b, c) + T1 + Sigma0(a), and the new e = T1 + d")
        move(asm, "ldr", t, "sp", slot("c", step), "c")
        move(asm, "ldr", u, "sp", slot("d", step), "d")
        for mnemonic, x, y in (("eor", b, a), ("eor", t, a), ("and", b, t), ("eor", b, a)):
            bitwise(asm, mnemonic, x, y)
        add(asm, b, b, f)
        add(asm, f, f, u, "the new e")
        sigma(asm, t, a, SHA512.big_sigma[0], u[0])
        add(asm, b, b, t, "the new a")
        a, b, e, f = b, a, f, e
    emit_rounds_end(asm, SHA512, 4, t[0])
    asm.note("add the letters to the state")
    emit_state_address(asm, SHA512)
    for first, (x, y) in ((0, (a, b)), (4, (e, f))):
        emit_add_to_state(asm, SHA512, {first: x, first + 1: y}, (t, u))
        for index, word in ((first + 2, x), (first + 3, y)):
            move(asm, "ldr", word, "sp", slot("abcdefgh"[index]))
        emit_add_to_state(asm, SHA512, {first + 2: x, first + 3: y}, (t, u))


def compress(shape: Shape) -> Routine:
    asm = Asm()
    asm.op("push", "{r0, r4-r11, lr}")
    asm.op("sub", "sp", "sp", f"#{shape.frame_bytes}")
    emit_schedule(asm, shape)
    (emit_rounds_256 if shape is SHA256 else emit_rounds_512)(asm)
    asm.op("add", "sp", "sp", f"#{shape.frame_bytes + 4}")
    asm.op("pop", "{r4-r11, pc}")
    rings = "the last four values of a and of e, " * bool(shape.letter_bytes)
    contract = [
        f"{shape.name}_compress(state, block): adds one block to a big-endian state. Neither needs alignment.",
        f"Constant time. {shape.frame_bytes + 40} bytes of stack: {rings}W, and the state's address.",
    ]
    return Routine(f"{shape.name}_compress", contract, asm.lines)


def root_fractions(primes: Sequence[int], degree: int) -> list[int]:
    """The first 64 bits after the point. Sections 4.2 and 5.3 take every constant from these."""
    return [int(integer_nthroot(prime << 64 * degree, degree)[0]) % 2**64 for prime in primes]


def constants() -> str:
    def array(declaration: str, values: Sequence[int], size: int) -> str:
        return f"const {declaration}[{len(values)}] = {{\n{rows([f'0x{v:0{2 * size}x}' for v in values])}}};"

    def initial(name: str, words: Sequence[int], size: int) -> str:
        return array(f"uint8_t {name}_initial", b"".join(word.to_bytes(size, "big") for word in words), 1)

    k, roots = root_fractions(PRIMES, 3), root_fractions(PRIMES[:16], 2)
    return c_file(
        GENERATOR,
        "The fractional parts of the cube roots and the square roots of the first primes.",
        '#include "sha2/compress.h"',
        array("uint32_t sha256_round_constants", [word >> 32 for word in k[:64]], 4),
        array("uint64_t sha512_round_constants", k, 8),
        initial("sha224", [word % 2**32 for word in roots[8:]], 4),
        initial("sha256", [word >> 32 for word in roots[:8]], 4),
        initial("sha384", roots[8:], 8),
        initial("sha512", roots[:8], 8),
    )


def files() -> dict[str, str]:
    return {
        "common/sha2/compress.S": source_file(GENERATOR, [compress(SHA256), compress(SHA512)]),
        "common/sha2/constants.c": constants(),
    }
