/* RedisBloom's cuckoo filter: tables of one-byte fingerprints, none smaller than the one before.
 *
 * Two keys that look alike in one table look alike in every older one. So a removal that takes the
 * newest match leaves a match for the other key. Nothing here moves a fingerprint between tables.
 */
#include "foreign/redisbloom/redisbloom.h"

#include "foreign/foreign.h"

#include <math.h>

typedef struct cf_header {
    uint64_t total, buckets, removed, tables, bucket_size, max_moves, expansion;
} cf_header;

static const char HEADER_WIDTHS[] = "8888222";

enum { BUCKET_SIZE, MAX_MOVES, EXPANSION, REMOVED }; /* the filter's extras */
enum { EMPTY = 0, FINGERPRINTS = 255, MAX_GROWTH_FOR_REPEATS = 64 << 20 };

/* A fingerprint, and either of its buckets before that is cut to a table's size. */
typedef struct entry {
    uint64_t bucket;
    uint8_t fingerprint;
} entry;

static entry entry_of(uint64_t hash) { return (entry){hash, (uint8_t)(hash % FINGERPRINTS + 1)}; }

static entry alternate(entry item) {
    return (entry){item.bucket ^ item.fingerprint * UINT64_C(0x5bd1e995), item.fingerprint};
}

static uint8_t *bucket_of(const bg_table *table, entry item) {
    return table->data + (item.bucket & (table->shape.cells - 1)) * (table->shape.cell_bits / 8);
}

static bg_shape shape_of(uint64_t buckets, uint64_t bucket_size) {
    return (bg_shape){.size = buckets * bucket_size,
                      .cells = buckets,
                      .cell_bits = 8 * bucket_size,
                      .probes = 2,
                      .capacity = buckets * bucket_size};
}

static void hash(const bg_filter *filter, const bg_key *keys, size_t count, uint64_t *low,
                 uint64_t *high) {
    (void)filter;
    for (size_t i = 0; i < count; i++)
        high[i] = low[i] = bg_murmur2_64(keys[i], 0);
}

/* A slot that holds `value` in either of the entry's buckets, newest table first, or NULL. */
static uint8_t *find(const bg_filter *filter, entry item, uint8_t value) {
    for (size_t i = filter->table_count; i-- > 0;) {
        const bg_table *table = &filter->tables[i];
        uint8_t *slot = memchr(bucket_of(table, item), value, filter->extra[BUCKET_SIZE]);
        if (!slot)
            slot = memchr(bucket_of(table, alternate(item)), value, filter->extra[BUCKET_SIZE]);
        if (slot)
            return slot;
    }
    return NULL;
}

static uint64_t count_bytes(const uint8_t *bytes, size_t size, uint8_t value) {
    uint64_t matches = 0;
    for (size_t i = 0; i < size; i++)
        matches += bytes[i] == value;
    return matches;
}

/* A key whose two buckets are the same is counted twice. */
static uint64_t count_in(const bg_table *table, entry item) {
    size_t slots = table->shape.cell_bits / 8;
    return count_bytes(bucket_of(table, item), slots, item.fingerprint) +
           count_bytes(bucket_of(table, alternate(item)), slots, item.fingerprint);
}

static void may_contain(const bg_filter *filter, bg_hashes keys, bool *answers) {
    for (size_t i = 0; i < keys.count; i++) {
        entry item = entry_of(keys.low[i]);
        answers[i] = find(filter, item, item.fingerprint) != NULL;
    }
}

static void count(const bg_filter *filter, bg_hashes keys, uint64_t *times) {
    for (size_t i = 0; i < keys.count; i++) {
        times[i] = 0;
        for (size_t table = 0; table < filter->table_count; table++)
            times[i] += count_in(&filter->tables[table], entry_of(keys.low[i]));
    }
}

/* Puts the entry in a slot of its bucket, and returns what was there. */
static entry exchange(const bg_table *table, entry item, uint64_t move) {
    uint8_t *slot = bucket_of(table, item) + move % (table->shape.cell_bits / 8);
    entry displaced = {item.bucket, *slot};
    *slot = item.fingerprint;
    return displaced;
}

/* Makes room by moving fingerprints to their other buckets, or else undoes every move. */
static bool push_in(const bg_filter *filter, const bg_table *table, entry item) {
    uint64_t move = 0;
    for (; move < filter->extra[MAX_MOVES]; move++) {
        item = alternate(exchange(table, item, move));
        uint8_t *slot = memchr(bucket_of(table, item), EMPTY, filter->extra[BUCKET_SIZE]);
        if (slot) {
            *slot = item.fingerprint;
            return true;
        }
    }
    while (move-- > 0)
        item = exchange(table, alternate(item), move);
    return false;
}

