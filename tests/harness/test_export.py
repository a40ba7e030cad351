import pytest

from sikem4.errors import UserError
from sikem4.harness import BuildOptions, Implementation, build, find_implementation, sources
from sikem4.harness.export import export
from sikem4.owned import KEPT, LIST


@pytest.fixture
def pqm4(tmp_path):
    (tmp_path / "pqm4" / "crypto_kem").mkdir(parents=True)
    return tmp_path / "pqm4"


def test_one_implementation_becomes_plain_files_that_build_alone(sikem4, pqm4):
    result = sikem4("export", pqm4, "sikep434/m4")
    assert result.returncode == 0, result.stderr
    assert {path.name for path in pqm4.iterdir()} == {"crypto_kem", LIST}
    assert {path.name for path in pqm4.glob("crypto_kem/*/*")} == {"m4", "ref"}  # pqm4's testvectors.py needs ref
    assert not [path for path in pqm4.rglob("*") if path.is_symlink()]
    copy = Implementation.at(pqm4 / "crypto_kem/sikep434/m4")
    assert not build(copy, BuildOptions(opt="size"), ["testvectors"]).warnings
    assert sikem4("export", pqm4, "sikep434/m4").stdout.endswith("m4: up to date\n")


def test_nothing_is_overwritten_unless_forced(toy, altered_toy, pqm4):
    theirs = pqm4 / "crypto_kem/toy/ref/old.c"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("theirs")
    with pytest.raises(UserError, match=r"(?s)toy/ref/old\.c.*--force"):
        export([altered_toy("first/ref"), toy], pqm4, force=False)
    assert [path for path in pqm4.rglob("*") if path.is_file()] == [theirs]

    export([toy], pqm4, force=True)
    assert sorted(path.name for path in theirs.parent.iterdir()) == ["api.h", "kem.c"]
    assert (pqm4 / KEPT / "1/crypto_kem/toy/ref/old.c").read_text() == "theirs"


def test_an_earlier_export_is_renewed_only_while_it_is_unchanged(altered_toy, pqm4):
    toy = altered_toy("mine/ref")
    copy = pqm4 / toy.path
    (toy.folder / "old.c").write_text("old")
    export([toy], pqm4, force=False)
    (toy.folder / "old.c").rename(toy.folder / "new.c")
    assert export([toy], pqm4, force=False) == {toy: True}
    assert sorted(path.name for path in copy.iterdir()) == ["api.h", "kem.c", "new.c"]
    (copy / "new.c").write_text("edited")
    with pytest.raises(UserError, match=r"new\.c: changed"):
        export([toy], pqm4, force=False)


def test_other_destinations_are_refused(toy, tmp_path):
    with pytest.raises(UserError, match="not a pqm4 checkout"):
        export([toy], tmp_path, force=True)
    with pytest.raises(UserError, match="where the implementations come from"):
        export([find_implementation("sikep434/ref")], sources(), force=False)
