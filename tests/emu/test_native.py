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
