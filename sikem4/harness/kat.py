"""Runs NIST's known-answer vectors through an implementation, on any platform.

The rsp program holds each vector's seed and message, and runs NIST's generator itself. The results are compared here.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from sikem4.catalog.primitives import Primitive
from sikem4.errors import UserError
from sikem4.harness import verdicts
from sikem4.harness.campaign import Campaign
from sikem4.harness.images import make_images, scratch_folder
from sikem4.harness.jobs import Job, Listener, run_jobs
from sikem4.harness.platforms import RunError
from sikem4.harness.rsp import Vector, VectorFile
from sikem4.harness.selection import discover

T = TypeVar("T")

_VECTORS_PER_IMAGE = 10

_Outcome = tuple[Vector, str | None]  # with its first difference, if any


def differences(campaign: Campaign, file: VectorFile) -> Iterator[_Outcome]:
    """Yield each vector's outcome. The rest are run only if the first vector passes."""
    first, *rest = file.vectors
    size = min(_VECTORS_PER_IMAGE, math.ceil(len(rest) / _workers(campaign))) or 1

    def run_all(batches: Sequence[Sequence[Vector]], scratch: Path) -> Iterator[_Outcome]:
        tasks = {
            f"part {number}, from count {batch[0].count}": partial(_run, campaign, file, batch, scratch)
            for number, batch in enumerate(batches, start=1)
        }
        return run_batches(campaign, tasks)

    with scratch_folder() as scratch:
        [(_, difference)] = run_all([[first]], scratch)
        yield first, difference
        if not difference:
            yield from run_all([rest[start : start + size] for start in range(0, len(rest), size)], scratch)


def run_batches(campaign: Campaign, tasks: Mapping[str, Callable[[Listener], list[T]]]) -> Iterator[T]:
    """Yield the results of each task, which has a title, as it ends. A failure ends them all."""
    (implementation,) = campaign.implementations
    jobs = [Job(title, partial(campaign.explaining_misfit, implementation, task)) for title, task in tasks.items()]
    activity = f"Running on {campaign.platform.description}"
    with closing(run_jobs(activity, jobs, _workers(campaign), echo=campaign.echo)) as outcomes:
        for _, outcome in outcomes:
            if isinstance(outcome, UserError):
                raise UserError(f"{implementation.label}: {outcome}")
            yield from outcome


def run_records(campaign: Campaign, program: str, records: Sequence[bytes], scratch: Path, listener: Listener) -> str:
    """Build `program` around the records, and return its output, which has a round for each."""
    (implementation,), platform = campaign.implementations, campaign.platform
    (image,) = make_images(implementation, campaign.options, [platform.target(program)], scratch, b"".join(records))
    payload = platform.run(replace(image, rounds=len(records)), listener)
    verdicts.check_no_error(image, payload)
    if (ran := len(verdicts.rounds(payload))) != len(records):
        raise RunError(f"ran {ran} vectors instead of {len(records)}")
    return payload


def difference_in(field: str, theirs: bytes, ours: bytes) -> str | None:
    if len(theirs) != len(ours):
        return f"{field} differs: the file has {len(theirs)} bytes, the implementation {len(ours)}"
    if theirs == ours:
        return None
    at = next(index for index in range(len(ours)) if theirs[index] != ours[index])
    given, computed = theirs[at : at + 8].hex(), ours[at : at + 8].hex()
    return f"{field} differs from byte {at} on: the file has {given}, the implementation {computed}"


def _workers(campaign: Campaign) -> int:
    return campaign.workers if campaign.platform.parallel else 1


def _run(
    campaign: Campaign, file: VectorFile, batch: Sequence[Vector], scratch: Path, listener: Listener
) -> list[_Outcome]:
    primitive = campaign.implementations[0].primitive
    payload = run_records(campaign, "rsp", [_record(primitive, vector) for vector in batch], scratch, listener)
    results = [_values(primitive, text) for text in verdicts.rounds(payload)]
    _check_same_set(primitive, file, batch[0], results[0])
    return [(vector, _first_difference(vector, values)) for vector, values in zip(batch, results, strict=True)]


def _record(primitive: Primitive, vector: Vector) -> bytes:
    message = b"".join(vector.fields[name] for name in primitive.rsp_inputs)
    return vector.seed + len(message).to_bytes(4, "little") + message


def _values(primitive: Primitive, text: str) -> dict[str, bytes]:
    """A vector's values come last, after whatever the scheme has printed."""
    fields = primitive.printed_fields
    lines = verdicts.hexadecimal_lines(text)[-len(fields) :]
    if len(lines) != len(fields):
        raise RunError(f"printed {len(lines)} values for a vector instead of {len(fields)}")
    return dict(zip(fields, map(bytes.fromhex, lines), strict=True))


def _check_same_set(primitive: Primitive, file: VectorFile, vector: Vector, values: dict[str, bytes]) -> None:
    """One value of the wrong length is damage, and is reported as a difference; several mean another set."""
    fields = primitive.rsp_results
    ours, theirs = ([len(source[name]) for name in fields] for source in (values, vector.fields))
    if sum(a != b for a, b in zip(ours, theirs, strict=True)) > 1:
        name = ascii(file.title[:40]) if file.title else _scheme_with_keys(len(vector.pk), len(vector.sk))
        raise UserError(
            f"the file is for another parameter set{f', {name}' if name else ''}: its {', '.join(fields)} "
            f"have {', '.join(map(str, theirs))} bytes, and this implementation's have {', '.join(map(str, ours))}"
        )


def _scheme_with_keys(public_bytes: int, secret_bytes: int) -> str | None:
    """Names the set of an excerpt that lacks the file's title."""
    definitions = (rf"PUBLICKEYBYTES\s+{public_bytes}\b", rf"SECRETKEYBYTES\s+{secret_bytes}\b")
    return next((each.scheme for each in discover() if all(re.search(d, each.api()) for d in definitions)), None)


def _first_difference(vector: Vector, values: dict[str, bytes]) -> str | None:
    """The "decapsulated ss" must be the file's ss too."""
    found = (difference_in(field, vector.fields[field.split()[-1]], ours) for field, ours in values.items())
    return next(filter(None, found), None)
