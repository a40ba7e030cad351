# Key encapsulation. Its programs are in common/programs/crypto_kem.

# The names that take a PQClean folder's prefix.
API := crypto_kem_keypair crypto_kem_enc crypto_kem_dec \
    CRYPTO_PUBLICKEYBYTES CRYPTO_SECRETKEYBYTES CRYPTO_CIPHERTEXTBYTES CRYPTO_BYTES

# pqm4's scripts want 30 verdicts, and a round gives three.
DEFAULT_ROUNDS := 10

# The programs that draw the fixed stream of test vectors, and those that hold the file KAT_VECTORS.
VECTOR_PROGRAMS := testvectors rejections
RECORD_PROGRAMS := kat rsp acvp
