/* Arithmetic that several layers share. */
#pragma once

#include "compiler.h"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "bloomgate maps its files in place, which needs a little-endian CPU"
#endif

#define BG_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

enum { BG_LINE_BITS = 8 * BG_LINE_BYTES };

static inline uint64_t bg_min(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t bg_max(uint64_t a, uint64_t b) { return a > b ? a : b; }

static inline uint64_t bg_divide_up(uint64_t value, uint64_t unit) {
    return value / unit + (value % unit != 0);
}

static inline uint64_t bg_round_up(uint64_t value, uint64_t unit) {
    return bg_divide_up(value, unit) * unit;
}

/* Saturates at UINT64_MAX. */
static inline uint64_t bg_add_or_stick(uint64_t total, uint64_t more) {
    return total + bg_min(more, UINT64_MAX - total);
}
