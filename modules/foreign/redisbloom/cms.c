/* RedisBloom's Count-Min sketch: the rows of `count-min`, with other columns for a key. */
#include "foreign/redisbloom/redisbloom.h"

#include "foreign/foreign.h"
#include "keys/key_type.h"
#include "kinds/kind.h"
#include "kinds/top_k/murmur2.h"

extern const bg_kind bg_count_min_kind;

typedef struct cms_header {
    uint64_t width, depth, total;
} cms_header;

static const char HEADER_WIDTHS[] = "888";

/* Raises the key's counters by `step`, which may be 0, and returns the least of them. */
static uint64_t raise_key(const bg_table *table, bg_key key, uint64_t step) {
    uint64_t width = table->shape.cells / table->shape.probes;
    uint64_t least = UINT32_MAX;
    for (uint64_t row = 0; row < table->shape.probes; row++) {
        uint8_t *counter = table->data + 4 * (row * width + bg_murmur2(key, (uint32_t)row) % width);
        uint32_t value = (uint32_t)bg_min(bg_add_or_stick(bg_load32(counter), step), UINT32_MAX);
        if (step > 0)
            memcpy(counter, &value, sizeof value);
        least = bg_min(least, value);
    }
    return least;
}

static uint64_t add_key(bg_table *table, bg_key key, uint64_t times) {
    table->shape.total = bg_add_or_stick(table->shape.total, times);
    return raise_key(table, key, times);
}

static void count(const bg_filter *filter, bg_hashes keys, uint64_t *times) {
    for (size_t i = 0; i < keys.count; i++)
        times[i] = raise_key(filter->tables, keys.unhashed[i], 0);
}

static void may_contain(const bg_filter *filter, bg_hashes keys, bool *answers) {
    for (size_t i = 0; i < keys.count; i++)
        answers[i] = raise_key(filter->tables, keys.unhashed[i], 0) > 0;
}

static bg_status increase(bg_filter *filter, bg_hashes keys, uint64_t *times) {
    for (size_t i = 0; i < keys.count; i++)
        times[i] = add_key(filter->tables, keys.unhashed[i], times[i]);
    return BG_OK;
}

static bg_status add(bg_filter *filter, bg_hashes keys, bool *seen) {
    for (size_t i = 0; i < keys.count; i++) {
        uint64_t times = add_key(filter->tables, keys.unhashed[i], 1);
        if (seen)
            seen[i] = times > 1;
    }
    return BG_OK;
}

/* ---- What never looks at a key is count-min's own ---- */

static double rate_at(const bg_filter *filter, double keys) {
    return bg_count_min_kind.rate_at(filter, keys);
}

static bg_stats measure(const bg_filter *filter) {
    bg_stats stats = bg_count_min_kind.measure(filter);
    stats.over_capacity = false;
    return stats;
}

static void describe(const bg_filter *filter, bg_info *info) {
    bg_count_min_kind.describe(filter, info);
}

static bg_status unite(bg_filter *filter, const bg_filter *other) {
    return bg_count_min_kind.unite(filter, other);
}

static bg_status weighted_sum(bg_filter *filter, const bg_filter *const *sources,
                              const int64_t *weights, size_t count) {
    return bg_count_min_kind.weighted_sum(filter, sources, weights, count);
}

static bg_status shape_of(const bg_filter *filter, cms_header header, bg_shape *shape) {
    if (filter->key_type != &bg_bytes_keys)
        return bg_fail(BG_INVALID, "the redisbloom-cms format takes only bytes keys");
    if (header.width == 0 || header.depth == 0 || header.width > BG_MAX_BYTES / 4 / header.depth)
        return bg_fail(filter->kind ? BG_INVALID : BG_DAMAGED,
                       "a redisbloom-cms sketch needs a width and a depth, within 64 TiB");
    uint64_t cells = header.width * header.depth;
    *shape = (bg_shape){.size = 4 * cells,
                        .cells = cells,
                        .cell_bits = 32,
                        .probes = header.depth,
                        .total = header.total};
    return BG_OK;
}

static bg_status plan(bg_filter *filter, const bg_options *options) {
    bg_shape shape = {0};
    BG_TRY(bg_refuse_unrecorded(filter, false));
    BG_TRY(shape_of(filter, (cms_header){options->width, options->depth, 0}, &shape));
    return bg_plan_table(filter, shape);
}

static const bg_kind cms = {.name = "redisbloom-cms",
                            .takes = BG_TAKES_SKETCH,
                            .default_capacity = 1,
                            .abilities = BG_CAN_ADD | BG_CAN_COUNT | BG_CAN_UNION,
                            .hashing = BG_UNHASHED,
                            .adds_counts = true,
                            .sums = true,
                            .plan = plan,
                            .rate_at = rate_at,
                            .measure = measure,
                            .describe = describe,
                            .add = add,
                            .may_contain = may_contain,
                            .count = count,
                            .increase = increase,
                            .unite = unite,
                            .weighted_sum = weighted_sum};

static bg_status accept_header(bg_filter *filter, cms_header header) {
    bg_shape shape = {0};
    BG_TRY(shape_of(filter, header, &shape));
    filter->kind = &cms;
    return bg_plan_redis_table(filter, shape);
}

static cms_header header_of(const bg_shape *shape) {
    return (cms_header){shape->cells / shape->probes, shape->probes, shape->total};
}

static bg_status read_header(bg_filter *filter, bg_key *bytes) {
    cms_header header = {0};
    BG_TRY(bg_unpack_fields(filter, bytes, HEADER_WIDTHS, &header));
    return accept_header(filter, header);
}

static bg_status read_dump(bg_filter *filter, const bg_source *source) {
    return bg_read_redis_dump(filter, source, read_header);
}

static void write_dump(const bg_filter *filter, bg_sink *sink) {
    cms_header header = header_of(&filter->tables->shape);
    bg_pack_fields(sink, HEADER_WIDTHS, &header);
    bg_write_redis_tables(filter, sink);
}

static void sketch_in_rdb(const bg_rdb *rdb, cms_header *header, bg_key *counters) {
    rdb->number(rdb->context, &header->width);
    rdb->number(rdb->context, &header->depth);
    rdb->number(rdb->context, &header->total);
    rdb->string(rdb->context, counters);
}

static bg_status load(bg_filter *filter, const bg_rdb *rdb) {
    cms_header header = {0};
    bg_key counters = {0};
    sketch_in_rdb(rdb, &header, &counters);
    BG_TRY(accept_header(filter, header));
    return bg_fill_redis_table(filter, 0, counters);
}

static void save(const bg_filter *filter, const bg_rdb *rdb) {
    cms_header header = header_of(&filter->tables->shape);
    bg_key counters = bg_bytes_of_table(filter->tables);
    sketch_in_rdb(rdb, &header, &counters);
}

const bg_format bg_redisbloom_cms_format = {
    .name = "redisbloom-cms", .kind = &cms, .read = read_dump, .write = write_dump};
const bg_redis_format bg_redis_cms = {&bg_redisbloom_cms_format, read_header, load, save};
