/* The accuracy model of a table of blocks, and the sizes that follow from it. */
#include "kinds/model.h"
#include "kinds/bitwise.h"
#include "kinds/blocks/blocks.h"

#include <math.h>

bg_shape bg_blocks_shape(uint64_t size, unsigned lanes, unsigned slices) {
    uint64_t cell_bytes = lanes == BG_SPLIT ? BG_SPLIT_BYTES : 8 * lanes;
    return (bg_shape){.size = size,
                      .cells = size / cell_bytes,
                      .cell_bits = 8 * cell_bytes,
                      .probes = lanes == BG_SPLIT ? 8 : (uint64_t)lanes * slices};
}

bool bg_lines_are_valid(const bg_shape *shape) {
    uint64_t lanes = shape->cell_bits / 64;
    if (shape->cell_bits != 128 && shape->cell_bits != 256 && shape->cell_bits != 512)
        return false;
    uint64_t slices = shape->probes / lanes;
    return slices >= 1 && slices <= BG_MAX_SLICES && shape->probes % lanes == 0 &&
           shape->size > 0 && shape->size % (slices * BG_LINE_BYTES) == 0 &&
           shape->cells == shape->size / 8 / lanes;
}

/* The chance that a block passes an absent key, if each lane has this share of its bits unset. */
static double block_rate(double unset, unsigned lanes) {
    double rate = 1 - unset;
    for (; lanes > 1; lanes /= 2)
        rate *= rate;
    return rate;
}

/* The mean of block_rate over a block's load, which is binomial. */
static double slice_rate(double blocks, unsigned lanes, double lane_bits, double keys) {
    const double lane_miss = (lane_bits - 1) / lane_bits;
    double mean = keys / blocks;
    if (blocks == 1 || mean > 500) /* one load, or so many that the rate is past 99% */
        return block_rate(pow(lane_miss, mean), lanes);

    double chance = exp(keys * log1p(-1 / blocks)), unset = 1, rate = 0;
    unsigned last = (unsigned)fmin(keys, mean + 9 * sqrt(mean) + 16);
    for (unsigned load = 1; load <= last; load++) {
        chance *= (keys - load + 1) / (load * (blocks - 1));
        unset *= lane_miss;
        rate += chance * block_rate(unset, lanes);
    }
    return rate;
}

/* A split block's pattern has only 32 bits, so two keys in a block may share a whole pattern. */
double bg_blocks_rate_at(const bg_filter *filter, bg_blocks blocks, double keys) {
    double count = (double)blocks.count;
    double rate = blocks.lanes == BG_SPLIT
                      ? slice_rate(count, 8, 32, round(keys)) + keys / count * 0x1p-32
                      : slice_rate(count * 8 / blocks.lanes, blocks.lanes, 64, round(keys));
    return fmin(1, pow(rate, blocks.slices) + bg_collision_rate(filter, keys));
}

bg_stats bg_blocks_measure(const bg_filter *filter, const bg_table *table, bg_blocks blocks) {
    bg_stats stats = bg_measure_bits(filter, table, table->shape.size * 8);
    stats.current_fp_rate =
        stats.fill == 1 ? 1 : bg_blocks_rate_at(filter, blocks, stats.estimated_keys);
    return stats;
}

typedef struct trial {
    const bg_filter *filter;
    uint64_t capacity;
    double rate;
    unsigned lanes, slices;
} trial;

static bg_shape shape_for(const trial *t, uint64_t lines) {
    bg_shape shape = bg_blocks_shape(lines * t->slices * BG_LINE_BYTES, t->lanes, t->slices);
    shape.capacity = t->capacity;
    return shape;
}

static bool lines_suffice(void *context, uint64_t lines) {
    const trial *t = context;
    bg_blocks blocks = {NULL, lines * BG_LINE_BYTES / bg_block_bytes(t->lanes), t->lanes,
                        t->slices};
    return bg_blocks_rate_at(t->filter, blocks, (double)t->capacity) <= t->rate;
}

static void keep_if_smaller(trial t, bg_shape *best) {
    uint64_t row = (uint64_t)t.slices * BG_LINE_BYTES;
    /* A near tie goes to the earlier, faster shape, which keeps a rate of 0.1% on one line. */
    uint64_t limit = (best->size ? best->size - 1 - best->size / 300 : BG_MAX_BYTES) / row;
    if (!limit || !lines_suffice(&t, limit))
        return;
    double textbook_bytes = (double)t.capacity * -log2(t.rate) / M_LN2 / 8;
    *best = shape_for(&t, bg_least(lines_suffice, &t, (uint64_t)textbook_bytes / row, limit));
}

/* Each slice costs a cache line a key, so further slices come only with all eight lanes in use. */
bg_status bg_lines_plan(const bg_filter *filter, uint64_t capacity, double rate, bg_shape *shape) {
    *shape = (bg_shape){0};
    unsigned most_slices = (unsigned)fmin(BG_MAX_SLICES, -log2(rate) / 8 + 1);
    for (unsigned slices = 1; slices <= most_slices; slices++)
        keep_if_smaller((trial){filter, capacity, rate, 8, slices}, shape);
    for (unsigned lanes = 4; lanes >= 2; lanes /= 2)
        keep_if_smaller((trial){filter, capacity, rate, lanes, 1}, shape);
    return shape->size ? BG_OK : bg_fail_too_large();
}

/* Past 2^32 blocks, the bits that pick a block would overlap those of its pattern. */
bg_status bg_split_plan(const bg_filter *filter, uint64_t capacity, double rate, bg_shape *shape) {
    *shape = (bg_shape){0};
    keep_if_smaller((trial){filter, capacity, rate, BG_SPLIT, 1}, shape);
    if (shape->size && shape->cells <= UINT32_MAX)
        return BG_OK;
    return bg_fail(BG_INVALID, "a split-block filter would pass its limit of 128 GiB; use bloom");
}
