/* A line of `counting` is eight 64-bit lanes of sixteen 4-bit counters. A value's top bits pick a
 * line, and each of its eight low nibbles picks a counter in one lane. */
#pragma once

#include "kernels/kernel.h"

enum { BG_COUNTER_LANES = 8, BG_COUNTER_BITS = 4, BG_STUCK_COUNTER = 15 };

/* Each takes at most a stage. `counters` gets each value's eight counters, a nibble each, as they
 * were before its turn. It may be NULL for `raise`. */
typedef struct bg_counting_loops {
    void (*read)(const bg_slice *slice, const uint64_t *values, size_t count, uint32_t *counters);
    void (*raise)(const bg_slice *slice, const uint64_t *values, size_t count, uint32_t *counters);
    void (*lower)(const bg_slice *slice, const uint64_t *values, size_t count);
} bg_counting_loops;
