"""The public edge cases: extreme scalars, and ciphertexts that only a full comparison rejects."""

import json

import pytest

from sikem4.catalog import SET_NAMES

from .selection import ASSEMBLY_LABELS

QUICK_CASES = ("scalar-0", "malformed-pk-coordinate-plus-p", "reject-only-xR-differs-remasked")


@pytest.fixture
def failures(shared):
    """The names of the cases of one operation that `kem` gets wrong."""

    def run(kem, operation, only=None):
        cases = json.loads((shared / "vectors" / f"{kem.sizes.name}.json").read_text())[operation]
        cases = [case for case in cases if only is None or case["name"] in only]
        assert cases
        return [case["name"] for case in cases if not passes(kem, operation, case)]

    return run


def passes(kem, operation, case):
    pk, sk, ct, ss, random = (bytes.fromhex(case.get(field, "")) for field in ("pk", "sk", "ct", "ss", "random"))
    if operation == "keypair":
        return kem.keypair(random) == (pk, sk)
    if operation == "encaps":
        return kem.encaps(pk, random) == (ct, ss)
    return kem.decaps(sk, ct) == ss


every_operation = pytest.mark.parametrize("operation", ["keypair", "encaps", "decaps"])


@every_operation
@pytest.mark.parametrize("name", SET_NAMES)
def test_every_case_on_the_host(host, failures, name, operation):
    assert failures(host(name), operation) == []


@every_operation
@pytest.mark.parametrize("label", [label for label in ASSEMBLY_LABELS if label.startswith("sikep434")])
def test_some_cases_on_the_emulator(emulated, failures, label, operation):
    assert failures(emulated(label), operation, only=QUICK_CASES) == []


@pytest.mark.full
@every_operation
@pytest.mark.parametrize("label", ASSEMBLY_LABELS)
def test_every_case_on_the_emulator(emulated, failures, label, operation):
    assert failures(emulated(label), operation) == []
