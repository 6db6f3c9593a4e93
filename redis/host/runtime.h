/* Gives the library the server's memory and clock. */
#pragma once

#include "host/origin.h"

#include <bloomgate.h>

/* The "how it runs" options of every filter. */
bg_options host_options(void);

/* Ends the last command's budget, and sets the filters' clock `lead` milliseconds ahead of the
 * server's. */
void begin_command(long long lead);

/* Call one of these before anything that may make or enlarge a value. `held` is the bytes that it
 * has already. A stored value may be damaged, so it never makes an allocation fatal. */
void budget_for_command(redis_context *context, uint64_t held);
void budget_for_stored_value(origin from);

/* Makes every allocation fail, which costs less than a budget. */
void forbid_allocation(void);

/* Zeroed memory, or NULL if it would pass the budget. Release it with redis.Free. */
void *allocate_in_budget(size_t size);

/* Milliseconds since 1970, by a clock with this lead. */
long long time_with(long long lead);

/* Holds the filters' clock at one time, until it is called with RUNNING_CLOCK. */
enum { RUNNING_CLOCK = -1 };
void pin_clock(long long milliseconds);
