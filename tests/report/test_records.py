import json
import os
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sikem4 import records
from sikem4.catalog.primitives import KEM, PRIMITIVES, SIGNATURE
from sikem4.errors import UserError
from sikem4.report import summary

SETUP = records.Setup("emulator", 24, "modelled", "gcc 12.2", "-O3", "1")
VALUES = {"keypair cycles": 1, "encaps cycles": 2, "decaps cycles": 5_727_763_554}
RECORD = records.Record("kem", "m4", "speed", VALUES, SETUP, "ab" * 32, datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC))

PQM4_SPEED = "keypair cycles:\n1\nencaps cycles:\n2\ndecaps cycles:\n5727763554\nOK KEYS\n\n"
# Users keep such files: this text must load in every release.
FORMAT_1 = (
    f'{PQM4_SPEED}sikem4 record: {{"format": 1, "platform": "emulator", "clock_mhz": 24, "cycles": "modelled", '
    f'"compiler": "gcc 12.2", "flags": "-O3", "timing_model": "1", "image_sha256": "{"ab" * 32}", '
    '"created": "2026-01-02T03:04:05+00:00"}\n'
)
FORMAT_2 = "sikem4 result\n" + (
    FORMAT_1.replace('"format": 1', '"format": 2')
    .replace('"-O3"', '"-O3 -g"')
    .replace('"image', '"common_library": "pqm4 0123", "usual_flags": "-g", "image')
)
FORMAT_3 = (
    FORMAT_2.replace('"format": 2', '"format": 3')
    .replace(
        '"image',
        '"code": {"folder": "~/kems", "sources_sha256": "cd", "scheme_flags": "-DA", "harness_sha256": "ef"}, "image',
    )
    .replace('"created', '"run": {"request": "01", "number": 1, "of": 2, "seed": 7, "draws": "a-b"}, "created')
)
SECOND = replace(RECORD, setup=replace(SETUP, flags="-O3 -g", common_library="pqm4 0123", usual_flags="-g"))


def write(folder, text, name="speed/crypto_kem/kem/m4/20260102030405_0"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)


def test_format_3_is_written_and_read(tmp_path):
    record = replace(SECOND, code=records.Code("~/kems", "cd", "-DA", "ef"), run=records.Run("01", 1, 2, 7, "a-b"))
    path = records.store(tmp_path, record)
    assert path.parent == tmp_path / "speed/crypto_kem/kem/m4"
    assert path.read_text() == FORMAT_3
    (loaded,) = records.load(tmp_path)
    assert (loaded, loaded.code.folder, loaded.setup.chosen_flags) == (record, "~/kems", "-O3")


def test_format_2_opens_whole(tmp_path):
    write(tmp_path, FORMAT_2)
    assert records.load(tmp_path) == [SECOND]


def test_format_1_opens_whole(tmp_path):
    write(tmp_path, FORMAT_1)
    assert records.load(tmp_path) == [RECORD]
    assert RECORD.setup.common_library == "sikem4"


def test_the_released_folder_opens_whole(shared):
    loaded = records.load(shared / "released/a1db961/benchmarks")
    assert len({(record.implementation, record.kind) for record in loaded}) == 12
    assert {(record.setup.chosen_flags, record.setup.timing_model) for record in loaded} == {("-O3", "1")}


@pytest.mark.parametrize("primitive", PRIMITIVES.values())
@pytest.mark.parametrize("kind", records.LABELS)
def test_a_record_comes_back_whole_or_not_at_all(tmp_path, kind, primitive):
    labels = (*records.labels(kind, primitive), *records.optional_labels(kind))
    record = replace(RECORD, kind=kind, primitive=primitive, values={label: 100 + len(label) for label in labels})
    path = records.store(tmp_path, record)
    assert records.load(tmp_path) == [record]
    text = path.read_text()
    for length in range(len(text) - 1):
        path.write_text(text[:length])
        with pytest.raises(UserError, match=f"{path.name} is not a usable {kind} result: .*incomplete"):
            records.load(tmp_path)


def test_format_1_that_is_cut_short_is_not_taken_for_pqm4s(tmp_path):
    stamp = "20260102120405"  # written in another time zone
    write(tmp_path, FORMAT_1, f"speed/crypto_kem/kem/m4/{stamp}_0")
    for length in range(len(FORMAT_1) - 1):
        write(tmp_path, FORMAT_1[:length], f"speed/crypto_kem/kem/m4/{stamp}_1")
        with pytest.raises(UserError, match=f"{stamp}_1 is not a usable"):
            records.load(tmp_path)


def test_pqm4_does_not_number_its_stack_results(tmp_path):
    write(tmp_path, PQM4_SPEED.replace("cycles", "stack usage"), "stack/crypto_kem/kem/m4/20260102030405_0")
    with pytest.raises(UserError, match="incomplete"):
        records.load(tmp_path)


