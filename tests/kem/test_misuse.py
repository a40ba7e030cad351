"""misuse.c on the Cortex-M4, and what the SIDH functions say of a bad key. tests/native has the other processors."""

from pathlib import Path

import pytest

from sikem4.emu import Routines, link
from sikem4.harness import BuildOptions, build, find_implementation
from sikem4.model import sidh
from sikem4.workspace import sources

from .edge_cases import edge_cases

MISUSE = Path(__file__).with_name("misuse.c")
NISTS_LENGTH = "-DLENGTH=unsigned long long"
HASHES = [sources() / "common" / name for name in ("fips202.c", "keccak/interleaved.c", "keccak/permute.S")]


def first_wrong(tmp_path, files, *flags):
    return Routines(link([MISUSE, *files], tmp_path / "misuse.elf", flags)).call("first_wrong").result


def test_with_nists_randombytes_beside_the_benchmarks_objects(tmp_path):
    kem = find_implementation("sikep434/m4fspeed")
    archive = build(kem, BuildOptions(), ["library"]).library
    assert first_wrong(tmp_path, [archive, *HASHES], f"-I{kem.folder}", f"-I{sources()}/common", NISTS_LENGTH) == 0


@pytest.mark.full
@pytest.mark.parametrize("length", ["-DLENGTH=size_t", NISTS_LENGTH])
@pytest.mark.parametrize("flags", [["-O0"], ["-O3", "-flto", "-w", "-u", "first_wrong"]], ids=["O0", "LTO"])
def test_with_the_folder_compiled_into_a_firmware(tmp_path, flags, length):
    folder = find_implementation("sikep434/m4fstack").folder
    files = [*folder.glob("*.[cS]"), *HASHES]
    assert first_wrong(tmp_path, files, f"-I{folder}", f"-I{sources()}/common", length, *flags) == 0


@pytest.mark.parametrize("party", "ab")
def test_sidh_returns_an_error_wherever_its_shared_value_is_zero(host, party):
    cases, kem = edge_cases("sikep434"), host("sikep434")
    sizes, own = cases.sizes, getattr(cases.sizes, party)
    honest, secret = cases.pk if party == "a" else cases.points, cases.scalar[: own.scalar_bytes]
    for peer in (honest, bytes(len(honest)), cases.pk if party == "b" else cases.points, cases.singular_with_a_kernel):
        expected = sidh.agree(sizes, own, secret, peer)
        assert any(expected) == (peer is honest)
        assert kem.call(f"sidh_agree_{party}", [len(expected)], [secret, peer]) == (expected,)
