#include "kinds/cuckoo/sizing.h"

#include "kinds/cuckoo/entries.h"
#include "kinds/model.h"

#include <math.h>

/* Large tables fill to 0.997 with distinct keys, and to 0.98 when every key comes twice. */
static const double MAX_LOAD = 0.968;
enum { MAX_GROWTH = 1 << 16, BUCKETS_PER_KEY = 2 };

/* Small tables are uneven, and need more slack. */
static uint64_t buckets_to_hold(uint64_t keys) {
    double slots = fmax((double)keys / MAX_LOAD, (double)keys + 2.5 * sqrt((double)keys) + 48);
    return (uint64_t)ceil(slots / BG_BUCKET_SLOTS);
}

static bool overflows(void *buckets, uint64_t keys) {
    return buckets_to_hold(keys) > *(uint64_t *)buckets;
}

static uint64_t capacity_of(uint64_t buckets) {
    uint64_t slots = buckets * BG_BUCKET_SLOTS;
    return bg_least(overflows, &buckets, slots, slots) - 1;
}

static double fingerprint_values(uint64_t cell_bits) {
    return BG_TAGS * (ldexp(1, (int)(cell_bits / BG_BUCKET_SLOTS) - BG_TAG_BITS) - 1);
}

/* With a spare word for the last bucket's reach. 0 if it is too large. */
static uint64_t size_of(uint64_t buckets, uint64_t cell_bits) {
    if (buckets > (BG_MAX_BYTES - BG_LINE_BYTES) / (cell_bits / 8))
        return 0;
    return bg_round_up(buckets * (cell_bits / 8) + sizeof(uint64_t), BG_LINE_BYTES);
}

double bg_cuckoo_table_rate(const bg_shape *shape, double fingerprints) {
    double pairs = (double)shape->cells / 2;
    return bg_hit_chance(pairs * fingerprint_values(shape->cell_bits), fingerprints);
}

/* The buckets that meet the rate at one width, or 0. A fixed table can do so by staying emptier.
 * A growing one must do so when it is full. */
static uint64_t buckets_for(const bg_filter *filter, uint64_t cell_bits, double rate) {
    double values = fingerprint_values(cell_bits);
    uint64_t buckets = buckets_to_hold(filter->capacity);
    if (filter->extra[BG_CUCKOO_GROWTH])
        return 2 * BG_BUCKET_SLOTS / values <= rate / BG_CUCKOO_MAX_TABLES ? buckets : 0;
    double for_rate = ceil(2 * (double)filter->capacity / (values * rate));
    return rate > 0 && for_rate < (double)BG_MAX_BYTES ? bg_max(buckets, (uint64_t)for_rate) : 0;
}

bg_status bg_cuckoo_plan(bg_filter *filter, const bg_options *options) {
    if (options->growth > MAX_GROWTH)
        return bg_fail(BG_INVALID, "growth must be at most %d", MAX_GROWTH);
    uint64_t growth = options->growth > 0;
    while (growth < options->growth)
        growth *= 2;
    filter->extra[BG_CUCKOO_GROWTH] = growth;

    double rate = bg_key_rate(filter) - bg_collision_rate(filter, (double)filter->capacity);
    bg_shape best = {.probes = BUCKETS_PER_KEY, .capacity = filter->capacity};
    for (uint64_t rest_bits = BG_MAX_REST_BITS; rest_bits > 0; rest_bits--) {
        uint64_t cell_bits = (BG_TAG_BITS + rest_bits) * BG_BUCKET_SLOTS;
        uint64_t buckets = bg_round_up(buckets_for(filter, cell_bits, rate), 2);
        uint64_t size = buckets ? size_of(buckets, cell_bits) : 0;
        if (size > 0 && (best.size == 0 || size < best.size)) {
            best.size = size;
            best.cells = buckets;
            best.cell_bits = cell_bits;
        }
    }
    if (best.size == 0 && growth && !buckets_for(filter, BG_LINE_BITS, rate))
        return bg_fail(BG_INVALID, "a growing `cuckoo` filter cannot keep so low a rate");
    return best.size ? bg_plan_table(filter, best) : bg_fail_too_large();
}

bg_shape bg_cuckoo_next_shape(const bg_filter *filter, const bg_shape *last) {
    uint64_t growth = filter->extra[BG_CUCKOO_GROWTH];
    bg_shape next = {
        .cells = last->cells * growth, .cell_bits = last->cell_bits, .probes = BUCKETS_PER_KEY};
    next.size = size_of(next.cells, next.cell_bits);
    if (next.size > 0)
        next.capacity = growth == 1 ? last->capacity : capacity_of(next.cells);
    next.extra[BG_DOUBLINGS] = last->extra[BG_DOUBLINGS] + bg_trailing_zeros(growth);
    return next;
}

static bool is_valid_first(const bg_shape *shape) {
    uint64_t slot_bits = shape->cell_bits / BG_BUCKET_SLOTS;
    return shape->cell_bits % BG_BUCKET_SLOTS == 0 && slot_bits > BG_TAG_BITS &&
           slot_bits <= BG_TAG_BITS + BG_MAX_REST_BITS && shape->cells > 0 &&
           shape->cells % 2 == 0 && shape->extra[BG_DOUBLINGS] == 0;
}

static bool is_valid_table(const bg_shape *shape, const bg_shape *expected) {
    return shape->cells == expected->cells && shape->cell_bits == expected->cell_bits &&
           shape->extra[BG_DOUBLINGS] == expected->extra[BG_DOUBLINGS] &&
           shape->probes == BUCKETS_PER_KEY && shape->size > 0 &&
           shape->size == size_of(shape->cells, shape->cell_bits) && shape->capacity > 0 &&
           shape->capacity <= shape->cells * BG_BUCKET_SLOTS &&
           shape->extra[BG_USED_SLOTS] <= shape->cells * BG_BUCKET_SLOTS;
}

bool bg_cuckoo_is_valid(const bg_filter *filter) {
    uint64_t growth = filter->extra[BG_CUCKOO_GROWTH];
    if (growth > MAX_GROWTH || (growth & (growth - 1)) != 0 || filter->table_count == 0 ||
        filter->table_count > (growth ? BG_CUCKOO_MAX_TABLES : 1))
        return false;
    const bg_shape *last = &filter->tables[0].shape;
    if (!is_valid_first(last) || !is_valid_table(last, last))
        return false;
    for (size_t i = 1; i < filter->table_count; i++) {
        bg_shape expected = bg_cuckoo_next_shape(filter, last);
        last = &filter->tables[i].shape;
        if (!is_valid_table(last, &expected))
            return false;
    }
    return true;
}

double bg_cuckoo_rate_at(const bg_filter *filter, double keys) {
    double rate = bg_collision_rate(filter, keys);
    bg_shape shape = filter->tables[0].shape;
    size_t tables_left = filter->extra[BG_CUCKOO_GROWTH] ? BG_CUCKOO_MAX_TABLES - 1 : 0;
    for (; tables_left > 0 && keys > (double)shape.capacity; tables_left--) {
        bg_shape next = bg_cuckoo_next_shape(filter, &shape);
        if (next.size == 0)
            break;
        rate += bg_cuckoo_table_rate(&shape, (double)shape.capacity);
        keys -= (double)shape.capacity;
        shape = next;
    }
    /* A full table refuses keys, so its rate stops climbing. */
    return rate + bg_cuckoo_table_rate(&shape, fmin(keys, (double)shape.cells * BG_BUCKET_SLOTS));
}
