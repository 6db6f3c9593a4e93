/* Hex decoding, 16 digits at a time. It is the inner loop of a build from digests. */
#pragma once

#include "core/bits.h"

#include <stdbool.h>

typedef uint8_t bg_u8x16 __attribute__((vector_size(16)));
typedef uint16_t bg_u16x8 __attribute__((vector_size(16)));
typedef uint8_t bg_u8x8 __attribute__((vector_size(8)));

/* Whether a comparison held in every lane. */
BG_INLINE bool bg_all_lanes(bg_u8x16 held) {
    uint64_t halves[2];
    memcpy(halves, &held, sizeof halves);
    return (halves[0] & halves[1]) == UINT64_MAX;
}

BG_INLINE bool bg_decode_16_digits(const uint8_t *digits, uint8_t *bytes) {
    bg_u8x16 text;
    memcpy(&text, digits, sizeof text);
    bg_u8x16 is_digit = (bg_u8x16)(text - '0' < 10);
    bg_u8x16 is_letter = (bg_u8x16)((text | 0x20) - 'a' < 6);
    bg_u16x8 pairs = (bg_u16x8)((text & 15) + (is_letter & 9));
    bg_u8x8 decoded = __builtin_convertvector(pairs << 4 | pairs >> 8, bg_u8x8);
    memcpy(bytes, &decoded, sizeof decoded);
    return bg_all_lanes(is_digit | is_letter);
}

/* Writes `size` bytes from twice as many digits of either case. False if any is not a digit. */
BG_INLINE bool bg_decode_hex(const uint8_t *digits, size_t size, uint8_t *bytes) {
    if (size < 8) {
        uint8_t padded[16];
        uint8_t decoded[8];
        memset(padded, '0', sizeof padded);
        memcpy(padded, digits, 2 * size);
        bool valid = bg_decode_16_digits(padded, decoded);
        memcpy(bytes, decoded, size);
        return valid;
    }
    bool valid = bg_decode_16_digits(digits + 2 * (size - 8), bytes + size - 8);
    for (size_t at = 0; at + 8 < size; at += 8)
        valid &= bg_decode_16_digits(digits + 2 * at, bytes + at);
    return valid;
}

/* Writes two upper-case digits. */
static inline void bg_encode_hex(uint8_t byte, uint8_t *digits) {
    digits[0] = "0123456789ABCDEF"[byte >> 4];
    digits[1] = "0123456789ABCDEF"[byte & 15];
}
