/* `cuckoo`: a fingerprint of each key, in one of two buckets.
 *
 * A key goes into the newest table that is under its capacity. A remove takes the match in the
 * newest table that has one. If that was another key's entry, then the two keys look alike in every
 * older table too (see bg_other_bucket), so the entry that stays behind serves the other key. */
#include "kinds/cuckoo/entries.h"
#include "kinds/cuckoo/sizing.h"
#include "kinds/model.h"

static bg_hash hash_at(bg_hashes keys, size_t i) { return (bg_hash){keys.low[i], keys.high[i]}; }

/* ---- One key in one table ---- */

typedef struct probe {
    bg_table *table;
    bg_buckets buckets;
    bg_fingerprint key;
    unsigned copies;
} probe;

BG_INLINE probe probe_table(bg_table *table, bg_hash key) {
    probe at = {.table = table, .buckets = bg_buckets_of(table)};
    at.key = bg_fingerprint_of(&at.buckets, key);
    at.copies = bg_count_copies(&at.buckets, &at.key);
    return at;
}

/* Adds or removes one copy. Only an add can fail, for lack of room. */
static bool change(const probe *at, int step) {
    unsigned copies = at->copies + step;
    if (!bg_set_copies(&at->buckets, &at->key, at->copies, copies))
        return false;
    bg_shape *shape = &at->table->shape;
    /* A file's tallies may not match its buckets. Kept in range, they still save and load. */
    uint64_t used = shape->extra[BG_USED_SLOTS] + bg_min(copies, 2);
    used -= bg_min(used, bg_min(at->copies, 2));
    shape->extra[BG_USED_SLOTS] = bg_min(used, shape->cells * BG_BUCKET_SLOTS);
    shape->total += step > 0 || shape->total > 0 ? step : 0;
    return true;
}

/* ---- Looking up ---- */

static void may_contain(const bg_filter *filter, bg_hashes keys, bool *answers) {
    memset(answers, 0, keys.count);
    for (size_t i = 0; i < filter->table_count; i++) {
        bg_buckets table = bg_buckets_of(&filter->tables[i]);
        filter->runtime.kernel->cuckoo->look_up(&table, keys.low, keys.high, keys.count, answers);
    }
}

static bg_digest_lookup *single_lookup(const bg_filter *filter) {
    return filter->runtime.kernel->cuckoo->look_up_one;
}

static bool verify_reads(const bg_filter *filter, uint64_t low, uint64_t high) {
    bool sound = true;
    for (size_t i = 0; sound && i < filter->table_count; i++) {
        bg_buckets table = bg_buckets_of(&filter->tables[i]);
        bg_fingerprint key = bg_fingerprint_of(&table, (bg_hash){low, high});
        sound = bg_verify_bytes(filter, bg_bucket(&table, key.first), bg_bucket_bytes(&table)) &&
                bg_verify_bytes(filter, bg_bucket(&table, key.second), bg_bucket_bytes(&table));
    }
    return sound;
}

static uint64_t copies_of(const bg_filter *filter, bg_hash key) {
    uint64_t copies = 0;
    for (size_t i = 0; i < filter->table_count; i++)
        copies += probe_table(&filter->tables[i], key).copies;
    return copies;
}

static void count(const bg_filter *filter, bg_hashes keys, uint64_t *times) {
    bool present[BG_STAGE];
    may_contain(filter, keys, present);
    for (size_t i = 0; i < keys.count; i++)
        times[i] = present[i] ? copies_of(filter, hash_at(keys, i)) : 0;
}

/* ---- Adding ---- */

static bg_table *newest(const bg_filter *filter) {
    return &filter->tables[filter->table_count - 1];
}

static uint64_t room_in(const bg_table *table) {
    return table->shape.capacity - bg_min(table->shape.extra[BG_USED_SLOTS], table->shape.capacity);
}

static bg_table *open_table(const bg_filter *filter) {
    for (size_t i = filter->table_count; i-- > 0;)
        if (room_in(&filter->tables[i]) > 0)
            return &filter->tables[i];
    return newest(filter);
}

static bool can_grow(const bg_filter *filter) {
    return filter->extra[BG_CUCKOO_GROWTH] && filter->table_count < BG_CUCKOO_MAX_TABLES;
}

static bg_status add_to_new_table(bg_filter *filter, bg_hash key) {
    if (!filter->extra[BG_CUCKOO_GROWTH])
        return bg_fail(BG_FULL, "the `cuckoo` filter is full; give it more capacity, or growth");
    bg_shape shape = bg_cuckoo_next_shape(filter, &newest(filter)->shape);
    if (!can_grow(filter) || shape.size == 0)
        return bg_fail(BG_FULL, "the `cuckoo` filter is full, and has grown as far as it can");
    BG_TRY(bg_grow_table(filter, shape));
    probe at = probe_table(newest(filter), key);
    change(&at, 1);
    return BG_OK;
}

static bg_status add_one(bg_filter *filter, bg_hash key) {
    bg_table *table = open_table(filter);
    /* A repeat takes the slack past the capacity, and does not start a table. */
    if (room_in(table) == 0 && can_grow(filter) && copies_of(filter, key) == 0)
        return add_to_new_table(filter, key);
    probe at = probe_table(table, key);
    if (at.copies == BG_MAX_COPIES)
        return bg_fail(BG_FULL,
                       "`cuckoo` holds a key at most %d times; `counting` takes any number",
                       BG_MAX_COPIES);
    return change(&at, 1) ? BG_OK : add_to_new_table(filter, key);
}

