/* How each encoding of a column yields its keys. */
#include "column.h"

#define LOAD(type, place) (*(type *)memcpy(&(type){0}, place, sizeof(type)))

static inline const uint8_t *value_at(const column *source, rows wanted, size_t i) {
    size_t row = wanted.list ? wanted.list[i] : wanted.start + i;
    return source->values + (ptrdiff_t)row * source->stride;
}

static void read_integers(column source, rows wanted, uint64_t *restrict keys) {
#define WIDEN(type)                                                                                \
    for (size_t i = 0; i < wanted.count; i++)                                                      \
    keys[i] = (uint64_t)LOAD(type, value_at(&source, wanted, i))
    switch (source.encoding == SIGNED ? -(int)source.width : (int)source.width) {
    case -1:
        WIDEN(int8_t);
        break;
    case -2:
        WIDEN(int16_t);
        break;
    case -4:
        WIDEN(int32_t);
        break;
    case 1:
        WIDEN(uint8_t);
        break;
    case 2:
        WIDEN(uint16_t);
        break;
    case 4:
        WIDEN(uint32_t);
        break;
    default:
        WIDEN(uint64_t);
    }
}

static inline size_t unpadded_size(const uint8_t *value, size_t size) {
    for (; size >= 8; size -= 8) {
        uint64_t word = LOAD(uint64_t, value + size - 8);
        if (word)
            return size -
                   (size_t)(PY_BIG_ENDIAN ? __builtin_ctzll(word) : __builtin_clzll(word)) / 8;
    }
    while (size && !value[size - 1])
        size--;
    return size;
}

static void read_fixed(column source, rows wanted, bg_key *restrict keys) {
    for (size_t i = 0; i < wanted.count; i++) {
        const uint8_t *value = value_at(&source, wanted, i);
        bool is_padded = source.encoding == PADDED_BYTES;
        keys[i] = (bg_key){value, is_padded ? unpadded_size(value, source.width) : source.width};
    }
}

/* Returns the end of the UTF-8, or NULL for a code point that has none. */
static uint8_t *encode(const uint8_t *value, size_t length, uint8_t *out) {
    for (size_t i = 0; i < length; i++) {
        uint32_t code = LOAD(uint32_t, value + 4 * i);
        if (code > 0x10FFFF || Py_UNICODE_IS_SURROGATE(code))
            return NULL;
        int more = (code > 0x7F) + (code > 0x7FF) + (code > 0xFFFF);
        *out++ = (uint8_t)(more ? 0xFF80U >> more | code >> 6 * more : code);
        while (more--)
            *out++ = 0x80 | (code >> 6 * more & 0x3F);
    }
    return out;
}

/* Most text is ASCII, which vector instructions narrow, padding and all. */
static inline bool narrow(const uint8_t *value, size_t length, uint8_t *restrict out) {
    uint32_t all = 0;
    for (size_t i = 0; i < length; i++) {
        uint32_t code = LOAD(uint32_t, value + 4 * i);
        all |= code;
        out[i] = (uint8_t)code;
    }
    return all <= 0x7F;
}

static bool read_text(column source, rows wanted, bg_key *restrict keys, uint8_t *text) {
    size_t length = source.width / 4;
    for (size_t i = 0; i < wanted.count; i++) {
        const uint8_t *value = value_at(&source, wanted, i);
        uint8_t *end = narrow(value, length, text) ? text + length : encode(value, length, text);
        if (!end)
            return false;
        keys[i] = (bg_key){text, unpadded_size(text, (size_t)(end - text))};
        text = end;
    }
    return true;
}

static inline uint64_t offset_at(const uint8_t *place, size_t width) {
    return width == 4 ? (uint64_t)LOAD(int32_t, place) : LOAD(uint64_t, place);
}

static bool read_offsets(column source, rows wanted, bg_key *restrict keys) {
    const uint8_t *data = source.buffers[0] ? source.buffers[0] : "";
    uint64_t last = offset_at(source.values + source.length * source.width, source.width);
    for (size_t i = 0; i < wanted.count; i++) {
        const uint8_t *place = value_at(&source, wanted, i);
        __builtin_prefetch(place + 4096);
        uint64_t start = offset_at(place, source.width);
        uint64_t end = offset_at(place + source.width, source.width);
        if (start > end || end > last)
            return false;
        keys[i] = (bg_key){data + start, end - start};
    }
    return true;
}

static bool read_views(column source, rows wanted, bg_key *restrict keys) {
    enum { LONGEST_INLINE = 12 };
    for (size_t i = 0; i < wanted.count; i++) {
        const uint8_t *view = value_at(&source, wanted, i);
        uint32_t size = LOAD(uint32_t, view);
        keys[i] = (bg_key){view + 4, size};
        if (size <= LONGEST_INLINE)
            continue;
        uint32_t buffer = LOAD(uint32_t, view + 8), start = LOAD(uint32_t, view + 12);
        if (buffer >= source.buffer_count || (int64_t)start + size > source.buffer_sizes[buffer])
            return false;
        keys[i].data = (const uint8_t *)source.buffers[buffer] + start;
    }
    return true;
}

bool read_keys(const column *source, rows wanted, void *keys, uint8_t *text) {
    if (wanted.count == 0)
        return true;
    switch (source->encoding) {
    case SIGNED:
    case UNSIGNED:
        read_integers(*source, wanted, keys);
        return true;
    case PADDED_TEXT:
        return read_text(*source, wanted, keys, text);
    case OFFSETS:
        return read_offsets(*source, wanted, keys);
    case VIEWS:
        return read_views(*source, wanted, keys);
    default:
        read_fixed(*source, wanted, keys);
        return true;
    }
}
