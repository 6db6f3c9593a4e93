/* A line of `counting` is eight 64-bit lanes of sixteen 4-bit counters. A value's top bits pick a
 * line, and each of its eight low nibbles picks a counter in one lane. */
#pragma once

#include "kernels/blocks/blocks.h"

enum { BG_COUNTER_LANES = 8, BG_COUNTER_BITS = 4, BG_STUCK_COUNTER = 15 };

#define BG_COUNTER_LOW_BITS UINT64_C(0x1111111111111111)

/* The low bit of each counter that is not zero. */
static inline uint64_t bg_counters_in_use(uint64_t counters) {
    counters |= counters >> 2;
    return (counters | counters >> 1) & BG_COUNTER_LOW_BITS;
}

static inline bool bg_all_in_use(uint32_t counters) {
    return bg_counters_in_use(counters) == (uint32_t)BG_COUNTER_LOW_BITS;
}

/* Unless it is NULL, `counters` gets each value's eight counters, a nibble each, as they were
 * before its turn. Returns how many values it did: `lower` stops at one with a counter at zero. */
typedef size_t bg_counter_loop(const bg_visit *visit, uint32_t *counters);

typedef struct bg_counting_loops {
    bg_counter_loop *read, *raise, *lower;
    bg_digest_lookup *look_up_one; /* for a table of one slice */
} bg_counting_loops;
