/* The cycles of each operation. As in pqm4, the message is opened in place. pqm4 also signs it in place, but some of
 * its own schemes then overwrite it and reject their signature. */
#include "operations.h"
#include "programs/figures.h"

#define MESSAGE_BYTES 59

int main(void)
{
    SIGNING(MESSAGE_BYTES) x; /* on the stack as in pqm4, which on the Nucleo is slower memory */
    uint8_t message[MESSAGE_BYTES] __attribute__((aligned(8)));
    int failed = 0;

    frame_begin(CLOCK_BENCHMARK);
    for (int i = 0; i < MUPQ_ITERATIONS; i++) {
        uint64_t start = hal_get_time();
        crypto_sign_keypair(x.pk, x.sk);
        send_cycles("keypair", hal_get_time() - start);

        randombytes(message, MESSAGE_BYTES);
        start = hal_get_time();
        SIGN_MESSAGE(x.sm, &x.smlen, message, MESSAGE_BYTES, x.sk);
        send_cycles("sign", hal_get_time() - start);

        start = hal_get_time();
        const int refused = OPEN_MESSAGE(x.sm, &x.mlen, x.sm, x.smlen.bytes, x.pk) != 0;
        send_cycles("verify", hal_get_time() - start);

        if (refused) {
            hal_send_str("ERROR " NOT_VERIFIED "\n");
        }
        failed |= refused;
        end_run("+");
    }
    frame_end(failed);
}
