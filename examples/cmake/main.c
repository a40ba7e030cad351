/* One key exchange. SIKE was broken in 2022: this protects nothing. */
#include <string.h>

#include "api.h"

#include "board/board.h" /* stands in for your own board support */

static void finish(const char *line, int failed)
{
    for (; *line != '\0'; line++) {
        board_send((uint8_t)*line);
    }
    board_stop(failed);
}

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

int main(void)
{
    uint8_t pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES], ct[CRYPTO_CIPHERTEXTBYTES];
    uint8_t keys[2][CRYPTO_BYTES];

    board_setup(168);
    if (crypto_kem_keypair(pk, sk) != 0 || crypto_kem_enc(ct, keys[0], pk) != 0 ||
        crypto_kem_dec(keys[1], ct, sk) != 0 || memcmp(keys[0], keys[1], CRYPTO_BYTES) != 0) {
        finish("ERROR\n", 1);
    }
    finish(CRYPTO_ALGNAME " agrees\n", 0);
}

/* The start-up code's vector table needs these two. */
void hard_fault_handler(void)
{
    finish("FAULT\n", 1);
}

void sys_tick_handler(void) __attribute__((alias("hard_fault_handler")));
