/* RedisBloom's three layouts, so that its data keeps its answers and takes further writes. None has
 * a mark to be recognised by. Each is a packed header followed by its tables. */
#pragma once

#include "formats/format.h"

extern const bg_format bg_redisbloom_bf_format, bg_redisbloom_cf_format, bg_redisbloom_cms_format;

/* MurmurHash64A. */
uint64_t bg_murmur2_64(bg_key key, uint64_t seed);

/* Copies out the header at `offset`, or fails if the bytes end before it does. */
bg_status bg_read_redis_header(const bg_filter *filter, const bg_source *source, size_t offset,
                               void *header, size_t size);

/* Appends the table at `*offset`, and moves the offset past it. */
bg_status bg_read_redis_table(bg_filter *filter, const bg_source *source, uint64_t *offset,
                              bg_shape shape);

void bg_write_redis_tables(const bg_filter *filter, bg_sink *sink);
