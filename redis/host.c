#include "host.h"

#include "config.h"

/* Only the main thread allocates or tells the time. */
static struct budget {
    enum { WITHIN_LIMITS, IF_POSSIBLE, AT_ANY_COST } policy;
    uint64_t held;
    float evictable; /* the share of maxmemory that the server would clear for us */
} budget;

static long long pinned_time = RUNNING_CLOCK;
static long long clock_lead;

void begin_command(long long lead) {
    budget.policy = IF_POSSIBLE;
    clock_lead = lead;
}

static origin origin_in(int flags) {
    if (flags & REDIS_FROM_PRIMARY || (redis.is_valkey && flags & VALKEY_FROM_SLOT_IMPORT))
        return FROM_PRIMARY;
    return flags & REDIS_IS_LOADING ? FROM_DISK : FROM_CLIENT;
}

origin origin_of_command(redis_context *context) {
    return origin_in(redis.GetContextFlags(context));
}

bool is_replay(redis_context *context) { return origin_of_command(context) != FROM_CLIENT; }

/* Redis completes an atomic slot migration without the keys that it failed to restore. */
static bool is_being_imported(const redis_string *name) {
    return name && redis.ClusterCanAccessKeysInSlot &&
           !redis.ClusterCanAccessKeysInSlot((int)redis.ClusterKeySlot(name));
}

origin origin_of_stored_value(const redis_string *name) {
    int flags = redis.GetContextFlags(NULL);
    if (flags & REDIS_IS_LOADING && !(flags & REDIS_IS_SYNCING))
        return FROM_DISK;
    return flags & REDIS_IS_REPLICA || is_being_imported(name) ? FROM_PRIMARY : FROM_CLIENT;
}

static struct budget limited_budget(int flags, uint64_t held) {
    float evictable = flags & REDIS_EVICTS ? redis.GetUsedMemoryRatio() : 0;
    return (struct budget){WITHIN_LIMITS, held, evictable};
}

void budget_for_command(redis_context *context, uint64_t held) {
    int flags = redis.GetContextFlags(context);
    /* A replica that skipped an add would answer "absent" for ever, so it must stop instead. */
    budget = origin_in(flags) == FROM_CLIENT ? limited_budget(flags, held)
                                             : (struct budget){.policy = AT_ANY_COST};
}

void budget_for_stored_value(origin from) {
    budget = from == FROM_CLIENT ? limited_budget(redis.GetContextFlags(NULL), 0)
                                 : (struct budget){.policy = IF_POSSIBLE};
}

static void *allocate_within_limits(size_t size) {
    uint64_t limit = (uint64_t)config.max_filter_bytes;
    if (size > limit || budget.held > limit - size)
        return NULL;
    /* The server counts memory before it is touched, so this asks its own accounts for free. */
    void *memory = redis.TryAlloc(size);
    if (!memory || redis.GetUsedMemoryRatio() - budget.evictable > 1) {
        redis.Free(memory);
        return NULL;
    }
    budget.held += size;
    return memory;
}

void *allocate_in_budget(size_t size) {
    if (budget.policy == WITHIN_LIMITS)
        return allocate_within_limits(size);
    return budget.policy == IF_POSSIBLE ? redis.TryAlloc(size) : redis.Alloc(size);
}

/* Times come from stored values too, so their arithmetic wraps. */
long long time_with(long long lead) {
    return (long long)(((uint64_t)redis.Milliseconds() + (uint64_t)lead) & INT64_MAX);
}

void pin_clock(long long milliseconds) { pinned_time = milliseconds; }

static void *allocate(void *unused, size_t size) {
    (void)unused;
    return allocate_in_budget(size);
}

static void release(void *unused, void *memory) {
    (void)unused;
    redis.Free(memory);
}

static uint64_t tell_time(void *unused) {
    (void)unused;
    return (uint64_t)(pinned_time == RUNNING_CLOCK ? time_with(clock_lead) : pinned_time);
}

bg_options host_options(void) {
    return (bg_options){.allocator = {allocate, release, NULL}, .clock = tell_time};
}
