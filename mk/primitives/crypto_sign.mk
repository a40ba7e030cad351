# Signatures. Their programs are in common/programs/crypto_sign.

API := crypto_sign_keypair crypto_sign crypto_sign_open crypto_sign_ctx crypto_sign_open_ctx \
    CRYPTO_PUBLICKEYBYTES CRYPTO_SECRETKEYBYTES CRYPTO_BYTES

# pqm4's scripts want 30 verdicts, and a round gives two.
DEFAULT_ROUNDS := 15

VECTOR_PROGRAMS := testvectors
RECORD_PROGRAMS := rsp acvp

# $(call api_flags,compiler and flags): tells the programs whether crypto_sign takes FIPS 204's context string,
# and acvp whether other functions do. Macros can hide a prototype from everything but the compiler.
takes_context = $(shell $1 -fsyntax-only -DPROBED=$2 common/programs/crypto_sign/context_probe.c 2>/dev/null && echo 1)
api_flags = $(if $(call takes_context,$1,crypto_sign),-DTAKES_CONTEXT) \
    $(if $(findstring /acvp.c,$<),$(if $(call takes_context,$1,crypto_sign_ctx),-DHAS_CONTEXT_FUNCTIONS))
