/* A line of `counting` is eight 64-bit lanes of sixteen 4-bit counters. A value's top bits pick a
 * line, and each of its eight low nibbles picks a counter in one lane. */
#pragma once

#include "kernels/blocks/blocks.h"

enum { BG_COUNTER_LANES = 8, BG_COUNTER_BITS = 4, BG_STUCK_COUNTER = 15 };

/* Unless it is NULL, `counters` gets each value's eight counters, a nibble each, as they were
 * before its turn. */
typedef void bg_counter_loop(const bg_visit *visit, uint32_t *counters);

typedef struct bg_counting_loops {
    bg_counter_loop *read, *raise, *lower;
} bg_counting_loops;
