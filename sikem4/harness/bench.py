"""pqm4's benchmarks: stack, speed, hashing and code size, as records."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast

from elftools.elf.elffile import ELFFile

from sikem4 import records
from sikem4.catalog.primitives import Primitive
from sikem4.harness import verdicts
from sikem4.harness.campaign import Campaign
from sikem4.harness.images import TIMED_PROGRAMS, Image, announced_build, make_images, scratch_folder
from sikem4.harness.jobs import Listener
from sikem4.harness.make import section_sizes
from sikem4.harness.plans import Ledger, Outcome, Plan
from sikem4.records import Kind, Record

KINDS: tuple[Kind, ...] = ("stack", "speed", "hashing", "size")

SAMPLE_CYCLES = 3_000_000_000


class Runs(NamedTuple):
    """As many as fit `SAMPLE_CYCLES`, within these bounds."""

    least: int
    most: int


Sampling = Callable[[Primitive, str], Runs | None]  # for a program; None leaves the number to the options


def where_time_varies(primitive: Primitive, program: str) -> Runs | None:
    return Runs(1, 100) if primitive.time_varies and program in TIMED_PROGRAMS else None


def for_an_interval(primitive: Primitive, program: str) -> Runs | None:
    if program == "speed":
        return Runs(3, 100 if primitive.time_varies else 10)
    return where_time_varies(primitive, program)


def measure(
    campaign: Campaign,
    kinds: Sequence[Kind],
    ledger: Ledger | None = None,
    *,
    sampling: Sampling | None = None,
    second_clock: int | None = None,
) -> Iterator[Record]:
    """Yield each result as soon as its program has ended well. At a `second_clock`, speed is measured again."""
    ledger = ledger or Ledger()
    parts: dict[str, tuple[Sequence[Kind], int | None]] = {"": (kinds, None)}
    if second_clock and "speed" in kinds:
        parts[f" at {second_clock} MHz"] = ["speed"], second_clock
    plans = {plan.step("build"): plan for plan in ledger.open(campaign, parts)}

    def runs_of(image: Image) -> Runs | None:
        return sampling(image.implementation.primitive, image.program) if sampling else None

    def run(image: Image, listener: Listener) -> Outcome:
        plan, kind, wanted = planned[image], cast(Kind, image.program), runs_of(image)
        output = campaign.platform.run(image, listener)
        runs = verdicts.figures(image, kind, output)
        if wanted and (count := _affordable(image.implementation.primitive, runs[0], wanted)) > len(runs):
            (image,) = make_images(plan.implementation, replace(image.options, iterations=count), [kind], scratch)
            plan.check_unchanged()
            output = campaign.platform.run(image, listener)
            runs = verdicts.figures(image, kind, output)
        unprinted = _unprinted_figures(image)
        return Outcome(image.sha256, [unprinted | values for values in runs], verdicts.draws(output))

    with scratch_folder() as scratch:
        built = dict(campaign.each("Building", {step: partial(_build, plan, scratch) for step, plan in plans.items()}))
        ready = [(plan, *built[step]) for step, plan in plans.items() if step in built]
        for plan, _, size in ready:
            request = campaign.request(size.image_sha256, plan.subject) if size else ""
            if size and not ledger.has(plan.step("build"), request):
                yield from plan.records("size", request, [size])

        planned = {image: plan for plan, images, _ in ready for image in images}
        images = {ledger.step(plan, each.program, [cast(Kind, each.program)]): each for each, plan in planned.items()}
        requests = {
            step: campaign.request(image.sha256, planned[image].subject, runs_of(image))
            for step, image in images.items()
        }
        for step, outcome in campaign.run(images, run, requests):
            yield from planned[images[step]].records(cast(Kind, images[step].program), requests[step], [outcome])


def _unprinted_figures(image: Image) -> dict[str, int]:
    """A scheme without a heap prints none, and only the ELF file knows how much code start-up copies to RAM."""
    if image.program == "stack":
        return {records.HEAP: 0}
    with image.elf.open("rb") as file:
        section = ELFFile(file).get_section_by_name(".ram_code")
    return {records.RAM_CODE: section["sh_size"] if section else 0}


def _affordable(primitive: Primitive, figures: Mapping[str, int], wanted: Runs) -> int:
    cycles = sum(figures[label] for label in records.labels("speed", primitive))
    return max(wanted.least, min(wanted.most, SAMPLE_CYCLES // max(cycles, 1)))


def _build(plan: Plan, scratch: Path, _: Listener) -> tuple[list[Image], Outcome | None]:
    programs = [kind for kind in plan.kinds if kind != "size"]
    images = make_images(plan.implementation, plan.options, programs, scratch) if programs else []
    size = _code_size(plan) if "size" in plan.kinds else None
    plan.check_unchanged()
    return images, size


def _code_size(plan: Plan) -> Outcome:
    """As in pqm4: the totals over the folder's objects, unlinked, without the common library or libc."""
    with announced_build(plan.implementation, plan.options, ["library"]) as built:
        sizes = section_sizes(built.library, plan.options)
        values = dict(zip(records.labels("size", plan.implementation.primitive), sizes, strict=True))
        return Outcome(hashlib.sha256(built.library.read_bytes()).hexdigest(), [values])
