#include "stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { LOOK_SIZE = 64 << 10, PIPE_SIZE = 1 << 20, IDLE_MILLISECONDS = 100 };

/* The limit on unpacking is above zstd's best ratio, which is 32,768 for one repeated byte. */
enum { MAX_EXPANSION = 50000, FREE_EXPANSION = 256 << 20 };

void *stream_push(stream **top, stream layer, size_t size) {
    if (*top) {
        layer.host = (*top)->host;
        layer.depth = (*top)->depth + 1;
    }
    layer.below = *top;
    stream *pushed = calloc(1, size);
    if (!pushed) {
        stream_fail(layer.host, NO_MEMORY);
        return NULL;
    }
    *pushed = layer;
    return *top = pushed;
}

void stream_pop(stream **top) {
    stream *popped = *top;
    *top = popped->below;
    if (popped->release)
        popped->release(popped);
    buffer_free(&popped->ahead);
    free(popped);
}

/* Keeps the first message: it comes from the lowest layer, which knows the cause. */
int stream_fail(stream_host *host, const char *format, ...) {
    if (!host->problem[0]) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(host->problem, sizeof host->problem, format, arguments);
        va_end(arguments);
    }
    return -1;
}

/* Remembers the end, because a terminal would wait for more if it were read again. */
static ssize_t fill(stream *self, char *into, size_t room) {
    ssize_t size = self->ended ? 0 : self->fill(self, into, room);
    self->ended = size == 0;
    stream_host *host = self->host;
    host->bytes_unpacked += self->below && size > 0 ? (size_t)size : 0;
    if (host->bytes_unpacked > FREE_EXPANSION &&
        host->bytes_unpacked / MAX_EXPANSION > host->bytes_read)
        return stream_fail(host,
                           "the archive unpacks to more than the limit of %d times its size; "
                           "to read it anyway, unpack it into a pipe",
                           MAX_EXPANSION);
    return size;
}

ssize_t stream_read(stream *self, char *into, size_t room) {
    bg_key ahead = stream_ahead(self);
    if (ahead.size == 0)
        return fill(self, into, room);
    size_t size = ahead.size < room ? ahead.size : room;
    memcpy(into, ahead.data, size);
    self->used += size;
    return (ssize_t)size;
}

ssize_t stream_look_further(stream *self) {
    bg_key kept = stream_ahead(self);
    if (self->used)
        memmove(self->ahead.data, kept.data, kept.size);
    self->ahead.size = kept.size;
    self->used = 0;
    if (!buffer_reserve(&self->ahead, LOOK_SIZE))
        return stream_fail(self->host, NO_MEMORY);
    ssize_t size = fill(self, self->ahead.data + kept.size, LOOK_SIZE);
    if (size > 0)
        self->ahead.size += (size_t)size;
    return size;
}

typedef struct file_stream {
    stream base;
    int descriptor;
    off_t first_size;
} file_stream;

/* 0 for anything but a plain file. */
static off_t size_of(int descriptor) {
    struct stat file;
    return fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) ? file.st_size : 0;
}

static ssize_t fill_from_file(stream *self, char *into, size_t room) {
    struct pollfd file = {.fd = ((file_stream *)self)->descriptor, .events = POLLIN};
    for (int timeout = 0;; timeout = IDLE_MILLISECONDS) {
        if (poll(&file, 1, timeout) > 0) {
            ssize_t size = read(file.fd, into, room);
            if (size == 0 && size_of(file.fd) < ((file_stream *)self)->first_size)
                return stream_fail(self->host, SHRANK);
            if (size >= 0) {
                self->host->bytes_read += (size_t)size;
                return size;
            }
            if (errno != EINTR && errno != EAGAIN)
                return stream_fail(self->host, "%s", strerror(errno));
        }
        if (!self->host->idle(self->host->context))
            return stream_fail(self->host, "stopped");
    }
}

int stream_push_file(stream **top, stream_host *host, int descriptor) {
    file_stream *self =
        stream_push(top, (stream){.fill = fill_from_file, .host = host}, sizeof *self);
    if (!self)
        return -1;
    self->descriptor = descriptor;
    self->first_size = size_of(descriptor);
#ifdef F_SETPIPE_SZ
    /* A larger pipe saves context switches. On any other file this fails, harmlessly. */
    fcntl(descriptor, F_SETPIPE_SZ, PIPE_SIZE);
#endif
    return 0;
}

int stream_descriptor(const stream *self) {
    return self->below ? -1 : ((const file_stream *)self)->descriptor;
}
