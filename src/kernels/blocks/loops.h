/* The loops over blocks, on the primitives of whichever kernel includes this. */
#pragma once

#include "kernels/blocks/pipeline.h"
#include "kernels/hashing.h"

/* ---- A stage of hashed keys, in one slice ---- */

BG_INLINE void probe_stage(bg_visit visit, unsigned lanes, unsigned action, bool *found) {
    _Alignas(BG_LINE_BYTES) uint64_t patterns[BG_STAGE];
    visit.slice.lanes = lanes;
    for (size_t i = 0; i < visit.count; i++)
        patterns[i] = bg_pattern(visit.values[i], lanes);

    size_t done = 0;
    for (; done + GROUP <= visit.count; done += GROUP) {
        if (done + GROUP <= visit.upcoming_count) {
            BG_UNROLL(8)
            for (size_t i = 0; i < GROUP; i++)
                bg_prefetch(bg_block_of(visit.slice, visit.upcoming[done + i]));
        }
        /* Addresses first: a CPU may hold back a load until it knows where earlier stores go. */
        uint8_t *blocks[GROUP];
        BG_UNROLL(8)
        for (size_t i = 0; i < GROUP; i++)
            blocks[i] = bg_block_of(visit.slice, visit.values[done + i]);
        BG_UNROLL(8)
        for (size_t i = 0; i < GROUP; i++) {
            bool has = bg_probe_block(blocks[i], patterns[done + i], lanes, action);
            if (action & BG_TEST)
                found[done + i] = has;
        }
    }
    for (; done < visit.count; done++) {
        bool has = bg_probe_slice(visit.slice, visit.values[done], action);
        if (action & BG_TEST)
            found[done] = has;
    }
}

/* Calls an inlined loop with `action` as a constant, so that each action gets its own code. */
#define WITH_CONSTANT_ACTION(loop, ...)                                                            \
    (action == BG_SET    ? loop(__VA_ARGS__, BG_SET, found)                                        \
     : action == BG_TEST ? loop(__VA_ARGS__, BG_TEST, found)                                       \
                         : loop(__VA_ARGS__, BG_TEST | BG_SET, found))

static void probe_values(const bg_visit *visit, unsigned action, bool *found) {
    unsigned lanes = visit->slice.lanes;
    if (lanes == BG_SPLIT)
        WITH_CONSTANT_ACTION(probe_stage, *visit, BG_SPLIT);
    else
        WITH_CONSTANT_ACTION(probe_stage, *visit, lanes);
}

/* ---- One hashed key ---- */

static bool test_one(const bg_blocks *table, uint64_t low, uint64_t high) {
    return bg_probe_hash(*table, low, high, BG_TEST);
}

static bool test_and_add_one(const bg_blocks *table, uint64_t low, uint64_t high) {
    return bg_probe_hash(*table, low, high, BG_TEST | BG_SET);
}

static bool split_has(const uint8_t *block, uint32_t pattern) {
    return bg_split_has(block, pattern);
}

BG_INLINE bool is_one_line(const bg_table *table) {
    return table->shape.probes == 8 && table->shape.cell_bits == BG_LINE_BITS;
}

/* The first slices are all probed before any branch on an answer, so their misses overlap. */
static bool any_layer_has(const bg_table *layers, size_t count, uint64_t low, uint64_t high) {
    /* Most present keys are in the three newest layers, and will need a second slice too. */
    for (size_t i = count; i + 3 > count && i-- > 0;) {
        bg_blocks layer = bg_lines_of(layers + i);
        if (layer.slices > 1)
            bg_prefetch(bg_slice(layer, 1).data +
                        bg_reduce(bg_draw(low, high, 1), layer.count) * BG_LINE_BYTES);
    }
    for (size_t first = 0; first < count; first += 64) {
        uint64_t candidates = 0;
        for (size_t i = bg_min(count, first + 64); i-- > first;)
            candidates = 2 * candidates + bg_probe_slice(bg_lines_of(layers + i), low, BG_TEST);
        for (; candidates; candidates &= candidates - 1)
            if (bg_probe_hash(bg_lines_of(layers + first + bg_trailing_zeros(candidates)), low,
                              high, BG_TEST))
                return true;
    }
    return false;
}

