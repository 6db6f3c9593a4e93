/* `top-k`: HeavyKeeper (Gong and others, 2018). A key has one bucket in each row. Its estimate is
 * the highest count among those that it owns, and the keys with the highest estimates are listed.
 * A bucket is never emptied, so a key with an empty bucket was certainly never added. */
#include "kinds/top_k/top_k.h"

#include "keys/key_type.h"
#include "kinds/count_min/sizing.h"
#include "kinds/top_k/bucket.h"
#include "kinds/top_k/list.h"
#include "kinds/top_k/murmur2.h"

enum { DECAY, HALF_LIFE, IS_IMPORTED }; /* the filter's extras */
enum { DEFAULT_K = 10, DEFAULT_DEPTH = 3, LEAST_WIDTH = 1024, WIDTH_A_SLOT = 32 };
enum { BUCKET_BYTES = 8, REDISBLOOM_FINGERPRINT_SEED = 1919, MOST_IMPORT_PROBES = 256 };
static const double DEFAULT_DECAY = 0.9;

static double decay_of(const bg_filter *filter) {
    double decay;
    memcpy(&decay, &filter->extra[DECAY], sizeof decay);
    return decay;
}

static bg_status plan(bg_filter *filter, const bg_options *options) {
    uint32_t k = options->k ? options->k : DEFAULT_K;
    double decay = options->decay != 0 ? options->decay : DEFAULT_DECAY;
    if (k > BG_MAX_TOP_KEYS)
        return bg_fail(BG_INVALID, "k must be at most %d", BG_MAX_TOP_KEYS);
    if (!(decay > 0 && decay <= 1))
        return bg_fail(BG_INVALID, "decay must be above 0 and at most 1");
    if (options->fit || options->error != 0 || options->confidence != 0)
        return bg_fail(BG_INVALID,
                       "a top-k filter is sized by k, a width and depth, or a capacity");
    memcpy(&filter->extra[DECAY], &decay, sizeof decay);
    filter->extra[HALF_LIFE] = bg_half_life(decay);

    bg_options grid = *options;
    if (!options->capacity && !options->memory) {
        grid.width = grid.width ? grid.width : bg_max(LEAST_WIDTH, (uint64_t)k * WIDTH_A_SLOT);
        grid.depth = grid.depth ? grid.depth : DEFAULT_DEPTH;
    }
    BG_TRY(bg_sketch_plan(filter, &grid));
    bg_shape *buckets = &filter->tables->shape;
    buckets->cell_bits = 64;
    buckets->size = bg_round_up(buckets->cells * BUCKET_BYTES, BG_LINE_BYTES);
    return bg_top_plan_list(filter, k);
}

static bool is_valid(const bg_filter *filter) {
    return filter->table_count == BG_TOP_TABLES &&
           bg_sketch_is_valid(&filter->tables->shape, BUCKET_BYTES) && decay_of(filter) > 0 &&
           decay_of(filter) <= 1 && filter->extra[IS_IMPORTED] <= 1 &&
           (!filter->extra[IS_IMPORTED] || !filter->key_type->prepare) &&
           bg_top_list_is_valid(filter);
}

static void describe(const bg_filter *filter, bg_info *info) {
    info->max_count = UINT32_MAX;
    info->width = bg_sketch_width(&filter->tables->shape);
    info->depth = (uint32_t)filter->tables->shape.probes;
    info->k = bg_top_slots(filter);
    info->decay = decay_of(filter);
}

/* ---- Finding a key's buckets ---- */

typedef struct grid {
    uint8_t *buckets;
    uint64_t width, depth;
    bool is_imported;
} grid;

typedef struct probe {
    bg_top_key key;
    uint32_t fingerprint;
    uint64_t hash, step; /* `hash` changes from row to row */
} probe;

static grid grid_of(const bg_filter *filter) {
    const bg_table *table = filter->tables;
    return (grid){table->data, bg_sketch_width(&table->shape), table->shape.probes,
                  filter->extra[IS_IMPORTED]};
}

static uint64_t imported_id(uint32_t fingerprint, size_t size) {
    return (uint64_t)fingerprint << 32 | (uint32_t)size;
}

