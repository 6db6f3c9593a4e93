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
    return (shards * sizeof(uint64_t) + BG_LINE_BYTES - 1) / BG_LINE_BYTES * BG_LINE_BYTES;
}

/* The table's shape.extra. Its cells are slots, and cell_bits is the fingerprint's width. */
enum { BG_SHARDS };

static inline bg_ribbon bg_ribbon_of(const bg_table *table) {
    const bg_shape *shape = &table->shape;
    return (bg_ribbon){table->data, table->data + bg_directory_bytes(shape->extra[BG_SHARDS]),
                       shape->extra[BG_SHARDS], shape->cell_bits, bg_is_cold(shape->size)};
}

/* An equation whose first slot is implied. Bit i of `slots` says whether the ith from there is in
 * it; bit 0 is set in every equation. */
typedef struct bg_row {
    uint64_t slots, fingerprint;
} bg_row;

typedef struct bg_equation {
    uint64_t start; /* the first slot, counted from the start of the shard */
    bg_row row;
} bg_equation;

BG_INLINE bg_equation bg_equation_of(uint64_t shard, uint64_t low, uint64_t high, uint64_t bits) {
    uint64_t stirred = high * BG_GOLDEN;
    uint64_t mixed = bg_mix((low + shard) ^ stirred);
    uint64_t starts = (bg_shard_blocks(shard) - 1) * BG_RIBBON_WIDTH + 1;
    return (bg_equation){((mixed >> 32) * starts) >> 32,
                         {(mixed * BG_GOLDEN) | 1, stirred >> (64 - bits)}};
}

BG_INLINE const uint8_t *bg_shard_of(const bg_ribbon *table, uint64_t low) {
    return table->directory + 8 * bg_reduce(low, table->shards);
}

/* An equation, laid over the two blocks that it touches. */
typedef struct bg_window {
    uint64_t offset, first_mask, second_mask, fingerprint;
} bg_window;

BG_INLINE bg_window bg_window_of(uint64_t shard, uint64_t low, uint64_t high, uint64_t bits) {
    bg_equation equation = bg_equation_of(shard, low, high, bits);
    uint64_t shift = equation.start % BG_RIBBON_WIDTH;
    uint64_t block = bg_first_block(shard) + equation.start / BG_RIBBON_WIDTH;
    return (bg_window){block * bits * 8, equation.row.slots << shift,
                       equation.row.slots >> 1 >> (63 - shift), equation.row.fingerprint};
}

/* The loops that are compiled for each instruction set; see loops.h. */
typedef struct bg_ribbon_loops {
    void (*look_up)(const bg_ribbon *table, const uint64_t *low, const uint64_t *high, size_t count,
                    bool *answers);

    /* Writes a shard's blocks, or returns false if its keys contradict each other under this seed.
     * `count` may be any number, and `rows` is scratch with a row for each slot. The blocks depend
     * on the set of keys alone, and not on their order. */
    bool (*solve)(const bg_ribbon *table, uint64_t shard, const uint64_t *low, const uint64_t *high,
                  size_t count, bg_row *rows);

    bg_digest_lookup *look_up_one; /* for a table that holds a key */
} bg_ribbon_loops;
