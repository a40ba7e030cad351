"""A small KEM and a small signature scheme, with places where a test can plant C statements. Neither is secure."""

import re
from subprocess import CompletedProcess

import pytest

from sikem4.cli import main
from sikem4.harness import Implementation

_HEADERS = """#include <assert.h>
#include <string.h>
#include "api.h"
#include "crypto_declassify.h"
#include "fips202.h"
#include "randombytes.h"
static volatile uint32_t sink, seven = 7;
static volatile uint8_t table[256];
"""

_KEM_API = """
#include <stdint.h>
#define HALF 16
#define CRYPTO_PUBLICKEYBYTES HALF
#define CRYPTO_SECRETKEYBYTES (2 * HALF)
#define CRYPTO_CIPHERTEXTBYTES (2 * HALF)
#define CRYPTO_BYTES HALF
int crypto_kem_keypair(uint8_t *pk, uint8_t *sk);
int crypto_kem_enc(uint8_t *ct, uint8_t *ss, const uint8_t *pk);
int crypto_kem_dec(uint8_t *ss, const uint8_t *ct, const uint8_t *sk);
"""

# The secret key ends with the public key; a ciphertext is the masked message and its hash.
_KEM = """int crypto_kem_keypair(uint8_t *pk, uint8_t *sk)
{
    randombytes(sk, HALF);
    shake256(pk, HALF, sk, HALF);
    memcpy(sk + HALF, pk, HALF);
    /*keypair*/
    return 0;
}
int crypto_kem_enc(uint8_t *ct, uint8_t *ss, const uint8_t *pk)
{
    randombytes(ss, HALF);
    for (int i = 0; i < HALF; i++) ct[i] = ss[i] ^ pk[i];
    shake256(ct + HALF, HALF, ss, HALF);
    /*encaps*/
    return 0;
}
int crypto_kem_dec(uint8_t *ss, const uint8_t *ct, const uint8_t *sk)
{
    uint8_t tag[HALF];
    uint32_t difference = 0;
    for (int i = 0; i < HALF; i++) ss[i] = ct[i] ^ sk[HALF + i];
    shake256(tag, HALF, ss, HALF);
    for (int i = 0; i < HALF; i++) difference |= tag[i] ^ ct[HALF + i];
    /*decaps*/
    sink = -difference >> 8;
    for (int i = 0; i < HALF; i++) ss[i] ^= sink & (ss[i] ^ sk[i]);
    return 0;
}
/*helpers*/
"""

_SIGNER_API = """
#include <stddef.h>
#include <stdint.h>
#define HALF 16
#define CRYPTO_PUBLICKEYBYTES HALF
#define CRYPTO_SECRETKEYBYTES (2 * HALF)
#define CRYPTO_BYTES (2 * HALF)
int crypto_sign_keypair(uint8_t *pk, uint8_t *sk);
int crypto_sign(uint8_t *sm, size_t *smlen, const uint8_t *m, size_t mlen, const uint8_t *sk);
int crypto_sign_open(uint8_t *m, size_t *mlen, const uint8_t *sm, size_t smlen, const uint8_t *pk);
"""

# A signed message is a tag, a nonce and the message. The tag is the hash of the other two, masked by the public key.
_SIGNER = """int crypto_sign_keypair(uint8_t *pk, uint8_t *sk)
{
    randombytes(sk, HALF);
    shake256(pk, HALF, sk, HALF);
    memcpy(sk + HALF, pk, HALF);
    return 0;
}
int crypto_sign(uint8_t *sm, size_t *smlen, const uint8_t *m, size_t mlen, const uint8_t *sk)
{
    memmove(sm + 2 * HALF, m, mlen);
    randombytes(sm + HALF, HALF);
    shake256(sm, HALF, sm + HALF, HALF + mlen);
    for (int i = 0; i < HALF; i++) sm[i] ^= sk[HALF + i];
    *smlen = 2 * HALF + mlen;
    /*sign*/
    return 0;
}
int crypto_sign_open(uint8_t *m, size_t *mlen, const uint8_t *sm, size_t smlen, const uint8_t *pk)
{
    uint8_t tag[HALF];
    shake256(tag, HALF, sm + HALF, smlen - HALF);
    for (int i = 0; i < HALF; i++) if ((tag[i] ^ pk[i]) != sm[i]) return -1;
    memmove(m, sm + 2 * HALF, *mlen = smlen - 2 * HALF);
    return 0;
}
"""


@pytest.fixture
def command(capfd, private_builds):
    """Runs sikem4 in this process, which spares each call the imports."""
    return lambda *words: CompletedProcess(words, main(list(map(str, words))), *capfd.readouterr())


@pytest.fixture
def installed(tmp_path_factory, private_builds):
    """Writes files as small/ref. All tests share that folder, so that each build only compiles what has changed."""

    def install(files):
        primitive = "crypto_sign" if "sign.c" in files else "crypto_kem"
        folder = tmp_path_factory.getbasetemp() / "small" / primitive / "small" / "ref"
        folder.mkdir(parents=True, exist_ok=True)
        for path in folder.iterdir():
            path.unlink()
        for name, text in files.items():
            (folder / name).write_text(text)
        return Implementation.at(folder)

    return install


def kem(**planted):
    """The files of the KEM, with statements at the places that the keywords name."""
    return {"api.h": _KEM_API, "kem.c": _plant(_KEM, planted)}


def signer(**planted):
    return {"api.h": _SIGNER_API, "sign.c": _plant(_SIGNER, planted)}


def line_of(place):
    source = _HEADERS + (_KEM if f"/*{place}*/" in _KEM else _SIGNER)
    return source[: source.index(f"/*{place}*/")].count("\n") + 1


def _plant(source, planted):
    assert all(f"/*{place}*/" in source for place in planted)
    return _HEADERS + re.sub(r"/\*(\w+)\*/", lambda place: planted.get(place[1], ""), source)