/* Where the route has only hashes, as for the parents of a domain, the text is not needed. */
BG_INLINE bg_top_key given_key(bg_hashes keys, size_t i, uint64_t id, bool is_imported) {
    if (keys.integers)
        return (bg_top_key){
            id, {&keys.integers[i], sizeof(uint64_t)}, BG_INTEGER_KEYS, is_imported};
    return (bg_top_key){id, keys.unhashed ? keys.unhashed[i] : (bg_key){0}, BG_BYTE_KEYS,
                        is_imported};
}

BG_INLINE probe probe_for(grid g, bg_hashes keys, size_t i) {
    probe p = {given_key(keys, i, keys.low[i], g.is_imported), (uint32_t)keys.low[i], keys.low[i],
               keys.high[i]};
    if (g.is_imported) {
        p.fingerprint = bg_murmur2(p.key.text, REDISBLOOM_FINGERPRINT_SEED);
        p.key.id = imported_id(p.fingerprint, p.key.text.size);
    }
    return p;
}

/* Call it for each row in turn. */
BG_INLINE uint8_t *next_bucket(grid g, probe *p, uint64_t row) {
    uint64_t column = g.is_imported ? bg_murmur2(p->key.text, (uint32_t)row) % g.width
                                    : bg_reduce(p->hash, g.width);
    p->hash = p->hash * BG_GOLDEN + p->step;
    return g.buckets + (row * g.width + column) * BUCKET_BYTES;
}

/* ---- Reading ---- */

static bool fills_its_buckets(grid g, probe p) {
    bool is_filled = true;
    for (uint64_t row = 0; row < g.depth; row++)
        is_filled &= bg_load64(next_bucket(g, &p, row)) >> 32 != 0;
    return is_filled;
}

static void may_contain(const bg_filter *filter, bg_hashes keys, bool *answers) {
    grid g = grid_of(filter);
    for (size_t i = 0; i < keys.count; i++)
        answers[i] = fills_its_buckets(g, probe_for(g, keys, i));
}

static void count(const bg_filter *filter, bg_hashes keys, uint64_t *times) {
    grid g = grid_of(filter);
    for (size_t i = 0; i < keys.count; i++) {
        probe p = probe_for(g, keys, i);
        times[i] = 0;
        for (uint64_t row = 0; row < g.depth; row++)
            times[i] = bg_max(times[i],
                              bg_bucket_count(bg_load64(next_bucket(g, &p, row)), p.fingerprint));
        /* So that an imported filter goes on answering as it did in RedisBloom. */
        if (g.is_imported && times[i] < bg_top_count_at(filter, 0) &&
            bg_top_find(filter, &p.key) != BG_UNLISTED)
            times[i] = 0;
    }
}

void bg_top_find_stage(const bg_filter *filter, bg_hashes keys, bool *answers) {
    grid g = grid_of(filter);
    for (size_t i = 0; i < keys.count; i++) {
        probe p = probe_for(g, keys, i);
        answers[i] = bg_top_find(filter, &p.key) != BG_UNLISTED;
    }
}

/* ---- Adding ----
 *
 * Keys go through each step in groups, so that their cache misses overlap and no branch waits for a
 * bucket. The buckets never depend on the list, so the outcome is the same as key by key. */

enum { GROUP_KEYS = 128, GROUP_BUCKETS = BG_MAX_SKETCH_DEPTH };

typedef struct group {
    size_t first, count; /* its keys in the stage */
    uint8_t *places[GROUP_BUCKETS];
    uint64_t before[GROUP_BUCKETS];
    uint64_t ids[GROUP_KEYS], draws[GROUP_KEYS];
    uint32_t fingerprints[GROUP_KEYS], estimates[GROUP_KEYS];
} group;

/* A key's random draw depends only on the key and the total before it. */
BG_INLINE void locate_group(grid g, bg_hashes keys, const uint64_t *times, uint64_t total,
                            group *restrict work) {
    uint8_t **place = work->places;
    for (size_t i = 0; i < work->count; i++) {
        probe p = probe_for(g, keys, work->first + i);
        work->ids[i] = p.key.id;
        work->fingerprints[i] = p.fingerprint;
        work->draws[i] = bg_mix(p.key.id + (total * BG_GOLDEN));
        total = bg_add_or_stick(total, times ? times[work->first + i] : 1);
        for (uint64_t row = 0; row < g.depth; row++)
            bg_prefetch(*place++ = next_bucket(g, &p, row));
    }
}

