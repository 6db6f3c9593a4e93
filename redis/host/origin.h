/* Where a command or a stored value comes from.
 *
 * Limits and time belong to the primary. It replicates only what it did, and when; replicas and
 * the AOF repeat that whatever their own settings and clocks say. */
#pragma once

#include "host/api.h"

/* A slot that is being imported comes from a primary. */
typedef enum origin { FROM_CLIENT, FROM_DISK, FROM_PRIMARY } origin;

bool watch_loading(redis_context *context);

origin origin_of_command(redis_context *context);
origin origin_of_stored_value(const redis_string *name);

/* Whether this command repeats what a primary has already done. */
static inline bool is_replay(redis_context *context) {
    return origin_of_command(context) != FROM_CLIENT;
}
