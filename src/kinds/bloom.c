/* `bloom`, the default: one table of blocks. */
#include "kinds/bitwise.h"
#include "kinds/blocks.h"

static bg_status plan(bg_filter *filter, const bg_options *options) {
    (void)options;
    bg_shape shape;
    BG_TRY(bg_blocks_plan(filter, filter->capacity, bg_key_rate(filter), &shape));
    return bg_plan_table(filter, shape);
}

static bool is_valid(const bg_filter *filter) {
    return filter->table_count == 1 && bg_blocks_is_valid(&filter->tables[0].shape);
}

static double rate_at(const bg_filter *filter, double keys) {
    return bg_blocks_rate_at(filter, &filter->tables[0].shape, keys);
}

static bg_stats measure(const bg_filter *filter) {
    return bg_blocks_measure(filter, filter->tables);
}

static bg_status add(bg_filter *filter, bg_hashes keys, bool *seen) {
    bg_blocks_add(filter, filter->tables, keys, seen);
    return BG_OK;
}

static void may_contain(const bg_filter *filter, bg_hashes keys, bool *answers) {
    bg_blocks_may_contain(filter, filter->tables, keys, answers);
}

const bg_kind bg_bloom_kind = {
    .name = "bloom",
    .guards_itself = true,
    .plan = plan,
    .is_valid = is_valid,
    .rate_at = rate_at,
    .measure = measure,
    .add = add,
    .may_contain = may_contain,
    .unite = bg_unite_bits,
    .intersect = bg_intersect_bits,
    .blocks = bg_blocks_of,
};
