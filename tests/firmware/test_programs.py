"""What the programs send, byte for byte, and how well they measure."""

import os
import re
import struct
import subprocess
import zlib

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from sikem4.emu import Routines, run_image
from sikem4.harness import BuildOptions, build

PLATFORMS = ["stm32f4discovery", "nucleo-l4r5zi", "mps2-an386"]
OPERATIONS = ("keypair", "encaps", "decaps")
ENCAPSULATION = "    randombytes(message, sizeof message);\n"
SURF_START = "934d60b35624d740b30a7f227af2ae7c678e4e04e13c5f50"


def figures(text):
    return [int(line) for line in re.findall(r"(?<!random:\n)^\d+$", text, re.MULTILINE)]


def shape(text):
    return re.sub(r"(?m)^[0-9a-f]+$", "D", text)


def test_frame_names_the_image_and_ends_with_its_checksum(toy):
    built = build(toy, BuildOptions(), ["stack"])
    run = run_image(built.bin("stack"))
    body, checksum = re.fullmatch(rb"\n(.*\n#\n)checksum: ([0-9a-f]{8})\n", run.serial, re.DOTALL).groups()
    image_crc = zlib.crc32(built.bin("stack").read_bytes())
    assert body.startswith(b"image: crypto_kem_toy_ref_stack %08x\n" % image_crc + b"=" * 26 + b"\n")
    assert int(checksum, 16) == zlib.crc32(body)
    assert (run.end, run.fault) == ("idle", None)


def test_image_with_initialised_data_names_itself_and_finds_its_data(altered_toy, payload):
    data = "static volatile uint8_t odd_size[3] = {1, 2, 3};\n    if (odd_size[2] != 3) { return 1; }\n"
    assert "OK KEYS" in payload(altered_toy("data/ref", ENCAPSULATION, data + ENCAPSULATION), "speed")


def test_a_large_image_starts_within_the_second_that_pqm4_allows(altered_toy):
    table = "static const uint8_t table[256 << 10] = {1};\n    ct[0] = table[pk[0]];\n"
    image = build(altered_toy("large/ref", ENCAPSULATION, table + ENCAPSULATION), BuildOptions(), ["speed"])
    assert image.bin("speed").stat().st_size > 256 << 10
    assert b"=" in run_image(image.bin("speed"), max_cycles=20_000_000).serial  # 0.83 s, and the line takes 0.02


def test_pqcleans_compat_macros(altered_toy, payload):
    uses = "int n = 1 + pk[0];\nPQCLEAN_PREVENT_BRANCH_HACK(n);\nPQCLEAN_VLA(int, row, n);\n"
    check = "if (sizeof row != (1U + pk[0]) * sizeof(int)) { return 1; }\n"
    kem = altered_toy("compat/clean", ENCAPSULATION, '#include "compat.h"\n' + uses + check + ENCAPSULATION)
    assert "OK KEYS" in payload(kem, "speed")


@pytest.mark.parametrize("platform", PLATFORMS)
def test_test_program(toy, payload, platform):
    honest = "DONE key pair generation!\nDONE encapsulation!\nDONE decapsulation!\nOK KEYS\n\n+\n"
    wanted = honest * 10 + "OK invalid sk_a\n\n+\n" * 10 + "OK invalid ciphertext\n\n+\n" * 10
    assert re.sub("TRYING .*\n", "", payload(toy, "test", platform=platform, rounds=10)) == wanted


@pytest.mark.parametrize(
    ("planted", "verdict"),
    [
        ("ct[CRYPTO_CIPHERTEXTBYTES] = 0;\n", "ERROR canary overwritten"),
        ("ss[-1] = 0;\n", "ERROR canary overwritten"),
        ("pk = ct;\n", "ERROR KEYS"),
    ],
)
def test_test_program_catches(altered_toy, payload, planted, verdict):
    """By itself, as it has to on a real board."""
    faulty = altered_toy("bad/ref", ENCAPSULATION, planted + ENCAPSULATION)
    assert verdict in payload(faulty, "test", shadow=False, rounds=1)


