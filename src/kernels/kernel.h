/* The hot loops, compiled once per instruction set. Every kernel writes the same bytes. */
#pragma once

#include <bloomgate.h>

/* Batches move in stages of at most this many keys, so that their scratch fits on the stack. */
enum { BG_STAGE = 256 };

/* Equal slices of cache lines, each line holding blocks of `lanes` 64-bit lanes. */
typedef struct bg_blocks {
    uint8_t *data;
    uint64_t lines; /* in a slice */
    unsigned lanes;
    unsigned slices;
} bg_blocks;

/* What a single key needs to reach its blocks, past the stages that a batch goes through. */
typedef struct bg_direct {
    const struct bg_kernel *kernel; /* NULL if the filter has no such way */
    unsigned add_forms;             /* the bg_key_form flags with which an add may take it */
    bg_blocks blocks;
    uint64_t seed, salt;
} bg_direct;

/* One slice of blocks. */
typedef struct bg_slice {
    uint8_t *data;
    uint64_t lines;
    unsigned lanes;
    bool cold; /* likely to miss the cache, so worth prefetching */
} bg_slice;

typedef struct bg_kernel {
    const char *name;

    /* The low and the high half of each key's digest. At most a stage. */
    void (*digest_many)(const bg_key *keys, size_t count, uint64_t seed, uint64_t *digests);
    void (*digest_high_many)(const bg_key *keys, size_t count, uint64_t seed, uint64_t *digests);

    /* mixed[i] = bg_mix(values[i] + offset). The two arrays may be the same. */
    void (*mix_many)(const uint64_t *values, uint64_t offset, size_t count, uint64_t *mixed);

    /* A value picks a line and bits in it. At most a stage. */
    void (*add_values)(const bg_slice *slice, const uint64_t *values, size_t count);
    void (*test_values)(const bg_slice *slice, const uint64_t *values, size_t count, bool *found);
    void (*test_and_add_values)(const bg_slice *slice, const uint64_t *values, size_t count,
                                bool *found);

    bg_status (*add_key)(const bg_direct *direct, const void *key, size_t size);
    bg_status (*add_digest)(const bg_direct *direct, uint64_t digest);
    bool (*test_key)(const bg_direct *direct, const void *key, size_t size);
    bool (*test_digest)(const bg_direct *direct, uint64_t digest);

    uint64_t (*count_bits)(const uint8_t *bytes, size_t size);
    uint64_t (*checksum)(const void *bytes, size_t size, uint64_t seed);

    const struct bg_cuckoo_loops *cuckoo;
    const struct bg_ribbon_loops *ribbon;
} bg_kernel;

/* The kernel with this name, or for NULL that of $BLOOMGATE_KERNEL, or else the fastest. */
bg_status bg_choose_kernel(const char *name, const bg_kernel **kernel);
const bg_kernel *bg_fastest_kernel(void);
