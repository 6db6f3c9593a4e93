/* `counting`: `probes` equal slices of cache lines. A line is eight 64-bit lanes of sixteen 4-bit
 * counters. In each slice a key picks one line, and one counter in each of its lanes. A counter
 * that reaches 15 has lost count, so it stays there. */
#include "kinds/counters.h"
#include "kinds/model.h"

#include <math.h>

enum { LANES = 8, COUNTER_BITS = 4, LANE_COUNTERS = 16, LINE_COUNTERS = 128, STUCK = 15 };
enum { MAX_SLICES = 16 };

static const uint64_t LOW_BITS = UINT64_C(0x1111111111111111); /* of each counter in a lane */

static uint64_t slice_lines(const bg_shape *shape) {
    return shape->size / BG_LINE_BYTES / shape->probes;
}

static bg_shape shape_of(uint64_t lines, uint64_t slices, uint64_t capacity) {
    return (bg_shape){.size = lines * slices * BG_LINE_BYTES,
                      .cells = lines * slices * LINE_COUNTERS,
                      .cell_bits = COUNTER_BITS,
                      .probes = slices,
                      .capacity = capacity};
}

/* ---- The model ---- */

/* The chance that all eight of an absent key's counters are in use, by inclusion and exclusion over
 * how many are not. This allows for the uneven load of lines. */
static double slice_rate(double lines, double keys) {
    double rate = 0, signed_ways = 1, misses_all = 1;
    for (int empty = 1; empty <= LANES; empty++) {
        signed_ways *= -(double)(LANES + 1 - empty) / empty;
        misses_all *= 1 - 1.0 / LANE_COUNTERS;
        rate += signed_ways * expm1(keys * log1p((misses_all - 1) / lines));
    }
    return fmax(rate, 0);
}

static double shape_rate(const bg_filter *filter, const bg_shape *shape, double keys) {
    double rate = pow(slice_rate((double)slice_lines(shape), keys), (double)shape->probes);
    return fmin(rate + bg_collision_rate(filter, keys), 1);
}

static double rate_at(const bg_filter *filter, double keys) {
    return shape_rate(filter, &filter->tables->shape, keys);
}

typedef struct trial {
    const bg_filter *filter;
    uint64_t slices;
} trial;

static bool meets_rate(void *context, uint64_t lines) {
    const trial *t = context;
    bg_shape shape = shape_of(lines, t->slices, t->filter->capacity);
    return shape_rate(t->filter, &shape, (double)shape.capacity) <= bg_key_rate(t->filter);
}

/* The smallest table, which has one slice down to a rate of 0.4%. */
static bg_status plan(bg_filter *filter, const bg_options *options) {
    (void)options;
    bg_shape best = {.size = BG_MAX_BYTES};
    for (trial t = {filter, 1}; t.slices <= MAX_SLICES; t.slices++) {
        uint64_t most = (best.size / BG_LINE_BYTES - 1) / t.slices;
        if (most == 0 || !meets_rate(&t, most))
            continue;
        uint64_t lines = bg_least(meets_rate, &t, bg_min(filter->capacity / 10 + 1, most), most);
        best = shape_of(lines, t.slices, filter->capacity);
    }
    return best.probes ? bg_plan_table(filter, best) : bg_fail_too_large();
}

static bool is_valid(const bg_filter *filter) {
    if (filter->table_count != 1)
        return false;
    const bg_shape *shape = &filter->tables->shape;
    return shape->probes >= 1 && shape->probes <= MAX_SLICES && shape->size > 0 &&
           shape->size % (shape->probes * BG_LINE_BYTES) == 0 &&
           shape->cells == shape->size / BG_LINE_BYTES * LINE_COUNTERS &&
           shape->cell_bits == COUNTER_BITS;
}

static unsigned counters_in_use(uint64_t lane) {
    lane |= lane >> 2;
    return (unsigned)__builtin_popcountll((lane | lane >> 1) & LOW_BITS);
}

static bg_stats measure(const bg_filter *filter) {
    const bg_shape *shape = &filter->tables->shape;
    const uint8_t *lane = filter->tables->data;
    uint64_t lines = slice_lines(shape), used = 0;
    double rate = 1;
    for (uint64_t slice = 0; slice < shape->probes; slice++) {
        double hits = 0;
        for (uint64_t line = 0; line < lines; line++) {
            uint64_t ways = 1;
            for (int i = 0; i < LANES; i++, lane += sizeof(uint64_t)) {
                unsigned in_use = counters_in_use(bg_load64(lane));
                used += in_use;
                ways *= in_use;
            }
            hits += (double)ways;
        }
        rate *= hits / (double)lines / pow(LANE_COUNTERS, LANES);
    }

    /* Each lane of each slice takes one throw a key. */
    double fill = (double)used / (double)shape->cells, cells = (double)lines * LANE_COUNTERS;
    double keys = bg_throws_for(cells, fill * cells);
    return (bg_stats){
        .fill = fill,
        .estimated_keys = fmin(keys, (double)shape->total),
        .current_fp_rate = fmin(rate + bg_collision_rate(filter, keys), 1),
        .over_capacity = bg_exceeds_throws(cells, fill * cells, (double)shape->capacity),
    };
}