@pytest.mark.parametrize("name", ["speed", "speed/crypto_sign", "speed/crypto_kem/other", "speed/crypto_kem/kem/ref"])
def test_a_folder_that_cannot_be_read_is_named(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).symlink_to("unmounted")
    with pytest.raises(UserError, match=f"cannot read the folder .*{name}: "):
        records.load(tmp_path)


def test_too_many_results_are_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(records.folder, "MAX_FILES", 2)
    for index in range(3):
        write(tmp_path, "junk", f"speed/crypto_kem/kem/m4/{index}")
    with pytest.raises(UserError, match="the limit of 2 results"):
        records.load(tmp_path)


def test_odd_names_of_pqm4s_files(tmp_path):
    write(tmp_path, PQM4_SPEED, os.fsdecode(b"speed/crypto_kem/caf\xe9/m4/00010101000000_0"))
    assert [record.scheme for record in records.load(tmp_path)] == [r"caf\xe9"]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.datetimes().map(datetime.isoformat),
    lambda inner: st.lists(inner, max_size=2),
)
PROVENANCE = json.loads(FORMAT_3.partition("record:")[2])


@given(st.sampled_from(list(PROVENANCE)), JSON, st.integers(0, 600), st.integers(0, 9), st.binary(max_size=4))
@settings(max_examples=300, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
def test_damage_ends_in_tables_or_a_message(tmp_path, name, value, start, length, noise):
    path = tmp_path / "speed/crypto_kem/kem/m4/20260102030405_0"
    path.parent.mkdir(parents=True, exist_ok=True)
    changed = f"{PQM4_SPEED}sikem4 record: {json.dumps(PROVENANCE | {name: value})}\n".encode()
    for content in (changed, FORMAT_3.encode()[:start] + noise + FORMAT_3.encode()[start + length :]):
        path.write_bytes(content)
        try:
            assert "kem" in summary(records.load(tmp_path))
        except UserError as error:
            assert path.name in str(error)


@pytest.mark.parametrize("line_end", ["\r\n", "\r", " \n"])
def test_other_line_ends_keep_the_provenance(tmp_path, line_end):
    write(tmp_path, FORMAT_1.replace("\n", line_end))
    assert records.load(tmp_path) == [RECORD]


def test_results_of_one_second_do_not_replace_each_other(tmp_path):
    paths = {records.store(tmp_path, RECORD) for _ in range(3)}
    assert set(tmp_path.glob("speed/*/*/*/*")) == paths
    assert len(records.load(tmp_path)) == 3


def test_pqm4s_own_folder(tmp_path):
    write(tmp_path, PQM4_SPEED)
    write(tmp_path, "\n" + PQM4_SPEED.replace("\n", "\r\n"), "speed/crypto_kem/kem/m4/20260102030405_1")
    write(tmp_path, "junk", "speed/crypto_kem/kem/m4/.DS_Store")
    signing = "keypair cycles:\n1\nsign cycles:\n2\nverify cycles:\n5727763554\nSignature did verify correctly!\n"
    write(tmp_path, signing, "speed/crypto_sign/sig/m4/20260102030405_0")
    loaded = records.load(tmp_path)
    assert {record.setup for record in loaded} == {records.PQM4_SETUP}
    assert [(record.primitive, record.values) for record in loaded] == [
        *[(KEM, VALUES)] * 2,
        (SIGNATURE, {"keypair cycles": 1, "sign cycles": 2, "verify cycles": 5_727_763_554}),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "incomplete"),
        ("Notes\n", "expected one value of 'keypair cycles'"),
        (PQM4_SPEED.partition("554")[0], "incomplete"),
        (FORMAT_1.replace("2026-01-02T03:04:05+00", "0001-01-01T00:00:00+14"), "no valid 'created'"),
        (FORMAT_1.replace("24", "0"), "no valid 'clock_mhz'"),
        (FORMAT_1.replace("{", "[" * 5000), "damaged"),
        (PQM4_SPEED * 2, "found 2"),
        (PQM4_SPEED.replace("5727", "57\ufffd7"), "not a number"),
        (PQM4_SPEED.replace("OK KEYS", "ERROR KEYS"), "reported an error"),
        (FORMAT_1.replace('"format": 1', '"format": 4'), "needs a newer sikem4"),
        (FORMAT_1.replace("24", '"24"'), "no valid 'clock_mhz'"),
        (FORMAT_1.replace("modelled", "guessed"), "no valid 'cycles'"),
        (FORMAT_1[:-20], "incomplete or damaged"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, cause):
    write(tmp_path, text)
    with pytest.raises(UserError, match=f"20260102030405_0 is not a usable speed result: .*{cause}"):
        records.load(tmp_path)


def test_a_new_image_supersedes_only_its_own_series():
    later = RECORD.created + timedelta(seconds=1)
    rebuilt = replace(RECORD, image_sha256="cd" * 32, created=later)
    other_flags = replace(RECORD, setup=replace(SETUP, flags="-Os"))
    assert records.current([rebuilt, RECORD, other_flags, rebuilt]) == [other_flags, rebuilt, rebuilt]
