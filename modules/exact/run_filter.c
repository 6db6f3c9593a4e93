#include "run_filter.h"

#include "kinds/blocks/blocks.h"

enum {
    BUFFER_BYTES = 1 << 20, /* for writing and merging runs */
    BYTES_PER_KEY = 2,
    GROWTH = 3,
    MIN_CAPACITY = 1 << 16
};

/* The filter takes up to two thirds of the memory. Beyond that, its rate climbs. */
static uint64_t most_bytes(uint64_t memory) {
    return (memory - BUFFER_BYTES) / 3 * 2 / BG_LINE_BYTES * BG_LINE_BYTES;
}

bg_run_filter bg_plan_filter(uint64_t count, uint64_t memory) {
    uint64_t capacity = (count * GROWTH) + MIN_CAPACITY;
    uint64_t size =
        bg_min(bg_round_up(capacity * BYTES_PER_KEY, BG_LINE_BYTES), most_bytes(memory));
    uint64_t bits_per_key = size * 8 / capacity;
    return (bg_run_filter){capacity, size, bits_per_key >= 7 ? 8 : bits_per_key >= 3 ? 4 : 2};
}

bool bg_filter_is_outgrown(const bg_run_filter *filter, uint64_t count, uint64_t memory) {
    return count > filter->capacity || filter->size > most_bytes(memory);
}

uint64_t bg_table_memory(uint64_t memory, const bg_run_filter *filter) {
    return memory - BUFFER_BYTES - filter->size;
}

/* Adds the digests, unless there is a place for answers. */
static bg_status probe(const bg_run_filter *filter, const bg_digest *digests, size_t count,
                       bool *maybe) {
    static const bg_kernel *_Atomic chosen;
    bg_filter handle = {.runtime.kernel = chosen};
    if (!handle.runtime.kernel) {
        BG_TRY(bg_choose_kernel(NULL, &handle.runtime.kernel));
        chosen = handle.runtime.kernel;
    }
    bg_blocks table = {filter->bytes, filter->size / BG_LINE_BYTES, (unsigned)filter->lanes, 1};
    for (size_t start = 0; start < count; start += BG_STAGE) {
        _Alignas(BG_LINE_BYTES) uint64_t words[BG_STAGE];
        bg_hashes keys = {words, words, bg_min(BG_STAGE, count - start)};
        for (size_t i = 0; i < keys.count; i++)
            words[i] = digests[start + i].high;
        if (maybe)
            bg_blocks_may_contain(&handle, table, keys, maybe + start);
        else
            bg_blocks_add(&handle, table, keys, NULL);
    }
    return BG_OK;
}

bg_status bg_run_filter_add(const bg_run_filter *filter, const bg_digest *digests, size_t count) {
    return filter->bytes ? probe(filter, digests, count, NULL) : BG_OK;
}

bg_status bg_run_filter_test(const bg_run_filter *filter, const bg_digest *digests, size_t count,
                             bool *maybe) {
    memset(maybe, true, count);
    return filter->bytes ? probe(filter, digests, count, maybe) : BG_OK;
}
