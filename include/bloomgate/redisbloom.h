/* RedisBloom's filters in the forms that a server needs. As bytes, each of the formats
 * "redisbloom-bf", "redisbloom-cf" and "redisbloom-cms" is a SCANDUMP header and then the tables.
 * An RDB file holds the same fields one by one, in another order. */
#ifndef BLOOMGATE_REDISBLOOM_H
#define BLOOMGATE_REDISBLOOM_H

#include <bloomgate.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Checks a SCANDUMP header in options->format, and gives the bytes of tables that follow it. */
BG_API BG_MUST_CHECK bg_status bg_redisbloom_table_bytes(bg_key header, const bg_options *options,
                                                         uint64_t *bytes);

/* How many keys have been removed from a "redisbloom-cf" filter. */
BG_API uint64_t bg_redisbloom_removals(const bg_filter *filter);

/* The fields of an RDB value. To save, each call writes its argument; to load, it fills it in, with
 * zeros once the input has failed. A loaded string need last only until the next string. */
typedef struct bg_rdb {
    void (*number)(void *context, uint64_t *value);
    void (*real)(void *context, double *value);
    void (*string)(void *context, bg_key *bytes);
    void *context;
} bg_rdb;

/* Makes a filter in options->format, which the caller frees. */
BG_API BG_MUST_CHECK bg_status bg_redisbloom_load(const bg_rdb *rdb, const bg_options *options,
                                                  bg_filter **filter);

/* BG_INVALID unless the filter is in one of the three formats. */
BG_API bg_status bg_redisbloom_save(const bg_filter *filter, const bg_rdb *rdb);

#ifdef __cplusplus
}
#endif

#endif
