/* A signature scheme's operations and buffers, for sikem4/harness/direct.py. */
#include "programs/direct.h"

#include "operations.h"

#define MESSAGE_BYTES 59 /* as in the speed program */

static SIGNING(MESSAGE_BYTES) x;
static uint8_t message[MESSAGE_BYTES] __attribute__((aligned(8)));

const struct buffer direct_buffers[] = {
    {x.pk, sizeof x.pk},       {x.sk, sizeof x.sk},        {x.sm, sizeof x.sm},
    {message, sizeof message}, {&x.smlen, sizeof x.smlen},
};

ENTRY direct_keypair(uint8_t *pk, uint8_t *sk)
{
    return crypto_sign_keypair(pk, sk);
}

ENTRY direct_sign(uint8_t *sm, union length *smlen, uint8_t *m, size_t mlen, uint8_t *sk)
{
    return SIGN_MESSAGE(sm, smlen, m, mlen, sk);
}

ENTRY direct_verify(uint8_t *m, union length *mlen, uint8_t *sm, size_t smlen, uint8_t *pk)
{
    return OPEN_MESSAGE(m, mlen, sm, smlen, pk);
}

int main(void)
{
    start_and_idle(direct_buffers);
    return direct_keypair(x.pk, x.sk) | direct_sign(x.sm, &x.smlen, message, sizeof message, x.sk) |
           direct_verify(x.sm, &x.mlen, x.sm, x.smlen.bytes, x.pk);
}
