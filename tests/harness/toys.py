"""Copies of the toys with changes, and ways to give a signer other prototypes."""

import shutil
from pathlib import Path

from sikem4.harness import Implementation

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
KEM, SIGNER = FIXTURES / "rejecting", FIXTURES / "signers/toysign/ref"

NISTS_LENGTHS = [
    (f"size_t {name}", f"unsigned long long {name}")
    for name in ("*smlen", "*mlen", "smlen, const uint8_t *pk", "mlen, const uint8_t *sk")
]
# The context goes into the first byte of the key, so that an empty one changes nothing.
_TWEAK = "for (size_t i = 0; i < ctxlen; i++) { own[0] += ctx[i]; }"
CONTEXT = [
    ("len, const uint8_t *sk", "len, const uint8_t *ctx, size_t ctxlen, const uint8_t *sk"),
    ("len, const uint8_t *pk", "len, const uint8_t *ctx, size_t ctxlen, const uint8_t *pk"),
    ("    memmove(sm + CRYPTO_BYTES", f"    uint8_t *own = pk; {_TWEAK}\n    memmove(sm + CRYPTO_BYTES"),
    ("    *mlen = smlen", f"    uint8_t own[16]; pk = memcpy(own, pk, 16); {_TWEAK}\n    *mlen = smlen"),
]
CONTEXT_BEHIND_MACROS = [
    *CONTEXT,
    ("int crypto_sign(", "int crypto_sign_ctx("),
    ("int crypto_sign_open(", "int crypto_sign_open_ctx("),
    (
        "#define CRYPTO_ALGNAME",
        "#define crypto_sign(a, b, c, d, e) crypto_sign_ctx(a, b, c, d, NULL, 0, e)\n"
        "#define crypto_sign_open(a, b, c, d, e) crypto_sign_open_ctx(a, b, c, d, NULL, 0, e)\n#define CRYPTO_ALGNAME",
    ),
]


def changed(toy, folder, *replacements):
    """Each replacement is made in every file. A folder that is used again builds only what differs."""
    shutil.copytree(toy, folder, dirs_exist_ok=True)
    for old, new in replacements:
        texts = {path: path.read_text() for path in folder.iterdir()}
        assert any(old in text for text in texts.values()), old
        for path, text in texts.items():
            path.write_text(text.replace(old, new))
    return Implementation.at(folder)
