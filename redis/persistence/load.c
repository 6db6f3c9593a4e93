#include "persistence/load.h"

#include "host/config.h"
#include "persistence/header.h"
#include "persistence/redisbloom.h"
#include "values/window_clock.h"

#include <bloomgate/redisbloom.h>
#include <string.h>

const char DAMAGED[] = "the dump is damaged";
const char NO_MEMORY[] = "the filter would pass bf-max-filter-size or maxmemory";

static const uint64_t MAX_BODY_BYTES = UINT64_C(1) << 47;

const char *reason_for(bg_status status) {
    switch (status) {
    case BG_OK:
        return NULL;
    case BG_NO_MEMORY:
        return NO_MEMORY;
    case BG_NOT_A_FILTER:
    case BG_TRUNCATED:
    case BG_DAMAGED:
        return DAMAGED;
    default:
        return bg_last_error()->message;
    }
}

const char *begin_load(family_id family, bg_key first_chunk, value **v) {
    *v = NULL;
    header found = {0};
    bool is_ours = read_header(first_chunk, &found);
    if (!is_ours) {
        if (!families[family].redisbloom_format)
            return DAMAGED;
        bg_options options = redisbloom_options(family);
        bg_status status = bg_redisbloom_table_bytes(first_chunk, &options, &found.body_size);
        if (status != BG_OK)
            return reason_for(status);
    }
    if (found.body_size == 0 || found.body_size > MAX_BODY_BYTES)
        return DAMAGED;
    *v = new_partial_value(family, first_chunk, found.body_size);
    if (!*v)
        return NO_MEMORY;
    (*v)->is_redisbloom = !is_ours;
    return NULL;
}

static bg_status adopt_dump(const value *v, bg_filter **filter) {
    bg_options options = redisbloom_options(v->family);
    if (!v->is_redisbloom)
        options.format = "bloomgate";
    size_t before_body = v->is_redisbloom ? v->dump->header_size : 0;
    return bg_adopt(v->dump->body - before_body, before_body + v->dump->body_size, &options,
                    filter);
}

static const char *check_use(const bg_filter *filter, family_id wanted) {
    static const char *const advice[FILTER_FAMILIES] = {
        [BF] = "this kind of filter loads with BF.LOADCHUNK",
        [CF] = "this kind of filter loads with CF.LOADCHUNK",
        [CMS] = "this kind of filter loads with CMS.LOADCHUNK",
        [TOPK] = "this kind of filter loads with TOPK.LOADCHUNK",
    };
    bg_info info = bg_describe(filter);
    family_id own = BF;
    if (info.abilities & BG_CAN_RANK)
        own = TOPK;
    else if (info.abilities & (BG_CAN_REMOVE | BG_CAN_COUNT))
        own = info.abilities & BG_CAN_REMOVE ? CF : CMS;
    if (own == TOPK && info.holds & BG_INTEGER_KEYS)
        return "a top-k of integers cannot be loaded; build it from their text";
    return own == wanted ? reason_for(bg_check_key_form(filter, BG_BYTE_KEYS)) : advice[own];
}

static counters find_counters(const value *v) {
    if (v->is_redisbloom)
        return redisbloom_counters(v->filter);
    header found;
    if (read_header(received_header(v), &found) && !found.is_file)
        return found.counters;
    if (v->family != BF)
        return (counters){.bucket_size = DEFAULT_BUCKET_SIZE, .max_iterations = DEFAULT_ITERATIONS};
    pin_clock(0); /* so that every node counts the same generations of a window */
    uint64_t items = count_items(v->filter);
    pin_clock(RUNNING_CLOCK);
    return (counters){.items = items};
}

static const char *finish_load(value *v) {
    bg_filter *filter;
    const char *reason = reason_for(adopt_dump(v, &filter));
    if (!reason)
        reason = check_use(filter, v->family);
    if (reason) {
        bg_free(filter);
        return reason;
    }
    set_filter(v, filter);
    v->counters = find_counters(v);
    return NULL;
}

const char *continue_load(value *v, bg_key bytes) {
    uint64_t missing = v->dump->body_size - v->dump->received;
    if (bytes.size == 0 || bytes.size > missing)
        return DAMAGED;
    memcpy(v->dump->body + v->dump->received, bytes.data, bytes.size);
    const char *reason = bytes.size == missing ? finish_load(v) : NULL;
    if (!reason)
        v->dump->received += bytes.size;
    return reason;
}

void resume_clock(value *v, origin from) {
    header found;
    if (read_header(received_header(v), &found) && !found.is_file)
        set_clock(v, found.clock, from);
}
