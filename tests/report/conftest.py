from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from sikem4 import cli, records
from sikem4.catalog.primitives import KEM
from sikem4.records import LABELS, Attempt, Code, Record, Run, Setup

EMULATOR = Setup("emulator", 24, "modelled", "gcc 12.2", "-std=gnu99 -O3 -Wall -mthumb", "1")


@pytest.fixture
def times():
    return (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(milliseconds=tick) for tick in count())


@pytest.fixture
def store(tmp_path, times):
    """Store made-up figures: store("sikep434/m4", speed=(1, 2, 3), flags="-Os"). Optional figures follow the rest."""

    def add(name, *, folder="benchmarks", image="a", primitive=KEM, **fields):
        kinds = {kind: fields.pop(kind) for kind in LABELS if kind in fields}
        setup = Setup(**(vars(EMULATOR) | fields))
        for kind, values in kinds.items():
            labels = (*records.labels(kind, primitive), *records.optional_labels(kind))
            labelled = dict(zip(labels, values, strict=False))
            record = Record(*name.split("/"), kind, labelled, setup, image, next(times), primitive)
            records.store(tmp_path / folder, record)

    return add


@pytest.fixture
def bench(tmp_path, times):
    """Store what one `bench` would. Each kind that it attempts has a list of runs, or the text of a failure."""

    def add(name, *, results="benchmarks", primitive=KEM, image="a", stream="fixed", **fields):
        kinds = {kind: fields.pop(kind) for kind in LABELS if kind in fields}
        defaults = {"folder": "kems", "sources": "first", "scheme_flags": "", "harness": "ours"}
        code = Code(*(fields.pop(key, default) for key, default in defaults.items()))
        names, setup = name.split("/"), Setup(**(vars(EMULATOR) | fields))
        entries = [Attempt(*names, tuple(kinds), setup, code, next(times), primitive)]
        for kind, runs in kinds.items():
            now = next(times)
            if isinstance(runs, str):
                entries.append(Attempt(*names, (kind,), setup, code, now, primitive, runs))
                continue
            for number, values in enumerate(runs):
                labelled = dict(zip(records.labels(kind, primitive), values, strict=True))
                run = Run("request", number, len(runs), draws=stream and f"{stream} {number}")
                entries.append(Record(*names, kind, labelled, setup, image, now, primitive, code, run))
        for entry in entries:
            records.store(tmp_path / results, entry)

    return add


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command in the test's folder, check its status, and return its output (for a failure, its errors too)."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, status=0):
        try:
            actual = cli.main([str(argument) for argument in arguments])
        except SystemExit as usage_error:
            actual = usage_error.code
        output, errors = capsys.readouterr()
        assert actual == status, output + errors
        return output + errors if status else output

    return call
