/* The layer that converts other encodings to UTF-8. */
#include "stream.h"

#include <errno.h>
#include <iconv.h>

typedef struct decoder {
    stream base;
    iconv_t converter;
} decoder;

static ssize_t decode(stream *base, char *into, size_t room) {
    decoder *self = (decoder *)base;
    for (;;) {
        bg_key ahead = stream_ahead(base->below);
        char *from = (char *)ahead.data, *to = into;
        size_t left = ahead.size, spare = room;
        bool invalid =
            iconv(self->converter, &from, &left, &to, &spare) == (size_t)-1 && errno == EILSEQ;
        base->below->used += ahead.size - left;
        if (to > into)
            return to - into;
        if (invalid)
            return stream_fail(base->host,
                               "the text is not valid %s; name its encoding with "
                               "--encoding",
                               base->encoding);
        ssize_t size = stream_look_further(base->below);
        if (size < 0)
            return -1;
        if (size == 0 && left)
            return stream_fail(base->host, "the %s text ends inside a character", base->encoding);
        if (size == 0) {
            /* Some encodings hold a letter back, to see whether an accent follows. */
            iconv(self->converter, NULL, NULL, &to, &spare);
            return to - into;
        }
    }
}

static void release(stream *base) { iconv_close(((decoder *)base)->converter); }

int stream_push_decoder(stream **top, const char *encoding) {
    decoder *self = stream_push(top, (stream){.fill = decode, .encoding = encoding}, sizeof *self);
    if (!self)
        return -1;
    self->converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)self->converter == -1)
        return stream_fail(self->base.host, "unknown encoding '%s'; `iconv -l` lists the names",
                           encoding);
    self->base.release = release;
    return 0;
}
