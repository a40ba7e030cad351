"""The Makefile as users drive it: what it rebuilds, what it refuses, and what it leaves alone."""

import os
import re
import shutil
import subprocess

import pytest

from sikem4.emu import run_image
from sikem4.workspace import sources

TOY = "IMPLEMENTATION_PATH=crypto_kem/toy/ref"
SPEED = "bin/crypto_kem_toy_ref_speed.bin"
PROGRAMS = ("test", "speed", "stack", "hashing", "testvectors")
DEVELOPMENT_PACKAGES = {
    *("gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross", "gcc-arm-linux-gnueabihf", "libc6-dev-armhf-cross"),
    *("qemu-user", "gdb-multiarch", "cmake", "pkg-config", "libgmp-dev"),
}


@pytest.fixture
def kem(checkout):
    return checkout / "crypto_kem" / "toy" / "ref"


@pytest.fixture
def image(in_checkout, checkout):
    """Builds the speed image and returns its bytes."""

    def build(*arguments, **environment):
        in_checkout(TOY, *arguments, SPEED, **environment)
        return (checkout / SPEED).read_bytes()

    return build


def append(path, text):
    path.write_text(path.read_text() + text)


def test_pqm4s_targets_give_pqm4s_names_with_no_warning(in_checkout, checkout):
    assert in_checkout("-j2", "all").stderr == ""
    wanted = [
        f"{folder}/crypto_kem_toy_ref_{program}.{kind}"
        for program in PROGRAMS
        for folder, kind in (("elf", "elf"), ("bin", "bin"), ("bin", "hex"))
    ]
    assert all((checkout / name).is_file() for name in [*wanted, "obj/libcrypto_kem_toy_ref.a"])
    for goal in ("toy", "toy-bin", "toy-hex", "tests", "tests-bin", "tests-hex", "libs", SPEED):
        assert in_checkout(goal).stdout == "", "nothing is built twice"
    in_checkout("testvectors")
    assert (checkout / "bin-host/crypto_kem_toy_ref_testvectors").is_file()
    assert "No rule" in in_checkout("sikep343", fails=True).stderr


def test_command_line_alone_decides_the_flags(image):
    default = image()
    assert image("OPT_SIZE=1") != default
    assert image() == default
    assert image(DEBUG=1, LTO=1, CFLAGS="-O1", CC="false", BENCH_CLOCK=168, MUPQ_ITERATIONS=5) == default
    assert len({default, image("MUPQ_ITERATIONS=2"), image("BENCH_CLOCK=168")}) == 3


@pytest.mark.parametrize("header", ["crypto_kem/toy/ref/api.h", "common/fips202.h", "common/board/cortex_m4.h"])
def test_changed_header_fails_the_build_and_removes_the_old_image(image, in_checkout, checkout, header):
    image()
    append(checkout / header, "#error planted\n")
    assert "planted" in in_checkout(TOY, SPEED, fails=True).stderr
    assert not (checkout / SPEED).exists()


IN_C = '__asm__(".include \\"../../../parts/my $table.i\\"");'
HOST_LIBRARY = "bin-host/crypto_kem_toy_ref.so"


@pytest.mark.parametrize(
    ("name", "text", "arguments"),
    [
        ("table.s", '.include "../../../parts/my $table.i"', ["libs"]),
        ("table.S", '.include "../../../parts/my $table.i"', ["libs", "LTO=1"]),
        ("table.c", IN_C, ["libs"]),
        ("table.c", IN_C, ["libs", "LTO=1"]),
        ("table.c", IN_C, ["libs", "TARGET_CC=clang"]),
        ("table.c", IN_C, [HOST_LIBRARY]),
        pytest.param("table.c", IN_C, [HOST_LIBRARY, "HOST_CC=clang"], marks=pytest.mark.full),
    ],
)
def test_what_the_assembler_read_is_tracked_wherever_it_lies_and_whatever_its_date(
    in_checkout, checkout, kem, name, text, arguments
):
    if "clang" in arguments[-1] and not shutil.which("clang"):
        pytest.skip("clang is not installed")
    parts = checkout / "parts"
    parts.mkdir()
    (parts / "my $table.i").write_text('.pushsection .data\n.incbin "parts/bytes"\n.popsection\n')
    (parts / "bytes").write_text("old bytes")
    (kem / name).write_text(text + "\n")
    in_checkout(TOY, *arguments)
    assert in_checkout(TOY, *arguments).stdout == ""
    (parts / "bytes").write_text("new bytes")
    os.utime(parts / "bytes", (0, 0))
    in_checkout(TOY, *arguments)
    output = HOST_LIBRARY if HOST_LIBRARY in arguments else "obj/libcrypto_kem_toy_ref.a"
    assert b"new bytes" in (checkout / output).read_bytes()


