/* RedisBloom's Bloom filter: flat layers, each sized for half the rate of the one before. */
#include "foreign/redisbloom/redisbloom.h"

#include "foreign/foreign.h"
#include "kinds/model.h"

#include <math.h>

typedef struct bf_header {
    uint64_t total, layers, options, expansion;
} bf_header;

typedef struct layer_header {
    uint64_t size, bits, total;
    double rate, bits_per_key;
    uint64_t probes, capacity, log2_bits;
} layer_header;

static const char HEADER_WIDTHS[] = "8444", LAYER_WIDTHS[] = "88888481";

enum { EXACT_SIZE = 1, LOG2_CAPACITY = 2, HASH_64 = 4, NON_SCALING = 8 }; /* options */
enum { OPTIONS, EXPANSION };                                              /* the filter's extras */
enum { RATE, BITS_PER_KEY };                                              /* a layer's extras */

static double extra_of(const bg_shape *shape, size_t which) {
    double value;
    memcpy(&value, &shape->extra[which], sizeof value);
    return value;
}

static bg_shape shape_of(layer_header layer) {
    bg_shape shape = bg_foreign_shape(layer.bits, layer.probes, layer.capacity);
    shape.total = layer.total;
    double extras[] = {[RATE] = layer.rate, [BITS_PER_KEY] = layer.bits_per_key};
    memcpy(shape.extra, extras, sizeof extras);
    return shape;
}

/* RedisBloom's sizes follow from these values of ln 2 and its square, cut to 15 digits. */
static double probes_for(double bits_per_key) { return ceil(0.693147180559945 * bits_per_key); }
static double bits_per_key_for(double rate) { return -log(rate) / 0.480453013918201; }

static uint64_t growth_of(const bg_filter *filter) {
    return filter->extra[OPTIONS] & NON_SCALING ? 0 : filter->extra[EXPANSION];
}

static bg_table *newest(const bg_filter *filter) {
    return &filter->tables[filter->table_count - 1];
}

static void hash(const bg_filter *filter, const bg_key *keys, size_t count, uint64_t *low,
                 uint64_t *high) {
    (void)filter;
    for (size_t i = 0; i < count; i++)
        low[i] = bg_murmur2_64(keys[i], UINT64_C(0xc6a4a7935bd1e995));
    for (size_t i = 0; i < count; i++)
        high[i] = bg_murmur2_64(keys[i], low[i]);
}

static void locate(const bg_filter *filter, const bg_shape *shape, unsigned probe, uint64_t *low,
                   uint64_t *high, size_t count, uint64_t *bits) {
    (void)filter;
    bg_divisor size = bg_divisor_of(shape->cells);
    for (size_t i = 0; i < count; i++)
        bits[i] = bg_remainder(low[i] + probe * high[i], size);
}

static void find_in_layers(const bg_filter *filter, size_t layers, bg_hashes keys, bool *found) {
    memset(found, false, keys.count);
    for (size_t layer = 0; layer < layers; layer++) {
        bool in_layer[BG_STAGE];
        bg_flat_may_contain(filter, &filter->tables[layer], locate, keys, in_layer);
        for (size_t i = 0; i < keys.count; i++)
            found[i] |= in_layer[i];
    }
}

static void may_contain(const bg_filter *filter, bg_hashes keys, bool *answers) {
    find_in_layers(filter, filter->table_count, keys, answers);
}

static bg_status grow(bg_filter *filter) {
    if (growth_of(filter) == 0)
        return bg_fail(BG_FULL, "the filter is full, and was reserved as non-scaling");
    const bg_shape *last = &newest(filter)->shape;
    double rate = extra_of(last, RATE) / 2;
    double bits_per_key = bits_per_key_for(rate);
    double capacity = (double)last->capacity * (double)growth_of(filter);
    if (capacity > (double)BG_MAX_CAPACITY || probes_for(bits_per_key) > BG_MAX_FLAT_PROBES)
        return bg_fail(BG_FULL, "the filter is full, and can grow no further");
    return bg_grow_table(filter, shape_of((layer_header){
                                     .bits = bg_round_up((uint64_t)(capacity * bits_per_key), 64),
                                     .rate = rate,
                                     .bits_per_key = bits_per_key,
                                     .probes = (uint64_t)probes_for(bits_per_key),
                                     .capacity = (uint64_t)capacity}));
}

/* Adds keys to the newest layer until it is full, leaving out those that `seen` marks as held by an
 * older one. Returns how many keys it got through. */
