/* Adding to and looking up in a table of blocks, slice by slice. */
#include "kinds/blocks.h"

#include "kernels/pattern.h"
#include "kinds/flat.h"

bg_blocks bg_blocks_of(const bg_table *table) {
    unsigned lanes = (unsigned)(table->shape.cell_bits / 64);
    unsigned slices = (unsigned)table->shape.probes >> __builtin_ctz(lanes);
    uint64_t lines = table->shape.size / BG_LINE_BYTES;
    return (bg_blocks){table->data, slices == 1 ? lines : lines / slices, lanes, slices};
}

bg_slice bg_slice_of(bg_blocks blocks, unsigned index) {
    uint64_t size = blocks.lines * BG_LINE_BYTES;
    return (bg_slice){blocks.data + index * size, blocks.lines, blocks.lanes,
                      bg_is_cold(size * blocks.slices)};
}

/* The same bits one at a time, for when other threads are adding: no CPU changes a whole line
 * atomically. */
static void locate(const bg_filter *filter, const bg_shape *shape, unsigned probe, uint64_t *low,
                   uint64_t *high, size_t count, uint64_t *bits) {
    bg_blocks blocks = bg_blocks_of(&(bg_table){.shape = *shape});
    unsigned slice = probe / blocks.lanes;
    const uint64_t *values = bg_draw_many(filter, (bg_hashes){low, high, count}, slice, bits);
    for (size_t i = 0; i < count; i++) {
        uint64_t line = slice * blocks.lines + bg_reduce(values[i], blocks.lines);
        uint64_t pattern = bg_pattern(values[i], blocks.lanes);
        uint64_t lane =
            (uint64_t)__builtin_ctzll(~pattern & BG_EACH_BYTE(64)) / 8 + probe % blocks.lanes;
        bits[i] = line * BG_LINE_BITS + lane * 64 + (pattern >> lane * 8 & 63);
    }
}

void bg_blocks_add(const bg_filter *filter, const bg_table *table, bg_hashes keys, bool *seen) {
    if (bg_is_shared(filter)) {
        bg_flat_add(filter, table, locate, keys, seen);
        return;
    }
    const bg_kernel *kernel = filter->runtime.kernel;
    bg_blocks blocks = bg_blocks_of(table);
    uint64_t scratch[BG_STAGE];
    bool found[BG_STAGE];
    for (unsigned index = 0; index < blocks.slices; index++) {
        bg_slice slice = bg_slice_of(blocks, index);
        const uint64_t *values = bg_draw_many(filter, keys, index, scratch);
        if (!seen) {
            kernel->add_values(&slice, values, keys.count);
            continue;
        }
        kernel->test_and_add_values(&slice, values, keys.count, index ? found : seen);
        for (size_t i = 0; index && i < keys.count; i++)
            seen[i] &= found[i];
    }
}

void bg_blocks_may_contain(const bg_filter *filter, const bg_table *table, bg_hashes keys,
                           bool *answers) {
    if (bg_is_shared(filter)) {
        bg_flat_may_contain(filter, table, locate, keys, answers);
        return;
    }
    const bg_kernel *kernel = filter->runtime.kernel;
    bg_blocks blocks = bg_blocks_of(table);
    bg_slice slice = bg_slice_of(blocks, 0);
    kernel->test_values(&slice, keys.low, keys.count, answers);

    /* Most absent keys stop at the first slice, so the others see only the keys that are left. */
    for (unsigned index = 1; index < blocks.slices; index++) {
        uint16_t owners[BG_STAGE];
        uint64_t values[BG_STAGE];
        bool found[BG_STAGE];
        size_t left = 0;
        for (size_t i = 0; i < keys.count; i++) {
            owners[left] = (uint16_t)i;
            values[left] = keys.high[i];
            left += answers[i];
        }
        if (!left)
            return;
        slice = bg_slice_of(blocks, index);
        bg_draw_many(filter, (bg_hashes){values, values, left}, index, values);
        kernel->test_values(&slice, values, left, found);
        for (size_t i = 0; i < left; i++)
            answers[owners[i]] = found[i];
    }
}
