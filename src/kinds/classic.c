/* `classic` and `partitioned`: the textbook's m bits and k independent hashes. In `partitioned`
 * each hash has m / k of the bits to itself. */
#include "kinds/bitwise.h"
#include "kinds/flat.h"
#include "kinds/model.h"

#include <math.h>

extern const bg_kind bg_partitioned_kind;

static bool is_partitioned(const bg_filter *filter) { return filter->kind == &bg_partitioned_kind; }

static void locate(const bg_filter *filter, const bg_shape *shape, unsigned probe, uint64_t *low,
                   uint64_t *high, size_t count, uint64_t *bits) {
    uint64_t range = is_partitioned(filter) ? shape->cells / shape->probes : shape->cells;
    uint64_t first = is_partitioned(filter) ? probe * range : 0;
    const uint64_t *values = bg_draw_many(filter, (bg_hashes){low, high, count}, probe, bits);
    filter->runtime.kernel->reduce_many(values, first, range, count, bits);
}

static double shape_rate(const bg_filter *filter, const bg_shape *shape, double keys) {
    double probes = (double)shape->probes;
    double rate = is_partitioned(filter)
                      ? pow(bg_hit_chance((double)shape->cells / probes, keys), probes)
                      : bg_flat_rate_at(shape, keys);
    return fmin(1, rate + bg_collision_rate(filter, keys));
}

static bg_shape shape_of(const bg_filter *filter, uint64_t bits, uint64_t probes) {
    return (bg_shape){.size = bg_divide_up(bits, BG_LINE_BITS) * BG_LINE_BYTES,
                      .cells = is_partitioned(filter) ? bits - bits % probes : bits,
                      .cell_bits = 1,
                      .probes = probes,
                      .capacity = filter->capacity};
}

typedef struct trial {
    const bg_filter *filter;
    uint64_t probes;
} trial;

static bool lines_suffice(void *context, uint64_t lines) {
    const trial *t = context;
    bg_shape shape = shape_of(t->filter, lines * BG_LINE_BITS, t->probes);
    return shape.cells &&
           shape_rate(t->filter, &shape, (double)shape.capacity) <= bg_key_rate(t->filter);
}

/* The best k is one of the two whole numbers around `ideal`, unless the user gave one. */
static void probes_to_try(const bg_options *options, double ideal, uint64_t tries[2]) {
    uint64_t below = (uint64_t)fmin(fmax(1, ideal), 64);
    tries[0] = options->hashes ? options->hashes : below;
    tries[1] = options->hashes ? options->hashes : below + 1;
}

static bg_status plan_for_rate(bg_filter *filter, const bg_options *options) {
    double halvings = -log2(bg_key_rate(filter));
    uint64_t guess = (uint64_t)((double)filter->capacity * halvings / M_LN2 / BG_LINE_BITS);
    uint64_t tries[2];
    probes_to_try(options, halvings, tries);

    bg_shape best = {0};
    for (size_t i = 0; i < 2; i++) {
        uint64_t lines = bg_least(lines_suffice, &(trial){filter, tries[i]}, guess,
                                  BG_MAX_BYTES / BG_LINE_BYTES);
        if (lines && (!best.size || lines * BG_LINE_BYTES < best.size))
            best = shape_of(filter, lines * BG_LINE_BITS, tries[i]);
    }
    return best.size ? bg_plan_table(filter, best) : bg_fail_too_large();
}

static bg_status plan_for_bits(bg_filter *filter, const bg_options *options) {
    double best_load = (double)options->bits * M_LN2; /* keys times hashes */
    if (!filter->capacity && !options->hashes)
        return bg_fail(BG_INVALID, "with bits, give the hashes or a capacity");
    if (options->bits < options->hashes)
        return bg_fail(BG_INVALID, "the bits must be at least as many as the hashes");
    if (options->bits / 8 > BG_MAX_BYTES)
        return bg_fail_too_large();
    if (!filter->capacity)
        filter->capacity = bg_max(1, (uint64_t)fmin(best_load / options->hashes, BG_MAX_CAPACITY));

    double keys = (double)filter->capacity;
    uint64_t tries[2];
    probes_to_try(options, best_load / keys, tries);
    bg_shape fewer = shape_of(filter, options->bits, tries[0]);
    bg_shape more = shape_of(filter, options->bits, bg_min(tries[1], options->bits));
    bg_shape best =
        shape_rate(filter, &more, keys) < shape_rate(filter, &fewer, keys) ? more : fewer;

    /* The rate decides the hash's width, and the width then bounds the rate. */
    bg_set_key_rate(filter, bg_flat_rate_at(&best, keys));
    bg_set_key_rate(filter, shape_rate(filter, &best, keys));
    return bg_plan_table(filter, best);
}

static bg_status plan(bg_filter *filter, const bg_options *options) {
    if (options->hashes > BG_MAX_FLAT_PROBES)
        return bg_fail(BG_INVALID, "the hashes must be at most %d", BG_MAX_FLAT_PROBES);
    return options->bits ? plan_for_bits(filter, options) : plan_for_rate(filter, options);
}

static bool is_valid(const bg_filter *filter) {
    const bg_shape *shape = &filter->tables[0].shape;
    return filter->table_count == 1 && shape->probes >= 1 && shape->probes <= BG_MAX_FLAT_PROBES &&
           shape->cells >= shape->probes && shape->cells <= shape->size * 8;
}

static double rate_at(const bg_filter *filter, double keys) {
    return shape_rate(filter, &filter->tables[0].shape, keys);
}

static bg_stats measure(const bg_filter *filter) {
    bg_stats stats = bg_flat_measure(filter, filter->tables);
    if (stats.fill < 1)
        stats.current_fp_rate += bg_collision_rate(filter, stats.estimated_keys);
    return stats;
}

static bg_status add(bg_filter *filter, bg_hashes keys, bool *seen) {
    bg_flat_add(filter, filter->tables, locate, keys, seen);
    return BG_OK;
}

static void may_contain(const bg_filter *filter, bg_hashes keys, bool *answers) {
    bg_flat_may_contain(filter, filter->tables, locate, keys, answers);
}

#define TEXTBOOK_KIND(kind_name)                                                                   \
    {                                                                                              \
        .name = (kind_name), .takes = BG_TAKES_BITS, .guards_itself = true, .plan = plan,          \
        .is_valid = is_valid, .rate_at = rate_at, .measure = measure, .add = add,                  \
        .may_contain = may_contain, .unite = bg_unite_bits, .intersect = bg_intersect_bits,        \
    }

const bg_kind bg_classic_kind = TEXTBOOK_KIND("classic");
const bg_kind bg_partitioned_kind = TEXTBOOK_KIND("partitioned");
