"""Secrets decide no branch and no address in any implementation. `make check-ct` adds the cases marked `full`."""

import shutil

import pytest

from sikem4.catalog import IMPLEMENTATIONS, SET_NAMES
from sikem4.harness import BuildOptions, find_implementation
from sikem4.harness.direct import Kem
from sikem4.verify.constant_time import check_constant_time
from sikem4.verify.memcheck import run_memcheck

from ..kem.selection import LABELS, ONE_OF_EACH_DESIGN, sampled
from .planting import at_entry

# `ref` has the C of `m4` but for its field, which Valgrind and test_kernel_traces.py check.
QUICK = [label for label in ONE_OF_EACH_DESIGN if not label.endswith("/ref")]


def leaks(implementation, **options):
    findings = check_constant_time(Kem(implementation, BuildOptions(**options)), secrets=1)
    return {finding.operation: "\n".join(finding.lines()) for finding in findings if finding.leaks}


@pytest.mark.parametrize("label", sampled(LABELS, quick=QUICK))
def test_secrets_decide_no_branch_or_address(label):
    assert leaks(find_implementation(label)) == {}


@pytest.mark.skipif(not shutil.which("valgrind"), reason="Valgrind is not installed")
@pytest.mark.parametrize("name", sampled(SET_NAMES, quick=["sikep434"]))
def test_valgrind_sees_no_use_of_a_secret_on_the_host(name):
    assert run_memcheck(find_implementation(f"{name}/ref")) is None


@pytest.mark.full
@pytest.mark.parametrize("options", [{"opt": "size"}, {"lto": True}], ids=["Os", "LTO"])
@pytest.mark.parametrize("name", IMPLEMENTATIONS)
def test_other_optimisations_keep_it_so(name, options):
    assert leaks(find_implementation(f"sikep434/{name}"), **options) == {}


def test_a_kernel_that_skips_work_for_an_even_word_is_caught(altered_sike):
    label = "sikep434/m4fspeed"
    branch = at_entry(label, "fp2_mul", "ldr ip, [r1]; tst ip, #1; beq 9f; nop; 9: nop")
    found = leaks(altered_sike(label, branch))
    assert list(found) == ["keypair", "encaps", "decaps"]
    assert all("a secret decides a branch" in leak and "in fp2_mul" in leak for leak in found.values())
