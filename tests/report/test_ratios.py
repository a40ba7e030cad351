"""Intervals: that they are honest, that they are sharp, and what `--against` and `--baseline` make of them."""

import json
import random
import re
from fractions import Fraction

import pytest

from sikem4.catalog.primitives import SIGNATURE
from sikem4.report import baseline, ratios
from sikem4.report.formats import FORMATS
from sikem4.report.ratios import Mean
from sikem4.report.results import Origin, Result, Spread

TRIALS = 500
ONE_IN_TWENTY = TRIALS // 20
NO_CHANGE = ("same", "within error", "too few runs to tell")


def signing(source, runs, acceptance=0.235, cost=1.0):
    """Cycles of a scheme that retries, by default as ML-DSA-44 does."""

    def tries():
        count = 1
        while source.random() > acceptance:
            count += 1
        return count

    return [round(cost * (1_000_000 + 700_000 * tries() + source.randrange(50_000))) for _ in range(runs)]


def alarms(ratio_of):
    return sum(ratio_of(random.Random(seed)).differs for seed in range(TRIALS))


@pytest.mark.parametrize("acceptance", [0.05, 0.235, 0.6])
@pytest.mark.parametrize("runs", [(1, 30), (2, 4), (3, 3), (3, 50), (10, 10)])
def test_code_is_seldom_called_different_from_itself(runs, acceptance):
    assert alarms(lambda r: ratios.unpaired(*(Mean.of(signing(r, n, acceptance)) for n in runs))) <= ONE_IN_TWENTY


@pytest.mark.parametrize("runs", [3, 10])
def test_nor_where_the_same_bytes_lead_to_other_rejections(runs):
    assert alarms(lambda r: ratios.paired(signing(r, runs), signing(r, runs))) <= ONE_IN_TWENTY


