/* One key pair, one signature and its verification under Valgrind. */
#include "programs/memcheck.h"

#include "calls.h"

static const uint8_t message[] = "A message is public, and so is its signature.";

int main(void)
{
    uint8_t *pk = allocate(CRYPTO_PUBLICKEYBYTES);
    uint8_t *sk = allocate(CRYPTO_SECRETKEYBYTES);
    uint8_t *sm = allocate(sizeof message + CRYPTO_BYTES);
    union length smlen = {0};
    union length mlen = {0};

    crypto_sign_keypair(pk, sk);
    publish_key(pk, CRYPTO_PUBLICKEYBYTES, sk, CRYPTO_SECRETKEYBYTES);

    SIGN_MESSAGE(sm, &smlen, message, sizeof message, sk);
    publish(&smlen, sizeof smlen);
    publish(sm, sizeof message + CRYPTO_BYTES);

    const int agrees = OPEN_MESSAGE(sm, &mlen, sm, smlen.bytes, pk) == 0 && mlen.bytes == sizeof message &&
                       memcmp(sm, message, sizeof message) == 0;

    free(pk);
    free(sk);
    free(sm);
    return agrees ? EXIT_SUCCESS : DISAGREES;
}