static size_t fill_newest(bg_filter *filter, bg_hashes keys, bool *seen) {
    bg_table *layer = newest(filter);
    uint64_t room = layer->shape.capacity - bg_min(layer->shape.total, layer->shape.capacity);
    uint64_t low[BG_STAGE];
    uint64_t high[BG_STAGE];
    size_t taken = 0;
    size_t end = 0;
    for (; end < keys.count && (seen[end] || taken < room); end++) {
        low[taken] = keys.low[end];
        high[taken] = keys.high[end];
        taken += !seen[end];
    }
    bool in_newest[BG_STAGE];
    bg_flat_add(filter, layer, locate, (bg_hashes){.low = low, .high = high, .count = taken},
                in_newest);
    for (size_t i = 0, next = 0; i < end; i++) {
        seen[i] = seen[i] || in_newest[next++];
        layer->shape.total += !seen[i];
    }
    return end;
}

static bg_status add(bg_filter *filter, bg_hashes keys, bool *seen) {
    bool unasked[BG_STAGE];
    seen = seen ? seen : unasked;
    for (size_t done = 0; done < keys.count;) {
        bg_hashes rest = {
            .low = keys.low + done, .high = keys.high + done, .count = keys.count - done};
        const bg_shape *last = &newest(filter)->shape;
        /* A full layer counts as an older one, so that only a new key makes the filter grow. */
        bool full = last->total >= last->capacity;
        find_in_layers(filter, filter->table_count - !full, rest, seen + done);
        done += fill_newest(filter, rest, seen + done);
        bg_status status = full && done < keys.count ? grow(filter) : BG_OK;
        if (status != BG_OK)
            return bg_fail_at(status, done);
    }
    return BG_OK;
}

static void clear(bg_filter *filter) { bg_drop_tables(filter, 1); }

/* Keys beyond the newest layer are counted in it. */
static double rate_at(const bg_filter *filter, double keys) {
    double rate = 0, excess = 0;
    for (size_t i = 0; i < filter->table_count; i++) {
        const bg_shape *shape = &filter->tables[i].shape;
        double held = i + 1 < filter->table_count ? fmin(keys, (double)shape->capacity) : keys;
        double fill = bg_hit_chance((double)shape->cells, held * (double)shape->probes);
        rate += (1 - rate) * bg_flat_rate_at(shape, held);
        excess += bg_double_hashing_excess(shape, fill);
        keys -= held;
    }
    return bg_rate_if_near(rate, excess);
}

static bg_stats measure(const bg_filter *filter) {
    bg_stats stats = {0};
    double excess = 0;
    for (size_t i = 0; i < filter->table_count; i++) {
        bg_stats layer = bg_flat_measure(filter, &filter->tables[i]);
        stats.fill += layer.fill * (double)filter->tables[i].shape.size;
        stats.estimated_keys += layer.estimated_keys;
        stats.current_fp_rate += (1 - stats.current_fp_rate) * layer.current_fp_rate;
        excess += bg_double_hashing_excess(&filter->tables[i].shape, layer.fill);
    }
    stats.current_fp_rate = bg_rate_if_near(stats.current_fp_rate, excess);
    stats.fill /= (double)bg_table_bytes(filter);
    return stats;
}

static void describe(const bg_filter *filter, bg_info *info) {
    info->growth = (uint32_t)growth_of(filter);
    info->abilities |= info->growth ? BG_CAN_GROW : 0;
    info->capacity = 0;
    for (size_t i = 0; i < filter->table_count; i++)
        info->capacity += filter->tables[i].shape.capacity;
}

static double table_rate(const bg_filter *filter, size_t index) {
    return extra_of(&filter->tables[index].shape, RATE);
}

static const bg_kind bf = {.name = "redisbloom-bf",
                           .abilities = BG_CAN_ADD,
                           .hashing = BG_OWN_HASH,
                           .loaded_only = true,
                           .rate_at = rate_at,
                           .measure = measure,
                           .describe = describe,
                           .table_rate = table_rate,
                           .add = add,
                           .may_contain = may_contain,
                           .clear = clear,
                           .hash = hash};

static bg_status fail_older(const char *encoding) {
    return bg_fail(BG_UNSUPPORTED, "RedisBloom's older encoding with %s is not read", encoding);
}

static bg_status plan_layer(bg_filter *filter, layer_header layer) {
    if (layer.log2_bits != 0)
        return fail_older("power-of-two sizes");
    if (layer.bits % 64 != 0 || layer.bits / 8 != layer.size)
        return bg_fail_field(filter, "number of bits");
    if (!(layer.rate > 0 && layer.rate < 1))
        return bg_fail_field(filter, "rate");
    if (layer.probes == 0 || layer.probes > BG_MAX_FLAT_PROBES ||
        (double)layer.probes != probes_for(layer.bits_per_key))
        return bg_fail_field(filter, "number of hashes");
    if (layer.capacity == 0 || layer.capacity > BG_MAX_CAPACITY || layer.total > BG_MAX_CAPACITY)
        return bg_fail_field(filter, "capacity");
    return bg_plan_redis_table(filter, shape_of(layer));
}

