/* What a handle keeps at hand so that one key, or a few, need not go through stages. */
#pragma once

#include "core/bits.h"

#include <bloomgate.h>

/* Equal slices of cache lines, each line holding blocks of `lanes` 64-bit lanes. */
typedef struct bg_blocks {
    uint8_t *data;
    uint64_t lines; /* in a slice */
    unsigned lanes;
    unsigned slices;
} bg_blocks;

static inline uint8_t *bg_slice(bg_blocks blocks, unsigned slice) {
    return blocks.data + slice * blocks.lines * BG_LINE_BYTES;
}

/* Up to this many keys can always take the direct way. Unshared blocks take any number. */
enum { BG_FEW_KEYS = 128 };

/* The way from a digest straight to a filter, for calls that stages would only slow. */
typedef struct bg_direct {
    const struct bg_direct_loops *loops; /* NULL if the filter has no such way */
    bool can_add;                        /* false while the tables are borrowed */
    bool cold;                           /* the blocks outgrow a core's own cache */
    bg_blocks blocks;
    uint64_t seed, salt;
    const struct bg_kernel *kernel;
    uint8_t *locks; /* if threads share the blocks */
} bg_direct;

typedef struct bg_direct_loops {
    bg_status (*add_key)(const bg_direct *direct, const void *key, size_t size);
    bg_status (*add_digest)(const bg_direct *direct, uint64_t digest);
    bg_status (*add_digests)(const bg_direct *direct, const uint64_t *digests, size_t count);
    bool (*test_key)(const bg_direct *direct, const void *key, size_t size);
    bool (*test_digest)(const bg_direct *direct, uint64_t digest);
    bg_status (*test_digests)(const bg_direct *direct, const uint64_t *digests, size_t count,
                              bool *found);
} bg_direct_loops;

static inline uint64_t bg_direct_hash(const bg_direct *direct, uint64_t digest) {
    return bg_mix(digest + direct->salt);
}
