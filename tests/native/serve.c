/* Runs libsikem4's four KEMs for the tests. A request on standard input is two bytes, for the set and the operation,
 * and then the inputs. The outputs go to standard output. No buffer is aligned. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sikem4.h"

enum { KEYPAIR, ENCAPS, DECAPS };

#define KEM(set, SET)                                                                                      \
    {                                                                                                      \
        set##_crypto_kem_keypair, set##_crypto_kem_enc, set##_crypto_kem_dec, SET##_CRYPTO_PUBLICKEYBYTES, \
            SET##_CRYPTO_SECRETKEYBYTES, SET##_CRYPTO_CIPHERTEXTBYTES, SET##_CRYPTO_BYTES                  \
    }

static const struct {
    int (*keypair)(unsigned char *, unsigned char *);
    int (*encaps)(unsigned char *, unsigned char *, const unsigned char *);
    int (*decaps)(unsigned char *, const unsigned char *, const unsigned char *);
    size_t pk, sk, ct, ss;
} kems[] = {KEM(sikep434, SIKEP434), KEM(sikep503, SIKEP503), KEM(sikep610, SIKEP610), KEM(sikep751, SIKEP751)};

static void receive(uint8_t *bytes, size_t size)
{
    if (fread(bytes, 1, size, stdin) != size) {
        exit(EXIT_SUCCESS);
    }
}

/* The status must be -1 if the bytes are zeros, and else 0. */
static void reply(int status, const uint8_t *bytes, size_t size)
{
    static const uint8_t zeros[1024];

    if (status != -(memcmp(bytes, zeros, size) == 0) || fwrite(bytes, 1, size, stdout) != size || fflush(stdout) != 0) {
        abort();
    }
}

int randombytes(uint8_t *output, size_t n)
{
    receive(output, n);
    return 0;
}

int main(void)
{
    static _Alignas(8) uint8_t memory[4][1024];
    uint8_t *const pk = memory[0] + 1, *const sk = memory[1] + 3, *const ct = memory[2] + 5, *const ss = memory[3] + 7;

    puts(sikem4_backend());
    (void)fflush(stdout);
    for (;;) {
        uint8_t request[2];

        receive(request, sizeof request);
        const __typeof__(*kems) kem = kems[request[0]];

        if (request[1] == KEYPAIR) {
            reply(kem.keypair(pk, sk), pk, kem.pk);
            reply(0, sk, kem.sk);
        } else if (request[1] == ENCAPS) {
            receive(pk, kem.pk);
            const int status = kem.encaps(ct, ss, pk);

            reply(status, ct, kem.ct);
            reply(status, ss, kem.ss);
        } else {
            receive(sk, kem.sk);
            receive(ct, kem.ct);
            reply(kem.decaps(ss, ct, sk), ss, kem.ss);
        }
    }
}
