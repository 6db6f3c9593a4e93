#include "values/value.h"

#include "host/runtime.h"

#include <math.h>
#include <string.h>

enum { CACHE_LINE = 64 };

const struct family families[FAMILIES] = {
    [BF] = {"BF", "bloom", "bloomgtBF", "MBbloom--", "redisbloom-bf", 4, "ERR", "ERR not found",
            "ERR item exists", "ERR Insufficient memory to create filter"},
    [CF] = {"CF", "cuckoo", "bloomgtCF", "MBbloomCF", "redisbloom-cf", 4, "ERR", "ERR not found",
            "ERR item exists", "ERR Insufficient memory to create filter"},
    [CMS] = {"CMS", "cms", "bloomgtCM", "CMSk-TYPE", "redisbloom-cms", 0,
             "CMS:", "CMS: key does not exist", "CMS: key already exists",
             "CMS: Insufficient memory to create the key"},
};

value *new_value(family_id family, bg_filter *filter) {
    value *v = redis.Alloc(sizeof *v);
    *v = (value){.family = family, .filter = filter};
    return v;
}

value *new_partial_value(family_id family, bg_key header, uint64_t body_size) {
    dump *d = allocate_in_budget(sizeof *d + header.size + CACHE_LINE - 1 + body_size);
    if (!d)
        return NULL;
    uint8_t *body = (uint8_t *)(d + 1) + header.size;
    body += -(uintptr_t)body % CACHE_LINE;
    memcpy(body - header.size, header.data, header.size);
    *d = (dump){body, header.size, body_size, 0};
    value *v = new_value(family, NULL);
    v->dump = d;
    return v;
}

void free_value(value *v) {
    if (!v)
        return;
    bg_free(v->filter);
    redis.Free(v->dump);
    redis.Free(v);
}

static value *copy_partial(const value *v) {
    value *copy = new_partial_value(v->family, received_header(v), v->dump->body_size);
    if (copy) {
        copy->is_redisbloom = v->is_redisbloom;
        copy->dump->received = v->dump->received;
        memcpy(copy->dump->body, v->dump->body, v->dump->received);
    }
    return copy;
}

value *copy_value(const value *v) {
    if (!v->filter)
        return copy_partial(v);
    bg_filter *filter;
    if (bg_copy(v->filter, &filter) != BG_OK)
        return NULL;
    value *copy = new_value(v->family, filter);
    copy->is_redisbloom = v->is_redisbloom;
    copy->counters = v->counters;
    copy->clock_lead = v->clock_lead;
    return copy;
}

uint64_t value_bytes(const value *v) {
    uint64_t loaded = v->dump ? sizeof *v->dump + v->dump->header_size + v->dump->body_size : 0;
    return sizeof *v + loaded +
           (v->filter
                ? 512 + bg_describe(v->filter).bytes - (v->dump ? bg_describe(v->filter).bytes : 0)
                : 0);
}

uint64_t total_capacity(const bg_filter *filter, const bg_info *info) {
    if (!(info->abilities & BG_CAN_GROW))
        return info->capacity;
    uint64_t capacity = 0;
    for (size_t i = 0; i < info->tables; i++)
        capacity += bg_describe_table(filter, i).capacity;
    return capacity;
}

uint64_t count_items(const bg_filter *filter) {
    bg_info info = bg_describe(filter);
    if (info.total > 0)
        return info.total;
    return (uint64_t)fmin(round(bg_measure(filter).estimated_keys), (double)info.bytes * 8);
}
