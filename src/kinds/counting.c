/* `counting`: equal slices of cache lines. In each slice a key picks one line, and eight 4-bit
 * counters in it. A counter that reaches 15 has lost count, so it stays there. */
#include "kernels/counting/counting.h"
#include "kinds/blocks/blocks.h"
#include "kinds/model.h"

#include <math.h>

enum { LANE_COUNTERS = 16, LINE_COUNTERS = 128, MAX_SLICES = 16 };

static uint64_t slices_of(const bg_shape *shape) { return shape->probes / BG_COUNTER_LANES; }

static uint64_t slice_lines(const bg_shape *shape) {
    uint64_t lines = shape->size / BG_LINE_BYTES; /* a division is slow, and mostly by 1 */
    return slices_of(shape) == 1 ? lines : lines / slices_of(shape);
}

static bg_shape shape_of(uint64_t lines, uint64_t slices, uint64_t capacity) {
    return (bg_shape){.size = lines * slices * BG_LINE_BYTES,
                      .cells = lines * slices * LINE_COUNTERS,
                      .cell_bits = BG_COUNTER_BITS,
                      .probes = slices * BG_COUNTER_LANES,
                      .capacity = capacity};
}

/* ---- The model ---- */

/* The chance that all eight of an absent key's counters are in use, by inclusion and exclusion over
 * how many are not. This allows for the uneven load of lines. */
static double slice_rate(double lines, double keys) {
    double rate = 0, signed_ways = 1, misses_all = 1;
    for (int empty = 1; empty <= BG_COUNTER_LANES; empty++) {
        signed_ways *= -(double)(BG_COUNTER_LANES + 1 - empty) / empty;
        misses_all *= 1 - 1.0 / LANE_COUNTERS;
        rate += signed_ways * expm1(keys * log1p((misses_all - 1) / lines));
    }
    return fmax(rate, 0);
}

static double shape_rate(const bg_filter *filter, const bg_shape *shape, double keys) {
    double rate = pow(slice_rate((double)slice_lines(shape), keys), (double)slices_of(shape));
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
    uint64_t slices = slices_of(shape);
    if (slices == 0 || slices > MAX_SLICES)
        return false;
    bg_shape right = shape_of(slice_lines(shape), slices, shape->capacity);
    return shape->size > 0 && shape->size == right.size && shape->cells == right.cells &&
           shape->cell_bits == right.cell_bits && shape->probes == right.probes;
}

static bg_stats measure(const bg_filter *filter) {
    const bg_shape *shape = &filter->tables->shape;
    const uint8_t *lane = filter->tables->data;
    uint64_t lines = slice_lines(shape), used = 0;
    double rate = 1;
    for (uint64_t slice = 0; slice < slices_of(shape); slice++) {
        double hits = 0;
        for (uint64_t line = 0; line < lines; line++) {
            uint64_t ways = 1;
            for (int i = 0; i < BG_COUNTER_LANES; i++, lane += sizeof(uint64_t)) {
                unsigned in_lane = bg_popcount(bg_counters_in_use(bg_load64(lane)));
                used += in_lane;
                ways *= in_lane;
            }
            hits += (double)ways;
        }
        rate *= hits / (double)lines / pow(LANE_COUNTERS, BG_COUNTER_LANES);
    }

    /* Each lane of each slice takes one throw a key. */
    double fill = (double)used / (double)shape->cells, cells = (double)lines * LANE_COUNTERS;
    double keys = bg_estimate_throws(cells, fill * cells);
    return (bg_stats){
        .fill = fill,
        .estimated_keys = keys > (double)shape->total ? (double)shape->total : keys,
        .current_fp_rate = fmin(rate + bg_collision_rate(filter, keys), 1),
        .over_capacity = bg_exceeds_throws(cells, fill * cells, (double)shape->capacity),
    };
}

static void describe(const bg_filter *filter, bg_info *info) {
    (void)filter;
    info->max_count = BG_STUCK_COUNTER;
}

/* ---- Keys ---- */

static const bg_counting_loops *loops(const bg_filter *filter) {
    return filter->runtime.kernel->counting;
}

static bg_blocks lines_of(const bg_table *table) {
    const bg_shape *shape = &table->shape;
    return (bg_blocks){table->data, slice_lines(shape), BG_COUNTER_LANES,
                       (unsigned)slices_of(shape)};
}

/* Runs a loop over one slice, which meanwhile prefetches for the next stage. */
static size_t visit_slice(const bg_filter *filter, bg_counter_loop *loop, uint64_t slice,
                          bg_hashes keys, uint32_t *counters) {
    const bg_table *table = filter->tables;
    uint64_t drawn[BG_STAGE], drawn_next[BG_STAGE];
    bg_visit visit = {bg_slice(lines_of(table), (unsigned)slice),
                      bg_draw_many(filter, keys, slice, drawn), keys.count};
    if (bg_is_cold(table->shape.size)) {
        for (size_t i = 0; !keys.was_next && i < keys.count; i++)
            bg_prefetch(bg_block_of(visit.slice, visit.values[i]));
        if (keys.next) {
            visit.upcoming = bg_draw_many(filter, *keys.next, slice, drawn_next);
            visit.upcoming_count = keys.next->count;
        }
    }
    return loop(&visit, counters);
}

