"""Set-ups in a reader's words."""

from dataclasses import replace

import pytest

from sikem4.report import conditions
from sikem4.report.results import Origin

DEBIAN = "arm-none-eabi-gcc (15:12.2.rel1-1) 12.2.1 20221205"
USUAL = Origin("sikem4", "emulated Discovery", 24, "modelled", f"{DEBIAN} + cycle model 2", "-O3", "sikem4")


@pytest.mark.parametrize(
    ("line", "name"),
    [
        (DEBIAN, "GCC 12.2.1"),
        ("arm-none-eabi-gcc (Arm GNU Toolchain 13.2.rel1 (Build arm-13.7)) 13.2.1 20231009", "GCC 13.2.1"),
        ("cc (Debian 12.2.0-14+deb12u1) 12.2.0", "GCC 12.2.0"),
        ("Debian clang version 14.0.6 + cycle model 2", "Clang 14.0.6"),
        ("IAR 9.40", "IAR 9.40"),
    ],
)
def test_a_compiler_has_a_short_name(line, name):
    assert conditions.compiler_name(replace(USUAL, compiler=line)) == name


def test_one_set_up_in_full():
    assert conditions.describe(USUAL) == (
        "modelled cycles; emulated Discovery, 24 MHz; GCC 12.2.1; -O3; sikem4's hashes; cycle model 2"
    )
    assert conditions.differences([USUAL]) == {USUAL: ""}


@pytest.mark.parametrize(
    ("change", "names"),
    [
        ({"flags": "-Os"}, ["-O3", "-Os"]),
        ({"clock_mhz": 168}, ["24 MHz", "168 MHz"]),
        ({"board": "Mine", "clock_mhz": 20, "timing": "measured"}, ["emulated Discovery", "Mine"]),
        ({"common_library": "pqm4 0123"}, ["sikem4's hashes", "pqm4's hashes"]),
        ({"compiler": "gcc 13.2.1 + cycle model 2"}, ["GCC 12.2.1", "GCC 13.2.1"]),
        ({"compiler": f"{DEBIAN} + cycle model 1"}, ["cycle model 2", "cycle model 1"]),
        ({"compiler": "gcc (Arm) 12.2.1 + cycle model 2"}, [DEBIAN, "gcc (Arm) 12.2.1"]),
    ],
)
def test_names_say_what_differs_and_no_more(change, names):
    assert list(conditions.differences([USUAL, replace(USUAL, **change)]).values()) == names


def test_the_notes_leave_nothing_unsaid():
    assert conditions.setup_notes([USUAL, replace(USUAL, clock_mhz=168, flags="-Os")]) == [
        "Set-up: modelled cycles; emulated Discovery; GCC 12.2.1; sikem4's hashes; cycle model 2.",
        "Set-up, 24 MHz: -O3.",
        "Set-up, 168 MHz: -Os.",
    ]
