/* A KEM's part of acvp.c. The data of a request is a ciphertext. */
#ifndef REQUESTS_H
#define REQUESTS_H

#include "operations.h"
#include "programs/request.h"

static inline void send_limits(void)
{
    send_figure("pk limit:", CRYPTO_PUBLICKEYBYTES);
    send_figure("sk limit:", CRYPTO_SECRETKEYBYTES);
    send_figure("ct limit:", CRYPTO_CIPHERTEXTBYTES);
}

static inline int serve(enum operation operation, const struct request *request)
{
    static struct exchange x;
    int status;

    memset(&x, 0, sizeof x);
    if (operation == MAKE_KEYS) {
        status = crypto_kem_keypair(x.pk, x.sk);
        send_output("pk", x.pk, sizeof x.pk);
        send_output("sk", x.sk, sizeof x.sk);
    } else if (operation == ENCAPSULATE_OR_SIGN) {
        status = crypto_kem_enc(x.ct, x.sent, placed(request->key, x.pk, sizeof x.pk));
        send_output("ct", x.ct, sizeof x.ct);
        send_output("ss", x.sent, sizeof x.sent);
    } else {
        status = crypto_kem_dec(x.received, placed(request->data, x.ct, sizeof x.ct),
                                placed(request->key, x.sk, sizeof x.sk));
        send_output("ss", x.received, sizeof x.received);
    }
    return status;
}

#endif
