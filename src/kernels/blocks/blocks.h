/* The loops over blocks, as the rest of the library calls them. A 64-bit value picks a cache line
 * of a slice, and bits in that line. */
#pragma once

#include "core/direct.h"

enum { BG_MAX_SLICES = 8 };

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

typedef struct bg_block_loops {
    void (*add)(const bg_visit *visit, bool *unused);
    void (*test)(const bg_visit *visit, bool *found);
    void (*test_and_add)(const bg_visit *visit, bool *found);
    /* One hashed key, in every slice. Returns whether it was there. */
    bool (*test_one)(const bg_blocks *blocks, uint64_t low, uint64_t high);
    bool (*test_and_add_one)(const bg_blocks *blocks, uint64_t low, uint64_t high);
    const bg_direct_loops *(*direct_for)(bg_blocks blocks);
} bg_block_loops;
