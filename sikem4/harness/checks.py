"""pqm4's build_everything, test and testvectors."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from sikem4.harness import verdicts
from sikem4.harness.campaign import Campaign
from sikem4.harness.images import Image, announced_build, make_images, scratch_folder
from sikem4.harness.implementations import PORTABLE_NAMES, Implementation
from sikem4.harness.jobs import Listener, say
from sikem4.harness.platforms import Host


def build_everything(campaign: Campaign) -> None:
    def build_one(implementation: Implementation, _: Listener) -> Path:
        options = campaign.options_for(implementation)
        with announced_build(implementation, options, implementation.primitive.programs) as built:
            return built.bin("test").parent

    work = {(each, "build"): partial(build_one, each) for each in campaign.implementations}
    for (implementation, _), folder in campaign.each("Building", work):
        say(f"{implementation.label}: {folder}")


def run_tests(campaign: Campaign) -> None:
    def test(image: Image, listener: Listener) -> None:
        verdicts.check_test(image, campaign.platform.run(image, listener))

    with scratch_folder() as scratch:
        list(campaign.run(campaign.build(["test"], scratch), test))


def compare_vectors(campaign: Campaign) -> None:
    """Each implementation must print what its scheme's portable code prints on the host."""
    with scratch_folder() as scratch:
        images = campaign.build(["testvectors"], scratch)
        references = {each: _reference(each) for each, _ in images}
        work = {
            (reference, "on the host"): partial(_host_vectors, campaign, reference, scratch)
            for reference in references.values()
            if reference
        }
        expected = {reference: values for (reference, _), values in campaign.each("Running on the host", work)}

        for step in list(images):
            reference = references[step[0]]
            if reference not in expected and (reference or not verdicts.has_published_vectors(step[0].scheme)):
                del images[step]
                if reference != step[0]:
                    campaign.fail(step, _no_reference(reference))

        def known_to(image: Image) -> verdicts.Reference | None:
            reference = references[image.implementation]
            return expected.get(reference) if reference else None

        def compare(image: Image, listener: Listener) -> None:
            verdicts.check_vectors(image, campaign.platform.run(image, listener), known_to(image))

        requests = {step: campaign.request(image.sha256, known_to(image)) for step, image in images.items()}
        list(campaign.run(images, compare, requests))


def _reference(implementation: Implementation) -> Implementation | None:
    if reference := implementation.reference():
        return reference
    needs_itself = not implementation.has_assembly and not verdicts.has_published_vectors(implementation.scheme)
    return implementation if needs_itself else None


def _host_vectors(
    campaign: Campaign, reference: Implementation, scratch: Path, listener: Listener
) -> verdicts.Reference:
    host = Host(campaign.platform.timeout)
    options = campaign.options
    plain = tuple(pair for pair in options.variables if pair not in campaign.platform.make_variables)
    (image,) = make_images(reference, replace(options, variables=plain), [host.target("testvectors")], scratch)
    return verdicts.Reference(reference.label, verdicts.check_vectors(image, host.run(image, listener), None))


def _no_reference(reference: Implementation | None) -> str:
    if reference:
        return f"has nothing to be compared with, as {reference.label} fails on the host"
    return f"has nothing to be compared with: add portable C in a folder called {' or '.join(PORTABLE_NAMES)}"
