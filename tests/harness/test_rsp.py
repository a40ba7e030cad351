import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sikem4.errors import UserError
from sikem4.harness import rsp
from sikem4.harness.drbg import Drbg

values = st.binary(min_size=1, max_size=12)
seeds = st.binary(min_size=48, max_size=48)
vectors = st.lists(st.builds(rsp.Vector, st.integers(0, 999), seeds, *[values] * 4), min_size=1, max_size=3)

SAMPLE = f"# Toy\n\ncount = 7\nseed = {'AB' * 48}\npk = 01\nsk = 0203\nct = 04\nss = 05\n"


def lines_of(vector, equals=" = "):
    fields = [f"{name}{equals}{getattr(vector, name).hex()}" for name in ("seed", *rsp.RESULT_FIELDS)]
    return [f"count{equals}{vector.count}", *fields]


@given(
    vectors,
    st.sampled_from(["\n", "\r\n", "\r", "\n\n", " \t\n", "\r\r\n", "\n# a comment\n"]),
    st.sampled_from(["=", " = ", "\t=  "]),
    st.sampled_from([str.upper, str.lower, str.title]),
)
def test_layout_does_not_matter(expected, line_end, equals, change_case):
    text = line_end.join(line for vector in expected for line in lines_of(vector, equals))
    assert rsp.parse(change_case(text)).vectors == expected


@given(st.integers(0, len(SAMPLE)), st.integers(0, 8), st.text(max_size=4))
def test_damage_gives_a_message_or_well_formed_vectors(at, removed, inserted):
    with contextlib.suppress(UserError):
        for vector in rsp.parse(SAMPLE[:at] + inserted + SAMPLE[at + removed :]).vectors:
            assert len(vector.seed) == 48
            assert all((vector.pk, vector.sk, vector.ct, vector.ss))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files(tmp_path, encoding):
    (tmp_path / "toy.rsp").write_text(SAMPLE.replace("0203", "02\n  03"), encoding=encoding)
    vector = rsp.Vector(7, b"\xab" * 48, b"\1", b"\2\3", b"\4", b"\5")
    assert rsp.read_file(tmp_path / "toy.rsp") == rsp.VectorFile("Toy", [vector])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (SAMPLE, "# nothing", "no vectors"),
        ("ss = 05\n", "", "line 3: .* has no ss"),
        ("pk = 01", "pk =", r"line 5: pk is empty, as in a \.req file"),
        ("0203", "020", "line 6: sk has an odd number"),
        ("0203", "02O3", "line 6: sk holds 'O'"),
        ("= AB", "= ", "line 4: the seed has 47 bytes"),
        ("ct =", "mlen =", "line 7: .* no 'mlen'"),
        ("= 7", "= seven", "line 3: count"),
        ("ct = 04", "<html>", "line 7: expected"),
    ],
)
def test_refusals_name_the_line_and_the_cause(old, new, message):
    with pytest.raises(UserError, match=message):
        rsp.parse(SAMPLE.replace(old, new))


def test_missing_and_oversized_files(tmp_path):
    with pytest.raises(UserError, match="cannot read"):
        rsp.read(tmp_path / "big.rsp")
    with (tmp_path / "big.rsp").open("wb") as file:
        file.truncate(rsp.MAX_FILE_BYTES + 1)
    with pytest.raises(UserError, match="larger than the limit of 64 MiB"):
        rsp.read(tmp_path / "big.rsp")


def test_the_generator_gives_the_seeds_that_open_every_nist_file():
    generator = Drbg(bytes(range(48)))
    first, second = generator.random_bytes(48), generator.random_bytes(48)
    assert first.hex().startswith("061550234d158c5ec95595fe04ef7a25")
    assert second.hex().startswith("d81c4d8d734fcbfbeade3d3f8a039faa")


def test_the_generator_gives_the_official_secret_keys(shared):
    for vector in rsp.read(shared / "kat" / "sikep434.rsp"):
        generator = Drbg(vector.seed)
        assert generator.random_bytes(16) + generator.random_bytes(28)[:27] == vector.sk[:43]
