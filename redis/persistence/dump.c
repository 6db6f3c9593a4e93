#include "persistence/dump.h"

#include "persistence/header.h"

#include <stdlib.h>

enum { CHUNK_BYTES = 16 << 20 };

static void give_part(const value *v, uint64_t offset, size_t size, uint64_t end,
                      chunk_callback *take, void *context) {
    void *bytes = redis.Alloc(size);
    if (bg_export(v->filter, offset, bytes, size) != BG_OK) {
        /* Only a wrong range fails, and carrying on would replace a good RDB with a bad one. */
        redis.Log(NULL, "warning", "cannot save a filter: %s", bg_last_error()->message);
        abort();
    }
    take(context, end, (bg_key){bytes, size});
    redis.Free(bytes);
}

static uint64_t body_start(const value *v) {
    return v->is_redisbloom ? bg_file_size(v->filter) - bg_describe(v->filter).bytes : 0;
}

void dump_header(const value *v, clock_reading clock, chunk_callback *take, void *context) {
    if (!v->filter) {
        take(context, 0, received_header(v));
    } else if (v->is_redisbloom) {
        give_part(v, 0, body_start(v), 0, take, context);
    } else {
        uint8_t bytes[HEADER_BYTES];
        write_header((header){.body_size = dump_size(v), .counters = v->counters, .clock = clock},
                     bytes);
        take(context, 0, (bg_key){bytes, sizeof bytes});
    }
}

uint64_t dump_size(const value *v) {
    return v->filter ? bg_file_size(v->filter) - body_start(v) : v->dump->received;
}

/* RedisBloom refuses a chunk that spans two tables. */
static uint64_t end_of_table(const bg_filter *filter, uint64_t offset) {
    uint64_t end = 0;
    for (size_t i = 0; end <= offset; i++)
        end += bg_describe_table(filter, i).bytes;
    return end;
}

uint64_t dump_chunk(const value *v, uint64_t offset, chunk_callback *take, void *context) {
    uint64_t end = v->filter && v->is_redisbloom ? end_of_table(v->filter, offset) : dump_size(v);
    if (end - offset > CHUNK_BYTES)
        end = offset + CHUNK_BYTES;
    if (v->filter)
        give_part(v, body_start(v) + offset, end - offset, end, take, context);
    else
        take(context, end, (bg_key){v->dump->body + offset, end - offset});
    return end;
}

void dump_body(const value *v, chunk_callback *take, void *context) {
    for (uint64_t offset = 0, size = dump_size(v); offset < size;)
        offset = dump_chunk(v, offset, take, context);
}
