import subprocess
import sys

import pytest

from sikem4 import native
from sikem4.errors import UserError


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a cache"))
    path = tmp_path / "answer.c"
    path.write_text("int answer(void) { return VALUE; }")
    return path


def test_a_library_is_compiled_once_for_its_source_and_flags(source, tmp_path):
    assert [native.load(source, [f"-DVALUE={n}"]).answer() for n in (1, 2, 1)] == [1, 2, 1]
    source.write_text("int answer(void) { return -VALUE; }")
    assert native.load(source, ["-DVALUE=1"]).answer() == -1
    assert len(list(tmp_path.glob("a cache/sikem4/native/*"))) == 3


def test_a_compiler_error_is_passed_on(source):
    with pytest.raises(UserError, match="VALUE"):
        native.load(source)


def test_a_missing_compiler_is_named(source, monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    with pytest.raises(UserError, match="there is no no-such-compiler"):
        native.load(source)


def test_an_unusable_cache_is_named(source, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(source))
    with pytest.raises(UserError, match="XDG_CACHE_HOME"):
        native.load(source)


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda data: data[:5000], lambda data: data[:4096] + bytes(64) + data[4160:]]
)
def test_a_damaged_library_is_compiled_again(source, tmp_path, damage):
    # A process of its own each time, since a loaded library is never read again.
    program = (
        f"import pathlib, sikem4.native as n; print(n.load(pathlib.Path({str(source)!r}), ['-DVALUE=5']).answer())"
    )
    command = [sys.executable, "-c", program]
    subprocess.run(command, check=True)
    (library,) = tmp_path.glob("a cache/sikem4/native/*")
    library.write_bytes(damage(library.read_bytes()))
    assert subprocess.run(command, capture_output=True).stdout == b"5\n"


def test_a_changed_header_gives_a_new_library(source):
    source.write_text('#include "value.h"\n' + source.read_text())
    for value in (1, 2):
        source.with_name("value.h").write_text(f"#define VALUE {value}")
        assert native.load(source).answer() == value


def test_the_structures_of_a_header_are_parsed_once_for_its_text(source, tmp_path, capsys):
    header = source.with_suffix(".h")
    for count in (3, 5, 3):
        header.write_text(f"enum {{ COUNT = {count} }}; struct row {{ uint32_t words[COUNT]; }};")
        assert native.types(header).sizeof("struct row") == 4 * count
    assert (len(list(tmp_path.glob("a cache/sikem4/native/*"))), capsys.readouterr().out) == (2, "")
