/* A `bloom` table in a storage engine's own bytes, worked through a handle on the stack. */
#include "api/sizing.h"
#include "keys/key_type.h"
#include "kinds/blocks.h"

/* The shape byte: bits 0-3 are the slices, bits 4-5 log2 of the lanes, and bit 7 a wide hash. */
enum { SLICE_MASK = 15, LANE_SHIFT = 4, WIDE = 128, UNUSED = 64 };

static void *refuse(void *context, size_t size) {
    (void)context, (void)size;
    return NULL;
}

static bg_status wrap(const bg_raw *layout, void *bytes, bg_filter *filter, bg_table *table) {
    unsigned lanes = 1U << (layout->shape >> LANE_SHIFT & 3);
    *table =
        (bg_table){bg_blocks_shape(layout->size, lanes, layout->shape & SLICE_MASK), bytes, NULL};
    if (layout->shape & UNUSED || !bg_blocks_is_valid(&table->shape))
        return bg_fail(BG_INVALID, "the size and shape are not those of a raw filter");
    *filter = (bg_filter){
        .kind = bg_kind_at(0),
        .key_type = &bg_bytes_keys,
        .seed = layout->seed,
        .wide = layout->shape & WIDE,
        .tables = table,
        .table_count = 1,
        .runtime = {.kernel = bg_fastest_kernel(), .threads = 1, .allocator.allocate = refuse}};
    return BG_OK;
}

bg_status bg_raw_plan(uint64_t capacity, double fp_rate, bg_raw *layout) {
    bg_options options = {.capacity = bg_max(1, capacity), .fp_rate = fp_rate};
    bg_filter filter = {.key_type = &bg_bytes_keys};
    BG_TRY(bg_check_sizes(bg_kind_at(0), &options));
    bg_set_rate(&filter, bg_wanted_rate(&filter, &options));

    bg_table table = {0};
    BG_TRY(bg_blocks_plan(&filter, options.capacity, filter.fp_rate, &table.shape));
    bg_blocks blocks = bg_blocks_of(&table);
    unsigned shape = blocks.slices | bg_trailing_zeros(blocks.lanes) << LANE_SHIFT;
    *layout = (bg_raw){table.shape.size, (uint8_t)(shape | (filter.wide ? WIDE : 0)), 0};
    return BG_OK;
}

bg_status bg_raw_add_many(const bg_raw *layout, void *bytes, const bg_key *keys, size_t count) {
    bg_filter filter;
    bg_table table;
    BG_TRY(wrap(layout, bytes, &filter, &table));
    return bg_add_many(&filter, keys, count);
}

bool bg_raw_may_contain(const bg_raw *layout, const void *bytes, const void *key, size_t size) {
    bg_filter filter;
    bg_table table;
    return wrap(layout, (void *)bytes, &filter, &table) != BG_OK ||
           bg_may_contain(&filter, key, size);
}
