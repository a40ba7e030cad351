"""The boards' randombytes, on an emulated generator that is sound and on ones that fail."""

import random
from itertools import chain, count, repeat

import pytest

from sikem4.emu import run_image
from sikem4.emu.peripherals import Rng
from sikem4.harness import BuildOptions, build

from ..conftest import TOY

READY, CLOCK_ERROR, SEED_ERROR = 0x01, 0x22, 0x44
FAILED = ["ERROR the random number generator has failed", "failed"]
DRAW = """
    uint8_t drawn[10];
    const int status = randombytes(drawn, sizeof drawn);
    status ? hal_send_str("failed") : send_hex_line(drawn, sizeof drawn);
    frame_end(0);
"""


@pytest.fixture(params=["stm32f4discovery", "nucleo-l4r5zi"])
def draw(request, altered_toy, monkeypatch):
    """draw(words, statuses) gives the lines that a draw of ten bytes prints, with these values in DR and SR."""
    anchor = next(line for line in (TOY / "kem.c").read_text().splitlines() if "randombytes(" in line)
    kem = altered_toy("draws/ref", anchor, DRAW + anchor)
    (kem.folder / "kem.c").write_text('#include "serial.h"\n' + (kem.folder / "kem.c").read_text())
    options = BuildOptions(platform=request.param)
    image, honest = build(kem, options, ["stack"]).bin("stack"), Rng.read

    def run(words=None, statuses=None):
        faulty = {Rng.DR: words, Rng.SR: statuses}
        monkeypatch.setattr(Rng, "read", lambda rng, at: next(faulty[at]) if faulty.get(at) else honest(rng, at))
        return run_image(image, board=options.board).serial.decode().partition("=\n")[2].partition("\n#")[0].split("\n")

    return run


def as_line(words):
    return b"".join(word.to_bytes(4, "little") for word in words)[:10].hex()


def test_the_first_word_is_dropped_and_a_fault_is_mended_or_reported(draw):
    stream = random.Random(0)
    assert draw() == [as_line(stream.getrandbits(32) for _ in range(3))]
    assert draw(count(1)) == [as_line([2, 3, 4])]

    # A restart drops twelve words, and then the first again.
    assert draw(chain([1, 2, 3, 3], count(100))) == [as_line([2, 113, 114])]
    assert draw(chain([1, 2, 3, 0], count(100))) == [as_line([2, 113, 114])]
    assert draw(count(1), chain([READY] * 3, [READY | SEED_ERROR], repeat(READY))) == [as_line([2, 17, 18])]

    assert draw(repeat(7)) == FAILED
    assert draw(chain([1, 2, 3], repeat(0))) == FAILED
    for status in (0, READY | CLOCK_ERROR, READY | SEED_ERROR):
        assert draw(statuses=repeat(status)) == FAILED
