"""What the programs' output means: figures if all went well, and otherwise the kind of failure."""

import hashlib
import re
import shutil
import subprocess
from itertools import pairwise
from typing import NamedTuple

from sikem4 import records
from sikem4.harness.images import Image
from sikem4.harness.make import cross_tool
from sikem4.harness.platforms import RunError

_FAULT = "ERROR fault: "

# SHA3-256 of the test vectors of pqm4's former SIKE (commit 3743a66), which shares no code with ours.
_PQM4_DIGESTS = {
    "sikep434": "efeb81fd722c3d8a296f80a00451a5fb7d5d7f1d9f7db876f6ad761e3155a851",
    "sikep503": "e56c8e437160176f7ca05d642ff3b3c5776273fda741723df7d07872001e2994",
    "sikep610": "41e5b5ca2815a903ef108b64e969b16d4a695026282ca814a9160b5cacc6db43",
    "sikep751": "a2bc44170fc141a41ac5a5bfa4ddcc789bc35cea60e4b11f2ce1dd366685fde0",
}


class StackOverflowError(RunError):
    """The stack ran into its guard."""


class Reference(NamedTuple):
    label: str
    digests: list[str]  # of each value of its test vectors, as the keys of a whole sweep would fill the memory


def rounds(payload: str) -> list[str]:
    return re.split(r"(?m)^\+\n", payload)[:-1]


def hexadecimal_lines(text: str) -> list[str]:
    """The values that a program printed, without a scheme's own debugging lines."""
    return [line for line in text.splitlines() if len(line) % 2 == 0 and re.fullmatch("[0-9a-f]+", line)]


def check_no_error(image: Image, payload: str) -> None:
    """A fault is named before any other error, as it may have cut a line short."""
    if fault := re.search(f"{_FAULT}(.*)", payload):
        if fault[1].startswith("stack overflow"):
            raise StackOverflowError(f"overflows the stack ({fault[1]})")
        raise RunError(f"faults: {fault[1]}{_place(image, fault[1])}")
    if error := re.search("^ERROR.*", payload, re.MULTILINE):
        raise RunError(image.implementation.primitive.errors.get(error[0], f"reports {error[0]!r}"))


def check_test(image: Image, payload: str) -> None:
    check_no_error(image, payload)
    passed = len(re.findall("^OK ", payload, re.MULTILINE))
    if passed != image.rounds:
        raise RunError(f"passed {passed} rounds instead of {image.rounds}")


def figures(image: Image, kind: records.Kind, payload: str) -> list[dict[str, int]]:
    """The values of each iteration."""
    check_no_error(image, payload)
    iterations = [payload] if kind == "stack" else rounds(payload)
    if len(iterations) != image.rounds:
        raise RunError(f"gave {len(iterations)} results instead of {image.rounds}")
    try:
        return [records.parse_values(kind, text, image.implementation.primitive) for text in iterations]
    except ValueError as error:
        raise RunError(f"gave an unreadable result: {error}") from error


def draws(payload: str) -> list[str]:
    """For each run of a timed program, where in the stream of random bytes it began and ended."""
    marks = [found[-1] for text in rounds(payload) if (found := re.findall(r"(?m)^next random:\n([0-9a-f]{8})$", text))]
    return [f"{before}-{after}" for before, after in pairwise(["start", *marks])]


def has_published_vectors(scheme: str) -> bool:
    return scheme in _PQM4_DIGESTS


def check_vectors(image: Image, payload: str, reference: Reference | None) -> list[str]:
    """Compare test vectors with the reference's and with the published ones, and return each value's digest."""
    check_no_error(image, payload)
    fields, lines = image.implementation.primitive.printed_fields, hexadecimal_lines(payload)
    if len(lines) != image.rounds * len(fields):
        raise RunError(f"printed {len(lines)} values instead of {image.rounds * len(fields)}")
    digests = [hashlib.sha256(line.encode()).hexdigest() for line in lines]
    if reference and digests != reference.digests:
        index = next(index for index, digest in enumerate(digests) if digest != reference.digests[index])
        vector, field = divmod(index, len(fields))
        raise RunError(f"differs from {reference.label} on the host, first in {fields[field]} of vector {vector}")
    digest = hashlib.sha3_256("\n".join(lines).encode()).hexdigest()
    if digest != _PQM4_DIGESTS.get(image.implementation.scheme, digest):
        raise RunError(f"differs from the test vectors of pqm4's {image.implementation.scheme}")
    return digests


def _place(image: Image, fault: str) -> str:
    """The function and source line of a fault."""
    pc = re.search("pc (0x[0-9a-f]{8})", fault)
    addr2line = shutil.which(cross_tool("addr2line", image.options))
    if not pc or not addr2line:
        return ""
    command = [addr2line, "--functions", "--pretty-print", "--basenames", "-e", str(image.elf), pc[1]]
    place = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=60, check=False).stdout
    return f", in {place.strip()}" if place and not place.startswith("??") else ""