BG_INLINE void count_group(const bg_filter *filter, uint64_t depth, const uint64_t *all_times,
                           group *restrict work) {
    uint64_t reaches[GROUP_KEYS];
    for (size_t i = 0; i < work->count; i++)
        reaches[i] = bg_decay_reach(filter->extra[HALF_LIFE], work->draws[i]);
    for (size_t i = 0, at = 0; i < work->count; i++) {
        uint64_t times = all_times ? all_times[work->first + i] : 1, estimate = 0;
        uint32_t fingerprint = work->fingerprints[i];
        for (size_t end = at + depth; at < end; at++) {
            uint64_t bucket = work->before[at] = bg_load64(work->places[at]);
            if (times == 1)
                bucket = bg_bucket_add_once(bucket, fingerprint, reaches[i]);
            else if (times > 1)
                bucket = bg_bucket_add_many(bucket, fingerprint, times, decay_of(filter),
                                            work->draws[i]);
            bg_store64(work->places[at], bucket);
            estimate = bg_max(estimate, bg_bucket_count(bucket, fingerprint));
        }
        work->estimates[i] = (uint32_t)estimate;
    }
}

static bg_status list_key(bg_filter *filter, const bg_top_key *key, uint32_t estimate,
                          const bg_top_adds *adds, size_t index) {
    uint32_t place = bg_top_find(filter, key);
    if (place == BG_UNLISTED) {
        if (!bg_top_has_room(filter, key->text.size))
            BG_TRY(bg_top_make_room(filter, key->text.size));
        bg_top_slot least = bg_top_slot_at(filter, 0);
        if (least.form && adds->expelled)
            adds->expelled(adds->context, adds->first_index + index, bg_top_text(filter, least));
        bg_top_put(filter, place = 0, key, estimate);
    }
    bg_top_recount(filter, place, estimate);
    return BG_OK;
}

/* The keys from `first` on that reach this count. A branch for each could not be predicted. */
static size_t select_reaching(const group *work, size_t first, uint32_t least, uint8_t *chosen) {
    size_t count = 0;
    for (size_t i = first; i < work->count; i++) {
        chosen[count] = (uint8_t)i;
        count += work->estimates[i] >= least;
    }
    return count;
}

/* Drops the keys from `count` on, and puts their buckets back. */
static void cut_group(group *work, size_t count, uint64_t depth) {
    for (size_t at = work->count * depth; at-- > count * depth;)
        bg_store64(work->places[at], work->before[at]);
    work->count = count;
}

/* If a key finds no room in the list, the group ends there. */
static bg_status list_group(bg_filter *filter, grid g, bg_hashes keys, const bg_top_adds *adds,
                            group *work) {
    uint8_t chosen[GROUP_KEYS];
    uint32_t least = bg_top_count_at(filter, 0);
    for (size_t next = 0, count = select_reaching(work, 0, least, chosen); next < count;) {
        size_t i = chosen[next++];
        if (work->estimates[i] < bg_top_count_at(filter, 0))
            continue;
        bg_top_key key = given_key(keys, work->first + i, work->ids[i], g.is_imported);
        bg_status status = list_key(filter, &key, work->estimates[i], adds, work->first + i);
        if (status != BG_OK) {
            cut_group(work, i, g.depth);
            return bg_fail_at(status, work->first + i);
        }
        if (bg_top_count_at(filter, 0) <
            least) { /* the least count fell, so more keys may reach it */
            least = bg_top_count_at(filter, 0);
            count = next + select_reaching(work, i + 1, least, chosen + next);
        }
    }
    return BG_OK;
}

static void report_group(bg_shape *shape, const group *work, const bg_top_adds *adds) {
    uint64_t added = adds->times ? 0 : work->count;
    for (size_t i = 0; adds->times && i < work->count; i++)
        added = bg_add_or_stick(added, adds->times[work->first + i]);
    shape->total = bg_add_or_stick(shape->total, added);
    for (size_t i = 0; adds->counts && i < work->count; i++)
        adds->counts[work->first + i] = work->estimates[i];
    for (size_t i = 0, at = 0; adds->seen && i < work->count; i++) {
        adds->seen[work->first + i] = true;
        for (uint64_t row = 0; row < shape->probes; row++)
            adds->seen[work->first + i] &= work->before[at++] >> 32 != 0;
    }
}

