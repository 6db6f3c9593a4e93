/* The hot loops, compiled once per instruction set. Every kernel writes the same bytes. */
#pragma once

#include "kernels/blocks/blocks.h"

/* Batches move in stages of at most this many keys, so that their scratch fits on the stack. */
enum { BG_STAGE = 256 };

typedef struct bg_kernel {
    const char *name;

    uint64_t (*digest)(const void *key, size_t size, uint64_t seed);

    /* The low and the high half of each key's digest. At most a stage. It prefetches some of the
     * `following` keys that lie after it, and its own if it `is_first` in its batch. */
    void (*digest_many)(const bg_key *keys, size_t count, size_t following, bool is_first,
                        uint64_t seed, uint64_t *digests);
    void (*digest_high_many)(const bg_key *keys, size_t count, uint64_t seed, uint64_t *digests);

    /* mixed[i] = bg_mix(values[i] + offset). The two arrays may be the same. */
    void (*mix_many)(const uint64_t *values, uint64_t offset, size_t count, uint64_t *mixed);

    /* The same for `split-block`: mixed[i] = bg_short_mix(values[i] ^ salt). */
    void (*short_mix_many)(const uint64_t *values, uint64_t salt, size_t count, uint64_t *mixed);

    /* reduced[i] = first + bg_reduce(values[i], range). The two arrays may be the same. */
    void (*reduce_many)(const uint64_t *values, uint64_t first, uint64_t range, size_t count,
                        uint64_t *reduced);

    uint64_t (*count_bits)(const uint8_t *bytes, size_t size);
    uint64_t (*checksum)(const void *bytes, size_t size, uint64_t seed);

    const bg_block_loops *blocks;
    const struct bg_counting_loops *counting;
    const struct bg_cuckoo_loops *cuckoo;
    const struct bg_ribbon_loops *ribbon;
} bg_kernel;

/* The kernel with this name, or for NULL that of $BLOOMGATE_KERNEL, or else the fastest. */
bg_status bg_choose_kernel(const char *name, const bg_kernel **kernel);
const bg_kernel *bg_fastest_kernel(void);
