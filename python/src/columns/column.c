/* How each encoding of a column yields its keys. */
#include "column.h"

#include "spelling.h"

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

static inline uint8_t *spell(const column *source, const uint8_t *value, uint8_t *out) {
    switch (source->encoding) {
    case UUIDS:
        return spell_uuid(value, out);
    case DATES:
        return spell_date(LOAD(int32_t, value), out);
    case TIMES:
        return spell_time(LOAD(int64_t, value), source->scale, source->is_utc, out);
    case DECIMALS:
        return spell_decimal(value, source->width, source->scale, out);
    default: {
        size_t length = source->width / 4;
        uint8_t *end = narrow(value, length, out) ? out + length : encode(value, length, out);
        return end ? out + unpadded_size(out, (size_t)(end - out)) : NULL;
    }
    }
}

size_t text_size(const column *source) {
    static const size_t sizes[NULLS + 1] = {[UUIDS] = UUID_TEXT_SIZE,
                                            [DATES] = TIME_TEXT_SIZE,
                                            [TIMES] = TIME_TEXT_SIZE,
                                            [DECIMALS] = DECIMAL_TEXT_SIZE};
    return source->encoding == PADDED_TEXT ? source->width : sizes[encoding_of_keys(source)];
}

static bool read_text(column source, rows wanted, bg_key *restrict keys, uint8_t **text) {
    uint8_t *start = *text;
    for (size_t i = 0; i < wanted.count; i++) {
        uint8_t *end = spell(&source, value_at(&source, wanted, i), start);
        if (!end)
            return false;
        keys[i] = (bg_key){start, (size_t)(end - start)};
        start = end;
    }
    *text = start;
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

bool read_keys(const column *source, rows wanted, void *keys, uint8_t **text) {
    if (wanted.count == 0)
        return true;
    switch (source->encoding) {
    case SIGNED:
    case UNSIGNED:
        read_integers(*source, wanted, keys);
        return true;
    case FIXED_BYTES:
    case PADDED_BYTES:
        read_fixed(*source, wanted, keys);
        return true;
    case OFFSETS:
        return read_offsets(*source, wanted, keys);
    case VIEWS:
        return read_views(*source, wanted, keys);
    default:
        return read_text(*source, wanted, keys, text);
    }
}

bool is_direct(const column *source) {
    bool has_form = source->encoding == OFFSETS ||
                    (form_of(source) == BG_INTEGER_KEYS && source->width == sizeof(uint64_t));
    return has_form && !source->validity && !source->dictionary &&
           source->stride == (ptrdiff_t)source->width &&
           (uintptr_t)source->values % source->width == 0;
}

bg_batch direct_batch(const column *source, rows wanted) {
    const uint8_t *items = value_at(source, wanted, 0);
    if (source->encoding != OFFSETS)
        return (bg_batch){.form = BG_BATCH_INTEGERS, .items = items, .count = wanted.count};
    uint64_t last = offset_at(source->values + source->length * source->width, source->width);
    return (bg_batch){source->width == 4 ? BG_BATCH_OFFSETS32 : BG_BATCH_OFFSETS64, items,
                      wanted.count, source->buffers[0] ? source->buffers[0] : "", last};
}
