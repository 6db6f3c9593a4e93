/* The primitives in NEON. A shift reads only the low byte of each lane, and by 64 or more gives
 * zero, which leaves a lane alone. */
#pragma once

#include "blocks.h"

#include <arm_neon.h>

/* The bits of the line's nth 16 bytes. */
BG_INLINE uint8x16_t bg_line_mask(uint64_t pattern, size_t nth) {
    uint8x16_t pick = vcombine_u8(vdup_n_u8((uint8_t)(2 * nth)), vdup_n_u8((uint8_t)(2 * nth + 1)));
    uint8x16_t numbers = vqtbl1q_u8(vreinterpretq_u8_u64(vdupq_n_u64(pattern)), pick);
    return vreinterpretq_u8_u64(vshlq_u64(vdupq_n_u64(1), vreinterpretq_s64_u8(numbers)));
}

BG_INLINE uint8x16_t bg_split_mask(uint32_t pattern, size_t nth) {
    uint32x4_t numbers = vshrq_n_u32(vmulq_n_u32(vld1q_u32(bg_split_salts + 4 * nth), pattern), 27);
    return vreinterpretq_u8_u32(vshlq_u32(vdupq_n_u32(1), vreinterpretq_s32_u32(numbers)));
}

BG_INLINE uint8x16_t bg_missing(const uint8_t *bytes, uint8x16_t first, uint8x16_t second) {
    return vorrq_u8(vbicq_u8(first, vld1q_u8(bytes)), vbicq_u8(second, vld1q_u8(bytes + 16)));
}

BG_INLINE bool bg_is_zero(uint8x16_t bits) {
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpmaxq_u8(bits, bits)), 0) == 0;
}

BG_INLINE void bg_or256(uint8_t *bytes, uint8x16_t first, uint8x16_t second) {
    vst1q_u8(bytes, vorrq_u8(vld1q_u8(bytes), first));
    vst1q_u8(bytes + 16, vorrq_u8(vld1q_u8(bytes + 16), second));
}

BG_INLINE bool bg_line_has(const uint8_t *line, uint64_t pattern) {
    return bg_is_zero(
        vorrq_u8(bg_missing(line, bg_line_mask(pattern, 0), bg_line_mask(pattern, 1)),
                 bg_missing(line + 32, bg_line_mask(pattern, 2), bg_line_mask(pattern, 3))));
}

BG_INLINE void bg_line_set(uint8_t *line, uint64_t pattern) {
    bg_or256(line, bg_line_mask(pattern, 0), bg_line_mask(pattern, 1));
    bg_or256(line + 32, bg_line_mask(pattern, 2), bg_line_mask(pattern, 3));
}

BG_INLINE bool bg_split_has(const uint8_t *block, uint32_t pattern) {
    return bg_is_zero(bg_missing(block, bg_split_mask(pattern, 0), bg_split_mask(pattern, 1)));
}

BG_INLINE void bg_split_set(uint8_t *block, uint32_t pattern) {
    bg_or256(block, bg_split_mask(pattern, 0), bg_split_mask(pattern, 1));
}
