import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sikem4.catalog.primitives import KEM, SIGNATURE
from sikem4.errors import UserError
from sikem4.harness import rsp

from ..kem.drbg import Drbg

values = st.binary(min_size=1, max_size=12)
seeds = st.binary(min_size=48, max_size=48)
fields = st.fixed_dictionaries(dict.fromkeys(KEM.rsp_results, values))
vectors = st.lists(st.builds(rsp.Vector, st.integers(0, 999), seeds, fields), min_size=1, max_size=3)

SIGNED = f"count = 0\nseed = {'AB' * 48}\nmlen = 2\nmsg = 0102\npk = 03\nsk = 04\nsmlen = 3\nsm = 050102\n"
SAMPLE = f"# Toy\n\ncount = 7\nseed = {'AB' * 48}\npk = 01\nsk = 0203\nct = 04\nss = 05\n"


def lines_of(vector, equals=" = "):
    fields = [f"{name}{equals}{getattr(vector, name).hex()}" for name in ("seed", *KEM.rsp_results)]
    return [f"count{equals}{vector.count}", *fields]


@given(
    vectors,
    st.sampled_from(["\n", "\r\n", "\r", "\n\n", " \t\n", "\r\r\n", "\n# a comment\n"]),
    st.sampled_from(["=", " = ", "\t=  "]),
    st.sampled_from([str.upper, str.lower, str.title]),
)
def test_layout_does_not_matter(expected, line_end, equals, change_case):
    text = line_end.join(line for vector in expected for line in lines_of(vector, equals))
    assert rsp.parse(change_case(text), KEM).vectors == expected


@pytest.mark.parametrize(("primitive", "sample"), [(KEM, SAMPLE * 2), (SIGNATURE, SIGNED * 2)], ids=["kem", "sign"])
@given(st.data(), st.integers(0, 8), st.text(max_size=4) | st.text("=#\r\n 0aF", max_size=4))
def test_damage_gives_a_message_or_loses_no_vector(primitive, sample, data, removed, inserted):
    at = data.draw(st.integers(0, len(sample)))
    with contextlib.suppress(UserError):
        parsed = rsp.parse(sample[:at] + inserted + sample[at + removed :], primitive).vectors
        assert len(parsed) == 2
        for vector in parsed:
            assert len(vector.seed) == 48
            assert all(vector.fields[name] for name in primitive.rsp_results)


@given(st.lists(st.sampled_from([*SIGNED.splitlines(), *SAMPLE.splitlines(), "x = y"]) | st.text(max_size=9)))
def test_any_lines_give_vectors_or_a_message(lines):
    for primitive in (KEM, SIGNATURE):
        with contextlib.suppress(UserError):
            assert rsp.parse("\n".join(lines), primitive).vectors


def test_further_fields_are_passed_over_and_named():
    traced = SAMPLE.replace("ct =", "rho = 0A\n 0B\nRho = 0C\nK bar' = [1, 2]\nct =")
    file = rsp.parse(traced * 2, KEM)
    assert file.vectors == rsp.parse(SAMPLE * 2, KEM).vectors
    assert file.ignored == ("rho", "k bar'")


def test_signed_messages_are_held_to_their_stated_lengths():
    (vector,) = rsp.parse(SIGNED, SIGNATURE).vectors
    assert (vector.msg, vector.sm) == (b"\1\2", b"\5\1\2")
    assert rsp.parse(SIGNED.replace("2\nmsg = 0102", "0\nmsg = 00"), SIGNATURE).vectors[0].msg == b""
    with pytest.raises(UserError, match="line 8: the sm has 2 bytes instead of 3"):
        rsp.parse(SIGNED[:-3], SIGNATURE)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files(tmp_path, encoding):
    (tmp_path / "toy.rsp").write_text(SAMPLE.replace("0203", "02\n  03"), encoding=encoding)
    vector = rsp.Vector(7, b"\xab" * 48, {"pk": b"\1", "sk": b"\2\3", "ct": b"\4", "ss": b"\5"})
    assert rsp.read_file(tmp_path / "toy.rsp", KEM) == rsp.VectorFile("Toy", [vector])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (SAMPLE, "# nothing", "no vectors"),
        ("ss = 05\n", "", "line 3: .* has no ss"),
        ("pk = 01", "pk =", r"line 5: pk is empty, as in a \.req file"),
        ("0203", "020", "line 6: sk has an odd number"),
        ("0203", "02O3", "line 6: sk holds 'O'"),
        ("= AB", "= ", "line 4: the seed has 47 bytes"),
        ("ct =", "mlen =", "line 3: .* has no ct"),
        (SAMPLE, SIGNED, "those of a signature scheme, and not of a KEM"),
        ("= 7", "= seven", "line 3: count"),
        ("ct = 04", "<html>", "line 7: expected"),
    ],
)
def test_refusals_name_the_line_and_the_cause(old, new, message):
    with pytest.raises(UserError, match=message):
        rsp.parse(SAMPLE.replace(old, new), KEM)


def test_missing_and_oversized_files(tmp_path):
    with pytest.raises(UserError, match="cannot read"):
        rsp.read_file(tmp_path / "big.rsp", KEM)
    with (tmp_path / "big.rsp").open("wb") as file:
        file.truncate(rsp.MAX_FILE_BYTES + 1)
    with pytest.raises(UserError, match="larger than the limit of 512 MiB"):
        rsp.read_file(tmp_path / "big.rsp", KEM)


def test_the_generator_gives_the_seeds_that_open_every_nist_file():
    generator = Drbg(bytes(range(48)))
    first, second = generator.random_bytes(48), generator.random_bytes(48)
    assert first.hex().startswith("061550234d158c5ec95595fe04ef7a25")
    assert second.hex().startswith("d81c4d8d734fcbfbeade3d3f8a039faa")


def test_the_generator_gives_the_official_secret_keys(shared):
    for vector in rsp.read_file(shared / "kat" / "sikep434.rsp", KEM).vectors:
        generator = Drbg(vector.seed)
        assert generator.random_bytes(16) + generator.random_bytes(28)[:27] == vector.sk[:43]
