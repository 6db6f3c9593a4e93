/* What a key holds: a filter, or a dump of one that is still arriving. */
#pragma once

#include "api.h"

#include <bloomgate.h>

typedef enum family_id { BF, CF, CMS, FAMILIES } family_id;

/* What the commands report that a filter's own file does not record. */
typedef struct tallies {
    uint64_t items;                                /* BF: adds that were new */
    uint64_t deletes, bucket_size, max_iterations; /* CF */
} tallies;

/* What a window's clock read, in milliseconds, and its lead over the clock of that server. */
typedef struct clock_reading {
    long long time, lead;
} clock_reading;

/* A dump is a header, which is its first chunk, and then a body. */
typedef struct dump {
    void *allocation;
    uint8_t *body; /* the header lies just before it */
    uint64_t header_size, body_size, received;
} dump;

typedef struct value {
    family_id family;
    bool is_redisbloom; /* in RedisBloom's layout, and not one of our kinds */
    bool has_stamp;     /* SCANDUMP has given out a header since the last change */
    uint16_t stamp;     /* in the cursors of that dump */
    bool was_dumped;
    bg_filter *filter; /* NULL until the dump is whole */
    dump dump;         /* if it was loaded; the filter works on these bytes in place */
    tallies tallies;
    long long clock_lead; /* see clock.h */
} value;

/* Takes over `filter`, which may be NULL. */
value *new_value(family_id family, bg_filter *filter);

/* NULL is allowed. Any thread may call it. */
void free_value(value *v);

/* NULL if there is no memory. */
value *copy_value(const value *v);

uint64_t value_bytes(const value *v);

/* Of all its tables. */
uint64_t total_capacity(const bg_filter *filter, const bg_info *info);

/* The number of keys in a Bloom filter, estimated if its kind keeps no count. */
uint64_t count_items(const bg_filter *filter);

static inline bg_key received_header(const value *v) {
    return (bg_key){v->dump.body - v->dump.header_size, v->dump.header_size};
}
