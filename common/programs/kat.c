/* One key exchange for each record of the file KAT_VECTORS. A record is a 32-bit little-endian
 * length, then that many bytes for randombytes to hand out. The host compares the results. */
#include "exchange.h"
#include "random/replay.h"

extern const uint8_t kat_records[];
extern const uint32_t kat_size;

int main(void)
{
    static struct exchange x;
    uint32_t length;
    int failed = 0;

    frame_begin(CLOCK_FAST);
    for (size_t offset = 0; offset + sizeof length <= kat_size; offset += length) {
        memcpy(&length, kat_records + offset, sizeof length);
        offset += sizeof length;
        randombytes_source = kat_records + offset;
        run_and_send(&x);
        if (randombytes_source != kat_records + offset + length) {
            hal_send_str("ERROR randomness");
            failed = 1;
        }
        hal_send_str("+");
    }
    frame_end(failed);
}
