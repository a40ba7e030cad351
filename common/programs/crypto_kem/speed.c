/* The cycles of each operation. */
#include "operations.h"
#include "programs/figures.h"

int main(void)
{
    struct exchange x; /* on the stack as in pqm4, which on the Nucleo is slower memory */
    int failed = 0;

    frame_begin(CLOCK_BENCHMARK);
    for (int i = 0; i < MUPQ_ITERATIONS; i++) {
        uint64_t start = hal_get_time();
        crypto_kem_keypair(x.pk, x.sk);
        send_cycles("keypair", hal_get_time() - start);

        start = hal_get_time();
        crypto_kem_enc(x.ct, x.sent, x.pk);
        send_cycles("encaps", hal_get_time() - start);

        start = hal_get_time();
        crypto_kem_dec(x.received, x.ct, x.sk);
        send_cycles("decaps", hal_get_time() - start);

        failed |= send_verdict(&x);
        end_run("+");
    }
    frame_end(failed);
}