def test_an_object_whose_includes_cannot_be_listed_is_always_rebuilt(in_checkout, kem, stand_in):
    compiler = stand_in("gcc", 'case "$*" in *--MD*) exit 1; esac; exec arm-none-eabi-gcc "$@"') / "gcc"
    (kem / "table.c").write_text("/* .incbin */ int table;\n")
    in_checkout(TOY, "libs", "LTO=1", f"TARGET_CC={compiler}")
    assert re.findall(r"CC .*/(.*)", in_checkout(TOY, "libs", "LTO=1", f"TARGET_CC={compiler}").stdout) == ["table.c.o"]


def test_a_folder_may_have_any_character_that_make_can_handle(in_checkout, checkout, kem):
    name = "a,b^c@d+e~é"
    kem.parent.rename(checkout / "crypto_kem" / name)
    image = f"bin/crypto_kem_{name}_ref_speed.bin"
    assert in_checkout(image, f"bin-host/crypto_kem_{name}_ref_test").stderr == ""
    assert in_checkout(image).stdout == ""
    assert b"OK KEYS" in run_image((checkout / image).read_bytes()).serial


def test_system_headers_and_removed_files_are_tracked(image, in_checkout, checkout, kem):
    (checkout / "vendor.h").write_text("")
    append(kem / "kem.c", "#include <vendor.h>\n")
    image("EXTRA_CFLAGS=-isystem .")
    (checkout / "vendor.h").write_text("#error planted\n")
    assert "planted" in in_checkout(TOY, "EXTRA_CFLAGS=-isystem .", SPEED, fails=True).stderr
    (kem / "kem.c").rename(kem / "kem.txt")
    (kem / "other.c").write_text("int other;\n")
    assert "crypto_kem_keypair" in in_checkout(TOY, SPEED, fails=True).stderr


def test_a_killed_build_heals(image, in_checkout, checkout, kem, stand_in):
    # Stands in for a compiler that is killed, and make with it, half way through the object.
    dying = 'for last; do :; done; case "$*" in *kem.c*) [ -e die ] && rm die && echo half >"$last" && kill -9 0; esac'
    compiler = stand_in("gcc", f'{dying}; exec arm-none-eabi-gcc "$@"') / "gcc"
    (checkout / "die").touch()
    in_checkout(TOY, f"TARGET_CC={compiler}", SPEED, fails=True)
    assert (checkout / "obj/crypto_kem_toy_ref/folder/kem.c.o").read_text() == "half\n"
    assert b"OK KEYS" in run_image(image(f"TARGET_CC={compiler}")).serial


def test_damaged_outputs_records_and_cached_objects_heal(image, checkout):
    whole = image("OBJECT_CACHE=cache")
    objects = checkout / "obj" / "crypto_kem_toy_ref"
    serial = [
        *objects.glob("common/serial.c.o"),
        *(path for path in checkout.glob("cache/*.o") if b"send_hex_byte" in path.read_bytes()),
    ]
    for damaged in (
        [checkout / SPEED],
        serial,
        [*objects.glob("records/*kem.c.o"), objects / "folder/kem.c.o", checkout / SPEED],
    ):
        assert damaged
        for path in damaged:
            path.write_bytes(b"")
            os.utime(path, (2**32, 2**32))
        assert image("OBJECT_CACHE=cache") == whole
        assert all(path.stat().st_size for path in damaged)


def test_a_second_build_compiles_nothing_that_the_cache_holds(in_checkout, checkout, stand_in):
    compiler = stand_in("arm-none-eabi-gcc", f'echo "$@" >>calls; exec {shutil.which("arm-none-eabi-gcc")} "$@"')
    in_checkout(TOY, SPEED)
    in_checkout(TOY, SPEED, "BUILD=second", PATH=f"{compiler}{os.pathsep}{os.environ['PATH']}")
    compiled = re.findall(r"-c \S*/(\S+)", (checkout / "calls").read_text())
    assert sorted(compiled) == ["kem.c", "name.c", "speed.c"]


def test_cache_entries_are_replaced_whole_because_other_builds_write_them_too(tmp_path):
    def entries_after_compiling(source):
        (tmp_path / "source").write_text(source)
        compiler = ["sh", "-c", "cp source object && echo 'object: source' >object.d"]
        share = ["sh", sources() / "mk/records.sh", "share", "cache", "note", "record", "object", "source"]
        (tmp_path / "note").write_text("version\n")
        subprocess.run([*share, *compiler], cwd=tmp_path, check=True)
        return sorted((tmp_path / "cache").iterdir())

    entries = entries_after_compiling("old")
    held = [tmp_path / entry.name for entry in entries]
    for link, entry in zip(held, entries, strict=True):
        link.hardlink_to(entry)
    assert entries_after_compiling("new") == entries
    assert [link.samefile(entry) for link, entry in zip(held, entries, strict=True)] == [False] * 2


