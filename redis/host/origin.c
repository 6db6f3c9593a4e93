#include "host/origin.h"

/* The context's flags do not show this during Valkey's dual-channel sync. */
static bool is_loading_from_primary;

static void note_loading(redis_context *context, redis_event event, uint64_t step, void *data) {
    (void)context, (void)event, (void)data;
    is_loading_from_primary = step == REDIS_LOADING_FROM_PRIMARY;
}

bool watch_loading(redis_context *context) {
    redis_event loading = {REDIS_LOADING_EVENT, 1};
    return redis.SubscribeToServerEvent(context, loading, note_loading) == REDIS_OK;
}

origin origin_of_command(redis_context *context) {
    int flags = redis.GetContextFlags(context);
    if (flags & REDIS_FROM_PRIMARY || (redis.is_valkey && flags & VALKEY_FROM_SLOT_IMPORT))
        return FROM_PRIMARY;
    return flags & REDIS_IS_LOADING ? FROM_DISK : FROM_CLIENT;
}

/* Redis completes an atomic slot migration without the keys that it failed to restore. */
static bool is_being_imported(const redis_string *name) {
    return name && redis.ClusterCanAccessKeysInSlot &&
           !redis.ClusterCanAccessKeysInSlot((int)redis.ClusterKeySlot(name));
}

origin origin_of_stored_value(const redis_string *name) {
    int flags = redis.GetContextFlags(NULL);
    if (flags & REDIS_IS_LOADING)
        return is_loading_from_primary ? FROM_PRIMARY : FROM_DISK;
    return flags & REDIS_IS_REPLICA || is_being_imported(name) ? FROM_PRIMARY : FROM_CLIENT;
}
