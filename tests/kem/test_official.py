"""NIST's vectors and pqm4's, on the host and on the emulator."""

import hashlib
import subprocess

import pytest

from sikem4.catalog import SET_NAMES
from sikem4.catalog.primitives import KEM
from sikem4.emu import run_image
from sikem4.harness import BuildOptions, build, find_implementation, frames, rsp

from .selection import EMULATED, sampled

BATCH = 10


@pytest.mark.parametrize("name", SET_NAMES)
def test_digests_are_those_of_the_published_files(shared, official, digests, name):
    for ours, theirs in zip(official[name], rsp.read_file(shared / "kat" / f"{name}.rsp", KEM).vectors, strict=True):
        assert ours.seed == theirs.seed
        assert ours.matches(theirs.pk, theirs.sk, theirs.ct, theirs.ss)
    text = (shared / "pqm4-testvectors" / f"{name}.txt").read_bytes()
    assert hashlib.sha3_256(text.strip()).hexdigest() == digests[name]["pqm4"]


@pytest.mark.parametrize("first", sampled(range(0, 100, BATCH), quick=[0]))
@pytest.mark.parametrize("name", SET_NAMES)
def test_official_vectors_on_the_host(host, official, name, first):
    for vector in official[name][first : first + BATCH]:
        vector.check(host(name))


@pytest.mark.parametrize("label", EMULATED)
def test_official_vector_on_the_emulator(emulated, official, label):
    official[label.partition("/")[0]][BATCH + EMULATED.index(label)].check(emulated(label))


def test_one_wrong_bit_in_the_image_is_caught(emulated, official):
    kem = emulated("sikep434/m4fspeed")
    constant = kem.routines.symbol("keccak_round_constants")
    kem.routines.write(constant, bytes([kem.routines.read(constant, 1)[0] ^ 1]))
    with pytest.raises(AssertionError):
        official["sikep434"][0].check(kem)


@pytest.mark.parametrize("name", SET_NAMES)
def test_pqm4s_vectors_on_the_host(digests, name):
    built = build(find_implementation(f"{name}/ref"), BuildOptions(), ["host-testvectors"])
    text = subprocess.run([built.host("testvectors")], capture_output=True, check=True).stdout
    assert hashlib.sha3_256(text.strip()).hexdigest() == digests[name]["pqm4"]


@pytest.mark.parametrize("label", sampled(EMULATED, quick=["sikep434/m4fspeed"]))
def test_pqm4s_vectors_from_the_booted_image(digests, label):
    image = build(find_implementation(label), BuildOptions(), ["testvectors"]).bin("testvectors")
    reader = frames.FrameReader(frames.header(image.stem, image.read_bytes()))
    reader.feed(run_image(image, timeout=600).serial)
    assert hashlib.sha3_256(reader.payload.strip().encode()).hexdigest() == digests[label.partition("/")[0]]["pqm4"]
