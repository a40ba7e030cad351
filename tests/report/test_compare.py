"""The comparison in each of its forms, its plots and its page."""

import csv
import json
import re
from html.parser import HTMLParser

import pytest

from sikem4.catalog.primitives import SIGNATURE
from sikem4.report import cited

HEAD = "Scheme,Implementation," + ",".join(
    f"{name} [cycles] (mean)" for name in ("Key Generation", "Encapsulation", "Decapsulation")
)
SIKE_2022 = "sikep434,m4,48264607,78910673,84275488"
HOSTILE = r"=<b>a_|$\x{&%*[#"


@pytest.fixture(autouse=True)
def results(store, tmp_path):
    store("sikep434/m4fspeed", speed=(24_000_000, 36_000_000, 48_000_000), stack=(5, 7, 6), size=(900, 100, 0, 1000))
    rows = "kyber512,m4,1000,2000,4000\nml-kem-768,mine,5,6,7"
    (tmp_path / "theirs.csv").write_text(f"{HEAD}\n{rows}\n")


@pytest.fixture
def rows(run):
    def of(*arguments):
        found = json.loads(run("compare", "--format", "json", *arguments))["results"]
        return {(f"{row['scheme']}/{row['implementation']}", row["source"]): row for row in found}

    return of


def pick(row, *keys):
    return [row[key] for key in keys]


def test_our_row_in_the_terminal(run):
    output = run("compare")
    assert re.findall("security level (.*)", output) == ["1", "2", "3", "5"]
    assert (
        "sikep434 m4fspeed 24,000 36,000 48,000 1,000 1,500 2,000 7 1,000 676 modelled emulated Discovery 24 sikem4"
        in [" ".join(line.split()) for line in output.splitlines()]
    )
    assert "SIKE was broken" in output


def test_works_before_any_benchmark(run, tmp_path):
    (tmp_path / "benchmarks").rename(tmp_path / "elsewhere")
    assert "ml-kem-512" in run("compare")
    assert "emulated Discovery" in run("compare", "--results", "elsewhere")
    assert "not a folder of results" in run("compare", "--results", "nowhere", status=1)


def test_every_cited_row_has_source_board_level_and_sizes():
    for result in cited.RESULTS:
        assert cited.REFERENCES[result.origin.source]
        assert all((result.origin.board, cited.SCHEMES[result.scheme].level, cited.SCHEMES[result.scheme].wire_bytes))


def test_cited_sike_figures_are_the_published_ones(shared):
    origins = {"paper": cited.SEO, "pqm4": cited.PQM4_2022}
    ours = {(result.origin, result.name): list(result.figures.values()) for result in cited.RESULTS}
    for source, scheme, name, *figures in list(csv.reader((shared / "published.csv").read_text().splitlines()))[1:]:
        assert ours[origins[source], f"{scheme}/{name}"] == [int(figure) if figure else None for figure in figures]


def test_what_a_table_does_not_say_stays_unknown(rows, run):
    found = rows("--with", "theirs.csv")
    facts = ("level", "wire_bytes", "board", "clock_mhz", "keygen_seconds")
    assert pick(found["kyber512/m4", "theirs.csv"], *facts) == [None] * 5
    assert pick(found["ml-kem-768/mine", "theirs.csv"], *facts) == [3, 2272, None, None, None]
    unknown = run("compare", "--with", "theirs.csv").partition("unknown security level\n")[2].splitlines()
    assert "ms" not in unknown[1].split()
    assert unknown[3].split()[-5:] == ["unknown", "reported", "unknown", "unknown", "theirs.csv"]


def test_a_table_that_repeats_a_cited_row_takes_its_board_and_its_place(rows, tmp_path):
    (tmp_path / "theirs.csv").write_text(f"{HEAD}\nkyber512,m4,1,2,3\n{SIKE_2022}\n")
    found = rows("--with", "theirs.csv")
    for name in ("sikep434/m4", "kyber512/m4"):
        assert pick(found[name, "theirs.csv"], "board", "clock_mhz", "compiler") == ["STM32F4 Discovery", 24, None]
    assert ("sikep434/m4", "pqm4 2022") not in found


def test_a_table_that_repeats_two_sources_takes_the_board_of_neither(rows, tmp_path):
    (tmp_path / "theirs.csv").write_text(f"{HEAD}\nml-kem-512,m4fspeed,392423,390881,428167\n{SIKE_2022}\n")
    found = rows("--with", "theirs.csv")
    assert {row["board"] for (_, source), row in found.items() if source == "theirs.csv"} == {None}
    assert ("sikep434/m4", "pqm4 2022") in found


@pytest.mark.parametrize(("name", "origin"), [("2022-10", cited.PQM4_2022), ("2026-06", cited.PQM4_2026)])
@pytest.mark.parametrize("chosen", [(), ("bikel1",)])
def test_pqm4s_own_table_is_one_set_up(rows, shared, name, origin, chosen):
    table = shared / f"data/pqm4-benchmarks-{name}.csv"
    facts = ("board", "clock_mhz", "timing", "compiler", "flags", "common_library")
    found = {
        tuple(pick(row, *facts)) for (_, source), row in rows(*chosen, "--with", table).items() if source == table.name
    }
    assert found == {tuple(pick(vars(origin), *facts))}


def test_options_supply_the_rest(rows):
    options = ("--board", "Mine", "--clock", "20", "--level", "Kyber512=1", "--sizes", "kyber512=800,768")
    row = rows("--with", "theirs.csv", *options)["kyber512/m4", "theirs.csv"]
    assert pick(row, "level", "wire_bytes", "board", "decaps_seconds") == [1, 1568, "Mine", 0.0002]


