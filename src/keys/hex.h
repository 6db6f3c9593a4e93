/* Hex decoding, 16 digits at a time. It is the inner loop of a build from digests. */
#pragma once

#include "keys/slice.h"

#ifdef BG_VECTOR
typedef uint8_t bg_u8x16 BG_VECTOR(16);
typedef uint16_t bg_u16x8 BG_VECTOR(16);
typedef uint8_t bg_u8x8 BG_VECTOR(8);

/* Whether a vector comparison was true in every lane. */
BG_INLINE bool bg_all_lanes(bg_u8x16 result) {
    return (bg_load64(&result) & bg_load64((const uint8_t *)&result + 8)) == UINT64_MAX;
}

/* Writes 8 bytes, and returns whether all 16 characters are hex digits. A digit's value is its low
 * four bits, plus 9 if it is a letter. */
BG_INLINE bool bg_decode_16_digits(const uint8_t *digits, uint8_t *bytes) {
    bg_u8x16 text;
    memcpy(&text, digits, sizeof text);
    bg_u8x16 is_digit = (bg_u8x16)(text - '0' < 10);
    bg_u8x16 is_letter = (bg_u8x16)((text | 0x20) - 'a' < 6);
    bg_u16x8 pairs = (bg_u16x8)((text & 15) + (is_letter & 9));
    bg_u8x8 decoded = bg_convert_vector(pairs << 4 | pairs >> 8, bg_u8x8);
    memcpy(bytes, &decoded, sizeof decoded);
    return bg_all_lanes(is_digit | is_letter);
}
#else
BG_INLINE bool bg_decode_16_digits(const uint8_t *digits, uint8_t *bytes) {
    bool valid = true;
    uint64_t value = 0;
    for (size_t i = 0; i < 16; i++) {
        valid &= bg_is_digit(digits[i]) || (uint8_t)((digits[i] | 0x20) - 'a') < 6;
        value = value << 4 | ((digits[i] + (digits[i] > '9' ? 9 : 0)) & 15);
    }
    bg_store64(bytes, bg_swap64(value));
    return valid;
}
#endif

/* Writes `size` bytes from twice as many digits of either case. False if any is not a digit. */
BG_INLINE bool bg_decode_hex(const uint8_t *digits, size_t size, uint8_t *bytes) {
    if (size < 8) {
        uint8_t padded[16];
        uint8_t decoded[8];
        size %= 8; /* or an unoptimised build warns of sizes that never come here */
        memset(padded, '0', sizeof padded);
        memcpy(padded, digits, 2 * size);
        bool valid = bg_decode_16_digits(padded, decoded);
        memcpy(bytes, decoded, size);
        return valid;
    }
    /* The last 16 digits may overlap the 16 before them, which saves a loop for the remainder. */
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
