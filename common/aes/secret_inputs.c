/* The functions of aes.h. */
#include "aes/sliced.h"

#define BATCH_BLOCKS 2
#define ENCRYPT      aes_sliced_encrypt
#define IS_SECRET    1
#include "aes/modes.h"

AES(128, , aes_sliced_expand)
AES(256, , aes_sliced_expand)
