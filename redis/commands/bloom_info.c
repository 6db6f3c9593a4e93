/* BF.CARD, BF.INFO and BF.DEBUG. */
#include "commands/commands.h"

#include <inttypes.h>
#include <stdio.h>

enum { CAPACITY, SIZE, FILTERS, ITEMS, EXPANSION, WINDOW, FIELDS };

static const struct {
    const char *keyword, *name;
} fields[FIELDS] = {
    {"CAPACITY", "Capacity"},         {"SIZE", "Size"},
    {"FILTERS", "Number of filters"}, {"ITEMS", "Number of items inserted"},
    {"EXPANSION", "Expansion rate"},  {"WINDOW", "Window"},
};

/* What RedisBloom adds to the bit arrays in Size. */
enum { FILTER_OVERHEAD = 32, LAYER_OVERHEAD = 64 };

const char *bf_card(request *r) { return reply_count(r, r->value ? r->value->counters.items : 0); }

static void reply_field(const request *r, const bg_info *info, int field) {
    const uint64_t counts[FIELDS] = {
        [CAPACITY] = total_capacity(r->value->filter, info),
        [SIZE] = info->bytes + FILTER_OVERHEAD + LAYER_OVERHEAD * info->tables,
        [FILTERS] = info->tables,
        [ITEMS] = r->value->counters.items,
        [EXPANSION] = info->growth,
    };
    if (field == WINDOW && info->window_seconds > 0)
        redis.ReplyWithDouble(r->context, info->window_seconds);
    else if (field >= EXPANSION && counts[field] == 0)
        redis.ReplyWithNull(r->context);
    else
        reply_count(r, counts[field]);
}

static void reply_fields(const request *r, const bg_info *info, int first, int end) {
    redis.ReplyWithMap(r->context, end - first);
    for (int field = first; field < end; field++) {
        redis.ReplyWithSimpleString(r->context, fields[field].name);
        reply_field(r, info, field);
    }
}

const char *bf_info(request *r) {
    if (r->words.count > 1)
        return WRONG_ARITY;
    bg_info info = bg_describe(r->value->filter);
    if (r->words.count == 0) {
        reply_fields(r, &info, 0, info.window_seconds > 0 ? FIELDS : WINDOW);
        return NULL;
    }
    int field = 0;
    while (field < FIELDS && !is_word(*r->words.words, fields[field].keyword))
        field++;
    if (field == FIELDS)
        return "Invalid information value";
    if (redis.GetContextFlags(r->context) & REDIS_USES_RESP3) {
        reply_fields(r, &info, field, field + 1);
    } else {
        redis.ReplyWithArray(r->context, 1);
        reply_field(r, &info, field);
    }
    return NULL;
}

const char *bf_debug(request *r) {
    bg_info info = bg_describe(r->value->filter);
    uint64_t items = r->value->counters.items;
    char line[256];
    redis.ReplyWithArray(r->context, 1 + (long)info.tables);
    (void)snprintf(line, sizeof line, "size:%" PRIu64, items);
    redis.ReplyWithCString(r->context, line);
    for (size_t i = 0; i < info.tables; i++) {
        bg_table_info layer = bg_describe_table(r->value->filter, i);
        (void)snprintf(line, sizeof line,
                       "bytes:%" PRIu64 " bits:%" PRIu64 " hashes:%u hashwidth:%u capacity:%" PRIu64
                       " size:%" PRIu64 " ratio:%g",
                       layer.bytes, layer.bytes * 8, layer.hashes,
                       r->value->is_redisbloom ? 64 : info.hash_bits, layer.capacity,
                       info.tables == 1 ? items : layer.total,
                       layer.fp_rate > 0 ? layer.fp_rate : info.fp_rate);
        redis.ReplyWithCString(r->context, line);
    }
    return NULL;
}
