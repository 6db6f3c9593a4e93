/* Which bits a value picks in its cache line. This defines the file's bits.
 *
 * A pattern has a byte for each of the line's eight lanes: the number of the bit to set there, or
 * 64 and above for a lane outside the value's block. */
#pragma once

#include "core/bits.h"

#define BG_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

BG_INLINE uint64_t bg_pattern(uint64_t value, unsigned lanes) {
    /* The line came from the value's top bits; the product brings the others to every byte. */
    uint64_t product = value * BG_GOLDEN;
    uint64_t pattern = (product ^ product >> 32) & BG_EACH_BYTE(63);
    if (lanes == 8)
        return pattern;
    uint64_t block_bits = lanes * UINT64_C(8);
    uint64_t block = ((UINT64_C(1) << block_bits) - 1) << (product >> 58 & 48 & -block_bits);
    return pattern | (~block & BG_EACH_BYTE(64));
}

/* A lane's word with just the pattern's bit set, or 0 for a lane outside the block. */
BG_INLINE uint64_t bg_lane_bit(uint64_t pattern, size_t lane) {
    uint64_t number = pattern >> lane * 8 & 127;
    return (uint64_t)(number < 64) << (number & 63);
}
