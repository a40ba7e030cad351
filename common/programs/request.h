/* One call that acvp.c makes. Each primitive's requests.h serves it. */
#ifndef REQUEST_H
#define REQUEST_H

#include <string.h>

#include "serial.h"

/* In the order of the primitive's operations. */
enum operation { MAKE_KEYS, ENCAPSULATE_OR_SIGN, DECAPSULATE_OR_OPEN };

struct field {
    const uint8_t *bytes;
    size_t size;
};

struct request {
    struct field random, key, data, context;
};

/* Copies a field to aligned RAM, where a scheme expects its inputs. */
static inline uint8_t *placed(struct field field, uint8_t *buffer, size_t size)
{
    if (field.size > size) {
        hal_send_str("ERROR field too long");
        frame_end(1);
    }
    memset(buffer, 0, size);
    return memcpy(buffer, field.bytes, field.size);
}

static inline void send_output(const char *name, const uint8_t *bytes, size_t size)
{
    send_text(name);
    send_text(" = ");
    send_hex_line(bytes, size);
}

#endif
