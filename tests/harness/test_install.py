"""The tool away from its checkout: installed from a wheel, and in copies that have suffered."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from sikem4 import __version__, records

ROOT = Path(__file__).resolve().parents[2]
PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")
QUICK_BENCH = ("bench", "-p", "emulator", "sikep434/m4", "--nostack", "--nohashing")


def copy_checkout(destination):
    for name in ("sikem4", "mk", "common", "core", "crypto_kem/sikep434"):
        shutil.copytree(ROOT / name, destination / name, symlinks=True)
    for name in ("Makefile", "benchmarks.py", "build_everything.py"):
        shutil.copy(ROOT / name, destination)
    return destination


def run(*command, cwd, **environment):
    environment = {**os.environ, "SIKEM4_BUILD_DIR": "", **environment}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([*PIP, "wheel", "--no-deps", "--no-build-isolation", "--no-index", "-w", folder, ROOT], check=True)
    return next(folder.glob("sikem4-*-py3-none-any.whl"))


@pytest.mark.full
def test_the_wheel_holds_every_source_and_benchmarks_from_anywhere(wheel, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        for name in ("mk", "common", "core", "crypto_kem"):
            for path in filter(Path.is_file, (ROOT / name).rglob("*")):
                assert archive.read(f"sikem4/_firmware/{path.relative_to(ROOT)}") == path.read_bytes()

    site, work, cache = tmp_path / "site packages", tmp_path / "my work", tmp_path / "cache"
    work.mkdir()
    subprocess.run([*PIP, "install", "--no-deps", "--no-index", "--target", site, wheel], check=True)
    installed = set(site.rglob("*"))
    result = run(site / "bin" / "sikem4", *QUICK_BENCH, cwd=work, PYTHONPATH=site, XDG_CACHE_HOME=cache)
    assert result.returncode == 0, result.stderr
    assert {record.kind for record in records.load(work / "benchmarks")} == {"speed", "size"}
    assert list(cache.glob("sikem4/build/sikep434/*/bin/crypto_kem_sikep434_m4_speed.bin"))
    assert set(site.rglob("*")) == installed


@pytest.mark.full
def test_a_checkout_with_spaces_in_its_path_works(tmp_path, toy):
    checkout = copy_checkout(tmp_path / "my projects" / "sike m4")
    shutil.copytree(toy.folder, checkout / "crypto_kem" / toy.label)
    result = run(sys.executable, "benchmarks.py", "-p", "emulator", "toy", cwd=checkout)
    assert result.returncode == 0, result.stderr
    assert list(checkout.glob("build/toy/*/bin/*.bin"))


def test_a_checkout_that_lost_its_links_is_refused(tmp_path):
    checkout = copy_checkout(tmp_path / "checkout")
    for link in [path for path in checkout.rglob("*") if path.is_symlink()]:
        target = link.readlink()
        link.unlink()
        link.write_text(str(target))
    result = run(sys.executable, "build_everything.py", "sikep434/ref", cwd=checkout)
    assert result.returncode == 1
    assert "lost its links" in result.stderr
    assert "core.symlinks=true" in result.stderr


def test_setup_keeps_a_venv_that_it_cannot_use(tmp_path):
    (tmp_path / "mk").mkdir()
    shutil.copy(ROOT / "mk" / "setup.sh", tmp_path / "mk")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tmp_path / ".venv").mkdir()
    (tmp_path / ".venv" / "notes").write_text("mine")
    python = tmp_path / "python3"  # passes the checks, and stops the script before anything is installed
    python.write_text('#!/bin/sh\n[ "$1" = -c ]\n')
    python.chmod(0o755)
    result = run("sh", "mk/setup.sh", cwd=tmp_path, PATH=f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    (kept,) = tmp_path.glob(".venv-old-*/.venv/notes")
    assert kept.read_text() == "mine"
    assert kept.parent.parent.name in result.stderr


def test_the_citation_and_the_changelog_name_this_version():
    assert f"\nversion: {__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert (ROOT / "CHANGELOG.md").read_text().partition("\n## ")[2].startswith(f"{__version__}\n")
