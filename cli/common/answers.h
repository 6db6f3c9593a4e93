#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Adds eight flags at a time, because the other workers wait while this runs. */
static inline size_t count_true(const bool *flags, size_t count) {
    size_t total = 0, at = 0;
    for (uint64_t eight; at + sizeof eight <= count; at += sizeof eight) {
        memcpy(&eight, flags + at, sizeof eight);
        total += eight * 0x0101010101010101 >> 56;
    }
    for (; at < count; at++)
        total += flags[at];
    return total;
}
