/* Every allocation goes through here, and so through the caller's hooks. */
#pragma once

#include "core/filter.h"

/* Zeroed memory, or NULL with BG_NO_MEMORY recorded. */
void *bg_allocate(const bg_runtime *runtime, size_t size);

/* Zeroed memory on a cache line, and on huge pages if it is large. Release `*allocation`. */
void *bg_allocate_lines(const bg_runtime *runtime, size_t size, void **allocation);

/* bg_allocate_lines takes this many bytes more than it is asked for, less one. */
size_t bg_alignment_for(const bg_runtime *runtime, size_t size);

/* NULL is allowed. */
void bg_release(const bg_runtime *runtime, void *memory);
