/* Preloaded into qcrypt, so that it makes the same keys, ciphertexts and signatures on every run. */
#include <string.h>
#include <sys/types.h>

/* A test that needs another key than the frozen one defines this. */
#ifndef KEY_NUMBER
#define KEY_NUMBER 0
#endif

/* qcrypt expands a seed of 48 bytes with SHAKE256. That seed is all zeros here. A release that draws
 * a shorter value directly gets the start of the same expansion, and so agrees with one that does not. */
static const unsigned char expansion[32] = {
    0xed, 0xa3, 0x13, 0xc9, 0x55, 0x91, 0xa0, 0x23, 0xa5, 0xb3, 0x7f, 0x36, 0x1c, 0x07, 0xa5, 0x75,
    0x3a, 0x92, 0xd3, 0xd0, 0x42, 0x74, 0x59, 0xf3, 0x4c, 0x78, 0x95, 0xd7, 0x27, 0xd6, 0x28, 0x16 ^ KEY_NUMBER,
};

ssize_t getrandom(void *bytes, size_t len, unsigned flags) {
    (void)flags;
    memset(bytes, 0, len);
    if (len <= sizeof expansion) memcpy(bytes, expansion, len);
    return len;
}