def test_our_own_csv_keeps_its_label(store, run, rows, tmp_path):
    store("sikep434/m4fspeed", speed=(1, 2, 3), flags="-Os")
    (tmp_path / "ours.csv").write_text(run("convert", "csv"))
    found = json.loads(run("compare", "--with", "ours.csv", "--format", "json"))["results"]
    assert [pick(row, "timing", "clock_mhz", "flags") for row in found if row["source"] == "ours.csv"] == [
        ["modelled", 24, "-Os"],
        ["modelled", 24, "-O3"],
    ]
    assert re.findall(r"24 +(sikem4.*)", run("compare")) == ["sikem4, -Os", "sikem4, -O3"]


def test_a_users_kem_takes_its_sizes_from_api_h(store, rows, tmp_path):
    store("mine/ref", speed=(1, 2, 3))
    (folder := tmp_path / "kems/mine/ref").mkdir(parents=True)
    sizes = {"PUBLICKEYBYTES": "(2 * 50)", "SECRETKEYBYTES": 1, "CIPHERTEXTBYTES": 20, "BYTES": 1}
    (folder / "api.h").write_text("".join(f"#define CRYPTO_{name} {size}\n" for name, size in sizes.items()))
    assert rows()["mine/ref", "sikem4"]["wire_bytes"] is None
    assert rows("--scheme-dir", "kems")["mine/ref", "sikem4"]["wire_bytes"] == 120
    assert rows("--scheme-dir", "kems", "--sizes", "mine=1,2")["mine/ref", "sikem4"]["wire_bytes"] == 3


def test_so_does_a_signature_scheme(store, rows, tmp_path):
    store("mine/ref", speed=(1, 2, 3), primitive=SIGNATURE)
    (folder := tmp_path / "pqm4/crypto_sign/mine/ref").mkdir(parents=True)
    sizes = {"PUBLICKEYBYTES": 100, "SECRETKEYBYTES": 1, "BYTES": 64}
    (folder / "api.h").write_text("".join(f"#define CRYPTO_{name} {size}\n" for name, size in sizes.items()))
    assert pick(rows("--scheme-dir", "pqm4")["mine/ref", "sikem4"], "signature_bytes", "wire_bytes") == [64, 164]


def test_each_latex_table_fits_a_page_and_explains_its_own_sources(run, tmp_path):
    (tmp_path / "long.csv").write_text(HEAD + "".join(f"\nkem{n},m4,1,2,3" for n in range(50)))
    floats = run("compare", "--with", "long.csv", "--format", "latex").split(r"\begin{table}")[1:]
    assert [len(re.findall("^kem", each, re.MULTILINE)) for each in floats] == [0, 0, 0, 0, 32, 18, 0]
    assert r"& 676 & (1{*}) \\" in floats[0]
    assert "(1{*}) sikem4: modelled cycles; emulated Discovery, 24 MHz; GCC 12.2; -O3;" in floats[0]
    assert all("(2) long.csv: cycles of unknown origin." in each for each in floats[4:6])


def test_schemes_choose_rows(rows):
    assert {name for name, _ in rows("hqc", "sikep434/m4")} == {
        "sikep434/m4",
        *(f"hqc-{n}/clean" for n in (128, 192, 256)),
    }


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("sikep343", 1, "did you mean sikep4"),
        ("--with theirs.csv --level kyber521=1", 1, "did you mean kyber512"),
        ("--with missing.csv", 1, "cannot read missing.csv"),
        ("--clock 24", 1, "no --with"),
        ("--with theirs.csv --board a --board b", 1, "once for each --with"),
        ("--threshold 1", 1, "needs --baseline"),
        ("--with theirs.csv --clock 0", 2, "not a clock"),
        ("--level sikep434=6", 2, "from 1 to 5"),
    ],
)
def test_bad_options(run, arguments, status, message):
    assert message in run("compare", *arguments.split(), status=status)


@pytest.fixture
def hostile(tmp_path):
    (tmp_path / "hostile.csv").write_text(f"{HEAD}\n{HOSTILE},m4,1,2,3\n")
    return "--with", "hostile.csv", "--board", f"{HOSTILE}\x1b[2J\n", "--sizes", f"{HOSTILE}=1,2"


def test_users_text_stays_text(run, hostile):
    assert "\x1b" not in run("compare", *hostile)
    assert r"| =\<b\>a\_\|\$\\x{\&%\*\[# |" in run("compare", *hostile, "--format", "md")
    latex = r"=\textless{}b\textgreater{}a\_\textbar{}\$\textbackslash{}x\{\&\%{*}{[}\# & m4"
    assert latex in run("compare", *hostile, "--format", "latex")
    assert list(csv.DictReader(run("compare", *hostile, "--format", "csv").splitlines()))[-1]["scheme"] == f"'{HOSTILE}"


def test_csv_and_json_hold_the_same(run, rows):
    expected = [
        {key: "" if value is None else str(value) for key, value in row.items() if not isinstance(value, list)}
        for row in rows().values()
    ]
    assert rows()["sikep434/m4fspeed", "sikem4"]["decaps_samples"] == [48_000_000]
    text = run("compare", "--format", "csv").replace("'-O3", "-O3")  # a spreadsheet would see a formula
    assert list(csv.DictReader(text.splitlines())) == expected


def test_the_page_needs_no_other_file(run, hostile, tmp_path):
    run("report", *hostile, "-o", "out/page.html")
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed((tmp_path / "out/page.html").read_text())
    links = [attributes[key] for _, attributes in tags for key in ("src", "href") if key in attributes]
    assert {re.match("data:|.", link)[0] for link in links} == {"data:"}
    names = [tag for tag, _ in tags]
    assert (names.count("img"), names.count("table"), names.count("b")) == (3, 7, 0)
    assert HOSTILE in texts
