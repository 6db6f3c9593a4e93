/* A window's clock. It is the server's plus a lead, which is not 0 once the window has come from a
 * node with another time. The lead goes wherever the window does, since a jump would lose items. */
#pragma once

#include "host/runtime.h"
#include "host/words.h"
#include "values/value.h"

bool is_window(const value *v);

/* Zeros for a value that is no window. */
clock_reading read_clock(const value *v);

/* Sets the lead so that the window's time goes on from this reading. */
void set_clock(value *v, clock_reading reading, origin from);

/* Tells replicas and the AOF the window's time, and the items added then. There may be none. */
void replicate_window(redis_context *context, redis_string *name, clock_reading reading,
                      word_list items);

/* Does so, with no items, just after the RESTORE that `io` belongs to. */
void replicate_clock_after_restore(redis_io *io);
