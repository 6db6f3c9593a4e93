/* MurmurHash2 in 32 bits, with which RedisBloom's sketches hash. */
#pragma once

#include "core/filter.h"

static inline uint32_t bg_murmur2(bg_key key, uint32_t seed) {
    const uint32_t multiplier = 0x5bd1e995;
    const uint8_t *bytes = key.data;
    uint32_t state = seed ^ (uint32_t)key.size, word = 0;
    size_t at = 0;
    for (; at + 4 <= key.size; at += 4) {
        memcpy(&word, bytes + at, 4);
        word *= multiplier;
        state = state * multiplier ^ (word ^ word >> 24) * multiplier;
    }
    if (at < key.size) {
        for (size_t i = at; i < key.size; i++)
            state ^= (uint32_t)bytes[i] << 8 * (i - at);
        state *= multiplier;
    }
    state = (state ^ state >> 13) * multiplier;
    return state ^ state >> 15;
}
