/* Slices of text, which point into the original bytes. Nothing here depends on the locale. */
#pragma once

#include "core/bits.h"

#include <bloomgate.h>

static inline bool bg_is_space(uint8_t c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static inline bool bg_is_digit(uint8_t c) { return c >= '0' && c <= '9'; }
static inline uint8_t bg_lower(uint8_t c) { return c >= 'A' && c <= 'Z' ? c | 0x20 : c; }
static inline bool bg_is_letter(uint8_t c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

static inline uint8_t bg_byte(bg_key text, size_t at) { return ((const uint8_t *)text.data)[at]; }
static inline bg_key bg_before(bg_key text, size_t at) { return (bg_key){text.data, at}; }

static inline bg_key bg_from(bg_key text, size_t at) {
    return at == 0 ? text : (bg_key){(const uint8_t *)text.data + at, text.size - at};
}

static inline bg_key bg_trim(bg_key text) {
    while (text.size > 0 && bg_is_space(bg_byte(text, text.size - 1)))
        text.size--;
    while (text.size > 0 && bg_is_space(bg_byte(text, 0)))
        text = bg_from(text, 1);
    return text;
}

/* The index of the first such byte, or text.size if there is none. */
static inline size_t bg_find_byte(bg_key text, uint8_t byte) {
    const uint8_t *at = text.size > 0 ? memchr(text.data, byte, text.size) : NULL;
    return at ? (size_t)(at - (const uint8_t *)text.data) : text.size;
}

static inline bool bg_has_byte(bg_key text, uint8_t byte) {
    return bg_find_byte(text, byte) < text.size;
}

/* The index of the first byte that is in `bytes`, or text.size if there is none. */
static inline size_t bg_find_any(bg_key text, const char *bytes) {
    for (; *bytes; bytes++)
        text.size = bg_find_byte(text, (uint8_t)*bytes);
    return text.size;
}

/* Ignores ASCII case in `text`; `prefix` must be in lower case. */
static inline bool bg_starts_with(bg_key text, const char *prefix) {
    for (size_t i = 0; prefix[i]; i++)
        if (i == text.size || bg_lower(bg_byte(text, i)) != (uint8_t)prefix[i])
            return false;
    return true;
}

/* Removes the prefix if it is there. */
static inline bool bg_skip(bg_key *text, const char *prefix) {
    if (!bg_starts_with(*text, prefix))
        return false;
    *text = bg_from(*text, strlen(prefix));
    return true;
}

static inline bool bg_equals(bg_key text, const char *word) {
    return text.size == strlen(word) && bg_starts_with(text, word);
}

static inline bool bg_is_ascii(bg_key text) {
    uint8_t all = 0;
    for (size_t i = 0; i < text.size; i++)
        all |= bg_byte(text, i);
    return all < 0x80;
}

static inline bool bg_only_digits(bg_key text) {
    for (size_t i = 0; i < text.size; i++)
        if (!bg_is_digit(bg_byte(text, i)))
            return false;
    return true;
}
