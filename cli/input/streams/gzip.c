/* The layer that reads gzip. It calls zlib itself because libarchive skips gzip's checksum, so that
 * a damaged file would give wrong keys without a word. */
#include "stream.h"

#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_WRAPPER = 16 };

typedef struct gzip_stream {
    stream base;
    z_stream zlib;
    bool between_members;
} gzip_stream;

static int inflate_ahead(gzip_stream *self) {
    stream *below = self->base.below;
    /* Block devices and tapes pad with zeros, which gzip allows. */
    while (self->between_members && below->used < below->ahead.size &&
           below->ahead.data[below->used] == 0)
        below->used++;
    bg_key ahead = stream_ahead(below);
    if (self->between_members && ahead.size == 0)
        return Z_OK;
    self->zlib.next_in = ahead.data;
    self->zlib.avail_in = (uInt)ahead.size;
    int status = inflate(&self->zlib, Z_NO_FLUSH);
    below->used += ahead.size - self->zlib.avail_in;
    self->between_members = status == Z_STREAM_END;
    if (self->between_members)
        return inflateReset(&self->zlib);
    return status == Z_BUF_ERROR ? Z_OK : status;
}

static ssize_t fill(stream *base, char *into, size_t room) {
    gzip_stream *self = (gzip_stream *)base;
    self->zlib.next_out = (Bytef *)into;
    self->zlib.avail_out = (uInt)room;
    for (;;) {
        int status = inflate_ahead(self);
        if (status != Z_OK)
            return stream_fail(base->host, "the archive is damaged (%s)",
                               self->zlib.msg ? self->zlib.msg : zError(status));
        if (self->zlib.avail_out < room)
            return (ssize_t)(room - self->zlib.avail_out);
        if (stream_ahead(base->below).size)
            continue;
        ssize_t size = stream_look_further(base->below);
        if (size == 0 && !self->between_members)
            return stream_fail(base->host, "the archive is cut short");
        if (size <= 0)
            return size;
    }
}

static void release(stream *base) { inflateEnd(&((gzip_stream *)base)->zlib); }

int stream_push_gzip(stream **top) {
    gzip_stream *self = stream_push(top, (stream){.fill = fill, .release = release}, sizeof *self);
    if (!self)
        return -1;
    if (inflateInit2(&self->zlib, MAX_WBITS + GZIP_WRAPPER) != Z_OK)
        return stream_fail(self->base.host, NO_MEMORY);
    return 0;
}
