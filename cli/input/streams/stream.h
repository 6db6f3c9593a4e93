/* Bytes from a file or pipe, through a stack of layers that unpack and decode them. */
#pragma once

#include "input/chunk.h"

#include <sys/types.h>

#define ARCHIVE_DAMAGED "the archive is cut short or damaged"

/* What all layers share. */
typedef struct stream_host {
    bool (*idle)(void *context); /* called again and again while a pipe is empty; false gives up */
    void *context;
    uint64_t bytes_read, bytes_unpacked;
    char problem[MAX_REASON];
} stream_host;

/* The head of each layer's own struct. */
typedef struct stream {
    /* Gives some bytes without waiting for more: their number, 0 at the end, or -1 on failure. */
    ssize_t (*fill)(struct stream *self, char *into, size_t room);
    /* Archives only. Moves to the next file and sets `member`: 1, 0 at the end, or -1. */
    int (*next_member)(struct stream *self);
    void (*release)(struct stream *self);

    const char *member;
    const char *encoding; /* decoders only: what they convert from */
    struct stream *below;
    int depth; /* times that its bytes were unpacked or decoded */
    stream_host *host;
    buffer ahead; /* filled, and from `used` on not yet consumed */
    size_t used;
    bool ended;
} stream;

/* Allocates `size` zeroed bytes that start with `layer`, and makes them the top of the stack. */
void *stream_push(stream **top, stream layer, size_t size);
void stream_pop(stream **top);

/* Records the problem and returns -1. */
__attribute__((format(printf, 2, 3))) int stream_fail(stream_host *host, const char *format, ...);

/* Both return what `fill` does. stream_look_further adds to the bytes ahead. */
ssize_t stream_read(stream *self, char *into, size_t room);
ssize_t stream_look_further(stream *self);

static inline bg_key stream_ahead(const stream *self) {
    return slice_after(slice_of(&self->ahead), self->used);
}

/* The bottom layer, which borrows the descriptor. Like every call that pushes a layer, it returns
 * 0, or -1 on failure. */
int stream_push_file(stream **top, stream_host *host, int descriptor);

/* The descriptor, if this is the bottom layer; or else -1. */
int stream_descriptor(const stream *self);
