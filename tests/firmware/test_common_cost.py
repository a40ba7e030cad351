"""The common library costs what its page says. The cycles are modelled, so they are the same on every machine."""

import re

import pytest

from sikem4.workspace import sources

PAGE = (sources() / "docs" / "pqm4.md").read_text()
ROWS = re.findall(r"^\| `(\w+)\((.*)\)` \| ([\d,]+) \| ([\d,]+) \|", PAGE, re.MULTILINE)


def test_the_page_has_its_table():
    assert len(ROWS) == 16


@pytest.mark.parametrize(("name", "arguments", "ours", "pqm4s"), ROWS)
def test_cost_is_as_stated_and_within_five_percent_of_pqm4s(emulator, name, arguments, ours, pqm4s):
    emulator.release()
    values = [int(text) if text.isdigit() else emulator.alloc(1024) for text in arguments.split(", ")]
    cycles = emulator.call(name, *values).cycles
    assert cycles == pytest.approx(int(ours.replace(",", "")), rel=0.02), "another gcc may differ a little"
    assert cycles <= 1.05 * int(pqm4s.replace(",", ""))
