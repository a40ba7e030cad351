/* Compiles only if the function PROBED takes a context string. Never linked: mk/primitives/crypto_sign.mk asks. */
#include "api.h"

#ifdef PROBED
#pragma GCC diagnostic error "-Wimplicit-function-declaration"

int probe(void)
{
    return PROBED(0, 0, 0, 0, 0, 0, 0);
}
#endif
