/* Signs messages of 0, 1, 2, 4, ... 1024 bytes from a fixed stream, to compare implementations by.
 * Each gives three lines: public key, secret key and signed message. */
#include "operations.h"

#define LONGEST_MESSAGE 1024

int main(void)
{
    static SIGNING(LONGEST_MESSAGE) x;
    static uint8_t message[LONGEST_MESSAGE];

    frame_begin(CLOCK_FAST);
    for (size_t length = 0; length <= LONGEST_MESSAGE; length += length ? length : 1) {
        randombytes(message, length);
        crypto_sign_keypair(x.pk, x.sk);
        send_hex_line(x.pk, sizeof x.pk);
        send_hex_line(x.sk, sizeof x.sk);
        SIGN_MESSAGE(x.sm, &x.smlen, message, length, x.sk);
        send_hex_line(x.sm, x.smlen.bytes);
        if (fails_to_open(x.sm, x.sm, x.smlen.bytes, x.pk, message, length)) {
            frame_end(1);
        }
    }
    frame_end(0);
}
