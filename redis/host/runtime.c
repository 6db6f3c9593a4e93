#include "host/runtime.h"

#include "host/config.h"

#include <string.h>

/* Below this size, memory is cleared directly, and INFO would cost more than the allocation. */
enum { LARGE = 64 << 10 };

/* Only the main thread allocates or tells the time. */
static struct budget {
    enum { WITHIN_LIMITS, IF_POSSIBLE, AT_ANY_COST, FORBIDDEN } policy;
    uint64_t held;
    uint64_t cache_share; /* 0 until it is needed */
} budget;

static long long pinned_time = RUNNING_CLOCK;
static long long clock_lead;

void begin_command(long long lead) {
    budget.policy = IF_POSSIBLE;
    clock_lead = lead;
}

void budget_for_command(redis_context *context, uint64_t held) {
    /* A replica that skipped an add would answer "absent" for ever, so it must stop instead. */
    budget = (struct budget){is_replay(context) ? AT_ANY_COST : WITHIN_LIMITS, held};
}

void forbid_allocation(void) { budget.policy = FORBIDDEN; }

void budget_for_stored_value(origin from) {
    budget = (struct budget){from == FROM_CLIENT ? WITHIN_LIMITS : IF_POSSIBLE};
}

/* The most that one key may take in a server that evicts, so that it never evicts itself: three
 * quarters of what eviction can free. The rest covers jemalloc's rounding and the next request. */
static uint64_t cache_share(void) {
    static const char *const kept[] = {"used_memory_startup", "mem_replication_backlog",
                                       "mem_clients_normal"};
    redis_info *info = redis.GetServerInfo(NULL, "memory");
    uint64_t room = redis.ServerInfoGetFieldUnsigned(info, "maxmemory", NULL);
    room = room ? room : UINT64_MAX;
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++) {
        uint64_t bytes = redis.ServerInfoGetFieldUnsigned(info, kept[i], NULL);
        room -= bytes < room ? bytes : room;
    }
    redis.FreeServerInfo(NULL, info);
    return room / 4 * 3 + 1;
}

/* `total` is the value's bytes, with an allocation that the server has already counted. */
static bool fits_in_maxmemory(uint64_t total) {
    if (total < LARGE && redis.GetUsedMemoryRatio() <= 1)
        return true;
    if (!(redis.GetContextFlags(NULL) & REDIS_EVICTS))
        return redis.GetUsedMemoryRatio() <= 1;
    if (total >= LARGE && !budget.cache_share)
        budget.cache_share = cache_share();
    return total < LARGE || total < budget.cache_share;
}

void *allocate_in_budget(size_t size) {
    if (budget.policy == FORBIDDEN)
        return NULL;
    if (budget.policy == AT_ANY_COST)
        return redis.Calloc(1, size);
    bool is_limited = budget.policy == WITHIN_LIMITS;
    uint64_t limit = (uint64_t)config.max_filter_bytes;
    if (is_limited && (size > limit || budget.held > limit - size))
        return NULL;
    void *memory = redis.TryAlloc(size);
    if (!memory || (is_limited && !fits_in_maxmemory(budget.held + size))) {
        redis.Free(memory);
        return NULL;
    }
    budget.held += size;
    if (size < LARGE)
        return memset(memory, 0, size);
    /* Calloc leaves fresh pages untouched, but stops the server if it fails: hence the trial. */
    redis.Free(memory);
    return redis.Calloc(1, size);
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
    return (bg_options){
        .allocator = {allocate, release, NULL}, .allocator_zeroes = true, .clock = tell_time};
}
