#include "load.h"

#include "clock.h"
#include "config.h"
#include "header.h"
#include "redisbloom.h"

#include <string.h>

const char DAMAGED[] = "the dump is damaged";
const char NO_MEMORY[] = "the filter would pass bf-max-filter-size or maxmemory";

enum { CACHE_LINE = 64 };
static const uint64_t MAX_BODY_BYTES = UINT64_C(1) << 47;

static const char *reason_for(bg_status status) {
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

static bool allocate_dump(dump *d, bg_key first_chunk, uint64_t body_size) {
    uint8_t *memory = allocate_in_budget(first_chunk.size + body_size + CACHE_LINE - 1);
    if (!memory)
        return false;
    uint8_t *body = memory + first_chunk.size;
    body += -(uintptr_t)body % CACHE_LINE;
    memcpy(body - first_chunk.size, first_chunk.data, first_chunk.size);
    *d = (dump){memory, body, first_chunk.size, body_size, 0};
    return true;
}

static bg_status adopt_dump(const value *v, bg_filter **filter) {
    bg_options options = host_options();
    options.format = v->is_redisbloom ? redisbloom_format(v->family) : "bloomgate";
    size_t before_body = v->is_redisbloom ? v->dump.header_size : 0;
    return bg_adopt(v->dump.body - before_body, before_body + v->dump.body_size, &options, filter);
}

/* RedisBloom's dumps have no checksums, so its header is all that can be checked. */
static const char *check_redisbloom_header(const value *v) {
    bg_filter *filter;
    const char *reason = reason_for(adopt_dump(v, &filter));
    bg_free(filter);
    return reason;
}

const char *begin_load(family_id family, bg_key first_chunk, value **v) {
    *v = NULL;
    header found;
    bool is_ours = read_header(first_chunk, &found);
    uint64_t size = is_ours ? found.body_size : redisbloom_body_size(family, first_chunk);
    if (size == 0 || size > MAX_BODY_BYTES)
        return DAMAGED;

    value *loading = new_value(family, NULL);
    loading->is_redisbloom = !is_ours;
    const char *reason = allocate_dump(&loading->dump, first_chunk, size) ? NULL : NO_MEMORY;
    if (!reason && !is_ours)
        reason = check_redisbloom_header(loading);
    if (reason)
        free_value(loading);
    else
        *v = loading;
    return reason;
}

static const char *check_use(const bg_filter *filter, family_id wanted) {
    static const char *const advice[FAMILIES] = {
        [BF] = "this kind of filter loads with BF.LOADCHUNK",
        [CF] = "this kind of filter loads with CF.LOADCHUNK",
        [CMS] = "this kind of filter loads with CMS.LOADCHUNK",
    };
    unsigned abilities = bg_describe(filter).abilities;
    family_id own = BF;
    if (abilities & (BG_CAN_REMOVE | BG_CAN_COUNT))
        own = abilities & BG_CAN_REMOVE ? CF : CMS;
    return own == wanted ? reason_for(bg_check_key_form(filter, BG_BYTE_KEYS)) : advice[own];
}

static tallies find_tallies(const value *v) {
    if (v->is_redisbloom)
        return redisbloom_tallies(v->family, received_header(v));
    header found;
    if (read_header(received_header(v), &found) && !found.is_file)
        return found.tallies;
    if (v->family != BF)
        return (tallies){.bucket_size = DEFAULT_BUCKET_SIZE, .max_iterations = DEFAULT_ITERATIONS};
    pin_clock(0); /* so that every node counts the same generations of a window */
    uint64_t items = count_items(v->filter);
    pin_clock(RUNNING_CLOCK);
    return (tallies){.items = items};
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
    v->filter = filter;
    v->tallies = find_tallies(v);
    return NULL;
}

const char *continue_load(value *v, bg_key bytes) {
    uint64_t missing = v->dump.body_size - v->dump.received;
    if (bytes.size == 0 || bytes.size > missing)
        return DAMAGED;
    memcpy(v->dump.body + v->dump.received, bytes.data, bytes.size);
    const char *reason = bytes.size == missing ? finish_load(v) : NULL;
    if (!reason)
        v->dump.received += bytes.size;
    return reason;
}

void resume_clock(value *v, origin from) {
    header found;
    if (read_header(received_header(v), &found) && !found.is_file)
        set_clock(v, found.clock, from);
}
