/* Hashing byte strings. Part of loops.h. */
#pragma once

#include "core/bits.h"
#include "kernels/kernel.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Eight bytes are their own digest, which is what makes an integer the same key as its bytes. */
BG_INLINE uint64_t digest_of(const void *key, size_t size, uint64_t seed) {
    return size == 8 ? bg_load64(key) : XXH3_64bits_withSeed(key, size, seed);
}

static void digest_many(const bg_key *keys, size_t count, uint64_t seed, uint64_t *digests) {
    for (size_t i = 0; i < count; i++)
        digests[i] = digest_of(keys[i].data, keys[i].size, seed);
}

static void digest_high_many(const bg_key *keys, size_t count, uint64_t seed, uint64_t *digests) {
    for (size_t i = 0; i < count; i++)
        digests[i] =
            keys[i].size == 8 ? 0 : XXH3_128bits_withSeed(keys[i].data, keys[i].size, ~seed).high64;
}

static uint64_t checksum(const void *bytes, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes, size, seed);
}
