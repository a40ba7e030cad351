import hashlib
import re

import pytest

from ..kem.drbg import Drbg

# Throws away random bytes until one is below 64, so that its requests depend on what it is given.
SAMPLER = "do { randombytes(sk, 1); } while (sk[0] >= 64);\n    randombytes(sk, 5);"


def toy_vectors(count, *, sampler=False):
    """The toy KEM's vector file, computed without its C code."""
    text = "# Toy\n"
    for index in range(count):
        seed = hashlib.sha384(bytes([index])).digest()
        draw = Drbg(seed).random_bytes
        while sampler and draw(1)[0] >= 64:
            pass
        sk = draw(5) + draw(19)
        pk = hashlib.shake_256(sk).digest(16)
        message = draw(16)
        ct = bytes(a ^ b for a, b in zip(message, pk, strict=True))
        fields = {"seed": seed, "pk": pk, "sk": sk, "ct": ct, "ss": hashlib.shake_256(message).digest(16)}
        text += f"\ncount = {index}\n" + "".join(f"{name} = {value.hex().upper()}\n" for name, value in fields.items())
    return text


def spoil(text, count, field):
    """Change the second byte of one field."""
    pattern = rf"(?s)(count = {count}\n.*?\b{field} = ..)(.)"
    return re.sub(pattern, lambda match: match[1] + ("1" if match[2] == "0" else "0"), text, count=1)


@pytest.fixture
def kat(sikem4, toy_words, tmp_path):
    def run(text, *arguments):
        (tmp_path / "toy.rsp").write_text(text)
        return sikem4("kat", "toy/ref", "toy.rsp", *toy_words[1:], *arguments)

    return run


@pytest.mark.parametrize("platform", ["host", "emulator", pytest.param("mps2-an386", marks=pytest.mark.full)])
def test_a_whole_file_passes(kat, platform):
    result = kat(toy_vectors(13), "-p", platform)
    assert result.returncode == 0, result.stderr
    assert "passed 13 of 13 vectors" in result.stdout


def test_a_part_of_a_file_passes_on_the_board(kat, board):
    result = kat(spoil(toy_vectors(6), 4, "pk"), "-p", "stm32f4discovery", "-u", board.port, "--counts", "2-3,5")
    assert result.stdout == "toy/ref passed 3 of 3 vectors on the STM32F4 Discovery.\n"


def test_the_first_differing_field_is_named(kat):
    text = toy_vectors(6)
    for count, field in [(1, "pk"), (1, "ss"), (2, "sk"), (3, "ct"), (4, "ss")]:
        text = spoil(text, count, field)
    result = kat(text[:-3], "-p", "host")
    assert result.returncode == 1
    assert sorted(re.findall(r"count (\d): (\w+) differs from byte 1 on", result.stdout)) == [
        ("1", "pk"),
        ("2", "sk"),
        ("3", "ct"),
        ("4", "ss"),
    ]
    assert "count 5: ss differs: the file has 15 bytes" in result.stdout
    assert "FAILED 5 of 6 vectors" in result.stdout


def test_a_file_for_another_set_is_named_as_such(kat):
    result = kat(re.sub("(pk|sk) = ", r"\1 = 00", toy_vectors(2)).replace("Toy", "Toy-XL"), "-p", "host")
    assert result.returncode == 1
    assert "the file is for another parameter set, 'Toy-XL'" in result.stderr


def test_an_untitled_excerpt_is_named_by_its_lengths(kat):
    lengths = {"seed": 48, "pk": 378, "sk": 434, "ct": 402, "ss": 24}
    result = kat("".join(f"{name} = {'00' * length}\n" for name, length in lengths.items()), "-p", "host")
    assert "another parameter set, sikep503" in result.stderr


def test_absent_counts_are_refused(kat):
    assert "no vector with a count from 9 to 9" in kat(toy_vectors(2), "--counts", "1,9").stderr


def test_requests_that_depend_on_the_random_bytes(sikem4, altered_toy, tmp_path):
    altered_toy("sampler/ref", "randombytes(sk, 5);", SAMPLER)
    (tmp_path / "sampler.rsp").write_text(toy_vectors(3, sampler=True))
    result = sikem4("kat", "sampler", "sampler.rsp", "--scheme-dir", "kems", "-p", "host")
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_wrong_decapsulation_is_caught(sikem4, altered_toy, tmp_path):
    altered_toy("wrong/ref", "mask(message, ct, pk);", "mask(message, ct, sk);")
    (tmp_path / "toy.rsp").write_text(toy_vectors(3))
    result = sikem4("kat", "wrong", "toy.rsp", "--scheme-dir", "kems", "-p", "host")
    assert result.returncode == 1
    assert "count 0: decapsulated ss differs" in result.stdout
    assert "2 more were not run" in result.stdout


def test_official_vectors(sikem4, shared):
    result = sikem4("kat", "sikep434/ref", shared / "kat" / "sikep434.rsp", "-p", "host", "--counts", "0,99")
    assert result.returncode == 0, result.stderr


def test_the_host_refuses_arm_assembly(sikem4):
    assert "holds Arm assembly" in sikem4("kat", "sikep434/m4", "any.rsp", "-p", "host").stderr


def signer_vectors(count):
    """The toy signature scheme's vector file, computed without its C code."""
    text = "# ToySign\n"
    for index in range(count):
        seed, message = hashlib.sha384(bytes([index])).digest(), bytes(range(33 * index))
        draw = Drbg(seed).random_bytes
        sk = draw(24)
        pk = hashlib.shake_256(sk).digest(16)
        while (tag := hashlib.shake_256(pk + (nonce := draw(8)) + message).digest(16))[0] >= 64:
            pass
        sm = nonce + tag + message
        text += f"\ncount = {index}\nseed = {seed.hex()}\nmlen = {len(message)}\nmsg = {message.hex() or '00'}\n"
        text += f"pk = {pk.hex()}\nsk = {sk.hex()}\nsmlen = {len(sm)}\nsm = {sm.hex()}\n"
    return text


@pytest.mark.parametrize("platform", ["host", "emulator-nucleo"])
def test_signatures_are_compared(sikem4, signer_words, tmp_path, platform):
    (tmp_path / "sign.rsp").write_text(spoil(signer_vectors(5), 3, "sm"))
    result = sikem4("kat", *signer_words, "sign.rsp", "-p", platform)
    assert result.stdout.startswith("count 3: sm differs from byte 1 on")
    assert "FAILED 1 of 5 vectors" in result.stdout


def test_debugging_lines_and_further_fields_change_nothing(sikem4, altered_toy, tmp_path):
    chatter = 'void hal_send_str(const char *); hal_send_str("cafe"); hal_send_str("00112233445566778899aabbccddeeff");'
    altered_toy("chatty/ref", "mask(message, ct, pk);", f"{chatter} mask(message, ct, pk);")
    (tmp_path / "toy.rsp").write_text(toy_vectors(2).replace("ct =", "message = 00\nct ="))
    result = sikem4("kat", "chatty", "toy.rsp", "--scheme-dir", "kems", "-p", "emulator")
    assert result.returncode == 0, result.stdout
    assert result.stderr == "Ignoring the fields 'message'.\n"
