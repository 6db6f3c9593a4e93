/* A HeavyKeeper bucket: a fingerprint in the low 32 bits, and its count in the high ones. Another
 * key lowers the count with the chance decay^count, and takes the bucket when it reaches 0.
 *
 * Every machine must make the same choices, so this uses only arithmetic that IEEE 754 rounds
 * exactly, and no sum of floating-point products, which a compiler may fuse. */
#pragma once

#include "core/bits.h"

#include <math.h>
#include <stdbool.h>

static inline uint64_t bg_bucket_count(uint64_t bucket, uint32_t fingerprint) {
    return bucket >> 32 & -(uint64_t)((uint32_t)bucket == fingerprint);
}

/* -log2 of a random share of 1, times 2^16, to within 0.01. A float's bits are nearly its
 * logarithm, and a parabola corrects them. */
static inline uint64_t bg_random_halvings(uint64_t random) {
    float value = (float)(int32_t)(random >> 40 | 1);
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t logarithm = bits >> 7, fraction = logarithm & 0xFFFF;
    return ((127 + 24) << 16) - logarithm - (fraction * (0x10000 - fraction) * 22713 >> 32);
}

/* The count at which the chance of decay has halved, times 2^16. */
#define BG_ENDLESS_HALF_LIFE (UINT64_C(1) << 42)
static inline uint64_t bg_half_life(double decay) {
    return (uint64_t)(decay < 1 ? fmin(-0x1p16 / log2(decay), 0x1p42) : 0x1p42);
}

/* The highest count that one add lowers. It is at least c with the chance decay^c. */
static inline uint64_t bg_decay_reach(uint64_t half_life, uint64_t random) {
    return half_life >= BG_ENDLESS_HALF_LIFE ? UINT32_MAX
                                             : bg_random_halvings(random) * half_life >> 32;
}

static inline uint64_t bg_select(bool is_first, uint64_t first, uint64_t second) {
    return second ^ ((first ^ second) & -(uint64_t)is_first);
}

/* Whose bucket it is cannot be predicted, so this has no branch. */
static inline uint64_t bg_bucket_add_once(uint64_t bucket, uint32_t fingerprint, uint64_t reach) {
    const uint64_t one = UINT64_C(1) << 32;
    uint64_t count = bucket >> 32;
    uint64_t risen = count < UINT32_MAX ? bucket + one : bucket;
    uint64_t fallen = bg_select(count > 1, bucket - one, one | fingerprint);
    return bg_select((uint32_t)bucket == fingerprint, risen, count <= reach ? fallen : bucket);
}

/* How many adds it takes to lower this count by one: a geometric draw. */
static inline double bg_adds_to_decay(double decay, uint64_t count, uint64_t random) {
    if (decay >= 1)
        return 1;
    uint64_t chance = UINT64_MAX; /* decay^count, as a share of 2^64 */
    for (uint64_t power = (uint64_t)(decay * 0x1p64); count; count >>= 1) {
        chance = count & 1 ? bg_reduce(chance, power) : chance;
        power = bg_reduce(power, power);
    }
    /* -ln(1 - p) is close to p / sqrt(1 - p), and 0.693 turns halvings into natural logarithms. */
    double scale = sqrt((double)~chance) * 0x1p32 / (double)(chance | 1);
    return floor((double)bg_random_halvings(random) * (0.693 / 0x1p16) * scale) + 1;
}

/* A high count falls by a thirty-second at a time, so that any number of adds is quick. */
static inline uint64_t bg_bucket_add_many(uint64_t bucket, uint32_t fingerprint, uint64_t times,
                                          double decay, uint64_t random) {
    uint64_t count = bucket >> 32;
    while ((uint32_t)bucket != fingerprint && count > 0) {
        random = bg_mix(random + BG_GOLDEN);
        uint64_t each = (uint64_t)fmin(bg_adds_to_decay(decay, count, random), 0x1p63);
        uint64_t fall = bg_min(count / 32 + 1, times / each);
        if (fall == 0)
            return count << 32 | (uint32_t)bucket;
        count -= fall;
        times -= fall * each - (count == 0); /* the add that empties the bucket also counts */
    }
    return bg_min(count + bg_min(times, UINT32_MAX), UINT32_MAX) << 32 | fingerprint;
}
