/* The loops over blocks, as the rest of the library calls them. `action` is BG_TEST, BG_SET or
 * both; `found` is written only with BG_TEST. */
#pragma once

#include "core/filter.h"

enum { BG_MAX_SLICES = 8 };

/* Whether a table of this size outgrows a core's own cache. Below that, prefetching costs time. */
static inline bool bg_is_cold(uint64_t size) { return size > (768 << 10); }

static inline uint64_t bg_blocks_size(bg_blocks table) {
    return table.count * table.slices * bg_block_bytes(table.lanes);
}

/* A table in the layout of `bloom`. Divisions are slow, and most tables have one slice or two. */
BG_INLINE bg_blocks bg_lines_of(const bg_table *table) {
    unsigned lanes = (unsigned)(table->shape.cell_bits / 64);
    unsigned slices = (unsigned)table->shape.probes >> bg_trailing_zeros(lanes);
    uint64_t lines = table->shape.size / BG_LINE_BYTES;
    return (bg_blocks){table->data, slices <= 2 ? lines >> (slices - 1) : lines / slices, lanes,
                       slices};
}

/* At most a stage of values to probe in one slice, and no more than that to prefetch meanwhile. */
typedef struct bg_visit {
    bg_blocks slice;
    const uint64_t *values;
    size_t count;
    const uint64_t *upcoming;
    size_t upcoming_count;
} bg_visit;

/* Calls that are compiled for one layout, and work on the table in bg_filter.state. */
typedef struct bg_layout_calls {
    bg_single_adds adds;
    bg_key_lookup *look_up_key;
    bg_digest_lookup *look_up_digest;
    /* Any number of digests, in a table of fewer than 2^32 blocks a slice. */
    void (*probe_digests)(const bg_inline_state *state, const uint64_t *digests, size_t count,
                          unsigned action, bool *found);
} bg_layout_calls;

typedef struct bg_block_loops {
    void (*probe_values)(const bg_visit *visit, unsigned action, bool *found);

    /* One hashed key, in every slice. Returns whether it was there. */
    bool (*test_one)(const bg_blocks *table, uint64_t low, uint64_t high);
    bool (*test_and_add_one)(const bg_blocks *table, uint64_t low, uint64_t high);

    /* Whether any of `count` tables in the layout of `bloom` has the key. */
    bool (*any_layer_has)(const bg_table *layers, size_t count, uint64_t low, uint64_t high);
    bg_digest_lookup *look_up_layers, *look_up_two_alike; /* the same, in all a filter's tables */

    bool (*split_has)(const uint8_t *block, uint32_t pattern);
    const bg_layout_calls *(*calls_for)(bg_blocks table);
} bg_block_loops;
