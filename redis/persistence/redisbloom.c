#include "persistence/redisbloom.h"

#include "host/runtime.h"

#include <bloomgate/redisbloom.h>
#include <bloomgate/top.h>

enum { TOP_K_SLOT_BYTES = 24 };

bg_options redisbloom_options(family_id family) {
    bg_options options = host_options();
    options.format = families[family].redisbloom_format;
    return options;
}

counters redisbloom_counters(const bg_filter *filter) {
    bg_info info = bg_describe(filter);
    if (info.abilities & BG_CAN_REMOVE)
        return (counters){.deletes = bg_redisbloom_removals(filter),
                          .bucket_size = (uint16_t)info.width,
                          .max_iterations = (uint16_t)info.depth};
    return (counters){.items = info.abilities & BG_CAN_COUNT ? 0 : info.total};
}

typedef struct reader {
    redis_io *io;
    bg_key last_string;
} reader;

static void load_number(void *r, uint64_t *number) {
    *number = redis.LoadUnsigned(((reader *)r)->io);
}

static void load_real(void *r, double *number) { *number = redis.LoadDouble(((reader *)r)->io); }

/* Empty after an error. Release it with redis.Free. */
static bg_key take_string(redis_io *io) {
    size_t size = 0;
    char *data = redis.LoadStringBuffer(io, &size);
    return (bg_key){data, data ? size : 0};
}

static void load_string(void *context, bg_key *bytes) {
    reader *r = context;
    redis.Free((void *)r->last_string.data);
    *bytes = r->last_string = take_string(r->io);
}

static bg_status load_top_k(redis_io *io, value **v) {
    bg_options options = host_options();
    uint64_t k = redis.LoadUnsigned(io);
    options.width = redis.LoadUnsigned(io);
    uint64_t depth = redis.LoadUnsigned(io);
    options.decay = redis.LoadDouble(io);
    bg_key buckets = take_string(io), heap = take_string(io);
    /* The library refuses a size of 0. */
    options.k = k == heap.size / TOP_K_SLOT_BYTES && k <= UINT32_MAX ? (uint32_t)k : 0;
    options.depth = depth <= UINT32_MAX ? (uint32_t)depth : 0;
    bg_key *items = redis.Alloc((options.k + 1ULL) * sizeof *items);
    for (size_t i = 0; i < options.k; i++)
        items[i] = take_string(io);

    bg_filter *filter;
    bg_status status = bg_top_from_redisbloom(&options, buckets, heap, items, &filter);
    if (status == BG_OK)
        *v = new_value(TOPK, filter);
    for (size_t i = 0; i < options.k; i++)
        redis.Free((void *)items[i].data);
    redis.Free(items);
    redis.Free((void *)buckets.data);
    redis.Free((void *)heap.data);
    return status;
}

bg_status redisbloom_load(redis_io *io, family_id family, value **v) {
    if (family == TOPK)
        return load_top_k(io, v);
    reader r = {io};
    bg_options options = redisbloom_options(family);
    bg_filter *filter;
    bg_status status =
        bg_redisbloom_load(&(bg_rdb){load_number, load_real, load_string, &r}, &options, &filter);
    redis.Free((void *)r.last_string.data);
    if (status == BG_OK) {
        *v = new_value(family, filter);
        (*v)->is_redisbloom = true;
        (*v)->counters = redisbloom_counters(filter);
    }
    return status;
}

/* NOLINTBEGIN(readability-non-const-parameter): loading shares these signatures */
static void save_number(void *io, uint64_t *number) { redis.SaveUnsigned(io, *number); }
static void save_real(void *io, double *number) { redis.SaveDouble(io, *number); }
/* NOLINTEND(readability-non-const-parameter) */

static void save_string(void *io, bg_key *bytes) {
    redis.SaveStringBuffer(io, bytes->data, bytes->size);
}

void redisbloom_save(redis_io *io, void *saved) {
    bg_redisbloom_save(((value *)saved)->filter,
                       &(bg_rdb){save_number, save_real, save_string, io});
}
