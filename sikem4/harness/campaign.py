"""One command's work on several implementations: build them all, run their images, and keep the score."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from sikem4.errors import UserError
from sikem4.harness.images import Image, copy_images
from sikem4.harness.implementations import Implementation
from sikem4.harness.jobs import Job, Listener, run_jobs, say
from sikem4.harness.make import BuildOptions, locked_build
from sikem4.harness.platforms import Platform

T = TypeVar("T")
Step = tuple[Implementation, str]  # an implementation, and what is being done to it


@dataclass
class Campaign:
    """A failure ends only its own step. Each is printed as it happens, and again in the summary."""

    implementations: Sequence[Implementation]
    platform: Platform
    options: BuildOptions
    workers: int
    echo: bool = False  # show the programs' output as it comes
    failures: dict[Step, str] = field(default_factory=dict)
    _announced: set[Implementation] = field(default_factory=set)

    def each(
        self, activity: str, work: Mapping[Step, Callable[[Listener], T]], *, on_platform: bool = False
    ) -> Iterator[tuple[Step, T]]:
        """Do the work in parallel, and yield each result. Work on the platform decides an implementation's verdict."""
        steps = {Job(f"{step[0].label} {step[1]}", task): step for step, task in work.items()}
        workers = 1 if on_platform and not self.platform.parallel else self.workers
        with closing(run_jobs(activity, list(steps), workers, echo=self.echo)) as outcomes:
            for job, outcome in outcomes:
                step = steps.pop(job)
                if isinstance(outcome, UserError):
                    self.fail(step, str(outcome))
                else:
                    yield step, outcome
                if on_platform and all(step[0] != other for other, _ in steps.values()):
                    self._announce(step[0])

    def build(self, programs: Sequence[str], scratch: Path) -> dict[Step, Image]:
        """The images of every implementation that builds."""
        targets = [self.platform.target(program) for program in programs]
        work = {(each, "build"): partial(self.make_images, each, targets, scratch) for each in self.implementations}
        built = dict(self.each("Building", work))
        return {(step[0], image.program): image for step in work for image in built.get(step, [])}

    def make_images(
        self, implementation: Implementation, targets: Sequence[str], scratch: Path, _: Listener
    ) -> list[Image]:
        with locked_build(implementation, self.options, targets) as built:
            show_warnings(implementation, built.warnings)
            return copy_images(built, implementation, self.options, targets, scratch)

    def run(self, images: Mapping[Step, Image], judge: Callable[[Image, str], T]) -> Iterator[tuple[Step, T]]:
        """Run each image, and yield what `judge` makes of its output."""

        def run_one(image: Image, listener: Listener) -> T:
            return judge(image, self.platform.run(image, listener))

        work = {step: partial(run_one, image) for step, image in images.items()}
        return self.each(f"Running on {self.platform.description}", work, on_platform=True)

    def fail(self, step: Step, message: str) -> None:
        self.failures[step] = message
        say(f"{step[0].label} {step[1]}: {message}", notice=True)

    def conclude(self, success: str) -> int:
        """Print the verdicts that are still due and the summary, and return the exit status."""
        self.announce_all()
        total = len(self.implementations)
        noun = "implementation" if total == 1 else "implementations"
        if not self.failures:
            say(f"{total} {noun} {success}.")
            return 0
        self.list_failures()
        say(f"{sum(map(self._has_failed, self.implementations))} of {total} {noun} FAILED.")
        return 1

    def announce_all(self) -> None:
        for implementation in self.implementations:
            self._announce(implementation)

    def list_failures(self) -> None:
        for (implementation, what), message in self.failures.items():
            say(f"  {implementation.label} {what}: {message.splitlines()[0].rstrip(':')}")

    def _announce(self, implementation: Implementation) -> None:
        if implementation not in self._announced:
            self._announced.add(implementation)
            verdict = "FAILED" if self._has_failed(implementation) else "SUCCESSFUL"
            say(f"{implementation.scheme} - {implementation.name} {verdict}")

    def _has_failed(self, implementation: Implementation) -> bool:
        return any(each == implementation for each, _ in self.failures)


def show_warnings(implementation: Implementation, warnings: str) -> None:
    if warnings:
        say(f"{implementation.label} builds with warnings:\n{warnings}", notice=True)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="sikem4-") as folder:
        yield Path(folder)
