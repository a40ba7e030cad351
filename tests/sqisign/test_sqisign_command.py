"""`sikem4 sqisign`, on folders that have SQIsign's file names."""

import pytest

from sikem4.catalog.sqisign import SETS
from sikem4.gen.outputs.sqisign.checkout import find_sites

SHARED = ["fp.h", "fp2.h", "fp.c", "fp2.c"]
FLAT = [*SHARED, "fp_p5248_32.c", "fp_constants.h", "ec.c"]


def make(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"theirs: {name}")


def contents(root):
    return {path.relative_to(root).as_posix(): path.read_text() for path in root.rglob("*") if path.is_file()}


def test_it_replaces_the_field_files_and_keeps_them(sikem4, tmp_path):
    folder = tmp_path / "my pqm4/crypto_sign/sqisign_lvl1/ref"
    make(folder, FLAT)
    make(tmp_path / "my pqm4/crypto_sign/other/ref", SHARED)
    before = contents(tmp_path)
    done = sikem4("sqisign", "my pqm4", "--quick")
    assert done.returncode == 0, done.stderr
    after = contents(tmp_path)
    changed = [name for name in before if after[name] != before[name]]
    assert sorted(name.rpartition("/")[2] for name in changed) == sorted(FLAT[:5])
    assert {name: after[f"{name}.stock"] for name in changed} == {name: before[name] for name in changed}
    assert len(after) == len(before) + 5
    assert "umaal" in (folder / "fp_p5248_32.c").read_text()

    assert sikem4("sqisign", folder, "-t", "portable").returncode == 0
    assert "umaal" not in (folder / "fp_p5248_32.c").read_text()
    assert (folder / "fp.h.stock").read_text() == "theirs: fp.h"


def test_the_main_repository_gets_both_sizes_of_word(sikem4, tmp_path):
    gf = tmp_path / "src/gf/ref"
    make(gf, ["include/fp.h", "include/fp2.h", "lvlx/fp.c", "lvlx/fp2.c", "lvl1/fp_p5248_32.c", "lvl1/fp_p5248_64.c"])
    done = sikem4("sqisign", ".")
    assert done.returncode == 0, done.stderr
    assert "natively" in done.stderr
    assert all(f"#ifdef RADIX_{bits}" in (gf / f"lvl1/fp_p5248_{bits}.c").read_text() for bits in (32, 64))


def test_it_finds_every_set_from_any_level_of_a_fork(tmp_path):
    for chosen in SETS.values():
        make(tmp_path / f"crypto_sign/sqisign_{chosen.name}/ref", [*SHARED, chosen.file_for(32)])
    for root in (tmp_path, tmp_path / "crypto_sign"):
        assert {chosen for site in find_sites(root) for chosen in site.primes} == set(SETS.values())
    assert [list(site.primes) for site in find_sites(tmp_path / "crypto_sign/sqisign_lvl3")] == [[SETS["lvl3"]]]


def test_a_named_set_needs_no_checkout(sikem4, tmp_path):
    assert sikem4("sqisign", "new", "--set", "P324_3", "-t", "portable64").returncode == 0
    assert sorted(contents(tmp_path / "new")) == sorted([*SHARED, "fp_p324_3.c"])


@pytest.mark.parametrize(
    ("names", "arguments", "reason"),
    [
        ([], ["missing"], "not a folder"),
        (["ec.c"], ["ec.c", "--set", "lvl1"], "cannot write"),
        (SHARED, ["."], "--set"),
        (FLAT, [".", "--set", "lvl2"], "invalid choice"),
        ([*FLAT, "fp2.c.stock"], ["."], "exists and differs"),
        (FLAT, [".", "-t", "portable64"], "builds fp_p5248_32.c"),
    ],
)
def test_refusals_change_nothing(sikem4, tmp_path, names, arguments, reason):
    make(tmp_path, names)
    before = contents(tmp_path)
    done = sikem4("sqisign", *arguments)
    assert done.returncode != 0
    assert reason in done.stderr
    assert "Traceback" not in done.stderr
    assert contents(tmp_path) == before