@pytest.mark.parametrize("options", [["AIO="], ["AIO=", "LTO=1"]], ids=" ".join)
@pytest.mark.full
def test_linking_from_the_archive(image, options):
    assert b"OK KEYS" in run_image(image(*options)).serial


@pytest.mark.parametrize("root", ["", "mupq_pqclean_"])
def test_folders_config_mk_reaches_every_object_whichever_goal_comes_first(in_checkout, kem, root):
    append(kem / "kem.c", "#ifndef CONFIGURED\n#error no\n#endif\n")
    (kem / "config.mk").write_text(f"elf/{root}crypto_kem_toy_ref_%.elf: CPPFLAGS+=-DCONFIGURED")
    in_checkout(TOY, "libs")
    assert "-DCONFIGURED" in in_checkout(TOY, "print-config").stdout
    (kem / "config.mk").write_text("elf/crypto_kem_other_ref_%.elf: CPPFLAGS += -DCONFIGURED\n")
    in_checkout(TOY, "libs", fails=True)


def test_namespace_is_given_or_follows_from_pqcleans_root(image, in_checkout, checkout, kem):
    prefix = "PQCLEAN_TOY1_CLEAN_"
    for path in kem.iterdir():
        path.write_text(
            path.read_text().replace("crypto_kem_", f"{prefix}crypto_kem_").replace("CRYPTO_", f"{prefix}CRYPTO_")
        )
    assert b"OK KEYS" in run_image(image(f"MUPQ_NAMESPACE={prefix}")).serial
    shutil.copytree(kem, checkout / "mupq/pqclean/crypto_kem/toy-1/clean")
    in_checkout("IMPLEMENTATION_PATH=mupq/pqclean/crypto_kem/toy-1/clean", "elf/crypto_kem_toy-1_clean_speed.elf")


def test_flags_are_printed_with_no_folder_and_no_compiler(in_checkout):
    lines = in_checkout("print-flags", "CROSS_PREFIX=absent", "FLOAT_ABI=soft", "OPT_SIZE=1").stdout.splitlines()
    flags = dict(line.split("=", 1) for line in lines)
    assert (flags["cc"], flags["arch"]) == ("absent-gcc", "-mcpu=cortex-m4 -mthumb -mfloat-abi=soft")
    assert {"-Os", *flags["arch"].split()} <= set(flags["cflags"].split())


def test_a_checkouts_own_library_takes_the_place_of_ours(image, in_checkout, checkout):
    files = {
        "mk/crypto.mk": "SYMCRYPTO_SRC = \\\n\tmupq/common/fips202.c\n",
        "mupq/common/randombytes.h": "#define randombytes PQCLEAN_randombytes\nint randombytes(void *, unsigned);\n",
        "mupq/common/fips202.h": "void shake256(void *, unsigned, const void *, unsigned);\n",
        "mupq/common/fips202.c": '#include "hal.h"\nvoid shake256(void) { hal_send_str("their shake"); }\n',
    }
    for name, text in files.items():
        assert "PQM4_COMMON" in in_checkout(TOY, "PQM4_COMMON=pqm4", "libs", fails=True).stderr
        (checkout / "pqm4" / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / "pqm4" / name).write_text(text)
    assert b"their shake" in run_image(image("PQM4_COMMON=pqm4")).serial
    assert "common-library=pqm4" in in_checkout(TOY, "PQM4_COMMON=pqm4", "print-config").stdout
    assert b"their shake" not in run_image(image()).serial


def test_kem_may_bring_its_own_shake(image, kem):
    body = '{ while (n--) { out[n] = in[n % length]; } hal_send_str("own shake"); }'
    append(kem / "kem.c", '#include "hal.h"\n')
    append(kem / "kem.c", f"void shake256(uint8_t *out, size_t n, const uint8_t *in, size_t length) {body}\n")
    serial = run_image(image()).serial
    assert b"own shake" in serial
    assert b"OK KEYS" in serial


def test_absolute_paths_inside_a_checkout_with_a_space(in_checkout, checkout, kem):
    in_checkout(f"IMPLEMENTATION_PATH={kem}/", f"BUILD={checkout}/out", SPEED)
    assert (checkout / "out" / SPEED).is_file()


def test_files_under_another_build_folder_are_targets(in_checkout, checkout):
    in_checkout("BUILD=out", f"out/{SPEED}")
    assert (checkout / "out" / SPEED).is_file()
    assert not (checkout / "bin").exists()