static void describe(const bg_filter *filter, bg_info *info) {
    info->max_count = STUCK;
    info->hashes = (uint32_t)filter->tables->shape.probes * LANES;
}

/* ---- Keys ---- */

/* A key's place in one slice: its line, and four bits for each lane that pick a counter. */
typedef struct spots {
    uint8_t *line[BG_STAGE];
    uint32_t picks[BG_STAGE];
} spots;

static void locate(const bg_table *table, uint64_t slice, bg_hashes keys, spots *at) {
    uint64_t lines = slice_lines(&table->shape);
    uint8_t *start = table->data + slice * lines * BG_LINE_BYTES;
    for (size_t i = 0; i < keys.count; i++) {
        uint64_t draw = bg_draw(keys.low[i], keys.high[i], slice);
        at->line[i] = start + bg_reduce(draw, lines) * BG_LINE_BYTES;
        at->picks[i] = (uint32_t)draw;
        __builtin_prefetch(at->line[i]);
    }
}

static unsigned shift_in(uint32_t picks, size_t lane) {
    return (picks >> lane * COUNTER_BITS & (LANE_COUNTERS - 1)) * COUNTER_BITS;
}

static uint64_t least_counter(const uint8_t *line, uint32_t picks) {
    uint64_t least = STUCK;
    for (size_t i = 0; i < LANES; i++)
        least = bg_min(least, bg_load64(line + i * 8) >> shift_in(picks, i) & STUCK);
    return least;
}

/* `step` is 1, or -1 as it wraps. */
static void step_counters(uint8_t *line, uint32_t picks, uint64_t step) {
    for (size_t i = 0; i < LANES; i++) {
        uint64_t lane = bg_load64(line + i * 8);
        unsigned shift = shift_in(picks, i);
        bg_store64(line + i * 8, lane + (((lane >> shift & STUCK) != STUCK) * step << shift));
    }
}

static void count(const bg_filter *filter, bg_hashes keys, uint64_t *times) {
    spots at;
    for (size_t i = 0; i < keys.count; i++)
        times[i] = STUCK;
    for (uint64_t slice = 0; slice < filter->tables->shape.probes; slice++) {
        locate(filter->tables, slice, keys, &at);
        for (size_t i = 0; i < keys.count; i++)
            times[i] = bg_min(times[i], least_counter(at.line[i], at.picks[i]));
    }
}

static void may_contain(const bg_filter *filter, bg_hashes keys, bool *answers) {
    uint64_t times[BG_STAGE];
    count(filter, keys, times);
    for (size_t i = 0; i < keys.count; i++)
        answers[i] = times[i] != 0;
}

static bg_status add(bg_filter *filter, bg_hashes keys, bool *seen) {
    spots at;
    if (seen)
        memset(seen, true, keys.count);
    for (uint64_t slice = 0; slice < filter->tables->shape.probes; slice++) {
        locate(filter->tables, slice, keys, &at);
        for (size_t i = 0; i < keys.count; i++) {
            if (seen)
                seen[i] &= least_counter(at.line[i], at.picks[i]) != 0;
            step_counters(at.line[i], at.picks[i], 1);
        }
    }
    filter->tables->shape.total = bg_add_or_stick(filter->tables->shape.total, keys.count);
    return BG_OK;
}

/* Key by key, so that a refused key leaves every slice alone. */
static bg_status remove_keys(bg_filter *filter, bg_hashes keys) {
    bg_shape *shape = &filter->tables->shape;
    for (size_t i = 0; i < keys.count; i++) {
        bg_hashes key = {keys.low + i, keys.high + i, 1};
        bool present;
        may_contain(filter, key, &present);
        if (!present || shape->total == 0)
            return bg_fail_at(bg_fail(BG_ABSENT, "a key to remove is not in the filter"), i);
        for (uint64_t slice = 0; slice < shape->probes; slice++) {
            spots at;
            locate(filter->tables, slice, key, &at);
            step_counters(at.line[0], at.picks[0], UINT64_MAX);
        }
        shape->total--;
    }
    return BG_OK;
}

/* Adds sixteen pairs of counters at once. The top bits are added apart, so that no carry spills. */
static uint64_t add_lanes(uint64_t a, uint64_t b) {
    uint64_t tops = LOW_BITS << 3, low_sum = (a & ~tops) + (b & ~tops);
    uint64_t overflows = ((a & b) | ((a | b) & low_sum)) & tops;
    return low_sum | ((a | b) & tops) | (overflows >> 3) * STUCK;
}

static bg_status unite(bg_filter *filter, const bg_filter *other) {
    bg_table *ours = filter->tables;
    const bg_table *theirs = other->tables;
    for (size_t i = 0; i < ours->shape.size; i += sizeof(uint64_t))
        bg_store64(ours->data + i, add_lanes(bg_load64(ours->data + i), bg_load64(theirs->data + i)));
    ours->shape.total = bg_add_or_stick(ours->shape.total, theirs->shape.total);
    return BG_OK;
}

const bg_kind bg_counting_kind = {
    .name = "counting",
    .keeps_repeats = true,
    .plan = plan,
    .is_valid = is_valid,
    .rate_at = rate_at,
    .measure = measure,
    .describe = describe,
    .add = add,
    .may_contain = may_contain,
    .remove = remove_keys,
    .count = count,
    .unite = unite,
};
