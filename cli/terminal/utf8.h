#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads the first character of `room` bytes, which is not 0. Returns its size, or 0 if it is not
 * valid UTF-8. It stops at a NUL. */
static inline size_t utf8_decode(const unsigned char *at, size_t room, uint32_t *point) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *point = *at;
    if (*at < 0x80)
        return 1;
    size_t size = 2 + (*at >= 0xE0) + (*at >= 0xF0);
    if (*at < 0xC0 || *at > 0xF4 || size > room)
        return 0;
    *point &= 0x7FU >> size;
    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xC0) != 0x80)
            return 0;
        *point = *point << 6 | (at[i] & 0x3F);
    }
    bool is_surrogate = *point >= 0xD800 && *point <= 0xDFFF;
    return *point >= least[size] && *point <= 0x10FFFF && !is_surrogate ? size : 0;
}
