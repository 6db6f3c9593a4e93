/* The hot loops of `counting`, which each kernel compiles for its own instruction set. */
#pragma once

#include "kernels/blocks/loops.h"
#include "kernels/counting/counting.h"

/* A whole line would suit AVX-512 a little better, but is twice as slow to read with AVX2. */
typedef uint64_t half_line __attribute__((vector_size(BG_LINE_BYTES / 2)));

/* Adds `step`, which is -1, 0 or 1, to those of the value's counters that are not stuck. */
BG_INLINE uint32_t step_counters(uint8_t *line, uint64_t value, int step) {
    half_line nibbles = {0, 4, 8, 12}, all = {0};
    for (size_t at = 0; at < BG_LINE_BYTES; at += sizeof(half_line), nibbles += 16) {
        half_line lanes, shifts = (value >> nibbles & 15) * BG_COUNTER_BITS;
        memcpy(&lanes, line + at, sizeof lanes);
        half_line counters = lanes >> shifts & BG_STUCK_COUNTER;
        half_line ones = (counters - BG_STUCK_COUNTER) >> 63 << shifts;
        all |= counters << nibbles;
        lanes = step > 0 ? lanes + ones : lanes - ones;
        if (step != 0)
            memcpy(line + at, &lanes, sizeof lanes);
    }
    return (uint32_t)(all[0] | all[1] | all[2] | all[3]);
}

BG_INLINE size_t step_all_counters(bg_visit visit, int step, uint32_t *counters) {
    for (size_t i = 0; i < visit.count; i++) {
        if (i < visit.upcoming_count)
            bg_prefetch(line_of(visit.slice, visit.lines, visit.upcoming[i]));
        uint64_t value = visit.values[i];
        uint8_t *line = line_of(visit.slice, visit.lines, value);
        if (step < 0 && !bg_all_in_use(step_counters(line, value, 0)))
            return i;
        uint32_t old = step_counters(line, value, step);
        if (counters)
            counters[i] = old;
    }
    return visit.count;
}

static size_t read_counters(const bg_visit *visit, uint32_t *counters) {
    return step_all_counters(*visit, 0, counters);
}

static size_t raise_counters(const bg_visit *visit, uint32_t *counters) {
    return step_all_counters(*visit, 1, counters);
}

static size_t lower_counters(const bg_visit *visit, uint32_t *counters) {
    return step_all_counters(*visit, -1, counters);
}

static const bg_counting_loops counting_loops = {read_counters, raise_counters, lower_counters};