/* Turns to false the answers for keys that have a counter at zero. */
static void rule_out(const uint32_t *counters, size_t count, bool *answers) {
    for (size_t i = 0; i < count; i++)
        answers[i] &= bg_all_in_use(counters[i]);
}

static void may_contain(const bg_filter *filter, bg_hashes keys, bool *answers) {
    uint32_t counters[BG_STAGE];
    memset(answers, true, keys.count);
    for (uint64_t slice = 0; slice < slices_of(&filter->tables->shape); slice++) {
        visit_slice(filter, loops(filter)->read, slice, keys, counters);
        rule_out(counters, keys.count, answers);
    }
}

static bg_digest_lookup *single_lookup(const bg_filter *filter) {
    return slices_of(&filter->tables->shape) == 1 ? loops(filter)->look_up_one : NULL;
}

static bool verify_reads(const bg_filter *filter, uint64_t low, uint64_t high) {
    return bg_verify_blocks(filter, lines_of(filter->tables), low, high);
}

static void count(const bg_filter *filter, bg_hashes keys, uint64_t *times) {
    uint32_t counters[BG_STAGE];
    for (size_t i = 0; i < keys.count; i++)
        times[i] = BG_STUCK_COUNTER;
    for (uint64_t slice = 0; slice < slices_of(&filter->tables->shape); slice++) {
        visit_slice(filter, loops(filter)->read, slice, keys, counters);
        for (size_t i = 0; i < keys.count; i++)
            for (unsigned lane = 0; lane < BG_COUNTER_LANES; lane++)
                times[i] =
                    bg_min(times[i], counters[i] >> lane * BG_COUNTER_BITS & BG_STUCK_COUNTER);
    }
}

static bg_status add(bg_filter *filter, bg_hashes keys, bool *seen) {
    bg_shape *shape = &filter->tables->shape;
    uint32_t counters[BG_STAGE];
    if (seen)
        memset(seen, true, keys.count);
    for (uint64_t slice = 0; slice < slices_of(shape); slice++) {
        visit_slice(filter, loops(filter)->raise, slice, keys, seen ? counters : NULL);
        if (seen)
            rule_out(counters, keys.count, seen);
    }
    shape->total = bg_add_or_stick(shape->total, keys.count);
    return BG_OK;
}

/* One remove can make the next key absent, so each slice stops at the first key that it lacks. The
 * slices before it then take back the keys from there on. */
static bg_status remove_keys(bg_filter *filter, bg_hashes keys) {
    bg_shape *shape = &filter->tables->shape;
    size_t wanted = keys.count;
    keys.count = bg_min(keys.count, shape->total);
    for (uint64_t slice = 0; slice < slices_of(shape); slice++) {
        size_t done = visit_slice(filter, loops(filter)->lower, slice, keys, NULL);
        bg_hashes undone = {keys.low + done, keys.high + done, keys.count - done};
        for (uint64_t earlier = 0; undone.count && earlier < slice; earlier++)
            visit_slice(filter, loops(filter)->raise, earlier, undone, NULL);
        keys.count = done;
    }
    shape->total -= keys.count;
    if (keys.count < wanted)
        return bg_fail_at(bg_fail(BG_ABSENT, "a key to remove is not in the filter"), keys.count);
    return BG_OK;
}

/* Adds sixteen pairs of counters at once. The top bits are added apart, so that no carry spills. */
static uint64_t add_lanes(uint64_t a, uint64_t b) {
    uint64_t tops = BG_COUNTER_LOW_BITS << 3, low_sum = (a & ~tops) + (b & ~tops);
    uint64_t overflows = ((a & b) | ((a | b) & low_sum)) & tops;
    return low_sum | ((a | b) & tops) | (overflows >> 3) * BG_STUCK_COUNTER;
}

static bg_status unite(bg_filter *filter, const bg_filter *other) {
    bg_table *ours = filter->tables;
    const bg_table *theirs = other->tables;
    for (size_t i = 0; i < ours->shape.size; i += sizeof(uint64_t))
        bg_store64(ours->data + i,
                   add_lanes(bg_load64(ours->data + i), bg_load64(theirs->data + i)));
    ours->shape.total = bg_add_or_stick(ours->shape.total, theirs->shape.total);
    return BG_OK;
}

const bg_kind bg_counting_kind = {
    .name = "counting",
    .abilities = BG_CAN_ADD | BG_CAN_REMOVE | BG_CAN_COUNT | BG_CAN_UNION,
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
    .single_lookup = single_lookup,
    .verify_reads = verify_reads,
};
