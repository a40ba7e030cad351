/* A signature scheme's part of acvp.c. The data of a request is a message, or a signed message. */
#ifndef REQUESTS_H
#define REQUESTS_H

#include "operations.h"
#include "programs/request.h"

#define LONGEST_REQUESTED_MESSAGE 8192 /* ACVP's limit */

#if defined(TAKES_CONTEXT)
#define LONGEST_CONTEXT 255
#define SIGN_IN_CONTEXT crypto_sign
#define OPEN_IN_CONTEXT crypto_sign_open
#elif defined(HAS_CONTEXT_FUNCTIONS)
#define LONGEST_CONTEXT 255
#define SIGN_IN_CONTEXT crypto_sign_ctx
#define OPEN_IN_CONTEXT crypto_sign_open_ctx
#else
#define LONGEST_CONTEXT                                        0
#define SIGN_IN_CONTEXT(sm, smlen, m, mlen, context, size, sk) crypto_sign(sm, smlen, m, mlen, sk)
#define OPEN_IN_CONTEXT(m, mlen, sm, smlen, context, size, pk) crypto_sign_open(m, mlen, sm, smlen, pk)
#endif

static inline void send_limits(void)
{
    send_figure("pk limit:", CRYPTO_PUBLICKEYBYTES);
    send_figure("sk limit:", CRYPTO_SECRETKEYBYTES);
    send_figure("signature limit:", CRYPTO_BYTES);
    send_figure("message limit:", LONGEST_REQUESTED_MESSAGE);
    send_figure("context limit:", LONGEST_CONTEXT);
}

static inline int serve(enum operation operation, const struct request *request)
{
    static SIGNING(LONGEST_REQUESTED_MESSAGE) x;
    static uint8_t message[LONGEST_REQUESTED_MESSAGE] __attribute__((aligned(8)));
    int status;

    memset(&x, 0, sizeof x);
    if (operation == MAKE_KEYS) {
        status = crypto_sign_keypair(x.pk, x.sk);
        send_output("pk", x.pk, sizeof x.pk);
        send_output("sk", x.sk, sizeof x.sk);
    } else if (operation == ENCAPSULATE_OR_SIGN) {
        placed(request->key, x.sk, sizeof x.sk);
        placed(request->data, message, sizeof message);
        status = SIGN_IN_CONTEXT(x.sm, (void *)&x.smlen, message, request->data.size, request->context.bytes,
                                 request->context.size, x.sk);
        send_output("signature", x.sm, CRYPTO_BYTES);
    } else {
        placed(request->key, x.pk, sizeof x.pk);
        placed(request->data, x.sm, sizeof x.sm);
        status = OPEN_IN_CONTEXT(x.sm, (void *)&x.mlen, x.sm, request->data.size, request->context.bytes,
                                 request->context.size, x.pk);
    }
    return status;
}

#endif
