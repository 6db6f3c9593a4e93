/* The hot loops of `static`. They are simple so that the compiler can make vectors of them.
 * Each kernel's file first defines this:
 *
 *     uint8_t parities(const uint8_t *first, uint64_t first_mask,
 *                      const uint8_t *second, uint64_t second_mask)
 *
 * Its bit i is the parity of (first[i] & first_mask) ^ (second[i] & second_mask), for eight 64-bit
 * words at any alignment. */
#pragma once

#include "kernels/ribbon/ribbon.h"

/* Fingerprint bits are handled eight at a time. */
enum { BG_RIBBON_GROUP = 8 };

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

/* ---- Looking up ---- */

/* A stage of equations, each laid over the two blocks that it touches. */
typedef struct bg_windows {
    uint64_t offset[BG_STAGE], first_mask[BG_STAGE], second_mask[BG_STAGE], fingerprint[BG_STAGE];
} bg_windows;

BG_INLINE void ribbon_locate(const bg_ribbon *table, const uint64_t *low, const uint64_t *high,
                             size_t count, bg_windows *restrict windows) {
    uint64_t bits = table->bits;
    uint64_t shards[BG_STAGE];
    BG_UNROLL(4)
    for (size_t i = 0; i < count; i++)
        shards[i] = bg_load64(table->directory + 8 * bg_reduce(low[i], table->shards));
    for (size_t i = 0; i < count; i++) {
        bg_equation equation = bg_equation_of(shards[i], low[i], high[i], bits);
        uint64_t shift = equation.start % BG_RIBBON_WIDTH;
        uint64_t block = bg_first_block(shards[i]) + equation.start / BG_RIBBON_WIDTH;
        windows->offset[i] = block * bits * 8;
        windows->first_mask[i] = equation.row.slots << shift;
        windows->second_mask[i] = equation.row.slots >> 1 >> (63 - shift);
        windows->fingerprint[i] = equation.row.fingerprint;
    }
}

/* What the table holds for equation `i`: the eight bits from bit `from` on, of which those past the
 * fingerprint's width mean nothing. */
BG_INLINE uint8_t ribbon_read(const uint8_t *blocks, uint64_t bits, const bg_windows *windows,
                              size_t i, uint64_t from) {
    const uint8_t *first = blocks + windows->offset[i] + 8 * from;
    return parities(first, windows->first_mask[i], first + 8 * bits, windows->second_mask[i]);
}

BG_INLINE uint8_t ribbon_group_mask(uint64_t bits_left) {
    return (1U << bg_min(bits_left, BG_RIBBON_GROUP)) - 1;
}

static void ribbon_look_up(const bg_ribbon *table, const uint64_t *low, const uint64_t *high,
                           size_t count, bool *restrict answers) {
    uint64_t bits = table->bits;
    const uint8_t *blocks = table->blocks;
    bg_windows windows;
    ribbon_locate(table, low, high, count, &windows);
    for (size_t i = 0; table->cold && i < count; i++) {
        const uint8_t *first = blocks + windows.offset[i];
        bg_prefetch(first);
        bg_prefetch(first + BG_LINE_BYTES - 1);
        bg_prefetch(first + 8 * bits);
        bg_prefetch(first + 8 * bits + BG_LINE_BYTES - 1);
    }
    uint8_t held[BG_STAGE];
    BG_UNROLL(4)
    for (size_t i = 0; i < count; i++)
        held[i] = ribbon_read(blocks, bits, &windows, i, 0);
    for (size_t i = 0; i < count; i++)
        answers[i] = ((held[i] ^ windows.fingerprint[i]) & ribbon_group_mask(bits)) == 0;
    for (size_t i = 0; bits > BG_RIBBON_GROUP && i < count; i++)
        for (uint64_t from = BG_RIBBON_GROUP; answers[i] && from < bits; from += BG_RIBBON_GROUP) {
            uint8_t wrong =
                ribbon_read(blocks, bits, &windows, i, from) ^ (windows.fingerprint[i] >> from);
            answers[i] = (wrong & ribbon_group_mask(bits - from)) == 0;
        }
}

