/* SCANDUMP and LOADCHUNK. A chunk's cursor is 1 more than the offset of its end in the body, which
 * is 0 for the header. Its higher bits are a stamp that ties it to the contents being dumped, so
 * that each client learns of a change whatever the others do. LOADCHUNK ignores the stamp. */
#include "commands/commands.h"
#include "host/config.h"
#include "host/runtime.h"
#include "persistence/dump.h"
#include "persistence/load.h"
#include "values/window_clock.h"

#include <limits.h>

/* Cursors are exact as doubles, which is how JavaScript and Lua hold them. */
enum { OFFSET_BITS = 40, STAMPS = (1 << (53 - OFFSET_BITS)) - 1 };
_Static_assert(MAX_FILTER_BYTES < 1LL << OFFSET_BITS, "a cursor holds any offset");

static const struct errors {
    const char *dump_cursor, *load_cursor, *header, *position, *too_big, *damaged;
} errors[FILTER_FAMILIES] = {
    [BF] = {"Second argument must be numeric", "ERR Second argument must be numeric",
            "ERR received bad data", "ERR invalid offset - no link found",
            "ERR invalid chunk - Too big for current filter", "ERR received bad data"},
    [CF] = {"Invalid position", "Invalid position", "Invalid header", "Couldn't load chunk!",
            "Couldn't load chunk!", "Couldn't load chunk!"},
    [CMS] = {"CMS: invalid position", "CMS: invalid position", "CMS: invalid header",
             "CMS: chunk is out of place", "CMS: chunk is too big", "CMS: received bad data"},
    [TOPK] = {"TopK: invalid position", "TopK: invalid position", "TopK: invalid header",
              "TopK: chunk is out of place", "TopK: chunk is too big", "TopK: received bad data"},
};

static uint64_t offset_in(long long cursor) {
    return (uint64_t)(cursor - 1) % (1ULL << OFFSET_BITS);
}

/* RedisBloom knows no stamps, so the first dump of a filter that it can load has none. The others
 * start from the time, so that a restarted or promoted server does not repeat them. */
static uint16_t next_stamp(const value *v) {
    static uint64_t last;
    if (v->is_redisbloom && v->family != CMS && !v->was_dumped)
        return 0;
    last = last ? last + 1 : (uint64_t)redis.Milliseconds();
    return (uint16_t)(1 + last % STAMPS);
}

static void reply_chunk(void *context, uint64_t end, bg_key bytes) {
    const request *r = context;
    redis.ReplyWithArray(r->context, 2);
    reply_count(r, ((uint64_t)r->value->stamp << OFFSET_BITS) + end + 1);
    redis.ReplyWithStringBuffer(r->context, bytes.data, bytes.size);
}

static void reply_end(const request *r) {
    redis.ReplyWithArray(r->context, 2);
    reply_count(r, 0);
    if (r->family == CF)
        redis.ReplyWithNull(r->context);
    else
        redis.ReplyWithCString(r->context, "");
}

const char *scan_dump(request *r) {
    number_rule rule = {0, LLONG_MAX, errors[r->family].dump_cursor, NULL};
    long long cursor;
    const char *error = read_number(next_word(&r->words), &rule, &cursor);
    if (error)
        return error;
    value *v = r->value;
    if (cursor == 0) {
        if (!v->has_stamp)
            v->stamp = next_stamp(v);
        v->has_stamp = v->was_dumped = true;
        dump_header(v, read_clock(v), reply_chunk, r);
        return NULL;
    }
    /* Better to say so now than when the backup is needed and fails its checksums. */
    if (!v->has_stamp || v->stamp != cursor >> OFFSET_BITS)
        return "ERR filter changed since cursor 0; start again, or dump a COPY of it";
    if (offset_in(cursor) < dump_size(v))
        dump_chunk(v, offset_in(cursor), reply_chunk, r);
    else
        reply_end(r);
    return NULL;
}

static const char *explain(const request *r, const char *reason, const char *if_damaged) {
    if (reason == DAMAGED)
        return if_damaged;
    return reason == NO_MEMORY ? no_memory_error(r) : format_error("ERR %s", reason);
}

static const char *load_header(request *r, bg_key bytes) {
    const char *error = need_nothing(r);
    if (error)
        return error;
    value *v;
    const char *reason = begin_load(r->family, bytes, &v);
    if (reason)
        return explain(r, reason, errors[r->family].header);
    replace_value(r, v);
    return NULL;
}

/* Once whole, RedisBloom's filters get its data type, and small ones a shared handle. Storing a
 * value frees the key's old one, so the contents move out first. */
static void store_again(request *r) {
    value *moved = new_value(r->family, NULL);
    value empty = *moved;
    *moved = *r->value;
    *r->value = empty;
    replace_value(r, share_if_small(moved));
}

static const char *load_part(request *r, uint64_t end, bg_key bytes) {
    const struct errors *texts = &errors[r->family];
    value *v = r->value;
    if (!v)
        return need_filter(r);
    if (v->filter || end != v->dump->received + bytes.size)
        return texts->position;
    if (end > v->dump->body_size)
        return texts->too_big;
    const char *reason = continue_load(v, bytes);
    if (reason)
        return explain(r, reason, texts->damaged);
    if (v->filter && (v->is_redisbloom || v->is_scalable))
        store_again(r);
    return NULL;
}

const char *load_chunk(request *r) {
    number_rule rule = {1, LLONG_MAX, errors[r->family].load_cursor,
                        r->family == BF ? errors[BF].position : NULL};
    long long cursor;
    const char *error = read_number(next_word(&r->words), &rule, &cursor);
    if (error)
        return error;
    bg_key bytes = bytes_of(next_word(&r->words));
    budget_for_command(r->context, 0);
    uint64_t end = offset_in(cursor);
    error = end == 0 ? load_header(r, bytes) : load_part(r, end, bytes);
    if (error)
        return error;
    note_change(r, r->value->filter ? "load" : "loadchunk");
    redis.ReplicateVerbatim(r->context);
    if (is_window(r->value)) {
        resume_clock(r->value, origin_of_command(r->context));
        replicate_window(r->context, r->name, read_clock(r->value), (word_list){0});
    }
    return reply_ok(r);
}
