/* Gives the library the server's memory and clock.
 *
 * Limits and time belong to the primary. It replicates only what it did, and when; replicas and
 * the AOF repeat that whatever their own settings and clocks say. */
#pragma once

#include "api.h"

#include <bloomgate.h>

/* The "how it runs" options of every filter. */
bg_options host_options(void);

/* Whether this command repeats what a primary has already done. */
bool is_replay(redis_context *context);

/* Call one of these before anything that may allocate for a filter. `held` is what the filter has
 * already. A stored value may be damaged, so it never makes an allocation fatal. */
void budget_for_command(redis_context *context, uint64_t held);
void budget_for_stored_value(void);

/* NULL if it would pass the budget. Release it with redis.Free. */
void *allocate_in_budget(size_t size);

/* Milliseconds since 1970, by the primary's clock as nearly as this server knows it. */
long long primary_time(void);

/* Notes what the primary's clock read a moment ago. */
void observe_primary_time(long long milliseconds);

/* Holds the filters' clock at one time, until it is called with RUNNING_CLOCK. */
enum { RUNNING_CLOCK = -1 };
void pin_clock(long long milliseconds);
