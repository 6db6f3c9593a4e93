/* The loops over blocks. A kernel's file defines these, then includes table.h:
 *
 *     line_mask mask_of(const uint64_t *pattern)             the line's bits that a pattern names
 *     bool line_has(const uint8_t *line, line_mask mask)
 *     void line_set(uint8_t *line, line_mask mask)
 *
 * The rest is plain C, which the compiler vectorises for the instruction set of that file. */
#pragma once

#include "kernels/digest.h"
#include "kernels/pattern.h"

/* Enough lines in flight to cover the wait for memory. */
enum { PREFETCH_AHEAD = 48 };

static void mix_many(const uint64_t *values, uint64_t offset, size_t count, uint64_t *mixed) {
    for (size_t i = 0; i < count; i++)
        mixed[i] = bg_mix(values[i] + offset);
}

static void make_patterns(const uint64_t *values, size_t count, unsigned lanes,
                          uint64_t *restrict patterns) {
    for (size_t i = 0; i < count; i++)
        patterns[i] = bg_pattern(values[i], lanes);
}

BG_INLINE uint8_t *line_of(uint8_t *data, uint64_t lines, uint64_t value) {
    return data + bg_reduce(value, lines) * BG_LINE_BYTES;
}

enum { TEST = 1, SET = 2 };

BG_INLINE void visit(uint8_t *line, const uint64_t *pattern, unsigned action, bool *found,
                     size_t index) {
    line_mask mask = mask_of(pattern);
    if (action & TEST)
        found[index] = line_has(line, mask);
    if (action & SET)
        line_set(line, mask);
}

BG_INLINE void visit_all(const bg_slice *slice, const uint64_t *values, size_t count,
                         unsigned action, bool *found) {
    _Alignas(BG_LINE_BYTES) uint64_t patterns[BG_STAGE];
    uint8_t *data = slice->data;
    uint64_t lines = slice->lines;
    size_t ahead = slice->cold ? bg_min(count, PREFETCH_AHEAD) : 0;
    for (size_t i = 0; i < ahead; i++)
        __builtin_prefetch(line_of(data, lines, values[i]));
    make_patterns(values, count, slice->lanes, patterns);

    size_t i = 0;
    for (; ahead && i + ahead < count; i++) {
        __builtin_prefetch(line_of(data, lines, values[i + ahead]));
        visit(line_of(data, lines, values[i]), &patterns[i], action, found, i);
    }
#pragma GCC unroll 4
    for (; i < count; i++)
        visit(line_of(data, lines, values[i]), &patterns[i], action, found, i);
}

static void add_values(const bg_slice *slice, const uint64_t *values, size_t count) {
    visit_all(slice, values, count, SET, NULL);
}

static void test_values(const bg_slice *slice, const uint64_t *values, size_t count, bool *found) {
    visit_all(slice, values, count, TEST, found);
}

static void test_and_add_values(const bg_slice *slice, const uint64_t *values, size_t count,
                                bool *found) {
    visit_all(slice, values, count, TEST | SET, found);
}

BG_INLINE bool visit_one(const bg_direct *direct, uint64_t digest, unsigned action) {
    bg_blocks blocks = direct->blocks;
    uint64_t hash = bg_mix(digest + direct->salt);
    bool found = true;
    for (unsigned slice = 0;; blocks.data += blocks.lines * BG_LINE_BYTES) {
        uint64_t value = bg_draw(hash, hash, slice);
        uint64_t pattern = bg_pattern(value, blocks.lanes);
        visit(line_of(blocks.data, blocks.lines, value), &pattern, action, &found, 0);
        if (++slice == blocks.slices || !found)
            return found;
    }
}

static bg_status add_digest(const bg_direct *direct, uint64_t digest) {
    visit_one(direct, digest, SET);
    return BG_OK;
}

static bool test_digest(const bg_direct *direct, uint64_t digest) {
    return visit_one(direct, digest, TEST);
}

static bg_status add_key(const bg_direct *direct, const void *key, size_t size) {
    return add_digest(direct, digest_of(key, size, direct->seed));
}

static bool test_key(const bg_direct *direct, const void *key, size_t size) {
    return test_digest(direct, digest_of(key, size, direct->seed));
}

static uint64_t count_bits(const uint8_t *bytes, size_t size) {
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (size_t word = 0; word < size / 8; word++)
        bits += (uint64_t)__builtin_popcountll(bg_load64(bytes + word * 8));
    for (size_t i = size / 8 * 8; i < size; i++)
        bits += (uint64_t)__builtin_popcount(bytes[i]);
    return bits;
}

#define BG_BLOCK_LOOPS                                                                             \
    digest_many, digest_high_many, mix_many, add_values, test_values, test_and_add_values,         \
        add_key, add_digest, test_key, test_digest, count_bits, checksum
