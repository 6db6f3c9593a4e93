/* Sharing a job among the threads of bg_run_parts. */
#pragma once

#include "core/error.h"

enum { BG_MAX_THREADS = 64 };

/* Fewer keys than this are done before a thread has started. */
enum { BG_KEYS_PER_THREAD = 1 << 16 };

/* Where a part starts, when `count` items are shared evenly. Part `parts` starts at the end. */
static inline size_t bg_part_start(size_t count, unsigned part, unsigned parts) {
    return part == parts ? count : count / parts * part;
}
