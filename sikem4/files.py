"""Reading the files that users hand us."""

from pathlib import Path

from sikem4.errors import UserError


def read_limited(path: Path, max_bytes: int) -> bytes:
    """The whole of a file or a pipe. One that holds more is refused, so that a wrong path cannot fill the memory."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > max_bytes:
        raise UserError(f"{path} is larger than the limit of {max_bytes >> 20} MiB")
    return data
