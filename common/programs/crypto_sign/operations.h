/* One key pair, one signature and its verification, as every program but the test runs them. */
#ifndef OPERATIONS_H
#define OPERATIONS_H

#include <string.h>

#include "calls.h"
#include "randombytes.h"
#include "serial.h"

#define NOT_VERIFIED "Signature did not verify correctly!"

/* The state of one signature, with room for a message of `size` bytes. */
#define SIGNING(size)                                                  \
    struct {                                                           \
        uint8_t pk[CRYPTO_PUBLICKEYBYTES] __attribute__((aligned(8))); \
        uint8_t sk[CRYPTO_SECRETKEYBYTES] __attribute__((aligned(8))); \
        uint8_t sm[(size) + CRYPTO_BYTES] __attribute__((aligned(8))); \
        union length smlen, mlen;                                      \
    }

/* Opens sm into `opened`, which may be sm. If that does not give the message, says so and returns 1. */
static inline int fails_to_open(uint8_t *opened, const uint8_t *sm, size_t smlen, const uint8_t *pk,
                                const uint8_t *message, size_t length)
{
    union length opened_length = {0};

    if (OPEN_MESSAGE(opened, &opened_length, sm, smlen, pk) != 0) {
        hal_send_str("ERROR: signature verification failed");
        return 1;
    }
    if (opened_length.bytes != length || memcmp(opened, message, length) != 0) {
        hal_send_str("ERROR: message recovery failed");
        return 1;
    }
    return 0;
}

/* NIST's messages have up to 3,300 bytes. */
#define LONGEST_KNOWN_MESSAGE 4096

/* For rsp.c: sends the public key, the secret key and the signed message. Returns 1 after an error. */
static inline int send_known_answer(const uint8_t *message, size_t length)
{
    static SIGNING(LONGEST_KNOWN_MESSAGE) x;
    static uint8_t opened[sizeof x.sm];

    if (length > LONGEST_KNOWN_MESSAGE) {
        hal_send_str("ERROR message longer than 4096 bytes");
        return 1;
    }
    memset(x.sm, 0, sizeof x.sm); /* as NIST's program does, for schemes that leave their padding unwritten */
    crypto_sign_keypair(x.pk, x.sk);
    SIGN_MESSAGE(x.sm, &x.smlen, message, length, x.sk);
    if (fails_to_open(opened, x.sm, x.smlen.bytes, x.pk, message, length)) {
        return 1;
    }
    send_hex_line(x.pk, sizeof x.pk);
    send_hex_line(x.sk, sizeof x.sk);
    send_hex_line(x.sm, x.smlen.bytes);
    return 0;
}

#endif
