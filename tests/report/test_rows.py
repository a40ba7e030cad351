"""A row is one version of the code under one set-up, whatever else lies in the folder."""

import json
import re
import shutil
from pathlib import Path

import pytest

from sikem4 import records
from sikem4.report.results import pool

RELEASED = Path(__file__).resolve().parents[1] / "fixtures/released"
CEILINGS = "scheme,implementation,keygen_cycles,keygen_stack\ntoy,m4,1000,100\n"
GOOD = {"speed": [(1000, 2000, 3000)], "stack": [(100, 200, 300)]}
NUCLEO = {"platform": "emulator-nucleo", "clock_mhz": 20}


@pytest.fixture
def shown(tmp_path):
    def rows(folder="benchmarks"):
        results = pool(records.history(tmp_path / folder))
        return [(each.label, each.cycles[0], each.stack[0], each.runs) for each in results]

    return rows


@pytest.fixture
def checks(bench, run, tmp_path):
    """Benches good code, and then runs both checks against those figures."""
    bench("toy/m4", **GOOD)
    (tmp_path / "ceilings.csv").write_text(CEILINGS)
    (tmp_path / "old.json").write_text(run("compare", "--format", "json"))
    commands = ("ceilings", "ceilings.csv"), ("compare", "--baseline", "old.json")
    return lambda status: [run(*command, status=status) for command in commands]


def test_the_version_asked_for_last_is_shown_with_none_of_anothers_figures(bench, shown):
    bench("toy/m4", **GOOD)
    bench("toy/m4", sources="slow", speed=[(5000, 1, 1)])
    assert shown() == [("toy/m4", 5000, None, 1)]
    bench("toy/m4", speed=[], stack=[])  # as --resume does when it finds all there
    assert shown() == [("toy/m4", 1000, 100, 1)]


@pytest.mark.parametrize("change", [{"scheme_flags": "-DFAST"}, {"harness": "newer"}])
def test_flags_and_our_own_code_make_a_version_too(bench, shown, change):
    bench("toy/m4", speed=[(1000, 1, 1)] * 5)
    bench("toy/m4", speed=[(900, 1, 1)], **change)
    assert shown() == [("toy/m4", 900, None, 1)]


def test_a_changed_image_of_the_same_sources_stands_alone(bench, shown):
    bench("toy/m4", stack=[(500, 1, 1)])
    bench("toy/m4", stack=[(400, 1, 1)], image="relinked")
    assert shown() == [("toy/m4", None, 400, None)]


def test_a_repeated_sample_counts_once_and_a_new_one_is_added(bench, shown):
    bench("toy/m4", speed=[(1000, 1, 1)] * 20)
    bench("toy/m4", speed=[(5, 1, 1)])
    assert shown() == [("toy/m4", 1000, None, 20)]
    bench("toy/m4", speed=[(4000, 1, 1)] * 10, stream="another seed")
    assert shown() == [("toy/m4", 2000, None, 30)]


def test_merged_folders_lose_nothing_and_count_nothing_twice(bench, shown, tmp_path):
    native = {"platform": "x86_64 on a PC", "clock_mhz": None, "cycles": "measured", "stream": None}
    bench("toy/m4", results="a", speed=[(1000, 1, 1)] * 2, **native)
    bench("toy/m4", results="b", speed=[(4000, 1, 1)], **native)
    for part in "ab":
        shutil.copytree(tmp_path / part, tmp_path / "benchmarks", dirs_exist_ok=True)
    for path in list(tmp_path.glob("benchmarks/*/*/*/*/*")):
        shutil.copy(path, f"{path} (copy)")
    assert shown() == [("toy/m4", 2000, None, 3)]


def test_two_folders_of_one_name_stay_two_unless_they_are_copies(bench, shown, run, tmp_path):
    bench("toy/m4", folder="~/work/theirs", speed=[(1000, 1, 1)])
    bench("toy/m4", folder="~/work/mine", speed=[(1000, 1, 1)])
    assert shown() == [("toy/m4", 1000, None, 1)]
    bench("toy/m4", folder="~/work/mine", sources="edited", speed=[(500, 1, 1)])
    assert shown() == [("toy/m4 (mine)", 500, None, 1), ("toy/m4 (theirs)", 1000, None, 1)]
    assert "toy (1 executions),m4 (mine),500," in run("convert", "csv")
    assert " 0.5000 " in run("compare", "toy/m4 (mine)", "--against", "toy/m4 (theirs)")
    assert "fits 'toy/m4 (mine)', 'toy/m4 (theirs)'" in run("compare", "toy", "--against", "toy/m4", status=1)


@pytest.mark.parametrize("saving", ["convert csv", "convert md", "compare --format csv", "compare --format json"])
def test_namesakes_are_each_compared_with_themselves(bench, run, tmp_path, saving):
    for index, (name, folder) in enumerate([("Toy/m4", "a"), ("toy/m4", "a"), ("two/m4", "a"), ("two/m4", "b")], 1):
        bench(name, folder=folder, sources=str(index), speed=[(1000 * index, 1, 1)])
    (tmp_path / "old").write_text(run(*saving.split()))
    assert run("compare", "--baseline", "old") == "0 of 12 figures changed; 0 grew by more than 1%.\n"


