import gc
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from sikem4.harness import Implementation
from sikem4.workspace import BUILD_DIR_VARIABLE, build_root

from .fork_server import ForkServer

ROOT = Path(__file__).resolve().parent.parent
TOY = ROOT / "tests" / "fixtures" / "kems" / "toy" / "ref"
CACHE = build_root() / ".objects"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """The generator and the prover make millions of objects, and the collector would keep visiting all modules too."""
    gc.freeze()
    gc.set_threshold(10_000)


@pytest.fixture(scope="session")
def shared():
    """The folder of public test data beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "kat").is_dir():
        pytest.skip("the public test data is not in ../shared")
    return folder


@pytest.fixture(scope="session")
def toy():
    return Implementation.at(TOY)


@pytest.fixture(scope="session")
def private_build_root(tmp_path_factory):
    """It has the checkout's cache of objects, so that all workers together compile the common code once."""
    root = tmp_path_factory.mktemp("builds", numbered=False)
    CACHE.mkdir(parents=True, exist_ok=True)
    (root / CACHE.name).symlink_to(CACHE)
    return root


@pytest.fixture
def private_builds(private_build_root, monkeypatch):
    """Keeps the builds of throwaway KEMs out of the checkout."""
    monkeypatch.setenv(BUILD_DIR_VARIABLE, str(private_build_root))


@pytest.fixture
def altered_schemes(tmp_path):
    return tmp_path / "kems"


@pytest.fixture
def altered_toy(altered_schemes, private_builds):
    """Makes a copy of the toy KEM in `altered_schemes`, with `old` replaced by `new` in its kem.c."""

    def copy(label, old="", new=""):
        folder = altered_schemes / label
        shutil.copytree(TOY, folder)
        source = (folder / "kem.c").read_text()
        assert old in source
        (folder / "kem.c").write_text(source.replace(old, new, 1))
        return Implementation.at(folder)

    return copy


@pytest.fixture(scope="session")
def fork_server():
    with ForkServer() as server:
        yield server


@pytest.fixture
def sikem4(tmp_path, request, fork_server):
    """Runs the command in tmp_path; keywords become environment variables."""

    def run(*arguments, **environment):
        if "--scheme-dir" in arguments:
            request.getfixturevalue("private_builds")
        variables = os.environ | {name: str(value) for name, value in environment.items()}
        return fork_server.run(list(map(str, arguments)), tmp_path, variables)

    return run
