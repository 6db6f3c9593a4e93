/* The loops over blocks, as the rest of the library calls them. A 64-bit value picks a cache line
 * of a slice, and bits in that line. */
#pragma once

#include <bloomgate.h>

enum { BG_MAX_SLICES = 8 };

/* Equal slices of cache lines, each line holding blocks of `lanes` 64-bit lanes. */
typedef struct bg_blocks {
    uint8_t *data;
    uint64_t lines; /* in a slice */
    unsigned lanes;
    unsigned slices;
} bg_blocks;

/* At most a stage of values to visit in one slice, and no more than that to prefetch meanwhile. */
typedef struct bg_visit {
    uint8_t *slice;
    uint64_t lines;
    unsigned lanes;
    const uint64_t *values;
    size_t count;
    const uint64_t *upcoming;
    size_t upcoming_count;
} bg_visit;

/* Up to this many keys can always take the direct way. */
enum { BG_FEW_KEYS = 128 };

/* The way from a digest straight to a filter, for calls too small to repay stages. */
typedef struct bg_direct {
    const struct bg_direct_loops *loops; /* NULL if the filter has no such way */
    bool can_add;                        /* false while the tables are borrowed */
    size_t most_keys;                    /* in a batch that takes this way */
    bool cold;                           /* the blocks outgrow a core's own cache */
    bg_blocks blocks;
    uint64_t seed, salt;
    const struct bg_kernel *kernel;
    uint8_t *locks; /* if threads share the blocks */
} bg_direct;

typedef struct bg_direct_loops {
    bg_status (*add_key)(const bg_direct *direct, const void *key, size_t size);
    bg_status (*add_digest)(const bg_direct *direct, uint64_t digest);
    bg_status (*add_few)(const bg_direct *direct, const uint64_t *digests, size_t count);
    bool (*test_key)(const bg_direct *direct, const void *key, size_t size);
    bool (*test_digest)(const bg_direct *direct, uint64_t digest);
    bg_status (*test_few)(const bg_direct *direct, const uint64_t *digests, size_t count,
                          bool *found);
} bg_direct_loops;

typedef struct bg_block_loops {
    void (*add)(const bg_visit *visit, bool *unused);
    void (*test)(const bg_visit *visit, bool *found);
    void (*test_and_add)(const bg_visit *visit, bool *found);
    /* One hashed key, in every slice. Returns whether it was there. */
    bool (*test_one)(const bg_blocks *blocks, uint64_t low, uint64_t high);
    bool (*test_and_add_one)(const bg_blocks *blocks, uint64_t low, uint64_t high);
    const bg_direct_loops *(*direct_for)(bg_blocks blocks);
} bg_block_loops;
