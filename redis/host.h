/* Gives the library the server's memory and clock.
 *
 * Limits and time belong to the primary. It replicates only what it did, and when; replicas and
 * the AOF repeat that whatever their own settings and clocks say. */
#pragma once

#include "api.h"

#include <bloomgate.h>

/* The "how it runs" options of every filter. */
bg_options host_options(void);

/* Where a command or a stored value comes from. A slot that is being imported comes from a primary.
 */
typedef enum origin { FROM_CLIENT, FROM_DISK, FROM_PRIMARY } origin;

origin origin_of_command(redis_context *context);
origin origin_of_stored_value(const redis_string *name);

/* Whether this command repeats what a primary has already done. */
bool is_replay(redis_context *context);

/* Leaves the last command's budget behind, and runs the filters' clock `lead` milliseconds ahead of
 * the server's. */
void begin_command(long long lead);

/* Call one of these before anything that may make or enlarge a filter. `held` is what the filter
 * has already. A stored value may be damaged, so it never makes an allocation fatal. */
void budget_for_command(redis_context *context, uint64_t held);
void budget_for_stored_value(origin from);

/* NULL if it would pass the budget. Release it with redis.Free. */
void *allocate_in_budget(size_t size);

/* Milliseconds since 1970, by a clock with this lead. */
long long time_with(long long lead);

/* Holds the filters' clock at one time, until it is called with RUNNING_CLOCK. */
enum { RUNNING_CLOCK = -1 };
void pin_clock(long long milliseconds);
