#include "persistence/redisbloom.h"

#include "host/runtime.h"

#include <bloomgate/redisbloom.h>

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
    char *last_string;
} reader;

static void load_number(void *r, uint64_t *number) {
    *number = redis.LoadUnsigned(((reader *)r)->io);
}

static void load_real(void *r, double *number) { *number = redis.LoadDouble(((reader *)r)->io); }

static void load_string(void *context, bg_key *bytes) {
    reader *r = context;
    size_t size = 0;
    redis.Free(r->last_string);
    r->last_string = redis.LoadStringBuffer(r->io, &size);
    *bytes = (bg_key){r->last_string, r->last_string ? size : 0};
}

bg_status redisbloom_load(redis_io *io, family_id family, value **v) {
    reader r = {io, NULL};
    bg_options options = redisbloom_options(family);
    bg_filter *filter;
    bg_status status =
        bg_redisbloom_load(&(bg_rdb){load_number, load_real, load_string, &r}, &options, &filter);
    redis.Free(r.last_string);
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
