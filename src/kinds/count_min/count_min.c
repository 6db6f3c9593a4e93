/* `count-min`: `probes` rows of 32-bit counters. A key raises one counter in every row, and its
 * count is the least of them. A counter that reaches its maximum stays there. */
#include "kinds/count_min/sizing.h"
#include "kinds/kind.h"

#include <math.h>

static const uint64_t STUCK = UINT32_MAX;

static uint64_t load_counter(const uint8_t *counters, uint64_t index) {
    uint32_t value;
    memcpy(&value, counters + index * BG_SKETCH_CELL_BYTES, sizeof value);
    return value;
}

static void store_counter(uint8_t *counters, uint64_t index, uint64_t value) {
    uint32_t narrow = (uint32_t)value;
    memcpy(counters + index * BG_SKETCH_CELL_BYTES, &narrow, sizeof narrow);
}

static bool is_valid(const bg_filter *filter) {
    return filter->table_count == 1 &&
           bg_sketch_is_valid(&filter->tables->shape, BG_SKETCH_CELL_BYTES);
}

static void describe(const bg_filter *filter, bg_info *info) {
    const bg_shape *shape = &filter->tables->shape;
    info->max_count = STUCK;
    info->width = bg_sketch_width(shape);
    info->depth = (uint32_t)shape->probes;
    info->error = M_E / (double)info->width;
    info->confidence = -expm1(-(double)shape->probes);
}

/* ---- Keys ----
 *
 * A stage goes through one row at a time. Within a row the keys keep their order, so the outcome is
 * the same as key by key. */

typedef struct row {
    uint8_t *counters;
    const uint64_t *hashes; /* low and high by turns, so that a wide filter uses all 128 bits */
    uint64_t width, multiplier;
} row;

/* The hash is already uniform, so one odd multiplier for each row makes their columns unrelated. */
static uint64_t column(row r, size_t key) {
    return bg_reduce(r.hashes[key] * r.multiplier, r.width);
}

static row open_row(const bg_table *table, uint64_t index, bg_hashes keys) {
    uint64_t width = bg_sketch_width(&table->shape);
    row r = {table->data + index * width * BG_SKETCH_CELL_BYTES, index % 2 ? keys.high : keys.low,
             width, bg_mix(index * BG_GOLDEN) | 1};
    if (bg_is_cold(table->shape.size))
        for (size_t i = 0; i < keys.count; i++)
            bg_prefetch(r.counters + column(r, i) * BG_SKETCH_CELL_BYTES);
    return r;
}

static void count(const bg_filter *filter, bg_hashes keys, uint64_t *times) {
    for (size_t i = 0; i < keys.count; i++)
        times[i] = STUCK;
    for (uint64_t index = 0; index < filter->tables->shape.probes; index++) {
        row r = open_row(filter->tables, index, keys);
        for (size_t i = 0; i < keys.count; i++)
            times[i] = bg_min(times[i], load_counter(r.counters, column(r, i)));
    }
}

static void may_contain(const bg_filter *filter, bg_hashes keys, bool *answers) {
    uint64_t times[BG_STAGE];
    count(filter, keys, times);
    for (size_t i = 0; i < keys.count; i++)
        answers[i] = times[i] != 0;
}

static bool verify_reads(const bg_filter *filter, uint64_t low, uint64_t high) {
    bool sound = true;
    for (uint64_t index = 0; sound && index < filter->tables->shape.probes; index++) {
        row r = open_row(filter->tables, index, (bg_hashes){&low, &high, 1});
        sound = bg_verify_bytes(filter, r.counters + column(r, 0) * BG_SKETCH_CELL_BYTES, 1);
    }
    return sound;
}

static uint64_t raise_counter(row r, size_t key, uint64_t step) {
    uint64_t at = column(r, key), value = bg_min(load_counter(r.counters, at) + step, STUCK);
    store_counter(r.counters, at, value);
    return value;
}

static bg_status increase(bg_filter *filter, bg_hashes keys, uint64_t *times) {
    bg_shape *shape = &filter->tables->shape;
    uint64_t steps[BG_STAGE];
    for (size_t i = 0; i < keys.count; i++) {
        shape->total = bg_add_or_stick(shape->total, times[i]);
        steps[i] = bg_min(times[i], STUCK);
        times[i] = STUCK;
    }
    for (uint64_t index = 0; index < shape->probes; index++) {
        row r = open_row(filter->tables, index, keys);
        for (size_t i = 0; i < keys.count; i++)
            times[i] = bg_min(times[i], raise_counter(r, i, steps[i]));
    }
    return BG_OK;
}

