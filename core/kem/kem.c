/* SIKE: SIDH, made into a KEM with implicit rejection. The secret key is s || scalar || public key.
 * This is Algorithm 2 of the SIKE specification (round 3), with Algorithm 1 for encrypt and decrypt. */
#include <string.h>

#include "api.h"
#include "depths.h"
#include "exchange.h"
#include "fips202.h"
#include "randombytes.h"
#include "wipe.h"

#define SCALAR_AT             SIKE_MESSAGE_BYTES
#define PUBLIC_KEY_AT         (SCALAR_AT + SIDH_SECRET_BYTES_B)
#define LAST_SCALAR_BYTE_MASK (0xFFU >> (8 * SIDH_SECRET_BYTES_B - SIDH_SCALAR_BITS_B))

/* The API's three functions leave all work on secrets to callees with frames of their own, which they then wipe. */
OPERATION_WIPER(wipe_after_keypair, KEYPAIR_DEPTH)
OPERATION_WIPER(wipe_after_encaps, ENCAPS_DEPTH)
OPERATION_WIPER(wipe_after_decaps, DECAPS_DEPTH)

/* Whether randombytes has filled the buffer. */
static int drew(uint8_t *output, size_t size)
{
#ifdef __arm__
    /* NIST's randombytes takes a length of 64 bits, which it finds in r2 and r3, where a size_t lies in r1. */
    typedef int generator(uint8_t *, size_t, uint64_t);
    generator *either_kind = (generator *)(void (*)(void))randombytes;

    return either_kind(output, size, size) == 0;
#else
    return randombytes(output, size) == 0;
#endif
}

/* out = SHAKE256(message || suffix) */
OWN_FRAME static void hash(uint8_t *out, size_t out_size, const uint8_t *message, const uint8_t *suffix, size_t size)
{
    shake256incctx state;

    shake256_inc_init(&state);
    shake256_inc_absorb(&state, message, SIKE_MESSAGE_BYTES);
    shake256_inc_absorb(&state, suffix, size);
    shake256_inc_finalize(&state);
    shake256_inc_squeeze(out, out_size, &state);
    shake256_inc_ctx_release(&state);
}

/* out = in xor SHAKE256(j), which both encrypts and decrypts. */
OWN_FRAME SELDOM static void apply_pad(uint8_t *out, const uint8_t *in, const uint8_t j[SIDH_SHARED_BYTES])
{
    shake256(out, SIKE_MESSAGE_BYTES, j, SIDH_SHARED_BYTES);
    for (size_t i = 0; i < SIKE_MESSAGE_BYTES; i++) {
        out[i] ^= in[i];
    }
}

/* Returns whether it failed, in which case anyone can read `masked`. */
OWN_FRAME static ct_mask encrypt(uint8_t *masked, const uint8_t *message, const uint8_t *scalar, const uint8_t *pk)
{
    uint8_t j[SIDH_SHARED_BYTES];
    const ct_mask failed = exchange_agree(j, &party_a, scalar, pk);

    apply_pad(masked, message, j);
    return failed;
}

/* Points that give no isogeny are no public key, so the comparison after this rejects them. */
OWN_FRAME static void decrypt(uint8_t *message, const uint8_t *ct, const uint8_t *scalar)
{
    uint8_t j[SIDH_SHARED_BYTES];

    exchange_agree(j, &party_b, scalar, ct);
    apply_pad(message, ct + SIDH_PUBLIC_BYTES, j);
}

/* What encapsulation draws and decapsulation recovers. */
typedef struct {
    uint8_t message[SIKE_MESSAGE_BYTES];
    uint8_t scalar[SIDH_SECRET_BYTES_A];
} ephemeral;

OWN_FRAME static void derive_scalar(ephemeral *e, const uint8_t *pk)
{
    hash(e->scalar, sizeof e->scalar, e->message, pk, CRYPTO_PUBLICKEYBYTES);
}

OWN_FRAME static void derive_key(uint8_t *ss, const ephemeral *e, const uint8_t *ct)
{
    hash(ss, CRYPTO_BYTES, e->message, ct, CRYPTO_CIPHERTEXTBYTES);
}

OWN_FRAME SELDOM static void reject_unless(ct_mask honest, uint8_t *message, const uint8_t *rejection)
{
    for (size_t i = 0; i < SIKE_MESSAGE_BYTES; i++) {
        message[i] = (uint8_t)ct_select(honest, message[i], rejection[i]);
    }
}

OWN_FRAME static int drew_secrets(uint8_t *sk)
{
    if (!drew(sk, SIKE_MESSAGE_BYTES) || !drew(sk + SCALAR_AT, SIDH_SECRET_BYTES_B)) {
        return 0;
    }
    sk[PUBLIC_KEY_AT - 1] &= LAST_SCALAR_BYTE_MASK;
    return 1;
}

int crypto_kem_keypair(unsigned char *pk, unsigned char *sk)
{
    int status = 0;

    if (drew_secrets(sk)) {
        exchange_keygen(pk, &party_b, sk + SCALAR_AT);
        memmove(sk + PUBLIC_KEY_AT, pk, CRYPTO_PUBLICKEYBYTES);
    } else {
        wipe(sk, CRYPTO_SECRETKEYBYTES);
        wipe(pk, CRYPTO_PUBLICKEYBYTES);
        status = -1;
    }
    wipe_after_keypair();
    return status;
}

int crypto_kem_enc(unsigned char *ct, unsigned char *ss, const unsigned char *pk)
{
    ephemeral e;
    ct_mask failed = ~0U;

    if (drew(e.message, sizeof e.message)) {
        derive_scalar(&e, pk);
        failed = encrypt(ct + SIDH_PUBLIC_BYTES, e.message, e.scalar, pk); /* the last use of pk, which ct may be */
        exchange_keygen(ct, &party_a, e.scalar);
        derive_key(ss, &e, ct);
    }
    wipe_if(failed, ct, CRYPTO_CIPHERTEXTBYTES);
    wipe_if(failed, ss, CRYPTO_BYTES);
    wipe(&e, sizeof e);
    wipe_after_encaps();
    return (int)failed;
}

int crypto_kem_dec(unsigned char *ss, const unsigned char *ct, const unsigned char *sk)
{
    ephemeral e;

    decrypt(e.message, ct, sk + SCALAR_AT);
    derive_scalar(&e, sk + PUBLIC_KEY_AT);
    reject_unless(exchange_verify_a(ct, e.scalar), e.message, sk);
    derive_key(ss, &e, ct);
    wipe(&e, sizeof e);
    wipe_after_decaps();
    return 0;
}
