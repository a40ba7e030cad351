/* Two SIKE sets in one firmware. SIKE was broken in 2022: this protects nothing. */
#include <string.h>

#include "crypto_kem_sikep434_m4fspeed/api.h"
#include "crypto_kem_sikep434_m4fspeed/randombytes.h"
#include "crypto_kem_sikep503_m4fstack/api.h"

#include "board/board.h" /* stands in for your own board support */

/* All that the libraries ask of you. */
int randombytes(uint8_t *output, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        const uint32_t word = board_random_word();

        if (word == 0) { /* this board's sign of failure */
            return -1;
        }
        output[i] = (uint8_t)word;
    }
    return 0;
}

static int p434_agrees(void)
{
    static uint8_t pk[P434_CRYPTO_PUBLICKEYBYTES], sk[P434_CRYPTO_SECRETKEYBYTES], ct[P434_CRYPTO_CIPHERTEXTBYTES];
    uint8_t sent[P434_CRYPTO_BYTES], received[P434_CRYPTO_BYTES];

    return p434_crypto_kem_keypair(pk, sk) == 0 && p434_crypto_kem_enc(ct, sent, pk) == 0 &&
           p434_crypto_kem_dec(received, ct, sk) == 0 && memcmp(sent, received, sizeof sent) == 0;
}

static int p503_agrees(void)
{
    static uint8_t pk[P503_CRYPTO_PUBLICKEYBYTES], sk[P503_CRYPTO_SECRETKEYBYTES], ct[P503_CRYPTO_CIPHERTEXTBYTES];
    uint8_t sent[P503_CRYPTO_BYTES], received[P503_CRYPTO_BYTES];

    return p503_crypto_kem_keypair(pk, sk) == 0 && p503_crypto_kem_enc(ct, sent, pk) == 0 &&
           p503_crypto_kem_dec(received, ct, sk) == 0 && memcmp(sent, received, sizeof sent) == 0;
}

static void print(const char *text)
{
    while (*text != '\0') {
        board_send((uint8_t)*text++);
    }
}

int main(void)
{
    board_setup(168);
    print(p434_agrees() ? P434_CRYPTO_ALGNAME " agrees\n" : "ERROR\n");
    print(p503_agrees() ? P503_CRYPTO_ALGNAME " agrees\n" : "ERROR\n");
    return 0;
}

/* The start-up code's vector table needs these two. */
void hard_fault_handler(void)
{
    print("ERROR\n");
    for (;;) {
    }
}

void sys_tick_handler(void)
{
}
