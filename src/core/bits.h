/* Arithmetic that several layers share. */
#pragma once

#include "compiler.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || __SIZEOF_POINTER__ != 8
#error "bloomgate maps its files in place, which needs a 64-bit little-endian CPU"
#endif

#define BG_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

enum { BG_LINE_BYTES = 64, BG_LINE_BITS = 512 };

#define BG_GOLDEN UINT64_C(0x9e3779b97f4a7c15)

static inline uint64_t bg_min(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t bg_max(uint64_t a, uint64_t b) { return a > b ? a : b; }

static inline uint64_t bg_divide_up(uint64_t value, uint64_t unit) {
    return value / unit + (value % unit != 0);
}

static inline uint64_t bg_round_up(uint64_t value, uint64_t unit) {
    return bg_divide_up(value, unit) * unit;
}

static inline uint64_t bg_load64(const void *bytes) {
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline void bg_store64(void *bytes, uint64_t value) { memcpy(bytes, &value, sizeof value); }

/* Maps a uniform value onto 0..range-1 by its top bits, keeping order. */
static inline uint64_t bg_reduce(uint64_t value, uint64_t range) {
    return (uint64_t)(((__uint128_t)value * range) >> 64);
}

/* A bijection in which every input bit reaches every output bit (Stafford's variant 13). */
static inline uint64_t bg_mix(uint64_t value) {
    value = (value ^ (value >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ (value >> 27)) * UINT64_C(0x94d049bb133111eb);
    return value ^ (value >> 31);
}

/* The nth of a key's independent 64-bit values. */
static inline uint64_t bg_draw(uint64_t low, uint64_t high, uint64_t nth) {
    return nth == 0 ? low : bg_mix(high + nth * BG_GOLDEN);
}
