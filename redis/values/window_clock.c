#include "values/window_clock.h"

#include "values/keyspace.h"

enum { PAUSE_RETRY_MILLISECONDS = 100 };

bool is_window(const value *v) { return v->filter && bg_describe(v->filter).window_seconds > 0; }

clock_reading read_clock(const value *v) {
    if (!is_window(v))
        return (clock_reading){0};
    return (clock_reading){time_with(v->clock_lead), v->clock_lead};
}

void set_clock(value *v, clock_reading reading, origin from) {
    long long as_if_fresh = (long long)((uint64_t)reading.time - (uint64_t)redis.Milliseconds());
    switch (from) {
    case FROM_DISK:
        v->clock_lead = reading.lead;
        break;
    case FROM_PRIMARY: /* behind by the replication lag, so a replica never forgets early */
        v->clock_lead = as_if_fresh;
        break;
    case FROM_CLIENT: /* the earlier of our time and the window's, but not before the dump's */
        v->clock_lead = reading.lead < 0 ? reading.lead : 0;
        if (v->clock_lead < as_if_fresh)
            v->clock_lead = as_if_fresh;
    }
}

void replicate_window(redis_context *context, redis_string *name, clock_reading reading,
                      word_list items) {
    redis.Replicate(context, "BF.INSERT", "scclclcv", name, "NOCREATE", "AT", reading.time, "LEAD",
                    reading.lead, "ITEMS", items.words, items.count);
}

/* ---- After RESTORE. The server replicates that itself, so a timer sends the time. ---- */

typedef struct restored_key {
    int database;
    redis_string *name;
} restored_key;

static void replicate_clock(redis_context *context, void *data) {
    restored_key *restored = data;
    if (redis.AvoidReplicaTraffic()) {
        redis.CreateTimer(context, PAUSE_RETRY_MILLISECONDS, replicate_clock, restored);
        return;
    }
    redis.SelectDb(context, restored->database);
    redis_key *key = redis.OpenKey(context, restored->name, REDIS_READ | REDIS_NO_TOUCH);
    const value *v = value_in(key, BF);
    if (v && is_window(v) && !(redis.GetContextFlags(context) & REDIS_IS_REPLICA))
        replicate_window(context, restored->name, read_clock(v), (word_list){0});
    redis.CloseKey(key);
    redis.FreeString(NULL, restored->name);
    redis.Free(restored);
}

void replicate_clock_after_restore(redis_io *io) {
    const redis_string *name = redis.GetKeyNameFromIO(io);
    if (!name)
        return;
    restored_key *restored = redis.Alloc(sizeof *restored);
    *restored = (restored_key){redis.GetDbIdFromIO(io), redis.CreateStringFromString(NULL, name)};
    redis.CreateTimer(redis.GetContextFromIO(io), 0, replicate_clock, restored);
}
