/* The gzip wrapper that a DCSO file may come in. */
#pragma once

#include "formats/format.h"

#include <zlib.h>

/* No deflate stream expands by more, so a header that claims more is lying. */
enum { BG_MAX_GZIP_RATIO = 1032 };

bool bg_is_gzip(const bg_source *source);

typedef struct bg_gunzip {
    z_stream stream;
    size_t unread; /* bytes of the file not yet handed to the stream */
    bool ended;
} bg_gunzip;

/* Close the reader if this succeeds. */
bg_status bg_gunzip_open(bg_gunzip *reader, const bg_source *source, bg_runtime *runtime);
void bg_gunzip_close(bg_gunzip *reader);

/* `*got` is less than `size` only at the end, when the checksums have been checked. */
bg_status bg_gunzip_read(bg_gunzip *reader, uint8_t *bytes, size_t size, size_t *got);

/* Wraps the parts without compressing them. A filter near its capacity does not compress, and this
 * way its size is known at once and any chunk of it can be exported. */
void bg_gzip_write(bg_sink *sink, const bg_key *parts, size_t count);