static bool look_up_layers(const bg_filter *filter, uint64_t digest) {
    const bg_table *first = filter->tables;
    uint64_t hash = bg_mix(digest + filter->state.salt);
    if (filter->table_count == 1 && is_one_line(first))
        return bg_probe_slice((bg_blocks){first->data, first->shape.cells, 8, 1}, hash, BG_TEST);
    return any_layer_has(first, filter->table_count, hash, hash);
}

/* Two tables of one shape share the key's line number and pattern. */
static bool look_up_two_alike(const bg_filter *filter, uint64_t digest) {
    const bg_table *tables = filter->tables;
    uint64_t hash = bg_mix(digest + filter->state.salt), lines = tables->shape.cells;
    if (!is_one_line(tables))
        return any_layer_has(tables, 2, hash, hash);
    unsigned in_first = bg_probe_slice((bg_blocks){tables[0].data, lines, 8, 1}, hash, BG_TEST);
    return in_first | bg_probe_slice((bg_blocks){tables[1].data, lines, 8, 1}, hash, BG_TEST);
}

/* ---- Digests, with the layout as a constant where it is a common one ---- */

#define LAYOUT_CALLS(name, lanes, slices)                                                          \
    BG_INLINE bool name##_probe(const bg_inline_state *state, uint64_t digest, unsigned action) {  \
        return bg_probe_digest(state, lanes, slices, digest, action);                              \
    }                                                                                              \
    BG_INLINE bg_status name##_add(bg_filter *filter, uint64_t digest) {                           \
        name##_probe(&filter->state, digest, BG_SET);                                              \
        return BG_OK;                                                                              \
    }                                                                                              \
    BG_INLINE bool name##_look_up(const bg_filter *filter, uint64_t digest) {                      \
        return name##_probe(&filter->state, digest, BG_TEST);                                      \
    }                                                                                              \
    static bg_status name##_test_and_add(bg_filter *filter, uint64_t digest, bool *seen) {         \
        *seen = name##_probe(&filter->state, digest, BG_TEST | BG_SET);                            \
        return BG_OK;                                                                              \
    }                                                                                              \
    static bg_status name##_add_key(bg_filter *filter, const void *key, size_t size) {             \
        return name##_add(filter, bg_digest(key, size, filter->state.seed));                       \
    }                                                                                              \
    static bool name##_look_up_key(const bg_filter *filter, const void *key, size_t size) {        \
        return name##_look_up(filter, bg_digest(key, size, filter->state.seed));                   \
    }                                                                                              \
    static void name##_batch(const bg_inline_state *state, const uint64_t *digests, size_t count,  \
                             unsigned action, bool *found) {                                       \
        WITH_CONSTANT_ACTION(probe_batch, *state, lanes, slices, digests, count);                  \
    }                                                                                              \
    static const bg_layout_calls name = {{name##_add_key, name##_add, name##_test_and_add},        \
                                         name##_look_up_key,                                       \
                                         name##_look_up,                                           \
                                         name##_batch}

/* Tells the compiler that these are not split blocks. */
BG_INLINE unsigned line_lanes(const bg_inline_state *state) {
    if (state->blocks.lanes == BG_SPLIT)
        bg_unreachable();
    return state->blocks.lanes;
}

LAYOUT_CALLS(split_block, BG_SPLIT, 1);
LAYOUT_CALLS(one_line, 8, 1);
LAYOUT_CALLS(two_lines, 8, 2);
LAYOUT_CALLS(any_lines, line_lanes(state), state->blocks.slices);

static const bg_layout_calls *calls_for(bg_blocks table) {
    if (table.lanes == BG_SPLIT)
        return &split_block;
    if (table.lanes != 8 || table.slices > 2)
        return &any_lines;
    return table.slices == 1 ? &one_line : &two_lines;
}

static const bg_block_loops block_loops = {probe_values,  test_one,       test_and_add_one,
                                           any_layer_has, look_up_layers, look_up_two_alike,
                                           split_has,     calls_for};