bg_status bg_top_add_stage(bg_filter *filter, bg_hashes keys, const bg_top_adds *adds) {
    grid g = grid_of(filter);
    group work;
    bg_status status = BG_OK;
    for (work.first = 0; status == BG_OK && work.first < keys.count; work.first += work.count) {
        work.count = bg_min(keys.count - work.first, bg_min(GROUP_KEYS, GROUP_BUCKETS / g.depth));
        uint64_t total = filter->tables->shape.total;
        if (g.is_imported || adds->times) {
            locate_group(g, keys, adds->times, total, &work);
            count_group(filter, g.depth, adds->times, &work);
        } else { /* the usual case gets loops of its own */
            locate_group((grid){g.buckets, g.width, g.depth, false}, keys, NULL, total, &work);
            count_group(filter, g.depth, NULL, &work);
        }
        status = list_group(filter, g, keys, adds, &work);
        report_group(&filter->tables->shape, &work, adds);
    }
    return status;
}

static bg_status add(bg_filter *filter, bg_hashes keys, bool *seen) {
    return bg_top_add_stage(filter, keys, &(bg_top_adds){.seen = seen});
}

static bg_status increase(bg_filter *filter, bg_hashes keys, uint64_t *times) {
    return bg_top_add_stage(filter, keys, &(bg_top_adds){.times = times, .counts = times});
}

/* ---- RedisBloom's keys ---- */

/* A slot holds a fingerprint, a length, a pointer, a count and padding. The length is that of the
 * item before it was cut at a zero byte, so it only identifies the item. */
bg_status bg_top_import(bg_filter *filter, bg_key buckets, bg_key heap, const bg_key *items) {
    filter->extra[IS_IMPORTED] = true;
    memcpy(filter->tables->data, buckets.data, buckets.size);
    for (uint32_t place = 0; place < bg_top_slots(filter); place++) {
        uint32_t fields[BG_REDISBLOOM_SLOT_BYTES / 4];
        memcpy(fields, (const uint8_t *)heap.data + (size_t)place * sizeof fields, sizeof fields);
        if (items[place].size == 0)
            return bg_fail(BG_DAMAGED, "the top-k is damaged: an item lacks its end");
        bg_key text = {items[place].data, items[place].size - 1};
        if (fields[0] == 0 && text.size == 0)
            continue;
        if (!bg_top_has_room(filter, text.size))
            BG_TRY(bg_top_make_room(filter, text.size));
        /* A slot's length may be stale, so it is used only for an item that was cut. */
        bool is_whole = bg_murmur2(text, REDISBLOOM_FINGERPRINT_SEED) == fields[0];
        bg_top_key key = {imported_id(fields[0], is_whole ? text.size : fields[1]), text,
                          BG_BYTE_KEYS};
        bg_top_put(filter, place, &key, fields[4]);
        /* No chance gives so long a search, and more of them would take quadratic time. */
        if (bg_top_probes_to(filter, bg_top_slot_at(filter, place)) > MOST_IMPORT_PROBES)
            return bg_fail(BG_DAMAGED, "the top-k is damaged: its fingerprints repeat");
    }
    return BG_OK;
}

const bg_kind bg_top_k_kind = {
    .name = "top-k",
    .takes = BG_TAKES_SKETCH | BG_TAKES_TOP,
    .default_capacity = 1,
    .abilities = BG_CAN_ADD | BG_CAN_COUNT | BG_CAN_RANK,
    .hashing = BG_MIXED_WITH_KEYS,
    .adds_counts = true,
    .plan = plan,
    .is_valid = is_valid,
    .rate_at = bg_sketch_rate_at,
    .measure = bg_sketch_measure,
    .describe = describe,
    .add = add,
    .may_contain = may_contain,
    .count = count,
    .increase = increase,
    .clear = bg_top_clear_list,
};
