/* Unicode's Normalization Form C, for code points that UTS 46 has mapped. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { BG_NFC_GROWTH = 4 }; /* the most code points that one decomposes into */

/* Traits of a code point: its combining class, and whether it may join the one before. Text is
 * in NFC already if none may join, and its marks are in the order of their classes. */
enum { BG_CLASS = 0xff, BG_COMPOSES = 1 << 9 };
typedef unsigned bg_traits_of(uint32_t point);

/* Returns the new count. `points` has room for BG_NFC_GROWTH times as many. */
size_t bg_normalise(uint32_t *points, size_t count, bg_traits_of *traits_of);

/* The index of the last of the rising numbers that is at most `wanted`, or else 0. */
static inline size_t bg_last_at_most(const uint32_t *numbers, size_t count, uint32_t wanted) {
    size_t first = 0;
    for (; count > 1; count -= count / 2)
        first += numbers[first + count / 2] <= wanted ? count / 2 : 0;
    return first;
}
