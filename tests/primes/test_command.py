"""`sikem4 primes` as users meet it: listing, stopping, resuming and refusing."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sikem4 import cli
from sikem4.errors import UserError
from sikem4.primes import state
from sikem4.primes.space import Query
from sikem4.primes.walker import Walker

SMALL = ("--bits", "251", "--smooth", "5", "--one-word", "--no-cycles", "-j", "1")
ENDLESS = ("--bits", "760:766", "-x", "384", "--smooth", "53", "--no-cycles", "--checkpoint", "state.json")
PRICING = ("--bits", "1000", "--smooth", "7", "--one-word")


@pytest.fixture
def primes(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        status = cli.main(["primes", *arguments])
        output, errors = capsys.readouterr()
        return status, errors if status else output

    return call


def test_lists_the_best_first(primes):
    status, output = primes(*SMALL, "--format", "csv", "--show", "3")
    rows = list(csv.DictReader(output.splitlines()))
    assert (status, len(rows)) == (0, 3)
    assert rows[0] == {
        "bits": "251",
        "x": "248",
        "headroom": "5",
        "reduction_words": "1",
        "prime": "2^248*5-1",
        "m": "0x5",
    }


def test_lists_modelled_cycles(primes):
    _, output = primes("--bits", "127", "--smooth", "3", "--one-word", "--format", "json", "--show", "1")
    (mersenne,) = json.loads(output)["results"]
    assert mersenne["prime"] == "2^127-1"
    assert 4 * 4 < mersenne["fp_mul_modelled_cycles"] < mersenne["fp2_mul_modelled_cycles"] / 2


def test_a_stopped_search_resumes_to_the_same_result(primes, tmp_path):
    wanted = ("--bits", "127:140", "--smooth", "7", "--one-word", "--no-cycles", "--checkpoint")
    assert "complete" in primes(*wanted, "whole.json")[1]
    runs = 1
    while "unfinished" in primes(*wanted, "parts.json", "--time-limit", str(0.02 * runs))[1]:
        runs += 1
    whole, parts = (json.loads((tmp_path / name).read_text()) for name in ("whole.json", "parts.json"))
    assert runs > 1
    assert (parts["primes"], parts["candidates"]) == (whole["primes"], whole["candidates"])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_ctrl_c_keeps_the_work(primes, tmp_path, number):
    command = [sys.executable, "-m", "sikem4", "primes", *ENDLESS, "-j", "1", "--time-limit", "120"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # a background job inherits "ignore"
    ) as process:
        assert "candidates" in process.stderr.readline()
        second = primes(*ENDLESS, "--time-limit", "1")
        os.killpg(process.pid, number)
        output, errors = process.communicate(timeout=60)
    assert second == (1, "sikem4: another search is using state.json\n")
    assert (process.returncode, "Traceback" in errors) == (130, False)
    saved = json.loads((tmp_path / "state.json").read_text())
    assert saved["candidates"] > 0
    assert f"{saved['candidates']:,}" in output


@pytest.mark.parametrize(
    ("stage", "victim", "number", "status"),
    [
        (ENDLESS, "command", signal.SIGKILL, -signal.SIGKILL),
        (PRICING, "command", signal.SIGTERM, 130),
        (PRICING, "worker", signal.SIGKILL, 1),
    ],
)
def test_no_worker_outlives_the_command(tmp_path, stage, victim, number, status):
    command = [sys.executable, "-m", "sikem4", "primes", *stage, "-j", "2", "--time-limit", "120"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if stage is ENDLESS or line.startswith("Generating"))
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        while len(workers := children.read_text().split()) < 2:
            assert process.poll() is None
            time.sleep(0.01)
        os.kill(process.pid if victim == "command" else int(workers[0]), number)
        _, errors = process.communicate(timeout=60)  # the pipes end only when every worker has
    assert (process.returncode, "Traceback" in errors) == (status, False)


def test_the_released_checkpoint_resumes(primes, tmp_path, shared):
    (tmp_path / "old.json").write_bytes((shared / "released/a1db961/primes-checkpoint.json").read_bytes())
    _, output = primes("--bits", "251:254", "--smooth", "7", "--one-word", "--no-cycles", "--checkpoint", "old.json")
    assert "2^248*5-1" in output
    assert "complete" in output


def test_a_huge_checkpoint_is_refused_unread(primes, tmp_path):
    with (tmp_path / "state.json").open("wb") as file:
        file.truncate(1 << 30)
    assert primes(*ENDLESS) == (1, "sikem4: state.json is larger than the limit of 64 MiB\n")


ATOMS = st.integers(-1, 70) | st.integers(0, 2**1030).map(hex) | st.none() | st.floats() | st.text(max_size=3)


@given(
    st.sampled_from([Query(251, 251, 96, 1024, 5, 1, True), Query(256, 256, 128, 128, 5, 1, False)]),
    st.sampled_from(["format", "query", "periods", "pending", "primes", "dropped", "candidates", "cpu_seconds"]),
    st.recursive(ATOMS, lambda inner: st.lists(inner, max_size=3), max_leaves=6)
    | st.lists(st.tuples(st.integers(0, 1), st.integers(0, 2**1030).map(hex), st.integers(0, 3)), max_size=2),
)
@settings(max_examples=200, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
def test_any_checkpoint_is_refused_or_gives_true_primes(tmp_path, query, name, value):
    path = tmp_path / "state.json"
    path.unlink(missing_ok=True)
    state.Checkpoint(path).save(state.State.start(query))
    path.write_text(json.dumps(json.loads(path.read_text()) | {name: value}))
    with suppress(UserError):
        loaded = state.Checkpoint(path).load(query)
        for node in loaded.pending[-2:]:
            loaded.advance(node, Walker(query, loaded.basis).step(node, 100))
        assert all(map(query.admits, loaded.primes))


def test_a_checkpoint_of_format_1_resumes(primes, tmp_path):
    query = {"min_bits": 765, "max_bits": 765, "min_x": 384, "max_x": 384, "bound": 43, "factor": "0x1"}
    node = [0, hex(3**154 * 5**5 * 7**22 * 11**6 * 17**3), 0]
    checkpoint = {"format": 1, "query": query | {"one_word": False}, "periods": [4, 3], "pending": [node]}
    (tmp_path / "old.json").write_text(json.dumps(checkpoint | {"primes": [], "candidates": 5, "cpu_seconds": 1.0}))
    _, output = primes("--bits", "765", "-x", "384", "--smooth", "43", "--no-cycles", "--checkpoint", "old.json")
    assert "2^384*3^154*5^5*7^22*11^6*17^3*29^3*37^2*43-1" in output


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda document: "{", "not a usable checkpoint"),
        (lambda document: "[]", "not a usable checkpoint"),
        (lambda document: json.dumps(document | {"format": 2}), "newer sikem4"),
        (lambda document: json.dumps(document | {"my notes": "a save would drop them"}), "my notes"),
        (lambda document: json.dumps(document | {"pending": [[0, "0x0", 0]]}), "out of range"),
        (lambda document: json.dumps(document | {"pending": [[999, "0x1", 0]]}), "out of range"),
        (lambda document: json.dumps(document | {"cpu_seconds": float("nan")}), "not a usable checkpoint"),
        (lambda document: json.dumps(document | {"cpu_seconds": 10**400}), "not a usable checkpoint"),
        (lambda document: json.dumps(document | {"primes": [[248, "0x7"]]}), "not what this search looks for"),
        (lambda document: json.dumps(document | {"primes": [[249, "0x3"]]}), "lists a composite"),
        (lambda document: json.dumps(document | {"periods": [63, 63]}), "out of range"),
        (lambda document: json.dumps(document | {"query": document["query"] | {"bound": 7}}), "bound is 7, not 5"),
    ],
)
def test_an_unusable_checkpoint_is_refused_and_kept(primes, tmp_path, damage, message):
    path = tmp_path / "state.json"
    primes(*SMALL, "--checkpoint", path.name)
    damaged = damage(json.loads(path.read_text()))
    path.write_text(damaged)
    status, errors = primes(*SMALL, "--checkpoint", path.name)
    assert (status, message in errors, path.read_text()) == (1, True, damaged)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--bits 126 --smooth 7", "127 to 1024"),
        ("--bits 1025 --smooth 7", "127 to 1024"),
        ("--bits 300:200 --smooth 7", "must rise"),
        ("--bits 300 -x 64 --smooth 7", "96 to 1024"),
        ("--bits 300 --smooth 2", "from 3"),
        ("--bits 300 --smooth 7 --factor 11", "no prime divisor above 7"),
        ("--bits 300 --smooth 7 --factor 2*3", "must be odd"),
        ("--bits 300 --smooth 7 --factor three", "cannot read"),
        ("--bits 300 -x 100 --smooth 7", "multiple of 32"),
        ("--bits 300 -x 128 --smooth 7 --one-word", "below 2^32"),
        ("--bits 300 --smooth 7 --checkpoint missing/state.json", "cannot write"),
        ("--bits 300 --smooth 7 --checkpoint .", "is a folder"),
    ],
)
def test_refusals_say_why(primes, tmp_path, arguments, message):
    status, errors = primes(*arguments.split())
    assert (status, message in errors, list(tmp_path.iterdir())) == (1, True, [])


def test_a_checkpoint_that_changes_during_the_search_is_left_alone(tmp_path, capsys):
    query, path = Query(251, 251, 96, 1024, 5, 1, True), tmp_path / "state.json"
    checkpoint = state.Checkpoint(path)
    checkpoint.save(current := checkpoint.load(query))
    path.write_text("mine")
    current.candidates = 7
    checkpoint.save(current)
    assert path.read_text() == "mine"
    assert "state-2.json" in capsys.readouterr().err
    assert state.Checkpoint(tmp_path / "state-2.json").load(query).candidates == 7
