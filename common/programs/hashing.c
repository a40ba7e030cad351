/* The speed program, linked with a fips202.c that counts its cycles. */
#define PROFILE_HASHING
#include "speed.c" // NOLINT(bugprone-suspicious-include)
