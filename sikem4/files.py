"""Reading the files that users hand us, and writing the ones that they ask for."""

import logging
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sikem4.errors import UserError

# For files without a byte-order mark, in this order. Latin-1 gives every byte a meaning, so nothing is ever guessed.
_ENCODINGS = ("utf-8", "cp1252", "latin-1")

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of lost characters in an empty file


def read_limited(path: Path, max_bytes: int) -> bytes:
    """The whole of a file or a pipe. One that holds more is refused, so that a wrong path cannot fill the memory."""
    with failing_to("read", path), path.open("rb") as file:
        data = file.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise UserError(f"{path} is larger than the limit of {max_bytes >> 20} MiB")
    return data


def read_text(path: Path, max_bytes: int) -> str:
    """`read_limited`, as text. Line ends stay as they are."""
    return decode(read_limited(path, max_bytes))


def decode(data: bytes) -> str:
    """Text in UTF-8, in Windows-1252, or in any Unicode encoding that starts with a byte-order mark."""
    from bs4 import UnicodeDammit  # slow to import, and most commands read no text

    return UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup or ""


def printable(name: str) -> str:
    """A name from the file system or the command line, with its bytes that are not UTF-8 spelled as `\\xff`."""
    return re.sub(r"[\udc80-\udcff]", lambda byte: f"\\x{ord(byte[0]) & 0xFF:x}", name)


def check_writable(path: Path) -> None:
    """Refuse now what `write_whole` would refuse after the work. This leaves nothing behind."""
    with failing_to("write", path):
        if path.is_dir():
            raise UserError(f"cannot write {path}: it is a folder")
        if path.exists() and not os.access(path, os.W_OK):
            raise UserError(f"cannot write {path}: it is read-only")
        if not _is_stream(path):
            folder = next(parent for parent in _behind_links(path).parents if parent.exists())
            tempfile.TemporaryFile(dir=folder).close()


def write_whole(path: Path, content: bytes | str) -> None:
    """Replace a file in one move, so that a failure leaves the old one whole. Missing folders are made."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    check_writable(path)
    with failing_to("write", path):
        if _is_stream(path):
            path.write_bytes(data)
            return
        target = _behind_links(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".draft-{secrets.token_hex(8)}")
        try:
            with draft.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """A pipe or a device, such as /dev/stdout, is written to and never replaced."""
    return path.exists() and not path.is_file()


def _behind_links(path: Path) -> Path:
    return Path(os.path.realpath(path))


@contextmanager
def failing_to(verb: str, path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # the command ends quietly when its reader has left
    except OSError as error:
        raise UserError(f"cannot {verb} {path}: {error.strerror}") from error
