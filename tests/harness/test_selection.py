import shutil

import pytest

from sikem4.cli import parse
from sikem4.errors import UserError
from sikem4.harness import BuildError, BuildOptions, build, find_implementation, select_implementations
from sikem4.harness.export import export


@pytest.fixture
def select(altered_toy, tmp_path):
    for label in ("alpha/ref", "alpha/m4", "alpha/avx2", "beta/clean"):
        altered_toy(label)
    (tmp_path / "kems/alpha/m4/fast.S").touch()
    (tmp_path / "kems/alpha/notes").mkdir()

    def labels(*words, **options):
        chosen = select_implementations(words, [tmp_path / "kems"], **options)
        return [each.label for each in chosen if not each.scheme.startswith("sike")]

    return labels


def test_words_choose_schemes_and_implementations(select):
    assert select() == ["alpha/m4", "alpha/ref", "beta/clean"]
    assert select("alpha") == ["alpha/m4", "alpha/ref"]
    assert select("beta", "crypto_kem/alpha/m4/", "beta") == ["alpha/m4", "beta/clean"]
    assert select("alpha/ref", exclude=True) == ["alpha/m4", "beta/clean"]
    assert select(assembly=True) == ["alpha/m4"]


@pytest.mark.parametrize(
    ("word", "message"),
    [("alhpa", r"mean alpha\? .* beta"), ("ALPHA", r"mean alpha\?"), ("alpha/m5", r"mean alpha/m4\? .* alpha/ref")],
)
def test_a_misspelt_name_gets_the_nearest(select, word, message):
    for exclude in (False, True):
        with pytest.raises(UserError, match=message):
            select(word, exclude=exclude)


def test_an_empty_or_ambiguous_choice_is_refused(select, tmp_path):
    with pytest.raises(UserError, match="leaves no implementation"):
        select("beta", assembly=True)
    with pytest.raises(UserError, match="alpha/m4, alpha/ref"):
        find_implementation("alpha", [tmp_path / "kems"])


def test_names_may_stand_between_options():
    args = parse(["bench", "alpha", "--nostack", "beta", "-i", "2", "gamma", "--exclude"])
    assert (args.schemes, args.iterations, args.exclude) == (["alpha", "beta", "gamma"], 2, True)


def test_bad_scheme_dirs(altered_toy, toy, tmp_path):
    copy = altered_toy("toy/ref", "#include", "/* differs */\n#include")
    with pytest.raises(UserError, match="is not a folder"):
        select_implementations([], [tmp_path / "absent"])
    with pytest.raises(UserError, match="name the folder above"):
        select_implementations([], [copy.folder.parent])
    with pytest.raises(UserError, match="toy/ref is both"):
        select_implementations([], [tmp_path / "kems", toy.folder.parent.parent])


def test_a_pqm4_that_holds_our_export_serves_as_a_scheme_dir(altered_toy, tmp_path):
    mine, ours = altered_toy("mine/ref"), select_implementations(["sikep434"])
    pqm4 = tmp_path / "pqm4"
    shutil.copytree(mine.folder, pqm4 / "crypto_kem" / mine.label)
    export(ours, pqm4, force=False)
    assert select_implementations(["sikep434"], [pqm4]) == ours

    (pqm4 / "crypto_kem/sikep434/m4/older.c").touch()
    assert [each.label for each in select_implementations(["mine"], [pqm4])] == ["mine/ref"]
    with pytest.raises(UserError, match="sikep434/m4 is both"):
        find_implementation("sikep434/m4", [pqm4])


def test_a_scheme_dir_may_have_any_name(sikem4, altered_toy, tmp_path):
    altered_toy("mine/ref")
    odd = (tmp_path / "kems").rename(tmp_path / "my KEMs; $(touch planted) 'é'")
    result = sikem4("test", "-p", "emulator", "mine", "--scheme-dir", odd)
    assert result.returncode == 0, result.stderr
    assert not list(tmp_path.glob("**/planted"))


def test_names_that_make_cannot_take_are_refused(altered_toy, monkeypatch, tmp_path):
    with pytest.raises(BuildError, match="cannot build 'a b/ref', because of the ' ' in it"):
        build(altered_toy("a b/ref"), BuildOptions(), ["test"])
    kem = altered_toy("plain/ref")
    (kem.folder / "$(shell touch planted).c").touch()
    with pytest.raises(BuildError, match="rename it"):
        build(kem, BuildOptions(), ["test"])
    monkeypatch.setenv("SIKEM4_BUILD_DIR", str(tmp_path / "my builds"))
    with pytest.raises(BuildError, match="Set SIKEM4_BUILD_DIR"):
        build(altered_toy("other/ref"), BuildOptions(), ["test"])


def test_lost_and_dangling_links_are_refused(altered_toy):
    kem = altered_toy("linked/ref")
    (kem.folder / "fp.c").write_text("../../../core/fp.c")
    with pytest.raises(UserError, match="lost its links"):
        build(kem, BuildOptions(), ["test"])
    (kem.folder / "fp.c").unlink()
    (kem.folder / "fp.c").symlink_to("../absent/fp.c")
    with pytest.raises(UserError, match="which does not exist"):
        build(kem, BuildOptions(), ["test"])


@pytest.mark.full
def test_a_folder_with_pqcleans_prefixes_runs(sikem4, altered_toy):
    for path in altered_toy("prefixed/clean").files():
        text = path.read_text()
        for name in ("crypto_kem_", "CRYPTO_"):
            text = text.replace(name, f"PQCLEAN_PREFIXED_CLEAN_{name}")
        path.write_text(text)
    result = sikem4("testvectors", "-p", "emulator", "prefixed", "--scheme-dir", "kems")
    assert result.returncode == 0, result.stderr
