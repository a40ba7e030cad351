/* Makes the calls that the file KAT_VECTORS asks for, on given keys and random bytes. The host compares the results.
 * A record is the operation's number and the four fields of a request, each after its length. Numbers have 32
 * little-endian bits. A call's results are the lines before a `+`: its outputs, its status and how much it drew. */
#include "randombytes.h"
#include "requests.h"
#include "support/words.h"

extern const uint8_t kat_records[];
extern const uint32_t kat_size;

static struct request request;
static size_t position, drawn;

/* Past the end of the given bytes come zeros, which make FIPS 204's signing deterministic. */
int randombytes(uint8_t *output, size_t n)
{
    for (size_t i = 0; i < n; i++, drawn++) {
        output[i] = drawn < request.random.size ? request.random.bytes[drawn] : 0;
    }
    return 0;
}

static const uint8_t *take(size_t size)
{
    if (size > kat_size - position) {
        hal_send_str("ERROR truncated record");
        frame_end(1);
    }
    position += size;
    return kat_records + position - size;
}

static struct field take_field(void)
{
    const size_t size = load_word(take(sizeof(uint32_t)));

    return (struct field){take(size), size};
}

int main(void)
{
    frame_begin(CLOCK_FAST);
    send_limits();
    while (position < kat_size) {
        const enum operation operation = load_word(take(sizeof(uint32_t)));

        request.random = take_field();
        request.key = take_field();
        request.data = take_field();
        request.context = take_field();
        drawn = 0;
        send_figure("refused:", serve(operation, &request) != 0);
        send_figure("drawn:", drawn);
        hal_send_str("+");
    }
    frame_end(0);
}
