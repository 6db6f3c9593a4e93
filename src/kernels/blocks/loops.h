/* The loops over blocks. Each kernel's file first defines these:
 *
 *     line_mask mask_of(const uint64_t *pattern)             the line's bits that a pattern names
 *     bool line_has(const uint8_t *line, line_mask mask)
 *     void line_set(uint8_t *line, line_mask mask)
 *
 * The rest is plain C, which the compiler vectorises for the instruction set of that file. */
#pragma once

#include "kernels/blocks/pattern.h"
#include "kernels/hashing.h"

enum { TEST = 1, SET = 2 };

BG_INLINE uint8_t *line_of(uint8_t *slice, uint64_t lines, uint64_t value) {
    return slice + bg_reduce(value, lines) * BG_LINE_BYTES;
}

BG_INLINE void visit_line(uint8_t *line, const uint64_t *pattern, unsigned action, bool *found,
                          size_t index) {
    line_mask mask = mask_of(pattern);
    if (action & TEST)
        found[index] = line_has(line, mask);
    if (action & SET)
        line_set(line, mask);
}

enum { VECTOR = 8 };

BG_INLINE void prefetch_vector(uint8_t *slice, uint64_t lines, const uint64_t *values) {
    BG_UNROLL(8)
    for (size_t i = 0; i < VECTOR; i++)
        bg_prefetch(line_of(slice, lines, values[i]));
}

/* Eight keys. Their lines are all worked out first, because a CPU may hold back each load until it
 * knows where every earlier store goes. */
BG_INLINE void visit_vector(uint8_t *slice, uint64_t lines, const uint64_t *values,
                            const uint64_t *patterns, unsigned action, bool *found, size_t first) {
    uint8_t *targets[VECTOR];
    BG_UNROLL(8)
    for (size_t i = 0; i < VECTOR; i++)
        targets[i] = line_of(slice, lines, values[first + i]);
    BG_UNROLL(8)
    for (size_t i = 0; i < VECTOR; i++)
        visit_line(targets[i], &patterns[first + i], action, found, first + i);
}

BG_INLINE void visit_lines(bg_visit visit, unsigned action, bool *found) {
    _Alignas(BG_LINE_BYTES) uint64_t patterns[BG_STAGE];
    for (size_t i = 0; i < visit.count; i++)
        patterns[i] = bg_pattern(visit.values[i], visit.lanes);

    size_t done = 0;
    for (; done + VECTOR <= visit.count; done += VECTOR) {
        if (done + VECTOR <= visit.upcoming_count)
            prefetch_vector(visit.slice, visit.lines, visit.upcoming + done);
        visit_vector(visit.slice, visit.lines, visit.values, patterns, action, found, done);
    }
    for (; done < visit.count; done++)
        visit_line(line_of(visit.slice, visit.lines, visit.values[done]), &patterns[done], action,
                   found, done);
}

static void add_values(const bg_visit *visit, bool *unused) { visit_lines(*visit, SET, unused); }
static void test_values(const bg_visit *visit, bool *found) { visit_lines(*visit, TEST, found); }

static void test_and_add_values(const bg_visit *visit, bool *found) {
    visit_lines(*visit, TEST | SET, found);
}

/* ---- The direct way. It visits every slice, which costs less than guessing wrong whether to. */

BG_INLINE bool visit_one(bg_blocks blocks, uint64_t low, uint64_t high, unsigned action) {
    bool found = true, in_all = true;
    for (unsigned slice = 0; slice < blocks.slices; slice++) {
        uint64_t value = bg_draw(low, high, slice);
        uint64_t pattern = bg_pattern(value, blocks.lanes);
        visit_line(line_of(blocks.data, blocks.lines, value), &pattern, action, &found, 0);
        blocks.data += blocks.lines * BG_LINE_BYTES;
        in_all &= found;
    }
    return in_all;
}

static bool test_one(const bg_blocks *blocks, uint64_t low, uint64_t high) {
    return visit_one(*blocks, low, high, TEST);
}

static bool test_and_add_one(const bg_blocks *blocks, uint64_t low, uint64_t high) {
    return visit_one(*blocks, low, high, TEST | SET);
}

BG_INLINE bool visit_digest(const bg_direct *direct, bg_blocks blocks, uint64_t digest,
                            unsigned action) {
    uint64_t hash = bg_direct_hash(direct, digest);
    return visit_one(blocks, hash, hash, action);
}

/* A slice's share of the keys between their hashing and their visit. Key n is at n % RING. */
enum { RING = 16 * VECTOR, FETCH_LAG = 2 * VECTOR };
typedef struct ring {
    _Alignas(BG_LINE_BYTES) uint64_t values[RING], patterns[RING];
} ring;

BG_INLINE void enter(ring *keys, size_t at, uint64_t value, unsigned lanes) {
    keys->values[at] = value;
    keys->patterns[at] = bg_pattern(value, lanes);
}

/* Unrolled, these loops would not become vectors. */
BG_INLINE void hash_keys(bg_blocks blocks, uint64_t salt, const uint64_t *restrict digests,
                         size_t count, ring *restrict rings, size_t at) {
    BG_UNROLL(1)
    for (size_t i = 0; i < count; i++)
        enter(rings, at + i, bg_mix(digests[i] + salt), blocks.lanes);
    for (unsigned slice = 1; slice < blocks.slices; slice++) {
        BG_UNROLL(1)
        for (size_t i = 0; i < count; i++)
            enter(rings + slice, at + i, bg_draw(0, rings->values[at + i], slice), blocks.lanes);
    }
}

