/* The accuracy model of a table of blocks, and the sizes that follow from it. */
#include "kinds/bitwise.h"
#include "kinds/blocks.h"
#include "kinds/model.h"

#include <math.h>

bg_shape bg_blocks_shape(uint64_t size, unsigned lanes, unsigned slices) {
    return (bg_shape){.size = size,
                      .cells = size / 8 / lanes,
                      .cell_bits = UINT64_C(64) * lanes,
                      .probes = (uint64_t)lanes * slices};
}

bool bg_blocks_is_valid(const bg_shape *shape) {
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
static double slice_rate(double blocks, unsigned lanes, double keys) {
    const double lane_miss = 63.0 / 64;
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

double bg_blocks_rate_at(const bg_filter *filter, const bg_shape *shape, double keys) {
    bg_blocks blocks = bg_blocks_of(&(bg_table){.shape = *shape});
    double rate = slice_rate((double)shape->cells / blocks.slices, blocks.lanes, round(keys));
    return fmin(1, pow(rate, blocks.slices) + bg_collision_rate(filter, keys));
}

bg_stats bg_blocks_measure(const bg_filter *filter, const bg_table *table) {
    bg_stats stats = bg_measure_bits(filter, table, table->shape.size * 8);
    stats.current_fp_rate =
        stats.fill == 1 ? 1 : bg_blocks_rate_at(filter, &table->shape, stats.estimated_keys);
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
    bg_shape shape = shape_for(t, lines);
    return bg_blocks_rate_at(t->filter, &shape, (double)t->capacity) <= t->rate;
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
bg_status bg_blocks_plan(const bg_filter *filter, uint64_t capacity, double rate, bg_shape *shape) {
    *shape = (bg_shape){0};
    unsigned most_slices = (unsigned)fmin(BG_MAX_SLICES, -log2(rate) / 8 + 1);
    for (unsigned slices = 1; slices <= most_slices; slices++)
        keep_if_smaller((trial){filter, capacity, rate, 8, slices}, shape);
    for (unsigned lanes = 4; lanes >= 2; lanes /= 2)
        keep_if_smaller((trial){filter, capacity, rate, lanes, 1}, shape);
    return shape->size ? BG_OK : bg_fail_too_large();
}