/* ---- Solving ---- */

/* Equations that have not yet found a row. */
typedef struct bg_pending {
    uint64_t start[BG_STAGE], slots[BG_STAGE], fingerprint[BG_STAGE];
} bg_pending;

/* One step of Gaussian elimination for each pending equation: it takes the row of its first slot,
 * and goes on as its XOR with the equation that was there, if any. Stepping many in turn, where one
 * would be followed to its end, leaves no branch to mispredict and no load to wait for. */
BG_INLINE bool ribbon_step(bg_pending *restrict pending, size_t *count, bg_row *restrict rows) {
    size_t left = 0;
    for (size_t i = 0; i < *count; i++) {
        uint64_t start = pending->start[i];
        bg_row row = {pending->slots[i], pending->fingerprint[i]};
        bg_row old = rows[start];
        rows[start] = row;
        uint64_t slots = row.slots ^ old.slots;
        uint64_t fingerprint = row.fingerprint ^ old.fingerprint;
        if (__builtin_expect(slots == 0, 0)) {
            if (fingerprint != 0)
                return false;
            continue;
        }
        uint64_t skip = bg_trailing_zeros(slots);
        pending->start[left] = start + skip;
        pending->slots[left] = slots >> skip;
        pending->fingerprint[left] = fingerprint;
        left += old.slots & 1;
    }
    *count = left;
    return true;
}

BG_INLINE bool ribbon_eliminate(uint64_t shard, uint64_t bits, const uint64_t *low,
                                const uint64_t *high, size_t total, bg_row *rows) {
    bg_pending pending;
    for (size_t next = 0, count = 0; next < total || count > 0;) {
        size_t more = bg_min(total - next, BG_STAGE - count);
        for (size_t i = 0; i < more; i++) {
            bg_equation equation = bg_equation_of(shard, low[next + i], high[next + i], bits);
            pending.start[count + i] = equation.start;
            pending.slots[count + i] = equation.row.slots;
            pending.fingerprint[count + i] = equation.row.fingerprint;
        }
        next += more;
        count += more;
        if (!ribbon_step(&pending, &count, rows))
            return false;
    }
    return true;
}

/* Back-substitution, for the eight fingerprint bits from `from` on. A slot with no row stays zero,
 * which makes the solution unique. */
BG_INLINE void ribbon_substitute(const bg_row *rows, uint64_t block_count, uint64_t bits,
                                 uint64_t from, uint8_t *blocks) {
    uint64_t window[BG_RIBBON_GROUP] = {0};
    for (uint64_t block = block_count; block-- > 0;) {
        for (size_t slot = BG_RIBBON_WIDTH; slot-- > 0;) {
            bg_row row = rows[block * BG_RIBBON_WIDTH + slot];
            BG_UNROLL(1)
            for (uint64_t bit = 0; bit < BG_RIBBON_GROUP; bit++) {
                uint64_t later = window[bit] << 1;
                uint64_t sum = bg_popcount(later & row.slots);
                window[bit] = later | ((sum ^ (row.fingerprint >> from >> bit)) & 1);
            }
        }
        memcpy(blocks + 8 * (block * bits + from), window,
               8 * bg_min(bits - from, BG_RIBBON_GROUP));
    }
}

static bool ribbon_solve(const bg_ribbon *table, uint64_t shard, const uint64_t *low,
                         const uint64_t *high, size_t count, bg_row *rows) {
    uint64_t bits = table->bits;
    uint64_t block_count = bg_shard_blocks(shard);
    memset(rows, 0, block_count * BG_RIBBON_WIDTH * sizeof *rows);
    if (!ribbon_eliminate(shard, bits, low, high, count, rows))
        return false;
    uint8_t *blocks = table->blocks + 8 * bits * bg_first_block(shard);
    for (uint64_t from = 0; from < bits; from += BG_RIBBON_GROUP)
        ribbon_substitute(rows, block_count, bits, from, blocks);
    return true;
}

static const bg_ribbon_loops ribbon_loops = {ribbon_look_up, ribbon_solve};