def test_linked_folder(in_checkout, checkout, kem):
    (kem.parent / "opt").symlink_to("ref")
    in_checkout("libs")
    assert (checkout / "obj/libcrypto_kem_toy_opt.a").is_file()


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("PLATFORM=nucleo", "must be one of: mps2-an386 nucleo-l4r5zi stm32f4discovery"),
        ("BENCH_CLOCK=100", "must be one of: 24 168"),
        ("PRIMITIVE=crypto_hash", "must be one of: crypto_kem crypto_sign"),
        ("SEED=-1", "positive number"),
        ("LTO=yes", "must be one of: 0 1"),
        ("ROUNDS=0", "positive number"),
        ("MUPQ_ITERATIONS=1x", "positive number"),
        ("BUILD=", "BUILD is empty"),
        ("BUILD=two words", "has a space"),
        ("BUILD=a;touch planted", "cannot handle"),
        ("IMPLEMENTATION_PATH=a:b/ref", "has the character :"),
        ("BUILD=$(shell touch planted)", "cannot handle"),
        ("IMPLEMENTATION_PATH=`touch`", "cannot handle"),
        ("IMPLEMENTATION_PATH=crypto_kem/toy/m5", "is not a folder"),
        ("IMPLEMENTATION_PATH=crypto_kem/toy", "has no .c"),
        ("OPENCM3_DIR=mk", "build it with"),
        ("CROSS_PREFIX=absent", "absent-gcc is not installed"),
    ],
)
def test_bad_variable_is_refused_with_the_reason(in_checkout, checkout, argument, message):
    assert message in in_checkout(TOY, argument, "tests", fails=True).stderr
    assert not (checkout / "planted").exists()


@pytest.mark.parametrize("argument", ["OPT_SIZE=1", "PLATFORM=stm32f4discovery"])
def test_bench_refuses_a_variable_that_it_would_ignore(in_checkout, argument):
    assert "ARGS=" in in_checkout("--dry-run", "bench", argument, fails=True).stderr
    assert "bench --assembly -i 2" in in_checkout("--dry-run", "bench", "ARGS=-i 2").stdout


@pytest.mark.parametrize("name", ["shared.c", "shared.h"])
def test_lost_and_dangling_links_are_named(in_checkout, kem, name):
    (kem / name).write_text(f"../../../core/{name}")
    assert "lost its links" in in_checkout(TOY, SPEED, fails=True).stderr
    (kem / name).unlink()
    (kem / name).symlink_to(f"../../../core/{name}")
    if name.endswith(".h"):
        in_checkout(TOY, SPEED)  # pqm4 has such a link, to a header that nothing includes
    else:
        assert "link to a missing file" in in_checkout(TOY, SPEED, fails=True).stderr


@pytest.mark.skipif(not shutil.which("clang-tidy"), reason="clang-tidy is not installed")
def test_tidy_catches_a_planted_fault(in_checkout, checkout):
    shutil.copy(sources() / ".clang-tidy", checkout)
    in_checkout("tidy/board/common/serial.c")
    append(checkout / "common/serial.c", "int planted(int a) { return a == a; }\n")
    assert "misc-redundant-expression" in in_checkout("tidy/board/common/serial.c", fails=True).stdout


@pytest.fixture
def bare_machine(stand_in):
    """A PATH with a shell's tools, an ordinary user, and no compiler."""
    tools = stand_in("id", "echo 1000")
    for name in ("sh", "env", "dirname"):
        (tools / name).symlink_to(shutil.which(name))
    return tools


def test_setup_asks_apt_for_what_is_missing_through_sudo(in_checkout, bare_machine, stand_in):
    stand_in("apt-get", "exit 1")
    stand_in("sudo", 'echo "sudo $*"')
    stand_in("python3", "exit 0")
    result = in_checkout("setup", fails=True, PATH=bare_machine)
    (install,) = (line.split() for line in result.stdout.splitlines() if line.startswith("sudo env"))
    assert {"gcc-arm-none-eabi", "libnewlib-arm-none-eabi", "gcc"} <= set(install)
    assert not {"python3-venv", "clang-tidy", "stlink-tools", *DEVELOPMENT_PACKAGES} & set(install)
    assert set(in_checkout("setup-dev", fails=True, PATH=bare_machine).stdout.split()) >= DEVELOPMENT_PACKAGES
    assert "do not work" in result.stderr


def test_setup_names_the_packages_when_it_cannot_install_them(in_checkout, bare_machine, stand_in):
    assert "no apt-get here" in in_checkout("setup", fails=True, PATH=bare_machine).stderr
    stand_in("apt-get", "exit 1")
    assert "as root, run: apt-get install gcc-arm" in in_checkout("setup", fails=True, PATH=bare_machine).stderr