static void locate(const bg_filter *filter, const bg_table *target, bg_hashes keys,
                   bg_homes *homes) {
    bg_buckets table = bg_buckets_of(target);
    filter->runtime.kernel->cuckoo->locate(&table, keys.low, keys.high, keys.count, homes);
    /* Until a table is three quarters full, hardly any key has to move another. */
    if (table.cold && room_in(target) < target->shape.capacity / 4)
        bg_prefetch_moves(&table, keys, homes);
}

/* What add_one does, for as long as keys are new to the table and within its capacity. Returns the
 * index of the first key that it leaves. */
static size_t add_new_keys(const bg_filter *filter, bg_table *target, const bg_homes *homes,
                           size_t start, size_t count) {
    bg_buckets table = bg_buckets_of(target);
    size_t end = start + bg_min(count - start, room_in(target));
    size_t stop = filter->runtime.kernel->cuckoo->append(&table, homes, start, end);
    target->shape.total += stop - start;
    target->shape.extra[BG_USED_SLOTS] += stop - start;
    return stop;
}

static bg_status test_and_add(bg_filter *filter, bg_hashes keys, bool *seen) {
    may_contain(filter, keys, seen);
    for (size_t i = 0; i < keys.count; i++) {
        /* A key that was absent may have come earlier in this stage. One that seems present is
         * stored too: the match may be another key's, and go when that key is removed. */
        seen[i] = seen[i] || copies_of(filter, hash_at(keys, i)) > 0;
        bg_status status = add_one(filter, hash_at(keys, i));
        if (status != BG_OK)
            return bg_fail_at(status, i);
    }
    return BG_OK;
}

static bg_status add(bg_filter *filter, bg_hashes keys, bool *seen) {
    if (seen)
        return test_and_add(filter, keys, seen);
    bg_homes homes;
    const uint8_t *located_in = NULL;
    for (size_t i = 0; i < keys.count; i++) {
        bg_table *target = open_table(filter);
        if (target->data != located_in) {
            locate(filter, target, keys, &homes);
            located_in = target->data;
        }
        i = add_new_keys(filter, target, &homes, i, keys.count);
        bg_status status = i < keys.count ? add_one(filter, hash_at(keys, i)) : BG_OK;
        if (status != BG_OK)
            return bg_fail_at(status, i);
    }
    return BG_OK;
}

/* ---- Removing ---- */

static bool remove_one(bg_filter *filter, bg_hash key) {
    for (size_t i = filter->table_count; i-- > 0;) {
        probe at = probe_table(&filter->tables[i], key);
        if (at.copies > 0)
            return change(&at, -1);
    }
    return false;
}

static bg_status remove_keys(bg_filter *filter, bg_hashes keys) {
    bool unused[BG_STAGE];
    if (filter->table_count > 1)
        may_contain(filter, keys, unused); /* fetches the older tables' buckets at once */
    bg_shape *shape = &newest(filter)->shape;
    bg_buckets table = bg_buckets_of(newest(filter));
    bg_homes homes;
    filter->runtime.kernel->cuckoo->locate(&table, keys.low, keys.high, keys.count, &homes);
    for (size_t i = 0; i < keys.count; i++) {
        size_t removed = bg_remove_singles(&table, &homes, i, keys.count) - i;
        shape->total -= bg_min(shape->total, removed);
        shape->extra[BG_USED_SLOTS] -= bg_min(shape->extra[BG_USED_SLOTS], removed);
        i += removed;
        if (i < keys.count && !remove_one(filter, hash_at(keys, i)))
            return bg_fail_at(bg_fail(BG_ABSENT, "the key is not in the filter"), i);
    }
    return BG_OK;
}

static void clear(bg_filter *filter) {
    bg_drop_tables(filter, 1);
    filter->tables[0].shape.extra[BG_USED_SLOTS] = 0;
}

/* ---- Describing ---- */

/* The rate counts a repeated key twice, so it errs high. */
static bg_stats measure(const bg_filter *filter) {
    bg_stats stats = {0};
    double used = 0;
    double slots = 0;
    for (size_t i = 0; i < filter->table_count; i++) {
        const bg_shape *shape = &filter->tables[i].shape;
        double fingerprints = (double)shape->extra[BG_USED_SLOTS];
        used += fingerprints;
        slots += (double)shape->cells * BG_BUCKET_SLOTS;
        stats.estimated_keys += (double)shape->total;
        stats.current_fp_rate +=
            bg_cuckoo_table_rate(shape, fingerprints) + bg_collision_rate(filter, fingerprints);
    }
    stats.fill = used / slots;
    stats.over_capacity = !filter->extra[BG_CUCKOO_GROWTH] && used > (double)filter->capacity;
    return stats;
}

static void describe(const bg_filter *filter, bg_info *info) {
    info->max_count = BG_MAX_COPIES;
    info->growth = filter->extra[BG_CUCKOO_GROWTH];
    if (info->growth)
        info->abilities |= BG_CAN_GROW;
}

static double table_rate(const bg_filter *filter, size_t index) {
    const bg_shape *shape = &filter->tables[index].shape;
    return bg_cuckoo_table_rate(shape, (double)shape->capacity);
}

const bg_kind bg_cuckoo_kind = {
    .name = "cuckoo",
    .takes = BG_TAKES_GROWTH,
    .abilities = BG_CAN_ADD | BG_CAN_REMOVE | BG_CAN_COUNT,
    .keeps_repeats = true,
    .knows_load = true,
    .plan = bg_cuckoo_plan,
    .is_valid = bg_cuckoo_is_valid,
    .rate_at = bg_cuckoo_rate_at,
    .measure = measure,
    .describe = describe,
    .table_rate = table_rate,
    .add = add,
    .may_contain = may_contain,
    .remove = remove_keys,
    .count = count,
    .clear = clear,
    .single_lookup = single_lookup,
    .verify_reads = verify_reads,
};
