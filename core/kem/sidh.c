#include "sidh.h"

#include "depths.h"
#include "exchange.h"

OPERATION_WIPER(wipe_after_sidh, SIDH_DEPTH)

void sidh_keygen_a(uint8_t public_key[SIDH_PUBLIC_BYTES], const uint8_t secret[SIDH_SECRET_BYTES_A])
{
    exchange_keygen(public_key, &party_a, secret);
    wipe_after_sidh();
}

void sidh_keygen_b(uint8_t public_key[SIDH_PUBLIC_BYTES], const uint8_t secret[SIDH_SECRET_BYTES_B])
{
    exchange_keygen(public_key, &party_b, secret);
    wipe_after_sidh();
}

static int agree(uint8_t *shared, const party *self, const uint8_t *secret, const uint8_t *peer)
{
    const ct_mask failed = exchange_agree(shared, self, secret, peer);

    wipe_after_sidh();
    return (int)failed;
}

int sidh_agree_a(uint8_t shared[SIDH_SHARED_BYTES], const uint8_t secret[SIDH_SECRET_BYTES_A],
                 const uint8_t peer[SIDH_PUBLIC_BYTES])
{
    return agree(shared, &party_a, secret, peer);
}

int sidh_agree_b(uint8_t shared[SIDH_SHARED_BYTES], const uint8_t secret[SIDH_SECRET_BYTES_B],
                 const uint8_t peer[SIDH_PUBLIC_BYTES])
{
    return agree(shared, &party_b, secret, peer);
}

uint32_t sidh_verify_a(const uint8_t public_key[SIDH_PUBLIC_BYTES], const uint8_t secret[SIDH_SECRET_BYTES_A])
{
    const ct_mask equal = exchange_verify_a(public_key, secret);

    wipe_after_sidh();
    return equal;
}
