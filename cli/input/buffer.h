/* Bytes that grow, and slices of them. */
#pragma once

#include "terminal/utf8.h"

#include <bloomgate.h>
#include <stdlib.h>
#include <string.h>

typedef struct buffer {
    char *data;
    size_t size, capacity;
} buffer;

/* Makes room for `extra` bytes past `size`. Afterwards `data` is not NULL. */
BG_MUST_CHECK static inline bool buffer_reserve(buffer *bytes, size_t extra) {
    if (bytes->data && extra <= bytes->capacity - bytes->size)
        return true;
    size_t capacity = bytes->size + extra + bytes->capacity / 2 + 64;
    char *data = realloc(bytes->data, capacity);
    if (!data)
        return false;
    bytes->data = data;
    bytes->capacity = capacity;
    return true;
}

BG_MUST_CHECK static inline bool buffer_append(buffer *bytes, const void *data, size_t size) {
    if (!buffer_reserve(bytes, size))
        return false;
    if (size)
        memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
    return true;
}

static inline void buffer_free(buffer *bytes) {
    free(bytes->data);
    *bytes = (buffer){0};
}

static inline bg_key slice_of(const buffer *bytes) {
    return bytes->data ? (bg_key){bytes->data, bytes->size} : (bg_key){"", 0};
}

static inline const char *slice_end(bg_key text) { return (const char *)text.data + text.size; }

static inline bg_key slice_between(const char *start, const char *end) {
    return (bg_key){start, (size_t)(end - start)};
}

static inline bg_key slice_after(bg_key text, size_t skipped) {
    return (bg_key){(const char *)text.data + skipped, text.size - skipped};
}

static inline bool slice_equals(bg_key a, bg_key b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool slice_starts_with(bg_key text, const char *prefix) {
    size_t size = strlen(prefix);
    return text.size >= size && memcmp(text.data, prefix, size) == 0;
}

static inline bool slice_is_zeros(bg_key bytes) {
    const char *at = bytes.data;
    while (at < slice_end(bytes) && *at == 0)
        at++;
    return at == slice_end(bytes);
}

static inline bool slice_is_ascii(bg_key text) {
    unsigned char all = 0;
    for (size_t i = 0; i < text.size; i++)
        all |= ((const unsigned char *)text.data)[i];
    return all < 0x80;
}

static inline bool slice_is_utf8(bg_key text) {
    for (size_t size; text.size; text = slice_after(text, size))
        if ((size = utf8_decode(text.data, text.size, &(uint32_t){0})) == 0)
            return false;
    return true;
}

/* Little-endian. */
static inline uint32_t load16(const char *at) {
    return (uint8_t)at[0] | (uint32_t)(uint8_t)at[1] << 8;
}
static inline uint32_t load32(const char *at) { return load16(at) | load16(at + 2) << 16; }

static inline bg_key slice_trim(bg_key text) {
    const char *start = text.data, *end = slice_end(text);
    while (start < end && (*start == ' ' || *start == '\t'))
        start++;
    while (start < end && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    return slice_between(start, end);
}

/* Any line may start with a byte-order mark, since files that are joined keep theirs. */
static inline bg_key slice_without_bom(bg_key line) {
    return slice_starts_with(line, "\xEF\xBB\xBF") ? slice_after(line, 3) : line;
}

static inline bg_key without_ending(bg_key line) {
    while (line.size && (slice_end(line)[-1] == '\n' || slice_end(line)[-1] == '\r'))
        line.size--;
    return line;
}
