"""The public Python API is what the manual shows, and stays where earlier manuals showed it."""

import re

from sikem4 import api, emu
from sikem4.catalog import boards
from sikem4.workspace import sources


def test_each_name_is_in_the_manual_and_in_its_released_place():
    section = (sources() / "docs/analysis.md").read_text().partition("## From Python")[2]
    for name in api.__all__:
        assert re.search(rf"\b{name}\b", section), name
        assert getattr(api, name) is getattr(boards if name.isupper() else emu, name)