static bg_status grow(bg_filter *filter, entry item) {
    const bg_table *last = &filter->tables[filter->table_count - 1];
    uint64_t expansion = filter->extra[EXPANSION];
    if (expansion == 0 || last->shape.size > BG_MAX_BYTES / expansion)
        return bg_fail(BG_FULL, "the filter is full, and cannot grow");
    /* Every few repeats of one key would multiply the memory again. */
    if (expansion > 1 && last->shape.size * expansion > MAX_GROWTH_FOR_REPEATS &&
        count_in(last, item) == 2 * filter->extra[BUCKET_SIZE])
        return bg_fail(BG_FULL, "the filter has no room for another copy of this key");
    return bg_grow_table(filter,
                         shape_of(last->shape.cells * expansion, filter->extra[BUCKET_SIZE]));
}

static bg_status insert(bg_filter *filter, entry item) {
    uint8_t *slot = find(filter, item, EMPTY);
    if (!slot) {
        if (push_in(filter, &filter->tables[filter->table_count - 1], item))
            return BG_OK;
        BG_TRY(grow(filter, item));
        slot = bucket_of(&filter->tables[filter->table_count - 1], item);
    }
    *slot = item.fingerprint;
    return BG_OK;
}

/* RedisBloom keeps one total for the whole filter. The first table holds it. */
static bg_status add(bg_filter *filter, bg_hashes keys, bool *seen) {
    for (size_t i = 0; i < keys.count; i++) {
        entry item = entry_of(keys.low[i]);
        if (seen)
            seen[i] = find(filter, item, item.fingerprint) != NULL;
        bg_status status = insert(filter, item);
        if (status != BG_OK)
            return bg_fail_at(status, i);
        filter->tables[0].shape.total++;
    }
    return BG_OK;
}

static bg_status remove_keys(bg_filter *filter, bg_hashes keys) {
    uint64_t *total = &filter->tables[0].shape.total;
    for (size_t i = 0; i < keys.count; i++) {
        entry item = entry_of(keys.low[i]);
        uint8_t *slot = find(filter, item, item.fingerprint);
        if (!slot)
            return bg_fail_at(bg_fail(BG_ABSENT, "the key was never added"), i);
        *slot = EMPTY;
        *total -= *total > 0;
        filter->extra[REMOVED]++;
    }
    return BG_OK;
}

static void clear(bg_filter *filter) {
    bg_drop_tables(filter, 1);
    filter->extra[REMOVED] = 0;
}

/* A lookup meets the fingerprints in two buckets of each table. */
static double rate_at_load(const bg_filter *filter, double load) {
    double met = 2 * (double)(filter->extra[BUCKET_SIZE] * filter->table_count) * load;
    return 1 - pow(1 - 1.0 / FINGERPRINTS, met);
}

static double rate_at(const bg_filter *filter, double keys) {
    return rate_at_load(filter, keys / (double)bg_table_bytes(filter));
}

static bg_stats measure(const bg_filter *filter) {
    bg_stats stats = {0};
    double mean_load = 0;
    for (size_t i = 0; i < filter->table_count; i++) {
        const bg_table *table = &filter->tables[i];
        size_t slots = table->shape.size;
        double used = (double)(slots - count_bytes(table->data, slots, EMPTY));
        stats.estimated_keys += used;
        mean_load += used / (double)slots / (double)filter->table_count;
    }
    stats.fill = stats.estimated_keys / (double)bg_table_bytes(filter);
    stats.current_fp_rate = rate_at_load(filter, mean_load);
    return stats;
}

static void describe(const bg_filter *filter, bg_info *info) {
    info->hash_bits = 64;
    info->capacity = bg_table_bytes(filter);
    info->fp_rate = rate_at_load(filter, 1);
    info->width = filter->extra[BUCKET_SIZE];
    info->depth = (uint32_t)filter->extra[MAX_MOVES];
    info->growth = (uint32_t)filter->extra[EXPANSION];
    info->abilities |= info->growth ? BG_CAN_GROW : 0;
    info->max_count = 2 * info->width * filter->table_count;
}

static const bg_kind cf = {.name = "redisbloom-cf",
                           .abilities = BG_CAN_ADD | BG_CAN_REMOVE | BG_CAN_COUNT,
                           .hashing = BG_OWN_HASH,
                           .loaded_only = true,
                           .knows_load = true,
                           .keeps_repeats = true,
                           .rate_at = rate_at,
                           .measure = measure,
                           .describe = describe,
                           .add = add,
                           .may_contain = may_contain,
                           .remove = remove_keys,
                           .count = count,
                           .clear = clear,
                           .hash = hash};

