#include "host/api.h"

struct redis_api redis;

typedef int resolver(const char *name, void *call);

typedef struct call {
    const char *name;
    void *address;
} call;

#define LIST(result, name, ...) {"RedisModule_" #name, (void *)&redis.name},

static bool resolve_all(resolver *resolve, const call *calls, size_t count) {
    bool found = true;
    for (size_t i = 0; i < count; i++)
        found &= resolve(calls[i].name, calls[i].address) == REDIS_OK;
    return found;
}

bool resolve_api(redis_context *context) {
    static const call needed[] = {REDIS_CALLS(LIST)};
    static const call newer[] = {REDIS_NEWER_CALLS(LIST)};
    resolver *resolve = *(resolver **)context; /* a context starts with it */
    void *unused;
    redis.is_valkey = resolve("ValkeyModule_Alloc", (void *)&unused) == REDIS_OK;
    resolve_all(resolve, newer, sizeof newer / sizeof *newer);
    return resolve_all(resolve, needed, sizeof needed / sizeof *needed);
}
