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

/* Leaves the last command's budget behind, and runs the filters' clock `lead` milliseconds ahead of
 * the server's. */
void begin_command(long long lead);

/* Call one of these before anything that may make or enlarge a filter. `held` is what the filter
 * has already. A stored value may be damaged, so it never makes an allocation fatal. */
void budget_for_command(redis_context *context, uint64_t held);
void budget_for_stored_value(const redis_string *name);

/* NULL if it would pass the budget. Release it with redis.Free. */
void *allocate_in_budget(size_t size);

/* Takes what the primary's clock read a moment ago, and returns its lead over this server's. That
 * is too low by the replication lag, so a replica never forgets early. */
long long observe_primary_time(long long milliseconds);

/* The lead for a window that came without the time: on a replica, the last one observed. */
long long assumed_lead(void);

/* Milliseconds since 1970, by a clock with this lead. */
long long time_with(long long lead);

/* Holds the filters' clock at one time, until it is called with RUNNING_CLOCK. */
enum { RUNNING_CLOCK = -1 };
void pin_clock(long long milliseconds);
