"""The two checks for CI: against earlier results, and against ceilings."""

import json
import re

import pytest

FIGURES = {"speed": (1000, 2000, 3000), "stack": (100, 200, 300), "size": (900, 100, 0, 1000)}
CEILINGS = "scheme,implementation,keygen_cycles,decaps_stack,flash_bytes\ntoy,m4,1000,300,1000\n"


@pytest.fixture(params=["folder", "csv", "json", "own-csv", "unsuffixed"])
def earlier(request, store, run, tmp_path):
    store("toy/m4", folder="old", **FIGURES)
    (tmp_path / "old.csv").write_text(run("convert", "csv", "--results", "old"))
    for suffix, form in (("json", "json"), ("unsuffixed", "json"), ("own-csv", "csv")):
        (tmp_path / f"old.{suffix}").write_text(run("compare", "--format", form, "--results", "old"))
    return "compare", "--baseline", "old" if request.param == "folder" else f"old.{request.param}"


def test_unchanged_results_pass(earlier, store, run):
    store("toy/m4", **FIGURES)
    assert run(*earlier, "--threshold", "0") == "0 of 7 figures changed; 0 grew by more than 0%.\n"
    assert run(*earlier, "--format", "latex") == "0 of 7 figures changed; 0 grew by more than 1\\%.\\par\n"


def test_the_threshold_is_exact(earlier, store, run):
    store("toy/m4", **FIGURES | {"speed": (1010, 1000, 3000)}, compiler="gcc 13")
    output = run(*earlier)
    assert re.search(r"keygen_cycles +1,000 +1,010 +\+1\.00% +tolerated", output)
    assert re.search(r"encaps_cycles +2,000 +1,000 +-50\.00% +better", output)
    assert re.search("The baseline has modelled cycles.*gcc 12.2", output)
    assert "REGRESSED" in run(*earlier, "--threshold", "0.99%", status=1)


@pytest.mark.parametrize("growth", [{"stack": (100, 200, 304)}, {"size": (900, 111, 0, 1011)}])
def test_stack_and_flash_count_too(earlier, store, run, growth):
    store("toy/m4", **FIGURES | growth)
    rows = json.loads(run(*earlier, "--format", "json", status=1))["results"]
    assert sorted(row["verdict"] for row in rows) == ["REGRESSED", *["same"] * 6]


@pytest.mark.parametrize("other", [{"flags": "-Os"}, {"platform": "stm32f4discovery", "cycles": "measured"}])
def test_comparing_nothing_fails(earlier, store, run, other):
    store("toy/m4", **FIGURES, **other)
    assert "nothing was compared" in run(*earlier, status=1)


def test_what_came_and_went_is_listed(earlier, store, run):
    store("toy/m4", stack=FIGURES["stack"], size=FIGURES["size"])
    store("toy/ref", **FIGURES)
    output = run(*earlier)
    assert "Only in the baseline: keygen_cycles, encaps_cycles, decaps_cycles of toy/m4" in output
    assert "Not in the baseline: toy/ref" in output


@pytest.mark.parametrize("text", ["", "[]", '{"format": 2}', '{"format": 1, "results": [{"source": "sikem4"}]}'])
def test_other_json_is_refused(store, run, tmp_path, text):
    store("toy/m4", **FIGURES)
    (tmp_path / "old.json").write_text(text)
    assert "is not the output of" in run("compare", "--baseline", "old.json", status=1)


@pytest.fixture
def ceilings(run, tmp_path):
    def check(text, *options, status=0):
        (tmp_path / "ceilings.csv").write_text(text)
        return run("ceilings", "ceilings.csv", *options, status=status)

    return check


def test_results_at_their_ceilings_pass_and_other_builds_are_not_held_to_them(store, ceilings):
    store("toy/m4", **FIGURES)
    for other in ({"flags": "-Os"}, {"flags": "-O3 -flto"}, {"clock_mhz": 168}):
        store("toy/m4", speed=(9999, 9999, 9999), **other)
    assert "3 figures checked: 0 exceeded" in ceilings(CEILINGS, "--complete")


@pytest.mark.parametrize(
    ("excess", "figure"),
    [
        ({"speed": (1001, 1, 1)}, "keygen_cycles"),
        ({"stack": (1, 1, 301)}, "decaps_stack"),
        ({"size": (901, 100, 0, 1001)}, "flash_bytes"),
    ],
)
def test_one_run_over_by_one_fails(store, ceilings, excess, figure):
    store("toy/m4", **FIGURES)
    store("toy/m4", **excess)
    assert re.findall(r"toy/m4 +(\w+).*EXCEEDED", ceilings(CEILINGS, status=1)) == [figure]


def test_ceilings_without_results(store, ceilings):
    store("toy/m4", speed=FIGURES["speed"])
    assert "No result for toy/m4: decaps_stack, flash_bytes" in ceilings(CEILINGS)
    assert "2 ceilings had no result" in ceilings(CEILINGS, "--complete", status=1)
    assert "no stored result" in ceilings(CEILINGS.replace("toy", "other"), status=1)


def test_a_misspelt_head_does_not_lift_a_ceiling(store, ceilings):
    store("toy/m4", **FIGURES)
    assert "line 1: unknown column 'flash'" in ceilings(CEILINGS.replace("flash_bytes", "flash"), status=1)