@pytest.mark.parametrize("program", ["speed", "stack", "testvectors"])
def test_differing_keys_are_an_error_in_every_program(altered_toy, payload, program):
    text = payload(altered_toy("bad/ref", ENCAPSULATION, "pk = ct;\n" + ENCAPSULATION), program)
    assert "ERROR" in text
    assert "OK" not in text


DECAPSULATION = "    mask(message, ct, pk);\n"
# Makes the toy a KEM that rejects any ciphertext but the last that it made, with the secret sk[8..23].
REJECTING = """
    extern uint8_t last_ct[16];
    const uint8_t rejects = -(uint8_t)(__builtin_memcmp(ct, last_ct, 16) != 0);
    shake256(pk, sizeof pk, sk, 8);
    mask(message, ct, pk);
    for (int i = 0; i < 16; i++) { message[i] ^= rejects & %s & (message[i] ^ sk[8 + i]); }
    for (int i = 0; i < 16; i++) { message[i] ^= rejects & (ct[i] + ct[(i + 1) %% 16]); }
    shake256(ss, CRYPTO_BYTES, message, sizeof message);
    mask(message, last_ct, pk);
    shake256(message, 16, message, 16);
    __builtin_memcpy(ss, message, %d);
    return 0;
"""


@pytest.mark.parametrize(
    ("mask", "leaked", "verdict"),
    [
        ("0xFF", 0, "OK invalid ciphertext"),
        ("0x01", 0, "ERROR rejection ignores part of its secret"),
        ("0xFF", 8, "ERROR rejection leaks the key"),
    ],
)
def test_test_program_judges_rejection(altered_toy, payload, mask, leaked, verdict):
    kem = altered_toy("rejecting/ref", DECAPSULATION, REJECTING % (mask, leaked))
    source = (kem.folder / "kem.c").read_text().replace("sk, CRYPTO_SECRETKEYBYTES);", "sk, 8);")
    source = source.replace("mask(ct, message, pk);", "mask(ct, message, pk); __builtin_memcpy(last_ct, ct, 16);")
    (kem.folder / "kem.c").write_text("unsigned char last_ct[16];\n" + source)
    assert re.findall("(?m)^(?:OK|ERROR) .*", payload(kem, "test", rounds=1))[1:] == ["OK invalid sk_a", verdict]


def test_a_scheme_may_first_declare_randombytes_with_nists_types(altered_toy, payload):
    kem = altered_toy("nist/ref", "#include", "int randombytes(unsigned char *, unsigned long long);\n#include")
    assert "OK KEYS" in payload(kem, "speed")


