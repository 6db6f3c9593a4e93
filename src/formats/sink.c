#include "formats/sink.h"

#include "core/bits.h"

#include <errno.h>
#include <unistd.h>

static void write_all(bg_sink *sink, const uint8_t *bytes, size_t size) {
    while (size && !sink->error) {
        ssize_t written = write(sink->file, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno != EINTR) {
            sink->error = errno;
        }
    }
}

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
        memcpy(sink->buffer + (first - sink->start), wanted, count);
    else
        write_all(sink, wanted, count);
    sink->position += size;
}
