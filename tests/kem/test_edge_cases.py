"""Extreme scalars, malformed keys, and ciphertexts that only a full comparison rejects."""

import json

import pytest

from sikem4.catalog import M4, M4FSPEED, SET_NAMES
from sikem4.model import kem as model
from sikem4.model import sidh

from .edge_cases import edge_cases
from .selection import ASSEMBLY, ASSEMBLY_LABELS, sampled

every_operation = pytest.mark.parametrize("operation", ["keypair", "encaps", "decaps"])


def quick_on_the_emulator(name, operation):
    """All of the smallest set. Of the others, the scalars where each set's own tables meet them."""
    if name == SET_NAMES[0]:
        return [each for each in ASSEMBLY if each != M4.name]  # whose protocol is the host's, or m4fspeed's
    return [M4FSPEED.name] if operation == "keypair" else []


@every_operation
@pytest.mark.parametrize("name", sampled(SET_NAMES, quick=["sikep434", "sikep610"]))  # p610 alone has a 2-isogeny
def test_the_models_cases(host, emulated, name, operation):
    kems = [host(name), *(emulated(f"{name}/{each}") for each in quick_on_the_emulator(name, operation))]
    assert [(kem.label, case) for kem in kems for case in edge_cases(name).failures(kem, operation)] == []


@pytest.mark.full
@every_operation
@pytest.mark.parametrize("label", ASSEMBLY_LABELS)
def test_the_models_cases_on_every_implementation(emulated, label, operation):
    kem = emulated(label)
    assert edge_cases(kem.sizes.name).failures(kem, operation) == []


@pytest.mark.full
def test_the_model_itself_gives_each_verdict():
    cases = edge_cases("sikep434")
    assert [name for name, (inputs, ss) in cases.decaps.items() if model.decaps(cases.sizes, *inputs) != ss] == []


def test_the_cases_catch_a_comparison_that_skips_a_coordinate_or_reduces_it():
    cases = edge_cases("sikep434")
    sizes, length = cases.sizes, len(cases.points)

    def wrongly_accepted(view):
        """A decapsulation that compares only `view` of the points accepts these."""
        return [
            name
            for name, (sk, ct) in cases.rejected.items()
            if view(ct[:length]) == view(cases.points)
            and sk == cases.sk
            and model.apply_pad(ct[length:], sidh.agree(sizes, sizes.b, cases.scalar, ct[:length])) == cases.message
        ]

    size = sizes.field.byte_length
    for i in range(6):
        assert f"only coordinate {i}" in wrongly_accepted(lambda key, i=i: key[: i * size] + key[(i + 1) * size :])
    assert wrongly_accepted(lambda key: sidh.decode(sizes.field, key)) == ["plus p"]
    assert wrongly_accepted(lambda key: [x.square() for x in sidh.decode(sizes.field, key)]) == ["plus p", "negated"]


def passes(kem, operation, case):
    pk, sk, ct, ss, random = (bytes.fromhex(case.get(field, "")) for field in ("pk", "sk", "ct", "ss", "random"))
    if operation == "keypair":
        return kem.keypair(random) == (pk, sk)
    if operation == "encaps":
        return kem.encaps(pk, random) == (ct, ss)
    return kem.decaps(sk, ct) == ss


@pytest.mark.full
@every_operation
@pytest.mark.parametrize("label", [*(f"{name}/ref" for name in SET_NAMES), *ASSEMBLY_LABELS])
def test_the_cases_on_which_other_libraries_agree(shared, host, emulated, label, operation):
    name, implementation = label.split("/")
    kem = host(name) if implementation == "ref" else emulated(label)
    cases = json.loads((shared / "vectors" / f"{name}.json").read_text())[operation]
    assert cases
    assert [case["name"] for case in cases if not passes(kem, operation, case)] == []
