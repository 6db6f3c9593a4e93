/* A format writes its bytes once, in order, into a sink: a file, a stretch of a buffer, or just a
 * count. */
#pragma once

#include "os/files.h"

#include <bloomgate.h>

typedef struct bg_sink {
    uint64_t position;
    uint64_t start, end; /* the bytes that are wanted */
    uint8_t *buffer;     /* where they go, or NULL for `file` */
    const bg_file *file;
    uint8_t *scratch; /* optional: room for bg_sink_reread to read `file` */
    int error;        /* errno of the first write that failed */
} bg_sink;

void bg_sink_put(bg_sink *sink, const void *bytes, size_t size);

/* Passes over the next `size` bytes if none is wanted, which saves working them out. */
bool bg_sink_skip(bg_sink *sink, size_t size);

/* What was put at `position`, as the sink has it if it can tell, and otherwise `original`. */
bg_key bg_sink_reread(bg_sink *sink, uint64_t position, bg_key original);
