/* Running the parts of one job on several cores. */
#pragma once

#include "core/error.h"

enum { BG_MAX_THREADS = 64 };

/* Fewer keys than this are done before a thread has started. */
enum { BG_KEYS_PER_THREAD = 1 << 16 };

typedef bg_status bg_task(void *context, unsigned part);

/* Runs task(context, 0..parts-1), each on a thread of its own where one can be had, and waits.
 * Returns the failure of the first part that failed. */
bg_status bg_run_parts(bg_task *task, void *context, unsigned parts);

/* Where a part starts, when `count` items are shared evenly. Part `parts` starts at the end. */
static inline size_t bg_part_start(size_t count, unsigned part, unsigned parts) {
    return part == parts ? count : count / parts * part;
}
