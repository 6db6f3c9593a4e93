/* The 128 bits that stand for a key in an exact set: SipHash-2-4 under a random secret. Unlike a
 * filter's hash, it keeps its collision bound when an adversary chooses the keys. */
#pragma once

#include <bloomgate.h>
#include <sodium.h>

typedef __uint128_t digest;
_Static_assert(sizeof(digest) == sizeof(bg_hash), "a filter takes digests as its hashes");

typedef struct digest_secret {
    unsigned char bytes[crypto_shorthash_siphashx24_KEYBYTES];
} digest_secret;

static inline digest digest_of(const digest_secret *secret, bg_key key) {
    digest result = 0;
    crypto_shorthash_siphashx24((unsigned char *)&result, key.data, key.size, secret->bytes);
    return result;
}

/* Maps a digest onto 0..range-1, keeping order. */
static inline size_t digest_position(digest value, size_t range) {
    return (size_t)(((value >> 64) * range) >> 64);
}
