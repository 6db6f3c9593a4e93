/* A progress bar on standard error. It appears only on a terminal, and only once the work has taken
 * long enough to need one. Any thread may call these. */
#pragma once

#include <stdint.h>

/* `total_bytes` is 0 if it is not known. */
void progress_update(uint64_t done_bytes, uint64_t total_bytes, uint64_t lines);

/* Erases the bar, until the next update. Messages do this themselves. */
void progress_clear(void);

/* Puts the name of a step that cannot be measured in place of the bar, if the bar is showing. */
void progress_step(const char *name);

/* Ends the bar for good if standard output can reach the screen, directly or through a pipe. The
 * first output calls this. */
void progress_yield_to_output(void);
