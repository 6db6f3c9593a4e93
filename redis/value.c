#include "value.h"

#include "load.h"

#include <math.h>

value *new_value(family_id family, bg_filter *filter) {
    value *v = redis.Alloc(sizeof *v);
    *v = (value){.family = family, .filter = filter};
    return v;
}

void free_value(value *v) {
    if (!v)
        return;
    bg_free(v->filter);
    redis.Free(v->dump.allocation);
    redis.Free(v);
}

static value *copy_partial(const value *v) {
    value *copy;
    if (!begin_load(v->family, received_header(v), &copy))
        continue_load(copy, (bg_key){v->dump.body, v->dump.received});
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
    copy->tallies = v->tallies;
    copy->clock_lead = v->clock_lead;
    return copy;
}

uint64_t value_bytes(const value *v) {
    /* The library's handle and list of tables, with the slack that aligns them. */
    enum { HANDLE_BYTES = 384, BYTES_PER_TABLE = 144 };
    if (!v->filter)
        return sizeof *v + v->dump.header_size + v->dump.body_size;
    bg_info info = bg_describe(v->filter);
    return sizeof *v + HANDLE_BYTES + info.tables * BYTES_PER_TABLE + info.bytes;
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
