/* How changed ciphertexts are answered, on the fixed stream of the test vectors, to compare implementations by.
 * Each gives a line: the byte's place, then `refused` after an error, or else the key. */
#include "changes.h"
#include "operations.h"

int main(void)
{
    static struct exchange x;

    frame_begin(CLOCK_FAST);
    crypto_kem_keypair(x.pk, x.sk);
    crypto_kem_enc(x.ct, x.sent, x.pk);
    hal_send_str("DONE encapsulation!");

    for (size_t n = 0, changes = 1; n < changes; n++) {
        const struct bit change = change_of_trial(n, x.ct, sizeof x.ct);
        const uint64_t start = hal_get_time();

        flip(change);
        const int refused = crypto_kem_dec(x.received, x.ct, x.sk) != 0;
        flip(change);
        if (n == 0) {
            changes = number_of_changes(cycles_since(start));
        }
        send_text("REJECTION ");
        send_hex_word((uint32_t)(change.byte - x.ct));
        send_text(refused ? " refused" : " ");
        send_hex_line(x.received, refused ? 0 : sizeof x.received);
    }
    send_figure("ciphertext bytes:", sizeof x.ct);
    frame_end(0);
}