BG_INLINE void prefetch_slices(bg_blocks blocks, const ring *rings, size_t at) {
    for (unsigned slice = 0; slice < blocks.slices; slice++)
        prefetch_vector(bg_slice(blocks, slice), blocks.lines, rings[slice].values + at);
}

BG_INLINE void visit_slices(bg_blocks blocks, const ring *rings, size_t at, unsigned action,
                            bool *found, size_t first) {
    bool in_all[VECTOR], in_slice[VECTOR];
    visit_vector(blocks.data, blocks.lines, rings->values + at, rings->patterns + at, action,
                 blocks.slices == 1 && action & TEST ? found + first : in_all, 0);
    for (unsigned slice = 1; slice < blocks.slices; slice++) {
        visit_vector(bg_slice(blocks, slice), blocks.lines, rings[slice].values + at,
                     rings[slice].patterns + at, action, in_slice, 0);
        BG_UNROLL(8)
        for (size_t i = 0; i < VECTOR; i++)
            if (action & TEST)
                found[first + i] = in_all[i] &= in_slice[i];
    }
}

/* Whole vectors of keys. Each step visits one, prefetches a later one and hashes a still later one,
 * so that the hashing fills the wait for memory. */
BG_INLINE void visit_vectors(const bg_direct *direct, bg_blocks blocks, const uint64_t *digests,
                             size_t count, unsigned action, bool *found) {
    ring rings[BG_MAX_SLICES];
    uint64_t salt = direct->salt;
    bool prefetching = direct->cold && count * blocks.slices > 16; /* fewer overlap unaided */
    size_t ahead = count > RING ? RING - FETCH_LAG : count;
    hash_keys(blocks, salt, digests, bg_min(count, RING), rings, 0);
    for (size_t at = 0; prefetching && at < ahead; at += VECTOR)
        prefetch_slices(blocks, rings, at);
    for (size_t done = 0; done < count; done += VECTOR) {
        if (prefetching && done + ahead < count)
            prefetch_slices(blocks, rings, (done + ahead) % RING);
        visit_slices(blocks, rings, done % RING, action, found, done);
        if (done + RING < count) {
            bg_prefetch(digests + done + 3 * RING);
            hash_keys(blocks, salt, digests + done + RING, VECTOR, rings, done % RING);
        }
    }
}

BG_INLINE void visit_digests(const bg_direct *direct, bg_blocks blocks, const uint64_t *digests,
                             size_t count, unsigned action, bool *found) {
    size_t done = count / VECTOR * VECTOR;
    visit_vectors(direct, blocks, digests, done, action, found);
    for (; done < count; done++) {
        bool in_all = visit_digest(direct, blocks, digests[done], action);
        if (action & TEST)
            found[done] = in_all;
    }
}

/* A set of direct loops, in which the compiler knows the lanes and slices if they are constants. */
#define DIRECT_LOOPS(name, lane_count, slice_count)                                                \
    BG_INLINE bg_blocks name##_blocks(const bg_direct *direct) {                                   \
        return (bg_blocks){direct->blocks.data, direct->blocks.lines, lane_count, slice_count};    \
    }                                                                                              \
    BG_INLINE bg_status name##_add_digest(const bg_direct *direct, uint64_t digest) {              \
        visit_digest(direct, name##_blocks(direct), digest, SET);                                  \
        return BG_OK;                                                                              \
    }                                                                                              \
    BG_INLINE bool name##_test_digest(const bg_direct *direct, uint64_t digest) {                  \
        return visit_digest(direct, name##_blocks(direct), digest, TEST);                          \
    }                                                                                              \
    static bg_status name##_add_key(const bg_direct *direct, const void *key, size_t size) {       \
        return name##_add_digest(direct, digest_of(key, size, direct->seed));                      \
    }                                                                                              \
    static bool name##_test_key(const bg_direct *direct, const void *key, size_t size) {           \
        return name##_test_digest(direct, digest_of(key, size, direct->seed));                     \
    }                                                                                              \
    static bg_status name##_add_digests(const bg_direct *direct, const uint64_t *digests,          \
                                        size_t count) {                                            \
        visit_digests(direct, name##_blocks(direct), digests, count, SET, NULL);                   \
        return BG_OK;                                                                              \
    }                                                                                              \
    static bg_status name##_test_digests(const bg_direct *direct, const uint64_t *digests,         \
                                         size_t count, bool *found) {                              \
        visit_digests(direct, name##_blocks(direct), digests, count, TEST, found);                 \
        return BG_OK;                                                                              \
    }                                                                                              \
    static const bg_direct_loops name = {name##_add_key,  name##_add_digest,  name##_add_digests,  \
                                         name##_test_key, name##_test_digest, name##_test_digests}

DIRECT_LOOPS(one_line, 8, 1);
DIRECT_LOOPS(two_lines, 8, 2);
DIRECT_LOOPS(any_shape, direct->blocks.lanes, direct->blocks.slices);

static const bg_direct_loops *direct_for(bg_blocks blocks) {
    if (blocks.lanes != 8 || blocks.slices > 2)
        return &any_shape;
    return blocks.slices == 1 ? &one_line : &two_lines;
}

static const bg_block_loops block_loops = {add_values, test_values,      test_and_add_values,
                                           test_one,   test_and_add_one, direct_for};
