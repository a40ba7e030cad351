"""After each API call, neither RAM nor a register holds a scalar, the message or the shared j-invariant."""

import re

import pytest

from sikem4.catalog import IMPLEMENTATIONS
from sikem4.gen.outputs.implementations import layout
from sikem4.harness import BuildOptions, find_implementation
from sikem4.harness.direct import Kem, stream
from sikem4.model import kem as model
from sikem4.model import sidh
from sikem4.model.parameters import SETS

from ..kem.selection import LABELS, ONE_OF_EACH_DESIGN
from ..verify import small_schemes

# A scalar that was recoded into one signed digit a byte.
DIGITS = re.compile(rb"(?:\x00{0,3}[\x01\xff]){20,}")


def forms_of_j(field, j):
    """Each half, plain and in Montgomery form, as one integer and as digits, both reduced and not."""
    (element,) = sidh.decode(field.field, j)
    integers = [value for half in (element.re, element.im) for value in (half, field.montgomery(half))]
    numbers = [(value, field.p) for value in integers]
    for value in integers:
        numbers += zip(field.split(value), (digit.of_p for digit in field.digits), strict=True)
    return b"".join(
        (number + k * limit).to_bytes(4 * field.words, "little") for number, limit in numbers for k in (0, 1)
    )


def leftovers(kem, secrets):
    """Name each secret of which any four bytes in a row are in a register, or in RAM outside the arguments."""
    places = {name: value.to_bytes(4, "little") for name, value in kem.routines.registers().items()}
    for start, contents in kem.routines.ram().items():
        ram = bytearray(contents)
        for buffer in kem.buffers.values():
            if start <= buffer.start < start + len(ram):
                ram[buffer.start - start : buffer.stop - start] = bytes(len(buffer))
        places["RAM"] = places.get("RAM", b"") + ram

    found = set()
    for place, contents in places.items():
        for name, secret in secrets.items():
            pieces = (secret[i : i + 4] for i in range(len(secret) - 3))
            if any(piece in contents for piece in pieces if 0 not in piece):
                found.add(f"{name} in {place}")
        if any({0, 1} <= set(run) and run.count(1) > 5 for run in DIGITS.findall(contents)):
            found.add(f"digits in {place}")
    return found


def leftovers_of_each_call(implementation, options):
    kem, parameters = Kem(implementation, options), SETS[implementation.scheme]
    size, field = parameters.message_bytes, layout(parameters, IMPLEMENTATIONS[implementation.name])

    _, pk, sk = kem.keypair(stream("keypair"))
    long_term = {"rejection string": sk[:size], "scalar": sk[size : -len(pk)]}
    found = {"keypair": leftovers(kem, long_term)}

    message = stream("message", size)
    scalar = model.ephemeral_secret(parameters, message, pk)
    j = sidh.agree(parameters, parameters.a, scalar, pk)
    ephemeral = {"message": message, "ephemeral scalar": scalar, "j": forms_of_j(field, j)}
    _, ct, _ = kem.encaps(pk, message)
    assert ct[len(pk) :] == model.apply_pad(message, j), "these are not the secrets that the code used"
    found["encaps"] = leftovers(kem, ephemeral)

    kem.decaps(ct, sk)
    found["decaps"] = leftovers(kem, long_term | ephemeral)
    kem.decaps(ct[:-1] + bytes([ct[-1] ^ 1]), sk)
    found["rejection"] = leftovers(kem, long_term | ephemeral)
    return {operation: places for operation, places in found.items() if places}


def case(label, *marks, **options):
    return pytest.param(label, BuildOptions(**options), marks=marks, id="-".join([label, *map(str, options.values())]))


@pytest.mark.parametrize(
    ("label", "options"),
    [
        *(case(label) if label in ONE_OF_EACH_DESIGN else case(label, pytest.mark.full) for label in LABELS),
        case("sikep434/m4fspeed", pytest.mark.full, opt="size"),
        case("sikep434/m4fspeed", pytest.mark.full, lto=True),
    ],
)
def test_no_secret_outlives_a_call(label, options):
    assert leftovers_of_each_call(find_implementation(label), options) == {}


@pytest.mark.parametrize(
    ("planted", "expected"),
    [
        ("", set()),
        ("volatile uint8_t copy[16]; for (int i = 0; i < 16; i++) copy[i] = sk[i];", {"key in RAM"}),
        ('__asm__ volatile("vldr s15, [%0]" :: "r"(sk) : "s15", "memory");', {"key in s15"}),
        ("volatile int8_t d[64]; for (int i = 0; i < 64; i++) d[i] = i % 3 - 1;", {"digits in RAM"}),
    ],
    ids=["nothing", "stack", "register", "digits"],
)
def test_the_search_finds_what_is_planted(installed, planted, expected):
    kem = Kem(installed(small_schemes.kem(keypair=planted)), BuildOptions())
    _, pk, sk = kem.keypair(stream("keypair"))
    assert leftovers(kem, {"key": sk.removesuffix(pk)}) == expected
