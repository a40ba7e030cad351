"""m4fspeed at 168 MHz, with its kernels in SRAM. The cycles are modelled, so they are the same on every machine."""

import re

import pytest

from sikem4.catalog import SET_NAMES
from sikem4.harness import Implementation
from sikem4.workspace import sources

FLOOR = 1.08


def slowdowns(payload, scheme, **variables):
    kem = Implementation.at(sources() / "crypto_kem" / scheme / "m4fspeed")
    texts = [payload(kem, "speed"), payload(kem, "speed", clock_mhz=168, variables=tuple(variables.items()))]
    assert all("OK KEYS" in text for text in texts)
    slow, fast = (map(int, re.findall(r"cycles:\n(\d+)", text)) for text in texts)
    return [at_168 / at_24 for at_24, at_168 in zip(slow, fast, strict=True)]


@pytest.mark.full  # the guard on the committed figures holds every set to its exact cycles at both clocks
@pytest.mark.parametrize("scheme", SET_NAMES)
def test_the_fast_clock_costs_few_more_cycles(payload, scheme):
    assert 1 <= max(slowdowns(payload, scheme)) <= FLOOR


@pytest.mark.full
def test_kernels_in_flash_miss_that_floor(payload):
    assert min(slowdowns(payload, "sikep434", RAM_CODE="0")) > FLOOR


@pytest.mark.full
def test_the_largest_sets_kernels_fit(make, tmp_path):
    folder = "IMPLEMENTATION_PATH=crypto_kem/sikep751/m4fspeed"
    make(folder, "BENCH_CLOCK=168", f"BUILD={tmp_path}", "elf/crypto_kem_sikep751_m4fspeed_speed.elf")
    assert "ram-code=1" in make(folder, "BENCH_CLOCK=168", "print-config").stdout
    assert "ram-code=0" in make(folder, "print-config").stdout
    assert "no layout" in make(folder, "PLATFORM=nucleo-l4r5zi", "RAM_CODE=1", "libs", fails=True).stderr
