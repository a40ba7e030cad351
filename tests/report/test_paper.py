"""Tables for a paper, and the page, about any scheme."""

import json
import re

import pytest

from sikem4.catalog.primitives import SIGNATURE

NUCLEO = {"platform": "emulator-nucleo", "clock_mhz": 20}


@pytest.fixture
def signature(store):
    for signing in (1_000_000, 2_000_000, 2_914_680):
        store("ml-dsa-44/mine", speed=(713_012, signing, 710_811), stack=(5, 7, 6), primitive=SIGNATURE, **NUCLEO)


def words(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_a_signature_is_set_beside_signatures(signature, run):
    output = run("compare")
    assert "Signature schemes of claimed security level 2" in output
    row = "ml-dsa-44 mine 713 1,972 \N{PLUS-MINUS SIGN} ? 711 35.7 98.6 35.5 3 7 - 3,732 modelled emulated NUCLEO"
    assert f"{row}-L4R5ZI 20 sikem4" in words(output)
    assert not re.search("(?i)sike\\b|sikep|kem\\b|ciphertext|\\bours?\\b", output)
    (row,) = json.loads(run("compare", "ml-dsa-44/mine", "--format", "json"))["results"]
    assert [row[key] for key in ("runs", "sign_median", "sign_max", "signature_bytes")] == [3, 2e6, 2_914_680, 2420]


def test_the_page_speaks_of_its_subject(signature, run, tmp_path):
    run("report")
    text = re.sub('data:image[^"]*', "", (tmp_path / "report.html").read_text())
    assert "Benchmarks of post-quantum signature schemes<" in text
    assert not re.search("SIKE|KEM|\\b[Oo]urs?\\b", text)


def test_sike_is_called_broken_only_where_it_is_shown(run, tmp_path):
    assert "broken" in run("compare", "sikep434", "--format", "latex")
    assert "broken" not in run("compare", "hqc", "--format", "latex", "--plots", ".", "--plot-format", "svg")
    assert "broken" not in (tmp_path / "cycles-stack.svg").read_text()


def page_parts(run, tmp_path, *arguments):
    run("report", *arguments)
    return re.sub('data:image[^"]*', "", (tmp_path / "report.html").read_text()).split("<table>")


def test_the_page_opens_with_one_table_and_gives_the_set_up_once(signature, store, run, tmp_path):
    store("toy/ref", speed=(1, 2, 3), **NUCLEO)
    store("toy/ref", speed=(4, 5, 6), flags="-Os", **NUCLEO)
    opening, first, *rest = page_parts(run, tmp_path, "toy", "ml-dsa-44/mine")
    assert opening.endswith('</h1>\n<div class="scroll">')
    assert re.findall('<tr class="modelled"><td>(.*?)</td><td>.*?</td><td>(.*?)<', first) == [
        *(("toy", "-O3"), ("ml-dsa-44", "-O3"), ("toy", "-Os"))
    ]
    assert [part.count("GCC 12.2;") for part in (first, "".join(rest))] == [1, 0]


def test_the_page_warns_of_sike_only_beside_it(store, run, tmp_path):
    store("toy/ref", speed=(1, 2, 3))
    assert not re.search("SIKE|sikep", "".join(page_parts(run, tmp_path)))
    parts = page_parts(run, tmp_path, "toy", "sikep434")
    assert ["broken" in part for part in parts] == ["sikep434" in part for part in parts] == [False, False, True, False]


def test_a_page_that_was_not_named_replaces_only_our_own(store, run, tmp_path):
    store("toy/ref", speed=(1, 2, 3))
    run("report", "toy")
    store("toy/m4", speed=(1, 2, 3))
    run("report", "toy")
    page = tmp_path / "report.html"
    assert "<td>m4</td>" in page.read_text()
    page.write_text("mine")
    assert "report.html: changed since" in run("report", "toy", status=1)
    assert page.read_text() == "mine"
    run("report", "toy", "-o", "report.html")
    assert "<table>" in page.read_text()


def test_each_latex_table_warns_of_its_own_sike(run):
    floats = run("compare", "sikep434", "hqc", "--format", "latex").split(r"\begin{table}")[1:]
    assert ["broken" in each for each in floats] == [True, False, False]


def test_chosen_columns_and_a_label(signature, run):
    output = run(
        "compare", "ml-dsa", "--format", "latex", "--label", "tab:Sig", "--columns", "level,scheme,sign,Flash_bytes"
    )
    assert re.findall(r"\\label\{.*", output) == [r"\label{tab:Sig}"]
    assert r"Level & Scheme & sign & Flash \\" in output
    assert r"2 & ml-dsa-44{*} & 1,972 $\pm$ ? & -- \\" in output
    assert r"2 & ml-dsa-44 & 3,943 & 19,592 \\" in output
    assert "{*} Modelled cycles." in output


def test_each_table_has_a_label_of_its_own(run):
    output = run("compare", "hqc", "--format", "latex", "--label", "t", "--columns", "wire")
    assert re.findall(r"\\label\{(.*)\}", output) == ["t", "t-2", "t-3"]
    assert r"hqc-128 & clean & 6,682 \\" in output


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--columns", "speed"], 1, "no column 'speed'; choose from level,"),
        (["--columns", ""], 1, "no column ''"),
        (["--columns", "stack", "--format", "json"], 1, "--columns needs"),
        (["--label", "t"], 1, "--label needs --format latex"),
        (["--format", "latex", "--label", r"t}\input{x"], 2, "not a label"),
    ],
)
def test_bad_options(run, arguments, status, message):
    assert message in run("compare", *arguments, status=status)