def test_names_that_differ_in_case_have_their_own_ceilings(bench, run, tmp_path):
    bench("Toy/m4", speed=[(9000, 1, 1)])
    bench("toy/m4", speed=[(1000, 1, 1)])
    (tmp_path / "c.csv").write_text("scheme,implementation,keygen_cycles\ntoy,m4,1000\nToy,m4,9000\n")
    assert "2 figures checked: 0 exceeded" in run("ceilings", "c.csv")
    (tmp_path / "c.csv").write_text("scheme,implementation,keygen_cycles\nTOY,m4,1000\n")
    assert "2 figures checked: 1 exceeded" in run("ceilings", "c.csv", status=1)


def test_both_spellings_of_an_accent_make_one_row(bench, shown):
    bench("caf\N{LATIN SMALL LETTER E WITH ACUTE}/m4", speed=GOOD["speed"])
    bench("cafe\N{COMBINING ACUTE ACCENT}/m4", stack=GOOD["stack"])
    assert shown() == [("caf\N{LATIN SMALL LETTER E WITH ACUTE}/m4", 1000, 100, 1)]


@pytest.mark.parametrize(
    "later",
    [
        {"sources": "broken", "speed": "faults", "stack": GOOD["stack"]},
        {"sources": "broken", "speed": "faults", "flags": "-Os"},
        {"speed": "timed out"},
        {"hashing": "faults"},
        {"sources": "interrupted", "speed": [], "stack": GOOD["stack"]},
    ],
    ids=["edited", "under other flags", "unedited", "a figure that no check reads", "interrupted"],
)
def test_no_check_passes_after_a_failure_until_it_is_mended(bench, checks, later):
    checks(status=0)
    bench("toy/m4", **later)
    assert all("The last bench of toy/m4 FAILED" in output for output in checks(status=1))
    bench("toy/m4", **GOOD)
    checks(status=0)


def test_a_failure_costs_none_of_the_runs_of_the_same_code(bench, shown):
    bench("toy/m4", speed=[(1000, 1, 1)] * 20)
    bench("toy/m4", speed="timed out")
    assert shown() == []
    bench("toy/m4", speed=[(1000, 1, 1)])
    assert shown() == [("toy/m4", 1000, None, 20)]


def test_a_board_that_was_tried_and_left_fails_no_check(bench, checks):
    bench("toy/m4", speed="does not fit", **NUCLEO)
    checks(status=1)
    bench("toy/m4", **GOOD)
    checks(status=0)


def test_earlier_sources_under_another_set_up_are_marked_and_never_judged(bench, checks, shown):
    bench("toy/m4", sources="edited", flags="-Os", **GOOD)
    assert [label for label, *_ in shown()] == ["toy/m4 (earlier sources)", "toy/m4"]
    ceilings, baseline = checks(status=1)
    assert "MISSING, though it was benched. No result for toy/m4: keygen_cycles, keygen_stack" in ceilings
    assert "nothing was compared" in baseline


def test_a_new_bench_succeeds_an_earlier_releases(store, bench, shown):
    store("toy/m4", speed=(7, 7, 7), stack=(7, 7, 7), flags="-std=gnu99 -O3 -Wall -mthumb -DOWN")
    bench("toy/m4", scheme_flags="-DOWN", speed=GOOD["speed"])
    assert shown() == [("toy/m4", 1000, None, 1)]


def test_an_earlier_releases_figures_do_not_vouch_for_a_later_bench(store, bench, shown, run):
    for folder in ("old", "benchmarks"):
        store("toy/m4", folder=folder, speed=(7, 7, 7))
    bench("toy/m4", common_library="pqm4 0123", **GOOD)
    assert len(shown()) == 2
    assert "nothing was compared" in run("compare", "--baseline", "old", status=1)


@pytest.mark.parametrize("name", ["format1", "format2"])
def test_what_each_release_stored_opens_whole_and_groups_as_it_did(run, name):
    folder, results = RELEASED / name, ("--results", RELEASED / name / "results")
    assert len(records.load(folder / "results")) == len(list(folder.glob("results/*/*/*/*/*")))
    assert run("convert", "csv", *results) == (folder / "convert.csv").read_text()
    then, now = (
        [row for row in json.loads(text)["results"] if row["source"] == "sikem4"]
        for text in ((folder / "compare.json").read_text(), run("compare", "toy", "--format", "json", *results))
    )
    assert [{key: new[key] for key in old} for old, new in zip(then, now, strict=True)] == then
    for baseline in ("compare.json", "convert.csv"):
        output = run("compare", *results, "--baseline", folder / baseline)
        assert re.fullmatch(r"0 of \d\d figures changed; 0 grew by more than 1%.\n", output)


def test_a_damaged_attempt_is_named(bench, run, tmp_path):
    bench("toy/m4", **GOOD)
    (path,) = tmp_path.glob("benchmarks/attempts/*/*/*/*")
    path.write_text(path.read_text()[:-20])
    assert f"{path.name} is not a usable note of an attempt" in run("convert", "md", status=1)
