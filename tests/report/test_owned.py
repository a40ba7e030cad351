"""Only what we wrote is replaced or deleted, and only while it is unchanged."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path, PurePath

import pytest

from sikem4.errors import UserError
from sikem4.gen.outputs import tree
from sikem4.owned import LIST, OwnedFolder


def contents(root):
    return {
        path.relative_to(root).as_posix(): path.readlink() if path.is_symlink() else path.read_text()
        for path in root.rglob("*")
        if path.name != LIST and (path.is_symlink() or path.is_file())
    }


@pytest.fixture
def folder(tmp_path):
    (folder := OwnedFolder(tmp_path / "out")).update({"a": "1", "sub/b": b"2", "link": PurePath("a")})
    return folder


def test_our_own_files_are_replaced_and_deleted_and_equal_ones_keep_their_dates(folder):
    os.utime(folder.root / "a", (1, 1))
    folder.update({"a": "1", "sub/b": None, "link": "now a file"})
    assert contents(folder.root) == {"a": "1", "link": "now a file"}
    assert (folder.root / "a").stat().st_mtime == 1
    folder.clear()
    assert not list(folder.root.iterdir())


def test_a_refusal_names_each_file_and_changes_nothing(folder):
    (folder.root / "sub/b").write_text("edited")
    (folder.root / "mine").write_text("mine")
    before = contents(folder.root)
    with pytest.raises(UserError, match=r"(?s)mine: no record.*sub/b: changed since.*Try this"):
        folder.update({"a": "new", "new": "new", "sub/b": None, "mine": "new"}, "Try this.")
    assert contents(folder.root) == before
    folder.clear()
    assert contents(folder.root) == {"sub/b": "edited", "mine": "mine"}


@pytest.mark.parametrize(("name", "cause"), [("sub", "is a folder"), ("a/c", "not a folder"), ("x\ny", "line break")])
def test_what_cannot_be_written_is_refused_before_any_change(folder, name, cause):
    before = contents(folder.root)
    with pytest.raises(UserError, match=cause):
        folder.plan({"link": "new", name: "new"}, expendable=[name]).apply()
    assert contents(folder.root) == before


def test_files_set_aside_never_replace_those_set_aside_earlier(folder):
    for text in ("first", "second"):
        (folder.root / "a").write_text(text)
        kept = folder.plan({"a": "new", "sub/b": text}, set_aside=["a", "sub/b"]).apply()
        assert contents(kept) == {"a": text}
    assert contents(kept.parent) == {"1/a": "first", "2/a": "second"}


def test_links_are_not_followed_out_of_the_folder(folder, tmp_path):
    (folder.root / "sub").rename(tmp_path / "moved")
    (folder.root / "sub").symlink_to(tmp_path / "moved")
    (folder.root / "out").symlink_to(tmp_path / "moved/b")
    with pytest.raises(UserError, match="leads out of"):
        folder.update({"sub/b": "new"})
    folder.plan({"out": "new"}, expendable=["out"]).apply()
    folder.clear()
    assert contents(tmp_path / "moved") == {"b": "2"}


def test_a_doctored_list_deletes_nothing_outside_the_folder(folder, tmp_path):
    (outside := tmp_path / "outside").write_text("mine")
    (folder.root / "up").symlink_to("..")
    digest = hashlib.sha256(b"mine").hexdigest()
    names = ("../outside", "sub/../../outside", outside, "up/outside", ".", "nul\0")
    with (folder.root / LIST).open("a") as file:
        file.writelines(f"{digest}  {name}\nnonsense\n" for name in names)
    folder.clear()
    assert contents(tmp_path) == {"outside": "mine", "out/up": Path("..")}


def test_an_interrupted_update_can_be_followed_by_another(folder, monkeypatch):
    def replace(source, target, replace=Path.replace):
        if target.name == "b":
            raise KeyboardInterrupt
        return replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace)
        folder.update({"a": "half", "sub/b": "half"})
    assert contents(folder.root) == {"a": "half", "sub/b": "2", "link": Path("a")}
    folder.update({"a": "3", "sub/b": "3", "link": None})
    assert contents(folder.root) == {"a": "3", "sub/b": "3"}


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_generate_sets_aside_only_what_neither_it_nor_git_can_bring_back(tmp_path):
    names = ["committed.c", "edited.c", "written.c"]
    for name in names[:2]:
        (tmp_path / name).write_text("old")
    for command in (["init", "-q"], ["add", "."]):
        subprocess.run(["git", *command], cwd=tmp_path, check=True)
    (tmp_path / "edited.c").write_text("my work")
    tree.write(tmp_path, {"written.c": "old"})
    assert tree.write(tmp_path, dict.fromkeys(names, "new")) == names
    assert contents(tmp_path / ".sikem4-kept") == {"1/edited.c": "my work"}
