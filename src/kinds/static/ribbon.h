/* The table behind `static`: a ribbon filter (Dillinger and Walzer, 2021), in small shards.
 *
 * Each key is a linear equation: the XOR of some of 64 neighbouring slots equals its fingerprint.
 * The table is a solution to them all, and a lookup checks whether its own equation holds.
 *
 * The table starts with a directory of one word a shard. Blocks of 64 slots follow, from the next
 * cache line on. A block is one word for each bit of the fingerprint. */
#pragma once

#include "kinds/kind.h"

enum { BG_RIBBON_WIDTH = 64 };

/* The table's shape.extra. Its cells are slots, and cell_bits is the fingerprint's width. */
enum { BG_SHARDS };

/* A shard's word holds, from the bottom: its seed, its blocks less one, and its first block. */
enum { BG_SEED_BITS = 6, BG_SPAN_BITS = 21 };

static inline uint64_t bg_shard_word(uint64_t first_block, uint64_t blocks, unsigned seed) {
    return (((first_block << BG_SPAN_BITS) | (blocks - 1)) << BG_SEED_BITS) | seed;
}

static inline uint64_t bg_first_block(uint64_t shard) {
    return shard >> (BG_SEED_BITS + BG_SPAN_BITS);
}

static inline uint64_t bg_shard_blocks(uint64_t shard) {
    return ((shard >> BG_SEED_BITS) & ((1 << BG_SPAN_BITS) - 1)) + 1;
}

/* There are fewer than 2^32 shards. */
static inline uint64_t bg_shard_of(uint64_t low, uint32_t shards) {
    return ((low >> 32) * shards) >> 32;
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
    void (*may_contain)(const bg_table *table, bg_hashes keys, bool *answers);

    /* Writes a shard's blocks, or returns false if its keys contradict each other under this seed.
     * `keys` may be any number, and `rows` is scratch with a row for each slot. The blocks depend
     * on the set of keys alone, and not on their order. */
    bool (*solve)(const bg_table *table, uint64_t shard, bg_hashes keys, bg_row *rows);
} bg_ribbon_loops;

/* How many blocks come before a shard that has `keys` keys and `shards` shards before it. Sizing by
 * running totals makes the table's size follow from the number of keys alone. */
static inline uint64_t bg_blocks_before(uint64_t keys, uint64_t shards, uint64_t keys_per_spare) {
    return bg_divide_up(keys + keys / keys_per_spare, BG_RIBBON_WIDTH) + shards;
}

/* Fills a zeroed table that was sized with `keys_per_spare`. BG_FULL if a shard is too crowded to
 * solve with so few spare slots. */
bg_status bg_ribbon_fill(const bg_filter *filter, const bg_table *table, const bg_key_set *keys,
                         uint64_t keys_per_spare);