static void test_and_add(bg_filter *filter, bg_hashes keys, bool *seen) {
    uint64_t times[BG_STAGE];
    for (size_t i = 0; i < keys.count; i++)
        times[i] = 1;
    increase(filter, keys, times);
    for (size_t i = 0; i < keys.count; i++)
        seen[i] = times[i] > 1;
}

static bg_status add(bg_filter *filter, bg_hashes keys, bool *seen) {
    if (seen) {
        test_and_add(filter, keys, seen);
        return BG_OK;
    }
    bg_shape *shape = &filter->tables->shape;
    shape->total = bg_add_or_stick(shape->total, keys.count);
    for (uint64_t index = 0; index < shape->probes; index++) {
        row r = open_row(filter->tables, index, keys);
        for (size_t i = 0; i < keys.count; i++)
            raise_counter(r, i, 1);
    }
    return BG_OK;
}

/* ---- Whole sketches ---- */

static bg_status unite(bg_filter *filter, const bg_filter *other) {
    bg_table *ours = filter->tables;
    const bg_table *theirs = other->tables;
    for (uint64_t i = 0; i < ours->shape.cells; i++)
        store_counter(ours->data, i,
                      bg_min(load_counter(ours->data, i) + load_counter(theirs->data, i), STUCK));
    ours->shape.total = bg_add_or_stick(ours->shape.total, theirs->shape.total);
    return BG_OK;
}

typedef struct terms {
    const bg_filter *const *sources;
    const int64_t *weights;
    size_t count;
} terms;

/* A stuck counter hides a larger number, so nothing taken from it can be trusted: it stays stuck.
 */
static bool sum_counters(terms t, uint64_t index, uint64_t *sum) {
    __int128_t exact = 0;
    bool stuck = false;
    for (size_t i = 0; i < t.count; i++) {
        uint64_t value = load_counter(t.sources[i]->tables->data, index);
        exact += (__int128_t)value * t.weights[i];
        stuck |= value == STUCK && t.weights[i] > 0;
    }
    *sum = stuck ? STUCK : (uint64_t)exact;
    return exact >= 0 && exact <= STUCK;
}

static bool sum_totals(terms t, uint64_t *sum) {
    __int128_t exact = 0;
    for (size_t i = 0; i < t.count; i++) {
        __int128_t term = (__int128_t)t.sources[i]->tables->shape.total * t.weights[i];
        if (__builtin_add_overflow(exact, term, &exact))
            return false;
    }
    *sum = (uint64_t)exact;
    return exact >= 0 && exact <= UINT64_MAX;
}

static bg_status weighted_sum(bg_filter *filter, const bg_filter *const *sources,
                              const int64_t *weights, size_t count) {
    terms t = {sources, weights, count};
    bg_table *table = filter->tables;
    uint64_t total, sum;
    bool fits = sum_totals(t, &total);
    for (uint64_t i = 0; fits && i < table->shape.cells; i++)
        fits = sum_counters(t, i, &sum);
    if (!fits)
        return bg_fail(BG_INVALID, "the weighted sum would take a counter below 0 or past %u",
                       UINT32_MAX);
    for (uint64_t i = 0; i < table->shape.cells; i++) {
        sum_counters(t, i, &sum);
        store_counter(table->data, i, sum);
    }
    table->shape.total = total;
    return BG_OK;
}

const bg_kind bg_count_min_kind = {
    .name = "count-min",
    .takes = BG_TAKES_SKETCH,
    .default_capacity = 1,
    .abilities = BG_CAN_ADD | BG_CAN_COUNT | BG_CAN_UNION,
    .adds_counts = true,
    .sums = true,
    .plan = bg_sketch_plan,
    .is_valid = is_valid,
    .rate_at = bg_sketch_rate_at,
    .measure = bg_sketch_measure,
    .describe = describe,
    .add = add,
    .may_contain = may_contain,
    .count = count,
    .increase = increase,
    .unite = unite,
    .weighted_sum = weighted_sum,
    .verify_reads = verify_reads,
};
