/* The calls of <bloomgate/redisbloom.h>. */
#include "api/handle.h"
#include "foreign/redisbloom/redisbloom.h"

extern const bg_redis_format bg_redis_bf, bg_redis_cf, bg_redis_cms;

/* NULL for any other format. */
static const bg_redis_format *find(const bg_format *format) {
    static const bg_redis_format *const all[] = {&bg_redis_bf, &bg_redis_cf, &bg_redis_cms};
    for (size_t i = 0; i < BG_LENGTH(all); i++)
        if (all[i]->format == format)
            return all[i];
    return NULL;
}

static bg_status check_format(const bg_format *format) {
    if (!find(format))
        return bg_fail(BG_INVALID, "%s is not one of RedisBloom's formats", format->name);
    return BG_OK;
}

static bg_status new_filter(const bg_options *options, bg_filter **filter) {
    const bg_format *format = NULL;
    BG_TRY(bg_find_format(options ? options->format : NULL, &format));
    BG_TRY(check_format(format));
    BG_TRY(bg_filter_new(options, filter));
    (*filter)->format = format;
    return BG_OK;
}

bg_status bg_redisbloom_table_bytes(bg_key header, const bg_options *options, uint64_t *bytes) {
    bg_filter *plan = NULL;
    bg_status status = new_filter(options, &plan);
    if (status == BG_OK)
        status = find(plan->format)->read_header(plan, &header);
    if (status == BG_OK && header.size > 0)
        status = bg_fail(BG_DAMAGED, "the %s header is too long", plan->format->name);
    *bytes = status == BG_OK ? bg_table_bytes(plan) : 0;
    bg_free(plan);
    return status;
}

bg_status bg_redisbloom_load(const bg_rdb *rdb, const bg_options *options, bg_filter **filter) {
    bg_filter *made = NULL;
    bg_status status = new_filter(options, &made);
    if (status == BG_OK)
        status = find(made->format)->load(made, rdb);
    return bg_filter_deliver(made, status == BG_OK ? bg_filter_ready(made) : status, filter);
}

bg_status bg_redisbloom_save(const bg_filter *filter, const bg_rdb *rdb) {
    BG_TRY(check_format(filter->format));
    find(filter->format)->save(filter, rdb);
    return BG_OK;
}