def test_nor_from_its_own_mean_and_range_in_a_table():
    def ratio(source):
        table = signing(source, 30)
        return ratios.unpaired(Mean.of(signing(source, 5)), Mean.within(sum(table) // 30, 30, min(table), max(table)))

    assert alarms(ratio) <= ONE_IN_TWENTY


def test_the_count_catches_an_interval_that_trusts_three_runs():
    def naive(source):
        few, many = Mean.of(signing(source, 3)), Mean.of(signing(source, 100))
        error = 1.96 * (few.relative_variance / 3) ** 0.5
        return ratios.exact(few.value / many.value).widened(error)

    assert alarms(naive) > 3 * ONE_IN_TWENTY


def test_a_baseline_of_many_figures_seldom_fails_unchanged_code():
    def results(source):
        for index in range(12):
            samples = tuple(tuple(signing(source, 5)) for _ in SIGNATURE.operations)
            means, spreads = tuple(sum(runs) // 5 for runs in samples), tuple(map(Spread.of, samples))
            yield Result(f"s{index}", "m4", Origin("sikem4"), means, primitive=SIGNATURE, spreads=spreads, runs=5)

    sources = map(random.Random, range(40))
    assert sum(bool(baseline.difference([*results(r)], [*results(r)], Fraction(0)).regressions) for r in sources) <= 2


def test_the_interval_is_students():
    ratio = ratios.unpaired(Mean(100, 6, 10), Mean(100, 6, 10))
    assert ratio.high == pytest.approx(1.14673, abs=1e-5)  # exp(h + h * h / 2), for h = 2.228 * 0.1 / sqrt(3)
    assert (ratio.inverse.low, ratio.inverse.high) == pytest.approx((ratio.low, ratio.high))


def test_a_models_error_never_shrinks():
    assert ratios.against_published([98], 100, 1000, 0.03).low is None
    assert not ratios.against_published([98], 100, 1000, 0.03, steady=True).differs
    assert not ratios.against_published([98] * 1000, 100, 1000, 0.03).differs
    assert ratios.against_published([96] * 1000, 100, 1000, 0.03).differs


@pytest.fixture
def signer(bench):
    """Benches a signer whose rejections follow from its stream of random bytes."""

    def add(name="sig/m4", runs=30, cost=1.0, stream="fixed", **options):
        speed = [(500_000, cycles, 900_000) for cycles in signing(random.Random(stream), runs, cost=cost)]
        bench(name, speed=speed, stream=stream, sources=str(cost), primitive=SIGNATURE, **options)

    return add


def signing_row(run, *arguments, status=0):
    rows = json.loads(run("compare", *arguments, "--format", "json", status=status))["results"]
    return next(row for row in rows if "sign" in (row.get("operation"), row.get("figure", "")[:4]))


def test_pairs_show_half_a_percent_that_other_bytes_hide(signer, run):
    signer("sig/old")
    signer("sig/new", cost=1.005)
    signer("sig/other", cost=1.005, stream="shifted")
    paired, unpaired = (signing_row(run, name, "--against", "sig/old") for name in ("sig/new", "sig/other"))
    assert (paired["method"], paired["verdict"], round(paired["low"], 4)) == ("paired", "slower", 1.005)
    assert (unpaired["method"], unpaired["verdict"]) == ("unpaired", "no difference shown")
    assert "sig/other is unpaired, as the two sides drew different" in run("compare", "sig", "--against", "sig/old")
    for form in FORMATS:
        assert re.search(r"1\.00(49|50)", run("compare", "sig/new", "--against", "sig/old", "--format", form))


def test_a_ratio_needs_one_set_up_and_one_primitive(signer, bench, run):
    signer("sig/old")
    signer("sig/new", flags="-Os")
    bench("kem/m4", speed=[(1, 1, 1)])
    assert "no cycles under one set-up" in run("compare", "sig/new", "--against", "sig/old", status=1)
    assert "kem/m4 is a KEM" in run("compare", "kem", "--against", "sig/old", status=1)
    assert "needs the name" in run("compare", "--against", "sig/old", status=1)


@pytest.mark.parametrize("saving", ["convert csv", "compare --format csv", "compare --format json"])
@pytest.mark.parametrize(("runs", "stream"), [(1, "fixed"), (3, "fixed"), (3, "unlucky")])
def test_another_number_of_runs_is_no_regression(signer, run, tmp_path, saving, runs, stream):
    signer(results="old")
    (tmp_path / "old.txt").write_text(run(*saving.split(), "--results", "old"))
    signer(runs=runs, stream=stream)
    assert signing_row(run, "--baseline", "old.txt", "--threshold", "0")["verdict"] in NO_CHANGE


@pytest.mark.parametrize("earlier", ["old", "old.json"])
def test_a_baseline_pairs_and_fails_past_its_threshold(signer, run, tmp_path, earlier):
    signer(results="old")
    (tmp_path / "old.json").write_text(run("compare", "--format", "json", "--results", "old"))
    signer(runs=10, cost=1.005)
    assert signing_row(run, "--baseline", earlier)["verdict"] == "tolerated"
    assert signing_row(run, "--baseline", earlier, "--threshold", "0.4", status=1)["verdict"] == "REGRESSED"


def test_one_run_tells_only_where_nothing_else_could_explain_it(signer, bench, run):
    board = {"platform": "stm32f4discovery", "cycles": "measured"}
    for results, cycles in (("old", 1000), ("benchmarks", 2000)):
        signer(results=results, runs=1, cost=cycles)
        bench("kem/emulated", results=results, speed=[(cycles, 1, 1)])
        for name in ("kem/board", "sikep434/board"):
            bench(name, results=results, speed=[(cycles, 1, 1)], stream=results, **board)
    output = run("compare", "--baseline", "old", status=1)
    assert re.findall(r"(\S+) +keygen_cycles.*REGRESSED", output) in (
        ["kem/emulated", "sikep434/board"],
        ["sikep434/board", "kem/emulated"],
    )
    assert "2 have too few runs to tell" in output
