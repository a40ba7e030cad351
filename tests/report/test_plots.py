"""The plots: what stands where, how it looks, and which files they replace."""

import xml.etree.ElementTree as ET
from dataclasses import replace
from itertools import combinations

import pytest
from matplotlib.collections import LineCollection

from sikem4 import records
from sikem4.catalog.primitives import SIGNATURE
from sikem4.report import cited, plots
from sikem4.report.comparison import assemble
from sikem4.report.plots import series
from sikem4.report.results import Origin, Result, pool

AS_PQM4 = {"platform": "emulator-nucleo", "clock_mhz": 20, "common_library": cited.PQM4_2026.common_library}


@pytest.fixture
def drawn(tmp_path):
    def figures(*schemes):
        comparison = assemble(pool(records.load(tmp_path / "benchmarks")), (), cited.SCHEMES)
        chosen = replace(comparison, results=[each for each in comparison.results if each.name.startswith(schemes)])
        return {plot.name: plot.figure for plot in plots.draw(chosen)}

    return figures


def markers(axes):
    return [line for line in axes.lines if line.get_marker() not in ("None", "_", "|")]


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_markers_of_one_place_stand_there_and_differ_in_shape_and_label(store, drawn):
    for name in "abc":
        store(f"sikep434/{name}", speed=(1_000, 2_000, 3_000))
    (axes,) = drawn("sikep434/a", "sikep434/b", "sikep434/c")["cycles-bytes"].axes
    assert [line.get_xydata().tolist() for line in markers(axes)] == [[[676, 6_000]]] * 3
    assert len({line.get_marker() for line in markers(axes)}) == 3
    assert [text.get_text() for text in axes.texts] == ["a, b, c"]
    assert 5_000 < axes.get_ylim()[0] < 6_000 < axes.get_ylim()[1] < 7_000


def test_no_label_covers_another(store, drawn):
    store("sikep434/m4", speed=(24_000_000, 36_000_000, 48_000_000), stack=(6_000, 6_000, 6_000))
    (axes,) = drawn("")["cycles-stack"].axes
    boxes = [text.get_window_extent().padded(-0.5) for text in axes.texts]
    assert len(boxes) > 15
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def test_a_varying_time_has_an_error_bar_and_no_gain_within_it(store, drawn):
    for signing in (2, 3, 3, 4, 4, 5, 6):
        speed = (713_012, signing * 10**6, 1_400_000)
        store("ml-dsa-44/mine", speed=speed, stack=(5, 7, 6), primitive=SIGNATURE, **AS_PQM4)
    figures = drawn("ml-dsa-44/mine")
    assert list(figures) == plots.names(SIGNATURE)
    (axes,) = figures["signature-cycles-stack"].axes
    (((_, low), (_, high)),) = next(
        each for each in axes.collections if isinstance(each, LineCollection)
    ).get_segments()
    assert axes.get_ylim()[0] < low < markers(axes)[0].get_ydata()[0] < high < axes.get_ylim()[1]
    panels = figures["signature-speed-up"].axes
    assert [each.texts[0].get_text() for each in panels] == ["2.00\N{MULTIPLICATION SIGN}", *["within error"] * 2]
    assert [len(each.patches) for each in panels] == [1, 0, 0]


def test_the_legend_says_what_differs(store, drawn):
    store("toy/m4", speed=(1, 2, 3), stack=(1, 2, 3))
    store("toy/m4", speed=(4, 5, 6), stack=(1, 2, 3), flags="-Os")
    heading = "sikem4, modelled\nemulated Discovery, 24 MHz\n"
    assert legend(drawn("toy")["cycles-stack"]) == [f"{heading}-O3", "toy m4", f"{heading}-Os", "toy m4"]


def test_a_series_has_a_look_of_its_own_whichever_schemes_are_chosen():
    table = [Result(2 * letter, "m4", Origin("table"), (9, 9, 9)) for letter in "abcdefghijklmno"]
    everything = assemble((), table, cited.SCHEMES).results

    def looks(results):
        return {each.results[0]: each.look for each in series.of(results, everything)}

    assert len(set(looks(everything).values())) == len(looks(everything)) > len(table)
    assert looks([each for each in everything if each.scheme in ("kk", "hqc-128")]).items() < looks(everything).items()


def test_plots_come_as_svg_and_pdf(store, run, tmp_path):
    store("sikep434/$m4_", speed=(24_000_000, 36_000_000, 48_000_000), stack=(5, 7, 6))
    run("compare", "sikep434", "--plots", "plots")
    for name in ("speed-up", "cycles-bytes", "cycles-stack"):
        svg = (tmp_path / f"plots/{name}.svg").read_text()
        assert ET.fromstring(svg).tag.endswith("svg")
        assert all(text in svg for text in ("$m4_", "modelled", "broken"))
        pdf = (tmp_path / f"plots/{name}.pdf").read_bytes()
        assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf


def test_plots_replace_only_our_own_and_leave_none_outdated(store, run, tmp_path):
    options = ("--plots", "plots", "--plot-format", "svg")
    store("sikep434/mine", speed=(1, 2, 3))
    store("toy/mine", speed=(1, 2, 3), stack=(1, 2, 3))
    run("compare", "sikep434/mine", *options)
    run("compare", "toy", *options)
    (plot,) = tmp_path.glob("plots/*.svg")
    plot.write_text("mine")
    assert "cycles-stack.svg: changed since" in run("compare", "toy", *options, status=1)
    run("compare", "sikep434/mine", *options)
    assert plot.read_text() == "mine"
