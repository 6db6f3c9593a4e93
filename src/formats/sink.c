#include "formats/sink.h"

#include "core/bits.h"

#include <errno.h>

bool bg_sink_skip(bg_sink *sink, size_t size) {
    bool unwanted = sink->position + size <= sink->start || sink->position >= sink->end;
    if (unwanted)
        sink->position += size;
    return unwanted;
}

void bg_sink_put(bg_sink *sink, const void *bytes, size_t size) {
    if (size == 0 || bg_sink_skip(sink, size))
        return;
    uint64_t first = bg_max(sink->position, sink->start);
    uint64_t count = bg_min(sink->position + size, sink->end) - first;
    const uint8_t *wanted = (const uint8_t *)bytes + (first - sink->position);
    if (sink->buffer)
        memcpy(sink->buffer + (first - sink->start), wanted, (size_t)count);
    else if (!sink->error && !bg_os_write(sink->file, first, wanted, (size_t)count))
        sink->error = errno;
    sink->position += size;
}

bg_key bg_sink_reread(bg_sink *sink, uint64_t position, bg_key original) {
    if (sink->buffer && position >= sink->start && position + original.size <= sink->end)
        return (bg_key){sink->buffer + (position - sink->start), original.size};
    if (!sink->scratch || sink->error)
        return original;
    if (!bg_os_read(sink->file, position, sink->scratch, original.size))
        sink->error = errno;
    return (bg_key){sink->scratch, original.size};
}
