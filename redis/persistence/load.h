/* Makes a value from a dump. LOADCHUNK, RESTORE and the RDB share this.
 * The calls with a result return the reason for refusing, or NULL. */
#pragma once

#include "host/runtime.h"
#include "values/value.h"

/* Two of the reasons, which each family of commands words in its own way. */
extern const char DAMAGED[], NO_MEMORY[];

/* NULL for BG_OK. */
const char *reason_for(bg_status status);

/* Makes a value that waits for its body. *v is NULL on failure. */
const char *begin_load(family_id family, bg_key first_chunk, value **v);

/* Appends to the body, or changes nothing. The last bytes make the filter. */
const char *continue_load(value *v, bg_key bytes);

/* Starts the clock of a window that has just become whole, from the reading in its header. */
void resume_clock(value *v, origin from);
