/* Failing randomness, a key with no kernel, and buffers that overlap, for any build of one set.
 * `first_wrong` returns the line of the first wrong result, or 0. LENGTH is the type that randombytes takes. */
#include <stdint.h>
#include <string.h>

#include "api.h"

#ifndef LENGTH
#define LENGTH size_t
#endif

#define EXPECT(condition) \
    if (!(condition)) {   \
        return __LINE__;  \
    }

static uint8_t pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES], ct[CRYPTO_CIPHERTEXTBYTES], ss[CRYPTO_BYTES];
static uint8_t room[2 * CRYPTO_SECRETKEYBYTES], other_ss[CRYPTO_BYTES];
static int draws, failing_draw, failure;

/* A draw that fails has filled half of its buffer. */
int randombytes(uint8_t *output, LENGTH n)
{
    const int fails = ++draws == failing_draw;

    if (n == 0 || n > CRYPTO_SECRETKEYBYTES) {
        return -1;
    }
    memset(output, 0x5B, (size_t)(fails ? n / 2 : n));
    return fails ? failure : 0;
}

static void fail_at(int draw, int status)
{
    draws = 0;
    failing_draw = draw;
    failure = status;
}

static int is_zero(const uint8_t *bytes, size_t size)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static int failing_randomness(void)
{
    for (int draw = 1; draw <= 2; draw++) {
        memset(pk, 1, sizeof pk);
        memset(sk, 1, sizeof sk);
        fail_at(draw, draw == 1 ? -1 : 5);
        EXPECT(crypto_kem_keypair(pk, sk) == -1 && draws == draw && is_zero(pk, sizeof pk) && is_zero(sk, sizeof sk))
    }
    fail_at(0, 0);
    EXPECT(crypto_kem_enc(ct, ss, pk) == -1 && is_zero(ct, sizeof ct) && is_zero(ss, sizeof ss))
    EXPECT(crypto_kem_keypair(pk, sk) == 0)

    memset(ct, 1, sizeof ct);
    memset(ss, 1, sizeof ss);
    fail_at(1, 1);
    EXPECT(crypto_kem_enc(ct, ss, pk) == -1 && is_zero(ct, sizeof ct) && is_zero(ss, sizeof ss))
    fail_at(0, 0);
    return 0;
}

static int overlaps(void)
{
    uint8_t *const middle = room + CRYPTO_BYTES + 1;

    EXPECT(crypto_kem_enc(ct, ss, pk) == 0)
    for (uint8_t *output = room; output <= middle + CRYPTO_BYTES + 1; output += CRYPTO_BYTES + 1) {
        memcpy(middle, pk, sizeof pk);
        EXPECT(crypto_kem_enc(output, other_ss, middle) == 0)
        EXPECT(memcmp(output, ct, sizeof ct) == 0 && memcmp(other_ss, ss, sizeof ss) == 0)
    }
    memcpy(room, pk, sizeof pk);
    EXPECT(crypto_kem_enc(ct, room, room) == 0 && memcmp(room, ss, sizeof ss) == 0)
    memcpy(room, ct, sizeof ct);
    EXPECT(crypto_kem_dec(room, room, sk) == 0 && memcmp(room, ss, sizeof ss) == 0)
    memcpy(room, sk, sizeof sk);
    EXPECT(crypto_kem_dec(room, ct, room) == 0 && memcmp(room, ss, sizeof ss) == 0)
    EXPECT(crypto_kem_keypair(room + sizeof sk - sizeof pk, room) == 0 && memcmp(room, sk, sizeof sk) == 0)
    return 0;
}

int first_wrong(void)
{
    const int line = failing_randomness();

    return line ? line : overlaps();
}

int main(void)
{
    return first_wrong();
}