static bg_status check_header(const bg_filter *filter, bf_header header) {
    if (header.layers == 0 || header.layers > BG_MAX_TABLES)
        return bg_fail_field(filter, "number of layers");
    if (header.options > 2 * NON_SCALING - 1 || header.expansion > UINT32_MAX)
        return bg_fail_field(filter, "option");
    if (!(header.options & HASH_64))
        return fail_older("32-bit hashes");
    if (!(header.options & EXACT_SIZE) || header.options & LOG2_CAPACITY)
        return fail_older("power-of-two sizes");
    return BG_OK;
}

static uint64_t total_of(const bg_filter *filter) {
    uint64_t total = 0;
    for (size_t i = 0; i < filter->table_count; i++)
        total += filter->tables[i].shape.total;
    return total;
}

/* Follows the last layer. */
static bg_status accept_header(bg_filter *filter, bf_header header) {
    if (header.total != total_of(filter))
        return bg_fail_field(filter, "number of items");
    filter->kind = &bf;
    filter->extra[OPTIONS] = header.options;
    filter->extra[EXPANSION] = header.expansion;
    filter->capacity = filter->tables[0].shape.capacity;
    filter->fp_rate = fmin(1, table_rate(filter, 0) * (growth_of(filter) ? 2 : 1));
    return BG_OK;
}

static bf_header header_of(const bg_filter *filter) {
    return (bf_header){total_of(filter), filter->table_count, filter->extra[OPTIONS],
                       filter->extra[EXPANSION]};
}

static layer_header layer_of(const bg_shape *shape) {
    return (layer_header){.size = shape->size,
                          .bits = shape->cells,
                          .total = shape->total,
                          .rate = extra_of(shape, RATE),
                          .bits_per_key = extra_of(shape, BITS_PER_KEY),
                          .probes = shape->probes,
                          .capacity = shape->capacity};
}

static bg_status read_header(bg_filter *filter, bg_key *bytes) {
    bf_header header = {0};
    BG_TRY(bg_unpack_fields(filter, bytes, HEADER_WIDTHS, &header));
    BG_TRY(check_header(filter, header));
    for (uint64_t i = 0; i < header.layers; i++) {
        layer_header layer = {0};
        BG_TRY(bg_unpack_fields(filter, bytes, LAYER_WIDTHS, &layer));
        BG_TRY(plan_layer(filter, layer));
    }
    return accept_header(filter, header);
}

static bg_status read_dump(bg_filter *filter, const bg_source *source) {
    return bg_read_redis_dump(filter, source, read_header);
}

static void write_dump(const bg_filter *filter, bg_sink *sink) {
    bf_header header = header_of(filter);
    bg_pack_fields(sink, HEADER_WIDTHS, &header);
    for (size_t i = 0; i < filter->table_count; i++) {
        layer_header layer = layer_of(&filter->tables[i].shape);
        bg_pack_fields(sink, LAYER_WIDTHS, &layer);
    }
    bg_write_redis_tables(filter, sink);
}

static void header_in_rdb(const bg_rdb *rdb, bf_header *header) {
    rdb->number(rdb->context, &header->total);
    rdb->number(rdb->context, &header->layers);
    rdb->number(rdb->context, &header->options);
    rdb->number(rdb->context, &header->expansion);
}

static void layer_in_rdb(const bg_rdb *rdb, layer_header *layer, bg_key *bits) {
    rdb->number(rdb->context, &layer->capacity);
    rdb->real(rdb->context, &layer->rate);
    rdb->number(rdb->context, &layer->probes);
    rdb->real(rdb->context, &layer->bits_per_key);
    rdb->number(rdb->context, &layer->bits);
    rdb->number(rdb->context, &layer->log2_bits);
    rdb->string(rdb->context, bits);
    rdb->number(rdb->context, &layer->total);
    layer->size = bits->size;
}

static bg_status load(bg_filter *filter, const bg_rdb *rdb) {
    bf_header header = {0};
    header_in_rdb(rdb, &header);
    BG_TRY(check_header(filter, header));
    for (size_t i = 0; i < header.layers; i++) {
        layer_header layer = {0};
        bg_key bits = {0};
        layer_in_rdb(rdb, &layer, &bits);
        BG_TRY(plan_layer(filter, layer));
        BG_TRY(bg_fill_redis_table(filter, i, bits));
    }
    return accept_header(filter, header);
}

static void save(const bg_filter *filter, const bg_rdb *rdb) {
    bf_header header = header_of(filter);
    header_in_rdb(rdb, &header);
    for (size_t i = 0; i < filter->table_count; i++) {
        layer_header layer = layer_of(&filter->tables[i].shape);
        bg_key bits = bg_bytes_of_table(&filter->tables[i]);
        layer_in_rdb(rdb, &layer, &bits);
    }
}

const bg_format bg_redisbloom_bf_format = {
    .name = "redisbloom-bf", .read = read_dump, .write = write_dump};
const bg_redis_format bg_redis_bf = {&bg_redisbloom_bf_format, read_header, load, save};
