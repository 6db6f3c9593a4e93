/* Adding to and looking up in a table of blocks, slice by slice. */
#include "kinds/blocks.h"

#include "kinds/blocks_shared.h"

bg_blocks bg_blocks_of(const bg_table *table) {
    unsigned lanes = (unsigned)(table->shape.cell_bits / 64);
    unsigned slices = (unsigned)table->shape.probes >> bg_trailing_zeros(lanes);
    uint64_t lines = table->shape.size / BG_LINE_BYTES;
    return (bg_blocks){table->data, slices == 1 ? lines : lines / slices, lanes, slices};
}

/* Enough lines in flight to cover the wait for memory. */
enum { AHEAD = 128 };

static size_t ahead_for(bg_blocks blocks) {
    return bg_is_cold(blocks.lines * BG_LINE_BYTES * blocks.slices) ? AHEAD : 0;
}

/* Values for one slice, and the first few of those that will follow them. */
typedef struct run {
    const uint64_t *values;
    size_t count;
    bool prefetched; /* its first values were what followed the run before */
    const uint64_t *following;
    size_t following_count;
} run;

typedef void visitor(const bg_visit *visit, bool *found);

BG_INLINE void visit_run(visitor *visit_values, bg_blocks blocks, unsigned slice, run keys,
                         bool *found) {
    bg_visit visit = {bg_slice(blocks, slice), blocks.lines, blocks.lanes};
    size_t ahead = ahead_for(blocks);
    if (!keys.prefetched)
        for (size_t i = 0; i < bg_min(keys.count, ahead); i++)
            bg_prefetch(visit.slice + bg_reduce(keys.values[i], visit.lines) * BG_LINE_BYTES);

    for (size_t start = 0; start < keys.count; start += visit.count) {
        visit.values = keys.values + start;
        visit.count = bg_min(keys.count - start, ahead ? ahead : BG_STAGE);
        size_t left = keys.count - start - visit.count;
        visit.upcoming = left ? visit.values + visit.count : keys.following;
        visit.upcoming_count = ahead ? bg_min(visit.count, left ? left : keys.following_count) : 0;
        visit_values(&visit, found ? found + start : NULL);
    }
}

BG_INLINE void visit_stage(const bg_filter *filter, visitor *visit_values, bg_blocks blocks,
                           unsigned slice, bg_hashes keys, bool *found) {
    _Alignas(BG_LINE_BYTES) uint64_t drawn[BG_STAGE], drawn_next[AHEAD];
    run values = {bg_draw_many(filter, keys, slice, drawn), keys.count, keys.was_next};
    if (keys.next && ahead_for(blocks)) {
        bg_hashes next = {keys.next->low, keys.next->high, bg_min(keys.next->count, AHEAD)};
        values.following = bg_draw_many(filter, next, slice, drawn_next);
        values.following_count = next.count;
    }
    visit_run(visit_values, blocks, slice, values, found);
}

void bg_blocks_add_values(const bg_kernel *kernel, bg_blocks blocks, unsigned slice,
                          const uint64_t *values, size_t count) {
    visit_run(kernel->blocks->add, blocks, slice, (run){values, count}, NULL);
}

void bg_blocks_add(const bg_filter *filter, const bg_table *table, bg_hashes keys, bool *seen) {
    if (filter->line_locks) {
        bg_visit_shared_blocks(bg_blocks_of(table), filter->line_locks, keys, true, seen);
        return;
    }
    const bg_block_loops *loops = filter->runtime.kernel->blocks;
    bg_blocks blocks = bg_blocks_of(table);
    if (keys.count == 1) {
        bool found = loops->test_and_add_one(&blocks, *keys.low, *keys.high);
        if (seen)
            *seen = found;
        return;
    }
    for (unsigned slice = 0; slice < blocks.slices; slice++) {
        bool found[BG_STAGE];
        visit_stage(filter, seen ? loops->test_and_add : loops->add, blocks, slice, keys,
                    slice ? found : seen);
        for (size_t i = 0; seen && slice && i < keys.count; i++)
            seen[i] &= found[i];
    }
}

/* Lists the places of the true flags. */
static size_t list_true(const bool *flags, size_t count, uint16_t *places) {
    size_t listed = 0, start = 0;
    for (; start + 64 <= count; start += 64) {
        uint64_t bits = 0;
        for (size_t byte = 0; byte < 64; byte += 8) /* the product packs eight flags into a byte */
            bits |= (bg_load64(flags + start + byte) * UINT64_C(0x0102040810204080)) >> 56 << byte;
        for (; bits; bits &= bits - 1)
            places[listed++] = (uint16_t)(start + bg_trailing_zeros(bits));
    }
    for (; start < count; start++) {
        places[listed] = (uint16_t)start;
        listed += flags[start];
    }
    return listed;
}

void bg_blocks_may_contain(const bg_filter *filter, const bg_table *table, bg_hashes keys,
                           bool *answers) {
    if (filter->line_locks) {
        bg_visit_shared_blocks(bg_blocks_of(table), filter->line_locks, keys, false, answers);
        return;
    }
    visitor *test = filter->runtime.kernel->blocks->test;
    bg_blocks blocks = bg_blocks_of(table);
    if (keys.count == 1) {
        *answers = filter->runtime.kernel->blocks->test_one(&blocks, *keys.low, *keys.high);
        return;
    }
    visit_stage(filter, test, blocks, 0, keys, answers);

    /* Most absent keys stop at the first slice, so the others see only the keys that are left. */
    for (unsigned slice = 1; slice < blocks.slices; slice++) {
        uint16_t owners[BG_STAGE];
        uint64_t high[BG_STAGE];
        bool found[BG_STAGE];
        size_t left = list_true(answers, keys.count, owners);
        for (size_t i = 0; i < left; i++)
            high[i] = keys.high[owners[i]];
        visit_stage(filter, test, blocks, slice, (bg_hashes){high, high, left}, found);
        for (size_t i = 0; i < left; i++)
            answers[owners[i]] = found[i];
    }
}
