"""pqm4's tables, and the table that ends a benchmark run."""

import csv
import re

import pytest

from sikem4 import records
from sikem4.catalog.primitives import SIGNATURE

RUNS = [(1_000, 2_000, 3_000), (1_001, 2_010, 3_100)]


@pytest.fixture
def pqm4_folder(tmp_path):
    """A benchmarks/ folder as pqm4 writes it."""

    def write(path, labels, values):
        file = tmp_path / "benchmarks" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"{label}:\n{value}\n" for label, value in zip(labels, values, strict=True)))

    for index, values in enumerate(RUNS):
        write(f"speed/crypto_kem/my_kem/m4/20220101000000_{index}", records.LABELS["speed"], values)
    write("stack/crypto_kem/my_kem/m4/20220101000000", records.LABELS["stack"], (1200, 80, 90))
    write("stack/crypto_kem/my_kem/m4/20220102000000", records.LABELS["stack"], (1100, 84, 90))
    write("hashing/crypto_kem/my_kem/m4/20220101000000_0", records.LABELS["hashing"], (100, 10, 200, 1, 300, 100))
    write("size/crypto_kem/my_kem/m4/20220101000000", records.LABELS["size"], (5000, 24, 8, 5032))
    write("speed/crypto_sign/sig/ref/20220101000000_0", ("keypair cycles", "sign cycles", "verify cycles"), (7, 8, 9))


def test_markdown_of_a_pqm4_folder(pqm4_folder, run):
    lines = run("convert", "md").splitlines()
    assert lines[:5] == [
        "# Speed Evaluation",
        "## Key Encapsulation Schemes",
        "| scheme | implementation | key generation [cycles] | encapsulation [cycles] | decapsulation [cycles] |",
        "| ------ | -------------- | ----------------------- | ---------------------- | ---------------------- |",
        "| my_kem (2 executions) | m4 | AVG: 1,000 <br /> MIN: 1,000 <br /> MAX: 1,001 "
        "| AVG: 2,005 <br /> MIN: 2,000 <br /> MAX: 2,010 | AVG: 3,050 <br /> MIN: 3,000 <br /> MAX: 3,100 |",
    ]
    assert [line for line in lines if line.startswith("| my_kem |")] == [
        "| my_kem | m4 | 1,200 | 84 | 90 |",
        "| my_kem | m4 | 10.0% | 0.5% | 33.3% |",
        "| my_kem | m4 | 5,000 | 24 | 8 | 5,032 |",
    ]


def test_csv_of_a_pqm4_folder(pqm4_folder, run):
    lines = run("convert", "csv").splitlines()
    assert {line.count(",") for line in lines} == {10}
    assert [line for line in lines if line[0].islower()] == [
        "my_kem (2 executions),m4,1000,1000,1001,2005,2000,2010,3050,3000,3100",
        "sig (1 executions),ref,7,7,7,8,8,8,9,9,9",
        "my_kem,m4,1200,84,90,,,,,,",
        "my_kem,m4,10.0,0.5,33.3,,,,,,",
        "my_kem,m4,5000,24,8,5032,,,,,",
    ]


def test_titles_and_heads_are_those_of_pqm4s_own_file(pqm4_folder, run, shared):
    def frame(text):
        return [line for line in text.splitlines() if line[0].isupper()]

    assert frame(run("convert", "csv")) == frame((shared / "data/pqm4-benchmarks-2026-06.csv").read_text())


def test_modelled_cycles_are_labelled(store, run):
    store("toy/ref", speed=RUNS[0])
    assert run("convert", "md").startswith("# Speed Evaluation\n> modelled cycles / emulated Discovery / 24 MHz / gcc")
    first, *rest = csv.reader(run("convert", "csv").splitlines())
    assert (first[0], first[1].split(" / ")[0]) == ("Speed Evaluation", "modelled cycles")
    assert {len(row) for row in (first, *rest)} == {11}


@pytest.mark.parametrize(
    "other",
    [
        {"flags": "-Os"},
        {"compiler": "gcc 13"},
        {"timing_model": "2"},
        {"common_library": "pqm4 0123"},
        {"clock_mhz": 168},
        {"platform": "stm32f4discovery", "cycles": "measured"},
    ],
)
def test_unlike_results_are_never_averaged(store, run, other):
    store("toy/ref", speed=(100, 100, 100))
    store("toy/ref", speed=(300, 300, 300), **other)
    assert sorted(re.findall(r"toy \(1 executions\),ref,(\d+)", run("convert", "csv"))) == ["100", "300"]


def test_the_nucleos_results_of_two_models_stand_side_by_side(store, run):
    for model, cycles in (("2", 100), ("3", 300)):
        store("toy/ref", speed=(cycles,) * 3, platform="emulator-nucleo", clock_mhz=20, timing_model=model)
    table = run("convert", "csv")
    assert sorted(re.findall(r"toy \(1 executions\),ref,(\d+)", table)) == ["100", "300"]
    assert set(re.findall(r"cycle model (\d)", table)) == {"2", "3"}


def test_a_new_image_replaces_the_results_of_the_old(store, run):
    store("toy/ref", speed=(100, 100, 100), image="old")
    store("toy/ref", speed=(300, 300, 300), image="new")
    assert re.findall(r"toy \((\d) executions\),ref,(\d+)", run("convert", "csv")) == [("1", "300")]


def test_168_mhz_stands_apart_with_seconds(store, run):
    board = {"platform": "stm32f4discovery", "cycles": "measured"}
    store("sikep434/m4", speed=(27_000_000, 84_000_000, 168_000_000), clock_mhz=168, **board)
    store("sikep434/m4", speed=(1, 2, 3), **board)
    slow, fast = run("convert", "md").split("# Speed Evaluation")[1:]
    assert "Time Evaluation" not in slow
    assert fast.endswith("| sikep434 | m4 | 0.160714 | 0.500000 | 1.000000 |\n")
    assert "24 MHz" not in run("convert", "md", "--setup", "168 MHz")


def test_nothing_to_convert_is_an_error(store, run, tmp_path):
    assert "sikem4 bench" in run("convert", "md", status=1)
    (tmp_path / "benchmarks").mkdir()
    assert "holds no results" in run("convert", "md", status=1)
    store("toy/ref", speed=RUNS[0])
    assert "-O3" in run("convert", "md", "--setup", "Os", status=1)


def test_signing_gets_its_count_mean_and_range(store, run):
    for signing in (1_000, 2_000, 6_000):
        store("sig/m4", speed=(500, signing, 700), primitive=SIGNATURE, platform="emulator-nucleo", clock_mhz=20)
    table = run("convert", "csv")
    assert "Verify [cycles] (max)\nsig (3 executions),m4,500,500,500,3000,1000,6000,700,700,700\n" in table
    assert "Time Evaluation" not in table


def test_the_released_results_convert_as_they_did(run, shared):
    released = shared / "released/a1db961"
    assert run("convert", "csv", "--results", released / "benchmarks") == (released / "convert.csv").read_text()
