/* The table behind `static`: a ribbon filter, in small shards.
 *
 * Each key is a linear equation: the XOR of some of 64 neighbouring slots equals its fingerprint.
 * The table is a solution to them all, and a lookup checks whether its own equation holds.
 *
 * The table starts with a directory of one word a shard. Blocks of 64 slots follow, from the next
 * cache line on. A block is one word for each bit of the fingerprint. */
#pragma once

#include "core/bits.h"
#include "kernels/kernel.h"

enum { BG_RIBBON_WIDTH = 64 };

typedef struct bg_ribbon {
    uint8_t *directory, *blocks;
    uint64_t shards;
    uint64_t bits; /* in a fingerprint */
    bool cold;
} bg_ribbon;

/* A shard's word holds, from the bottom: its seed, its blocks less one, and its first block. */
enum { BG_SEED_BITS = 3, BG_SPAN_BITS = 24 };

static inline uint64_t bg_shard_word(uint64_t first_block, uint64_t blocks, unsigned seed) {
    return (((first_block << BG_SPAN_BITS) | (blocks - 1)) << BG_SEED_BITS) | seed;
}

static inline uint64_t bg_first_block(uint64_t shard) {
    return shard >> (BG_SEED_BITS + BG_SPAN_BITS);
}

static inline uint64_t bg_shard_blocks(uint64_t shard) {
    return ((shard >> BG_SEED_BITS) & ((1 << BG_SPAN_BITS) - 1)) + 1;
}

static inline uint64_t bg_directory_bytes(uint64_t shards) {
    return bg_round_up(shards * sizeof(uint64_t), BG_LINE_BYTES);
}

/* An equation whose first slot is implied. Bit i of `slots` says whether the ith from there is in
 * it; bit 0 is set in every equation. */
typedef struct bg_row {
    uint64_t slots, fingerprint;
} bg_row;

/* The loops that are compiled for each instruction set; see loops.h. */
typedef struct bg_ribbon_loops {
    void (*look_up)(const bg_ribbon *table, const uint64_t *low, const uint64_t *high, size_t count,
                    bool *answers);

    /* Writes a shard's blocks, or returns false if its keys contradict each other under this seed.
     * `count` may be any number, and `rows` is scratch with a row for each slot. The blocks depend
     * on the set of keys alone, and not on their order. */
    bool (*solve)(const bg_ribbon *table, uint64_t shard, const uint64_t *low, const uint64_t *high,
                  size_t count, bg_row *rows);
} bg_ribbon_loops;
