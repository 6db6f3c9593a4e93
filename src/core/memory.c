#include "core/memory.h"

#include "os/system.h"

#include <stdlib.h>

enum { HUGE_PAGE = 2 << 20 };

void *bg_allocate(const bg_runtime *runtime, size_t size) {
    const bg_allocator *hooks = &runtime->allocator;
    size = bg_max(size, 1);
    void *memory = hooks->allocate ? hooks->allocate(hooks->context, size) : calloc(1, size);
    if (!memory)
        bg_record_failure(BG_NO_MEMORY, "out of memory: cannot allocate %zu bytes", size);
    else if (hooks->allocate && !runtime->allocator_zeroes)
        memset(memory, 0, size);
    return memory;
}

/* A host that brings its own allocator has its own policy on huge pages. */
size_t bg_alignment_for(const bg_runtime *runtime, size_t size) {
    return size >= HUGE_PAGE && !runtime->allocator.allocate ? HUGE_PAGE : BG_LINE_BYTES;
}

void *bg_allocate_lines(const bg_runtime *runtime, size_t size, void **allocation) {
    size_t alignment = bg_alignment_for(runtime, size);
    uint8_t *memory = *allocation = bg_allocate(runtime, size + alignment - 1);
    if (!memory)
        return NULL;
    memory += -(uintptr_t)memory % alignment;
    if (alignment == HUGE_PAGE)
        bg_os_use_huge_pages(memory, size);
    return memory;
}

void bg_release(const bg_runtime *runtime, void *memory) {
    if (!runtime->allocator.release)
        free(memory);
    else if (memory)
        runtime->allocator.release(runtime->allocator.context, memory);
}
