/* What RedisBloom's three formats share. None has a mark to be recognised by. */
#pragma once

#include "formats/format.h"

#include <bloomgate/redisbloom.h>

/* Takes the SCANDUMP header off `bytes`, checks it, and plans the tables. */
typedef bg_status bg_header_reader(bg_filter *filter, bg_key *bytes);

typedef struct bg_redis_format {
    const bg_format *format;
    bg_header_reader *read_header;
    bg_status (*load)(bg_filter *filter, const bg_rdb *rdb);
    void (*save)(const bg_filter *filter, const bg_rdb *rdb);
} bg_redis_format;

/* MurmurHash64A. */
uint64_t bg_murmur2_64(bg_key key, uint64_t seed);

/* In memory, every field of a header has 8 bytes. `widths` gives the bytes of each in SCANDUMP, as
 * a string of digits. */
bg_status bg_unpack_fields(const bg_filter *filter, bg_key *bytes, const char *widths,
                           void *header);
void bg_pack_fields(bg_sink *sink, const char *widths, const void *header);

/* Appends a table with no data. */
bg_status bg_plan_redis_table(bg_filter *filter, bg_shape shape);

/* Gives a planned table a copy of these bytes, which must be its size. */
bg_status bg_fill_redis_table(bg_filter *filter, size_t index, bg_key bytes);

bg_status bg_read_redis_dump(bg_filter *filter, const bg_source *source,
                             bg_header_reader *read_header);

void bg_write_redis_tables(const bg_filter *filter, bg_sink *sink);

static inline bg_key bg_bytes_of_table(const bg_table *table) {
    return (bg_key){table->data, (size_t)table->shape.size};
}
