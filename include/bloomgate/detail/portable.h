/* The four primitives on blocks, in plain C. Every instruction set must match these bytes. */
#pragma once

#include "blocks.h"

BG_INLINE bool bg_line_has(const uint8_t *line, uint64_t pattern) {
    uint64_t missing = 0;
    for (size_t lane = 0; lane < 8; lane++)
        missing |= bg_lane_bit(pattern, lane) & ~bg_load64(line + lane * 8);
    return missing == 0;
}

BG_INLINE void bg_line_set(uint8_t *line, uint64_t pattern) {
    for (size_t lane = 0; lane < 8; lane++)
        bg_store64(line + lane * 8, bg_load64(line + lane * 8) | bg_lane_bit(pattern, lane));
}

BG_INLINE bool bg_split_has(const uint8_t *block, uint32_t pattern) {
    uint64_t missing = 0;
    for (size_t pair = 0; pair < 4; pair++)
        missing |= bg_pair_bits(pattern, pair) & ~bg_load64(block + pair * 8);
    return missing == 0;
}

BG_INLINE void bg_split_set(uint8_t *block, uint32_t pattern) {
    for (size_t pair = 0; pair < 4; pair++)
        bg_store64(block + pair * 8, bg_load64(block + pair * 8) | bg_pair_bits(pattern, pair));
}
