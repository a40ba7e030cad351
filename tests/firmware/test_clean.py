"""Make deletes or replaces only what it or sikem4 wrote, and only while that is unchanged."""

import hashlib
import subprocess
from pathlib import PurePath

import pytest

from sikem4.owned import BUILT, OwnedFolder
from sikem4.workspace import sources

TOY = "IMPLEMENTATION_PATH=crypto_kem/toy/ref"
N = "crypto_kem_toy_ref"


def state(root):
    return {path: path.read_bytes() if path.is_file() else None for path in root.rglob("*")}


def put(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"mine: {name}")


def owned(root, *arguments):
    command = ["sh", sources() / "mk/owned.sh", *arguments]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=True)


@pytest.mark.parametrize("build", ["out", ".", "the checkout's full path"])
def test_clean_leaves_all_as_it_was_before_the_build(make, checkout, build):
    build = checkout if " " in build else build
    out = checkout / build
    extras = checkout / "build" if build == "." else out
    put(out, "benchmarks/result", f"bin/{N}_notes.txt", f"obj/{N}/mine.o", f"obj/{N}/records/notes", "elf/other.elf")
    put(extras, "native/mine.c", f"lib/{N}_mine/api.h", "toy/mine", ".objects/1-2.o", "tidy-field/mine.c")
    OwnedFolder(extras / "field").update({"field.h": "no product of a build"})
    before = state(checkout)

    make(f"BUILD={build}", TOY, f"bin/{N}_speed.bin", "libs", "lib", folder=checkout)
    (harness := extras / "toy/ref-speed-1-2").mkdir()
    (harness / ".lock").touch()
    OwnedFolder(harness, BUILT).update({"kat": "records", "source/toy": PurePath("../../../crypto_kem")})
    for folder in (path.relative_to(checkout) for path in (harness, extras / "native/x86_64")):
        objects = f"OBJECT_CACHE={extras}/.objects"
        make(f"BUILD={folder}", TOY, objects, f"{folder}/obj/{N}/common/serial.c.o", folder=checkout)
    make(f"BUILD={build}", "clean", folder=checkout)
    assert state(checkout) == before


def test_changed_outputs_outlast_other_builds_failed_builds_and_clean(in_checkout, checkout):
    in_checkout(TOY, f"bin/{N}_speed.bin")
    changed = [f"bin/{N}_speed.bin", f"bin/{N}_test.bin", f"obj/{N}/common/serial.c.o", f"obj/{N}/folder/kem.c.o.d"]
    put(checkout, *changed[:3])
    (checkout / "crypto_kem/toy/ref/wrong.c").write_text("#error planted\n")
    in_checkout(TOY, "libs", fails=True)
    assert not (checkout / f"elf/{N}_speed.elf").exists()
    put(checkout, changed[3])
    in_checkout(TOY, "clean")
    left = [path for name in ("bin", "elf", "obj") for path in (checkout / name).rglob("*") if path.is_file()]
    assert {path.read_text() for path in left} == {f"mine: {name}" for name in changed}


def test_an_output_that_is_not_ours_is_set_aside_when_it_is_asked_for(in_checkout, checkout):
    put(checkout, f"obj/lib{N}.a")
    assert ".sikem4-kept/1" in in_checkout(TOY, "libs").stderr
    assert (checkout / f"obj/lib{N}.a").read_bytes().startswith(b"!<arch>")
    assert (checkout / f"obj/.sikem4-kept/1/lib{N}.a").read_text().startswith("mine")


def test_clean_follows_no_link_and_no_doctored_list_out_of_the_folder(in_checkout, checkout, tmp_path):
    in_checkout(TOY, "BUILD=../elsewhere", "libs")
    put(tmp_path, "outside")
    (out := checkout / "out").mkdir()
    for name in ("obj", "native", "lib"):
        (out / name).symlink_to(tmp_path / "elsewhere" / ("obj" * (name == "obj")))
    (out / "up").symlink_to(tmp_path)
    digest = hashlib.sha256(b"mine: outside").hexdigest()
    names = ("../../outside", tmp_path / "outside", "up/outside")
    (out / BUILT).write_text("".join(f"{digest}  {name}\n" for name in names))
    put(out, "toy/a-b-c/.lock")
    (records := out / f"toy/a-b-c/obj/{N}/records").mkdir(parents=True)
    (records / "obj=..=..=..=..=..=outside").touch()
    before = state(tmp_path / "elsewhere")
    in_checkout("BUILD=out", "clean")
    assert state(tmp_path / "elsewhere") == before
    assert (tmp_path / "outside").exists()


def test_installing_a_folder_again_replaces_ours_and_loses_nothing(tmp_path):
    put(tmp_path, "draft/old.h", "draft/same.h", "draft/sub/edited.h")
    (tmp_path / "draft/link").symlink_to("old.h")
    owned(tmp_path, "install", "draft", "lib/x")
    (tmp_path / "lib/x/sub/edited.h").write_text("edited")
    put(tmp_path, "lib/x/my notes", "draft/same.h", "draft/sub/edited.h")
    assert "lib/x/sub/edited.h was not as we wrote it" in owned(tmp_path, "install", "draft", "lib/x").stderr
    assert {path.name for path in (tmp_path / "lib/x").rglob("*")} == {"my notes", "same.h", "sub", "edited.h"}
    assert (tmp_path / "lib/.sikem4-kept/1/edited.h").read_text() == "edited"
    owned(tmp_path, "remove", "lib/x")
    assert [path.name for path in (tmp_path / "lib/x").iterdir()] == ["my notes"]
