/* The stack that each operation uses, randombytes and hashing included, its arguments not. */
#include "operations.h"
#include "programs/figures.h"

#define MESSAGE_BYTES 32

/* The API's names may be macros, so they cannot be called through pointers as a KEM's are. This keeps LTO from
 * inlining an operation into main instead, where its frame would go unmeasured. */
__attribute__((optimize("no-inline"))) int main(void) // NOLINT(clang-diagnostic-unknown-attributes)
{
    static SIGNING(MESSAGE_BYTES) x;
    static uint8_t message[MESSAGE_BYTES];

    frame_begin(CLOCK_FAST);
    timer_stop(); /* or an interrupt's frame would add to some runs */

    hal_spraystack();
    crypto_sign_keypair(x.pk, x.sk);
    send_figure("keypair stack usage:", hal_checkstack());

    randombytes(message, sizeof message);
    hal_spraystack();
    SIGN_MESSAGE(x.sm, &x.smlen, message, sizeof message, x.sk);
    send_figure("sign stack usage:", hal_checkstack());

    hal_spraystack();
    const int refused = OPEN_MESSAGE(x.sm, &x.mlen, x.sm, x.smlen.bytes, x.pk) != 0;
    send_figure("verify stack usage:", hal_checkstack());

    send_heap_usage();
    hal_send_str(refused ? "ERROR " NOT_VERIFIED "\n" : "Signature valid!\n");
    frame_end(refused);
}