static bool is_power_of_two_or_zero(uint64_t value) { return (value & (value - 1)) == 0; }

static bg_status accept_header(bg_filter *filter, cf_header header) {
    if (header.tables == 0 || header.tables > BG_MAX_TABLES)
        return bg_fail_field(filter, "number of tables");
    if (!is_power_of_two_or_zero(header.buckets) || header.buckets > BG_MAX_BYTES)
        return bg_fail_field(filter, "number of buckets");
    if (header.bucket_size > UINT8_MAX || header.max_moves > UINT16_MAX)
        return bg_fail_field(filter, "bucket size or number of iterations");
    if (!is_power_of_two_or_zero(header.expansion) || header.expansion > UINT16_MAX)
        return bg_fail_field(filter, "expansion");
    for (uint64_t i = 0, buckets = header.buckets; i < header.tables; i++) {
        BG_TRY(bg_plan_redis_table(filter, shape_of(buckets, header.bucket_size)));
        buckets *= header.expansion;
    }
    filter->kind = &cf;
    filter->tables[0].shape.total = header.total;
    filter->extra[BUCKET_SIZE] = header.bucket_size;
    filter->extra[MAX_MOVES] = header.max_moves;
    filter->extra[EXPANSION] = header.expansion;
    filter->extra[REMOVED] = header.removed;
    return BG_OK;
}

uint64_t bg_redisbloom_removals(const bg_filter *filter) {
    return filter->kind == &cf ? filter->extra[REMOVED] : 0;
}

static cf_header header_of(const bg_filter *filter) {
    return (cf_header){.total = filter->tables[0].shape.total,
                       .buckets = filter->tables[0].shape.cells,
                       .removed = filter->extra[REMOVED],
                       .tables = filter->table_count,
                       .bucket_size = filter->extra[BUCKET_SIZE],
                       .max_moves = filter->extra[MAX_MOVES],
                       .expansion = filter->extra[EXPANSION]};
}

static bg_status read_header(bg_filter *filter, bg_key *bytes) {
    cf_header header = {0};
    BG_TRY(bg_unpack_fields(filter, bytes, HEADER_WIDTHS, &header));
    return accept_header(filter, header);
}

static bg_status read_dump(bg_filter *filter, const bg_source *source) {
    return bg_read_redis_dump(filter, source, read_header);
}

static void write_dump(const bg_filter *filter, bg_sink *sink) {
    cf_header header = header_of(filter);
    bg_pack_fields(sink, HEADER_WIDTHS, &header);
    bg_write_redis_tables(filter, sink);
}

static void header_in_rdb(const bg_rdb *rdb, cf_header *header) {
    rdb->number(rdb->context, &header->tables);
    rdb->number(rdb->context, &header->buckets);
    rdb->number(rdb->context, &header->total);
    rdb->number(rdb->context, &header->removed);
    rdb->number(rdb->context, &header->bucket_size);
    rdb->number(rdb->context, &header->max_moves);
    rdb->number(rdb->context, &header->expansion);
}

static bg_status load(bg_filter *filter, const bg_rdb *rdb) {
    cf_header header = {0};
    header_in_rdb(rdb, &header);
    BG_TRY(accept_header(filter, header));
    for (size_t i = 0; i < filter->table_count; i++) {
        uint64_t buckets = 0;
        bg_key slots = {0};
        rdb->number(rdb->context, &buckets);
        rdb->string(rdb->context, &slots);
        if (buckets != filter->tables[i].shape.cells)
            return bg_fail_field(filter, "number of buckets");
        BG_TRY(bg_fill_redis_table(filter, i, slots));
    }
    return BG_OK;
}

static void save(const bg_filter *filter, const bg_rdb *rdb) {
    cf_header header = header_of(filter);
    header_in_rdb(rdb, &header);
    for (size_t i = 0; i < filter->table_count; i++) {
        bg_key slots = bg_bytes_of_table(&filter->tables[i]);
        rdb->number(rdb->context, &(uint64_t){filter->tables[i].shape.cells});
        rdb->string(rdb->context, &slots);
    }
}

const bg_format bg_redisbloom_cf_format = {
    .name = "redisbloom-cf", .read = read_dump, .write = write_dump};
const bg_redis_format bg_redis_cf = {&bg_redisbloom_cf_format, read_header, load, save};
