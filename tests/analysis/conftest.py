import pytest

from sikem4.emu import Routines, link

from ..verify.small_schemes import command, installed  # noqa: F401


@pytest.fixture
def compiled(tmp_path):
    """Loads one C or assembly source into the emulator."""

    def load(text, ending="c", flags=()):
        source = tmp_path / f"sample.{ending}"
        source.write_text(text)
        return Routines(link([source], tmp_path / "sample.elf", flags))

    return load


@pytest.fixture
def assembled(compiled):
    """Loads functions that are given as name=instructions."""

    def load(**functions):
        bodies = (f".balign 4; .type {name}, %function; {name}: {code}" for name, code in functions.items())
        return compiled("\n".join((".syntax unified; .thumb; .text", *bodies, "")), "S")

    return load