def test_a_schemes_own_hash_counts_as_hashing(altered_toy, payload):
    own = """
    #include "hal.h"
    #ifdef PROFILE_HASHING
    extern unsigned long long hash_cycles;
    hash_cycles += 1000000;
    #endif
    """
    kem = altered_toy("hash/ref", ENCAPSULATION, own + ENCAPSULATION)
    assert [cycles // 10**6 for cycles in figures(payload(kem, "hashing"))[1::2]] == [0, 1, 0]


def test_a_seed_decides_the_random_bytes(altered_toy, payload):
    sends = 'send_unsigned("drew", message[0] << 16 | message[1] << 8 | message[5]);\n'
    kem = altered_toy("seeded/ref", ENCAPSULATION, ENCAPSULATION + sends)
    (kem.folder / "kem.c").write_text('#include "sendfn.h"\n' + (kem.folder / "kem.c").read_text())
    drawn = [
        re.search(r"drew\n(\d+)", payload(kem, "stack", platform=platform, variables=(("SEED", seed),)))[1]
        for platform, seed in ((PLATFORMS[0], "1"), (PLATFORMS[2], "1"), (PLATFORMS[0], "2"))
    ]
    assert drawn[0] == drawn[1] != drawn[2]


def test_speed_and_hashing_programs(toy, payload):
    speed, hashing = (payload(toy, program, iterations=2) for program in ("speed", "hashing"))
    assert (
        shape(speed) == ("".join(f"{name} cycles:\nD\n" for name in OPERATIONS) + "OK KEYS\n\nnext random:\nD\n+\n") * 2
    )
    both = "".join(f"{name} cycles:\nD\n{name} hash cycles:\nD\n" for name in OPERATIONS)
    assert shape(hashing) == (both + "OK KEYS\n\nnext random:\nD\n+\n") * 2
    totals, hashed = figures(hashing)[::2], figures(hashing)[1::2]
    assert all(0.9 * total < part < total for total, part in zip(totals, hashed, strict=True))


@pytest.mark.parametrize(
    ("platform", "clock", "fast"), [(PLATFORMS[0], 24, 168), (PLATFORMS[0], 168, 168), (PLATFORMS[1], 20, 120)]
)
def test_benchmark_clock(toy, platform, clock, fast):
    options = BuildOptions(platform=platform, clock_mhz=clock)
    built = build(toy, options, ["speed", "test"])
    runs = [run_image(built.bin(program), board=options.board) for program in ("speed", "test")]
    assert [run.clock_hz for run in runs] == [clock * 10**6, fast * 10**6]
    assert all(b"OK KEYS" in run.serial for run in runs)


@pytest.mark.full
def test_cycle_count_passes_32_bits_and_agrees_with_the_emulator(altered_toy, payload):
    # Division is the slowest thing to do that emulates quickly.
    divisions = '__asm__ volatile(".rept 500\\n udiv ip, %0, %1\\n .endr" :: "r"(~0), "r"(1) : "ip");'
    slow = altered_toy("slow/ref", ENCAPSULATION, f"for (int i = 0; i < 750000; i++) {divisions}\n")
    (slow.folder / "kem.c").write_text((slow.folder / "kem.c").read_text().replace("BYTES];", "BYTES] = {0};"))
    reported = figures(payload(slow, "speed"))[1]
    routines = Routines(build(slow, BuildOptions(), ["routines"]).elf("routines"))
    counted = routines.call("crypto_kem_enc", *(routines.alloc(16) for _ in range(3))).cycles
    assert counted > 2**32
    assert 0 < reported - counted < 50 * (counted >> 24)  # the interrupts that count the wraps


CALIBRATION = """
    .syntax unified
    .macro uses name, bytes
    .global \\name
    .type \\name, %function
\\name:
    sub sp, #\\bytes
    str r0, [sp]
    add sp, #\\bytes
    bx lr
    .endm
    uses crypto_kem_keypair, 400
    uses crypto_kem_enc, 800
    uses crypto_kem_dec, 4
"""


@pytest.mark.parametrize("options", [{}, {"opt": "debug"}, {"opt": "size", "lto": True}, {"platform": "mps2-an386"}])
@pytest.mark.full
def test_known_frames_measure_as_such(altered_toy, payload, options):
    kem = altered_toy("frames/m4")
    (kem.folder / "kem.c").unlink()
    (kem.folder / "frames.s").write_text(CALIBRATION)
    lines = "".join(f"{name} stack usage:\n{size}\n" for name, size in zip(OPERATIONS, (400, 800, 4), strict=True))
    assert payload(kem, "stack", **options) == lines + "OK KEYS\n\n"


def test_lto_hides_no_frame_from_the_stack_program(altered_toy, payload):
    frame = "volatile uint8_t frame[5000];\n    frame[0] = 1;\n    (void)frame;\n"
    kem = altered_toy("frame/ref", ENCAPSULATION, frame + ENCAPSULATION)
    assert 5000 < figures(payload(kem, "stack", lto=True))[1] < 5600


def test_free_stack_is_the_distance_to_the_start_of_ram(altered_toy, payload):
    check = """size_t hal_get_stack_size(void), sp;
    __asm__ volatile("mov %0, sp" : "=r"(sp));
    if (hal_get_stack_size() != sp - 0x20000000) { __builtin_trap(); }
    """
    assert "OK KEYS" in payload(altered_toy("free/ref", ENCAPSULATION, check + ENCAPSULATION), "stack", opt="debug")


def on_host(implementation, program, options):
    built = build(implementation, options, [f"host-{program}"])
    return subprocess.run([built.host(program)], capture_output=True, text=True, check=False)


@pytest.mark.parametrize("platform", PLATFORMS)
def test_testvectors_use_pqm4s_stream_and_match_the_host(toy, payload, platform):
    text = payload(toy, "testvectors", platform=platform)
    assert text.splitlines()[1] == SURF_START
    assert len(text.splitlines()) == 10
    assert text == on_host(toy, "testvectors", BuildOptions()).stdout


def test_kat_program_replays_each_record(toy, payload, tmp_path):
    records = tmp_path / "records.bin"
    records.write_bytes(struct.pack("<I", 40) + bytes(range(40)) + struct.pack("<I", 1) + b"\xff")
    variables = (("KAT_VECTORS", str(records)),)
    text = payload(toy, "kat", variables=variables)
    first, second, _ = (record.splitlines() for record in text.split("+\n"))
    assert [line for line in first if line.startswith("draw")] == ["draw 5", "draw 19", "draw 16"]
    assert (first[3], second[3]) == (bytes(range(24)).hex(), "ff" + "00" * 23)
    assert text == on_host(toy, "kat", BuildOptions(variables=variables)).stdout

    records.write_bytes(struct.pack("<I", 40) + bytes(39))
    truncated = on_host(toy, "kat", BuildOptions(variables=variables))
    assert (truncated.stdout, truncated.returncode) == ("ERROR truncated record\n", 1)


def test_rsp_program_draws_as_nists_generator_does(toy, payload, tmp_path):
    seeds = [bytes(range(48)), b"\xff" * 48]
    records = tmp_path / "records.bin"
    records.write_bytes(b"".join(seed + bytes(4) for seed in seeds))
    variables = (("KAT_VECTORS", str(records)),)
    text = payload(toy, "rsp", variables=variables)
    for seed, record in zip(seeds, text.split("+\n")[:-1], strict=True):
        assert record.split()[1] == nist_draws(seed, 5, 19).hex()
    assert text == on_host(toy, "rsp", BuildOptions(variables=variables)).stdout

    records.write_bytes(bytes(48) + struct.pack("<I", 1))
    assert on_host(toy, "rsp", BuildOptions(variables=variables)).stdout == "ERROR truncated record\n"


def nist_draws(seed, *sizes):
    """SP 800-90A's CTR_DRBG, on OpenSSL's counter mode."""

    def stream(state, size):
        counter = (int.from_bytes(state[32:], "big") + 1) % 2**128
        return (
            Cipher(algorithms.AES(state[:32]), modes.CTR(counter.to_bytes(16, "big"))).encryptor().update(bytes(size))
        )

    state, drawn = bytes(a ^ b for a, b in zip(stream(bytes(48), 48), seed, strict=True)), b""
    for size in sizes:
        output = stream(state, size + -size % 16 + 48)
        state, drawn = output[-48:], drawn + output[:size]
    return drawn


@pytest.mark.skipif(not os.environ.get("OPENCM3_DIR"), reason="OPENCM3_DIR does not name a built libopencm3")
@pytest.mark.parametrize("lto", [False, True])
def test_libopencm3_layer_behaves_as_the_built_in_one(toy, altered_toy, payload, lto):
    built_in = (("OPENCM3_DIR", ""),)
    assert b"rcc_clock_setup_pll" in build(toy, BuildOptions(lto=lto), ["speed"]).elf("speed").read_bytes()
    for program in ("test", "testvectors"):
        assert payload(toy, program, lto=lto) == payload(toy, program, lto=lto, variables=built_in)
    theirs, ours = (figures(payload(toy, "speed", lto=lto, variables=variables)) for variables in ((), built_in))
    assert theirs == pytest.approx(ours, rel=0.03)
    trapping = altered_toy("trap/ref", ENCAPSULATION, "__builtin_trap();\n")
    assert "ERROR fault: undefined instruction" in payload(trapping, "speed", lto=lto)
