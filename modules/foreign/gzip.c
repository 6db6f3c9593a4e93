#include "foreign/gzip.h"

#include "core/memory.h"

enum { GZIP_WINDOW = 16 + MAX_WBITS, MAX_STEP = 1 << 30, MAX_BLOCK = UINT16_MAX };

bool bg_is_gzip(const bg_source *source) {
    return source->size >= 2 && source->bytes[0] == 0x1f && source->bytes[1] == 0x8b;
}

static void *allocate(void *runtime, unsigned count, unsigned size) {
    return bg_allocate(runtime, (size_t)count * size);
}

static void release(void *runtime, void *memory) { bg_release(runtime, memory); }

static bg_status fail_to_inflate(int code) {
    if (code == Z_MEM_ERROR)
        return bg_fail(BG_NO_MEMORY, "out of memory for decompressing the filter");
    if (code == Z_BUF_ERROR)
        return bg_fail(BG_TRUNCATED, "the gzipped filter is cut short");
    return bg_fail(BG_DAMAGED, "the gzipped filter is damaged");
}

bg_status bg_gunzip_open(bg_gunzip *reader, const bg_source *source, bg_runtime *runtime) {
    *reader = (bg_gunzip){.stream = {.next_in = (uint8_t *)source->bytes,
                                     .zalloc = allocate,
                                     .zfree = release,
                                     .opaque = runtime},
                          .unread = source->size};
    int code = inflateInit2(&reader->stream, GZIP_WINDOW);
    return code == Z_OK ? BG_OK : fail_to_inflate(code);
}

void bg_gunzip_close(bg_gunzip *reader) { inflateEnd(&reader->stream); }

bg_status bg_gunzip_read(bg_gunzip *reader, uint8_t *bytes, size_t size, size_t *got) {
    z_stream *stream = &reader->stream;
    stream->next_out = bytes;
    for (*got = 0; *got < size && !reader->ended; *got = (size_t)(stream->next_out - bytes)) {
        const uint8_t *start = stream->next_in;
        stream->avail_in = (unsigned)bg_min(reader->unread, MAX_STEP);
        stream->avail_out = (unsigned)bg_min(size - *got, MAX_STEP);
        int code = inflate(stream, Z_NO_FLUSH);
        reader->unread -= (size_t)(stream->next_in - start);
        if (code == Z_STREAM_END) {
            /* A gzip file may be several streams, one after another. */
            reader->ended = reader->unread == 0;
            code = inflateReset(stream);
        }
        if (code != Z_OK)
            return fail_to_inflate(code);
    }
    return BG_OK;
}

static void write_block(bg_sink *sink, const uint8_t *bytes, uint16_t size, bool last) {
    uint16_t sizes[] = {size, (uint16_t)~size};
    bg_sink_put(sink, &last, 1);
    bg_sink_put(sink, sizes, sizeof sizes);
    bg_sink_put(sink, bytes, size);
}

static void write_trailer(bg_sink *sink, const bg_key *parts, size_t count) {
    struct {
        uint32_t checksum, size;
    } trailer = {0};
    if (bg_sink_skip(sink, sizeof trailer))
        return;
    for (size_t i = 0; i < count; i++) {
        if (parts[i].size > 0)
            trailer.checksum = (uint32_t)crc32_z(trailer.checksum, parts[i].data, parts[i].size);
        trailer.size += (uint32_t)parts[i].size;
    }
    bg_sink_put(sink, &trailer, sizeof trailer);
}

void bg_gzip_write(bg_sink *sink, const bg_key *parts, size_t count) {
    static const uint8_t header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 0xff};
    bg_sink_put(sink, header, sizeof header);
    for (size_t i = 0; i < count; i++) {
        for (size_t at = 0; at < parts[i].size; at += MAX_BLOCK)
            write_block(sink, (const uint8_t *)parts[i].data + at,
                        (uint16_t)bg_min(parts[i].size - at, MAX_BLOCK), false);
    }
    write_block(sink, header, 0, true);
    write_trailer(sink, parts, count);
}
