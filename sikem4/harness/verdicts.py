"""What the programs' output means: figures if all went well, and otherwise the kind of failure."""

import hashlib
import re
import shutil
import subprocess

from sikem4 import records
from sikem4.harness.images import Image
from sikem4.harness.make import cross_tool
from sikem4.harness.platforms import RunError

EXCHANGE_FIELDS = ("pk", "sk", "ct", "ss", "decapsulated ss")

_DISAGREES = "disagrees with itself: decapsulation gives another secret than encapsulation"
_MEANINGS = {
    "ERROR": _DISAGREES,
    "ERROR KEYS": _DISAGREES,
    "ERROR canary overwritten": "overruns a buffer: it wrote outside a key, the ciphertext or a shared secret",
    "ERROR invalid sk_a": "gives the sender's secret even with a random secret key",
    "ERROR invalid ciphertext": "gives the sender's secret even for a random ciphertext",
}
_FAULT = "ERROR fault: "

# SHA3-256 of the test vectors of pqm4's former SIKE (commit 3743a66), which shares no code with ours.
_PQM4_DIGESTS = {
    "sikep434": "efeb81fd722c3d8a296f80a00451a5fb7d5d7f1d9f7db876f6ad761e3155a851",
    "sikep503": "e56c8e437160176f7ca05d642ff3b3c5776273fda741723df7d07872001e2994",
    "sikep610": "41e5b5ca2815a903ef108b64e969b16d4a695026282ca814a9160b5cacc6db43",
    "sikep751": "a2bc44170fc141a41ac5a5bfa4ddcc789bc35cea60e4b11f2ce1dd366685fde0",
}


def check_no_error(image: Image, payload: str) -> None:
    """A fault is named before any other error, as it may have cut a line short."""
    if fault := re.search(f"{_FAULT}(.*)", payload):
        if fault[1].startswith("stack overflow"):
            raise RunError(f"overflows the stack ({fault[1]})")
        raise RunError(f"faults: {fault[1]}{_place(image, fault[1])}")
    if error := re.search("^ERROR.*", payload, re.MULTILINE):
        raise RunError(_MEANINGS.get(error[0], f"reports {error[0]!r}"))


def check_test(image: Image, payload: str) -> None:
    check_no_error(image, payload)
    passed = len(re.findall("^OK ", payload, re.MULTILINE))
    if passed != image.exchanges:
        raise RunError(f"passed {passed} rounds instead of {image.exchanges}")


def figures(image: Image, kind: records.Kind, payload: str) -> list[dict[str, int]]:
    """The values of each iteration."""
    check_no_error(image, payload)
    *iterations, _ = payload.split("OK KEYS\n")
    if len(iterations) != image.exchanges:
        raise RunError(f"gave {len(iterations)} results instead of {image.exchanges}")
    try:
        return [records.parse_values(kind, text) for text in iterations]
    except ValueError as error:
        raise RunError(f"gave an unreadable result: {error}") from error


def has_published_vectors(scheme: str) -> bool:
    return scheme in _PQM4_DIGESTS


def check_vectors(image: Image, payload: str, reference: tuple[str, str] | None) -> None:
    """Compare test vectors with the reference's (its name and output), and with the published ones."""
    check_no_error(image, payload)
    lines = payload.split()
    if len(lines) != image.exchanges * len(EXCHANGE_FIELDS):
        raise RunError(f"printed {len(lines)} values instead of {image.exchanges * len(EXCHANGE_FIELDS)}")
    if reference:
        name, expected = reference
        for index, (ours, theirs) in enumerate(zip(lines, expected.split(), strict=True)):
            if ours != theirs:
                vector, field = divmod(index, len(EXCHANGE_FIELDS))
                raise RunError(f"differs from {name} on the host, first in {EXCHANGE_FIELDS[field]} of vector {vector}")
    digest = hashlib.sha3_256("\n".join(lines).encode()).hexdigest()
    if digest != _PQM4_DIGESTS.get(image.implementation.scheme, digest):
        raise RunError(f"differs from the test vectors of pqm4's {image.implementation.scheme}")


def _place(image: Image, fault: str) -> str:
    """The function and source line of a fault."""
    pc = re.search("pc (0x[0-9a-f]{8})", fault)
    addr2line = shutil.which(cross_tool("addr2line", image.options))
    if not pc or not addr2line:
        return ""
    command = [addr2line, "--functions", "--pretty-print", "--basenames", "-e", str(image.elf), pc[1]]
    place = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=60, check=False).stdout
    return f", in {place.strip()}" if place and not place.startswith("??") else ""
