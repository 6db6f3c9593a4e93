/* A temporary buffer for one rewritten key: on the stack, or allocated if the key is long. */
#pragma once

#include "core/memory.h"

typedef struct bg_scratch {
    uint8_t *bytes;
    uint8_t small[4096];
} bg_scratch;

static inline bg_status bg_take_scratch(const bg_filter *filter, size_t size, bg_scratch *scratch) {
    scratch->bytes =
        size <= sizeof scratch->small ? scratch->small : bg_allocate(&filter->runtime, size);
    return scratch->bytes ? BG_OK : BG_NO_MEMORY;
}

static inline void bg_drop_scratch(const bg_filter *filter, bg_scratch *scratch) {
    if (scratch->bytes != scratch->small)
        bg_release(&filter->runtime, scratch->bytes);
}
