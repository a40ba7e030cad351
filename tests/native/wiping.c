/* Names each function of SIKEp434 that leaves something of its secrets behind, and one that is planted to. */
#include "leftovers.h"
#include "sikem4/sikep434/api.h"

static uint8_t pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES], ct[CRYPTO_CIPHERTEXTBYTES];
static uint8_t secret[CRYPTO_SECRETKEYBYTES], output[2][CRYPTO_SECRETKEYBYTES];

int randombytes(uint8_t *bytes, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        bytes[i] = secret[i];
    }
    return 0;
}

static void choose(unsigned seed)
{
    fill(secret, sizeof secret, seed);
}

static void keypair(void)
{
    crypto_kem_keypair(output[0], output[1]);
}

static void encaps(void)
{
    crypto_kem_enc(output[0], output[1], pk);
}

static void decaps(void)
{
    crypto_kem_dec(output[0], ct, secret);
}

static void keygen_a(void)
{
    sikep434_sidh_keygen_a(output[0], secret);
}

static void agree_b(void)
{
    sikep434_sidh_agree_b(output[0], secret, ct);
}

static void planted(void)
{
    volatile uint8_t copy = secret[0];

    __asm__ volatile("" : : "r"(copy));
}

int main(void)
{
    crypto_kem_keypair(pk, sk);
    crypto_kem_enc(ct, output[0], pk);
    REPORT(keypair, choose);
    REPORT(encaps, choose);
    REPORT(decaps, choose);
    REPORT(keygen_a, choose);
    REPORT(agree_b, choose);
    REPORT(planted, choose);
    return 0;
}
