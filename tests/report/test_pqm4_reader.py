"""pqm4's CSV, as spreadsheets save it."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sikem4.catalog.primitives import KEM, SIGNATURE
from sikem4.errors import UserError
from sikem4.report import cited, pqm4_reader
from sikem4.report.spreadsheet import MAX_BYTES

OPERATIONS = ("Key Generation", "Encapsulation", "Decapsulation")
NAMES = ["Scheme", "Implementation"]
STACK_HEAD = ",".join([*NAMES, *(f"{name} [bytes]" for name in OPERATIONS)])
quick = settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


def table(cycles=(48_264_607, 5_727_763_554, 392_000), stack=(6_000, 96, 12_864), text=29_604):
    speed_heads = [f"{name} [cycles] ({what})" for name in OPERATIONS for what in ("mean", "min", "max")]
    rows = [
        ["Speed Evaluation"],
        ["Key Encapsulation Schemes"],
        NAMES + speed_heads,
        ["my-kem (3 executions)", "m4", *(count + spread for count in cycles for spread in (0, -1, 1))],
        ["Signature Schemes"],
        NAMES + [head.replace("Encapsulation", "Sign").replace("Decapsulation", "Verify") for head in speed_heads],
        ["my-signature (3 executions)", "m4", *[1] * 9],
        ["Memory Evaluation"],
        ["Key Encapsulation Schemes"],
        STACK_HEAD.split(","),
        ["my-kem", "m4", *stack],
        ["Hashing Evaluation"],
        ["Key Encapsulation Schemes"],
        NAMES + [f"{name} [%]" for name in OPERATIONS],
        ["my-kem", "m4", 0.0, 15.1, 1.0],
        ["Size Evaluation"],
        ["Key Encapsulation Schemes"],
        [*NAMES, ".text [bytes]", ".data [bytes]", ".bss [bytes]", "Total [bytes]"],
        ["my-kem", "m4", text, 24, 49, text + 73],
        ["Signature Schemes"],
        [*NAMES, ".text [bytes]", ".data [bytes]", ".bss [bytes]", "Total [bytes]"],
        ["my-signature", "m4", 1, 1, 1, 3],
    ]
    return [row + [""] * (11 - len(row)) for row in rows]


FORMS = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t"),
        "marks": st.sampled_from(["", ",", " ", "\xa0", "\u202f", "'"]).map(lambda grouping: (grouping, "."))
        | st.sampled_from(["", ".", " ", "\xa0"]).map(lambda grouping: (grouping, ",")),
        "decimals": st.sampled_from([0, 0, 1, 2]),
        "case": st.sampled_from([str, str.upper, str.lower, str.title]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "line_end": st.sampled_from(["\n", "\r\n", "\r"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "title": st.sampled_from([[], [["Résultats, 2024; all"]], [["Board", "Discovery"], ["Runs", "3"], []]]),
        "blank_rows": st.sampled_from([[], [[]], [[""] * 11]]),
        "margin": st.sampled_from([[], [""]]),
    }
)


def saved(rows, form):
    def cell(value):
        if isinstance(value, str):
            return form["case"](value)
        text = f"{value:,.{form['decimals'] if isinstance(value, int) else 1}f}"
        return text.translate(dict(zip(b",.", form["marks"], strict=True)))

    text = io.StringIO()
    writer = csv.writer(text, delimiter=form["separator"], quoting=form["quoting"], lineterminator=form["line_end"])
    writer.writerows(form["title"])
    for row in rows:
        writer.writerows([form["margin"] + [cell(value) for value in row], *form["blank_rows"]])
    return (text.getvalue().replace("\u202f", "\xa0") if form["encoding"] == "cp1252" else text.getvalue()).encode(
        form["encoding"]
    )


@pytest.fixture
def read(tmp_path):
    def from_bytes(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return pqm4_reader.read(path)

    return from_bytes


counts = st.integers(1, 10**11) | st.integers(1, 999).map(lambda thousands: thousands * 1000)


@quick
@given(st.tuples(counts, counts, counts), st.tuples(counts, counts, counts), counts, FORMS)
def test_every_form_gives_the_figures_that_were_saved(read, cycles, stack, text, form):
    result, signature = read(saved(table(cycles, stack, text), form))
    assert (signature.primitive, signature.cycles, signature.flash) == (SIGNATURE, (1, 1, 1), 2)
    assert (result.name, result.cycles, result.stack, result.flash) == ("my-kem/m4", cycles, stack, text + 24)


@settings(quick, max_examples=5)
@given(FORMS)
@pytest.mark.parametrize(("name", "kems", "signatures"), [("2022-10", 73, 58), ("2026-06", 16, 123)])
def test_every_form_of_a_real_table(read, shared, name, kems, signatures, form):
    original = (shared / f"data/pqm4-benchmarks-{name}.csv").read_text()
    rows = [
        [int(cell) if cell.isdigit() else float(cell) if cell[:1].isdigit() else cell for cell in row]
        for row in csv.reader(original.splitlines())
    ]
    assert read(saved(rows, form)) == read(original)
    assert Counter(result.primitive for result in read(original)) == {KEM: kems, SIGNATURE: signatures}


@quick
@given(FORMS, st.integers(0, 1500), st.integers(0, 30), st.binary(max_size=8) | st.sampled_from([b'"', b",", b"\n"]))
def test_damage_ends_in_a_result_or_a_message(read, form, start, length, noise):
    content = saved(table(), form)
    with suppress(UserError):
        results = read(content[:start] + noise + content[start + length :])
        assert all(value is None or value >= 0 for result in results for value in result.figures.values())


@pytest.mark.parametrize(("name", "origin"), [("2022-10", cited.PQM4_2022), ("2026-06", cited.PQM4_2026)])
def test_cited_figures_are_those_of_their_source(shared, name, origin):
    source = {replace(row, origin=origin) for row in pqm4_reader.read(shared / f"data/pqm4-benchmarks-{name}.csv")}
    assert set() < {result for result in cited.RESULTS if result.origin == origin} <= source


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,m4,6.208,1,1", "line 2: '6.208' in column 3 is ambiguous"),
        ("a,m4,1,1,1\nb,m4,1.0,6.208,1", "line 3: '6.208' in column 4 is ambiguous"),
        ("a,m4,1.0,1.000.000,6.000", "line 2: '6.000' in column 5 is ambiguous"),
        ("a,m4,6,208,6,496,6,832", "line 2: '496' in column 6 stands under no column head"),
        ("a,m4,4.83E+07,1,1", "line 2: '4.83e+07' in column 3 has lost digits"),
        ("a,m4,1,#####,1", "line 2: '#####' in column 4 is not a whole number"),
        ("a,m4,1,-5,1", "line 2: '-5' in column 4 is not a whole number"),
        ("a,m4,1,2.5,1", "line 2: '2.5' in column 4 is not a whole number"),
        ("a,m4,1,1,1\n\na,m4,2,2,2", "line 4: a/m4 has other figures on line 2"),
        ("a,,1,1,1", "line 2: the scheme or the implementation is missing"),
        ("a,m4,1,1,1\nb;m4;1;1;1", "line 3: its figures stand in one cell"),
        ('a,m4,1,1,1\n"b,m4,1,1,1\nc,m4,1,1,1', "line 3: a quotation mark that opens here"),
        ('a,m4,1,1,1,"see\nb,m4,1,1,1\nc,m4,1,1,1,"here"', "line 2: a quotation mark that opens here"),
        (
            'a,m4,1,1,1,"\nb,m4,1,1,1,"',
            "line 2: a quotation mark that opens here takes in the table's rows up to line 3",
        ),
        ('a,m4,1,"\nb,m4,1,"', "line 2: a quotation mark that opens here takes in"),
        ('"a,m4,1\n"b,m4,1', "line 2: a quotation mark that opens here takes in"),
        ("a,m4,10\N{SUPERSCRIPT SIX},1,1", "in column 3 is not a whole number"),
        ("a,m4,1\N{VULGAR FRACTION ONE HALF},1,1", "in column 3 is not a whole number"),
        (f"{'a' * 5000},m4,1,1,1", "line 2: a row may hold"),
        ("", "holds no cycles, stack or size"),
    ],
)
def test_an_ambiguous_file_gets_the_line_and_the_cause(read, rows, message):
    with pytest.raises(UserError, match=re.escape(message)):
        read(f"{STACK_HEAD}\n{rows}\n")


@pytest.mark.parametrize("text", ["two\nlines", "measured by\nann, bob, 2024", "was:\na,m4,7\n\nand then\n"])
@pytest.mark.parametrize("column", range(6))
def test_a_cell_of_several_lines_changes_nothing(read, text, column):
    rows = [STACK_HEAD.split(","), ["a", "m4", 1, 2, 3], ["b", "m4", 4, 5, 6]]
    clean = read(as_csv(rows))
    for row, note in zip(rows, ("Our\nnotes", text, ""), strict=True):
        row.insert(column, note)
    rows[0] = [head.replace(" [", "\n[") for head in rows[0]]
    csv.writer(wrapped := io.StringIO()).writerows([[text], *rows])
    assert read(wrapped.getvalue()) == clean


def test_a_name_in_two_unicode_forms_is_one_row(read):
    text = as_csv(table()).replace("my-kem", "k\N{LATIN SMALL LETTER E WITH ACUTE}m")
    assert read(text.replace("\N{LATIN SMALL LETTER E WITH ACUTE}", "e\N{COMBINING ACUTE ACCENT}", 1)) == read(text)


def test_letter_case_counts_only_where_it_tells_two_rows_of_a_table_apart(read):
    assert [each.name for each in read(f"{STACK_HEAD}\nToy,m4,1,1,1\ntoy,m4,2,2,2\nOther,M4,3,3,3\n")] == [
        "Toy/m4",
        "toy/m4",
        "other/m4",
    ]


def test_runs_and_ranges_are_kept(read):
    result, _ = read(as_csv(table(cycles=(10, 20, 30))))
    assert (result.runs, result.ranges) == (3, ((9, 11), (19, 21), (29, 31)))


def as_csv(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("index", [index for index, row in enumerate(table()) if row[0] == "Scheme"])
@pytest.mark.parametrize("renamed", [False, True])
def test_rows_that_lost_their_heads_are_named(read, index, renamed):
    rows = table()
    rows[index] = ["Name", *rows[index][1:]] if renamed else []
    with pytest.raises(UserError, match=f"line {index + 2}: the figures of this row stand under no column heads"):
        read(as_csv(rows))


def test_a_lost_title_changes_nothing(read):
    rows = table()
    for index in (index for index, row in enumerate(rows) if not row[1]):
        assert read(as_csv(rows[:index] + rows[index + 1 :])) == read(as_csv(rows))


def test_a_file_that_is_cut_short_gives_no_wrong_figure(read):
    text = as_csv(table())
    whole = {result.name: result.figures for result in read(text)}
    for length in range(len(text)):
        with suppress(UserError):
            for result in read(text[:length]):
                assert all(value in (None, whole[result.name][name]) for name, value in result.figures.items())


def test_slipped_cells_show_in_the_mean(read):
    rows = table()
    rows[3][2:5] = [48, 264, 607]
    with pytest.raises(UserError, match="line 4: the mean cycles of Key Generation"):
        read(as_csv(rows))


def test_exact_scientific_notation_blanks_and_totals(read):
    (result,) = read(f"{STACK_HEAD}\na,m4,6.208E+03,n/a,\nTotal,,6208,,\nA remark\n")
    assert result.stack == (6208, None, None)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no line holds the column heads"),
        (f'\n"A title\n{STACK_HEAD}', "line 2: a quotation mark"),
        (b"PK\x03\x04", "save the sheet as CSV"),
        (b"| scheme | implementation | time |", "not pqm4's column heads"),
        (STACK_HEAD.rpartition(",")[0], r"one column 'Decapsulation \[bytes\]', found 0"),
        (bytes(MAX_BYTES + 1), "larger than the limit of 8 MiB"),
    ],
    ids=["empty", "open quote", "workbook", "markdown", "missing column", "large"],
)
def test_other_files_are_named_as_such(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)
