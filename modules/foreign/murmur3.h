/* MurmurHash3 x64_128 with seed 0, as Guava and Cassandra compute it. */
#pragma once

#include "foreign/fields.h"

#include <bloomgate.h>

#define BG_MURMUR3_C1 UINT64_C(0x87c37b91114253d5)
#define BG_MURMUR3_C2 UINT64_C(0x4cf5ad432745937f)

BG_INLINE uint64_t bg_rotate(uint64_t value, unsigned by) {
    return value << by | value >> (64 - by);
}

BG_INLINE uint64_t bg_murmur3_first(uint64_t word) {
    return bg_rotate(word * BG_MURMUR3_C1, 31) * BG_MURMUR3_C2;
}

BG_INLINE uint64_t bg_murmur3_second(uint64_t word) {
    return bg_rotate(word * BG_MURMUR3_C2, 33) * BG_MURMUR3_C1;
}

BG_INLINE uint64_t bg_murmur3_finish(uint64_t value) {
    value = (value ^ value >> 33) * UINT64_C(0xff51afd7ed558ccd);
    value = (value ^ value >> 33) * UINT64_C(0xc4ceb9fe1a85ec53);
    return value ^ value >> 33;
}

/* The bytes after the last whole block. A long key needs no branch on how many there are. */
BG_INLINE __uint128_t bg_murmur3_tail(const uint8_t *bytes, size_t size) {
    if (size >= 16) {
        __uint128_t last;
        memcpy(&last, bytes + size - 16, sizeof last);
        return last >> 8 >> (8 * (15 - size % 16));
    }
    if (size >= 8)
        return bg_load64(bytes) | (__uint128_t)bg_load_short(bytes + 8, size - 8) << 64;
    return bg_load_short(bytes, size);
}

/* As if each byte had been sign-extended before it was XORed into the word:
 * a negative byte inverts every byte above it. */
BG_INLINE uint64_t bg_extend_signs(uint64_t word) {
    uint64_t inverted = (word & UINT64_C(0x8080808080808080)) << 1;
    inverted ^= inverted << 8;
    inverted ^= inverted << 16;
    inverted ^= inverted << 32;
    return word ^ inverted * 0xff;
}

/* Cassandra reads the tail as signed bytes. */
BG_INLINE bg_hash bg_murmur3(bg_key key, bool signed_tail) {
    const uint8_t *bytes = key.data;
    uint64_t h1 = 0;
    uint64_t h2 = 0;
    for (size_t at = 0; at + 16 <= key.size; at += 16) {
        h1 = (bg_rotate(h1 ^ bg_murmur3_first(bg_load64(bytes + at)), 27) + h2) * 5 + 0x52dce729;
        h2 = (bg_rotate(h2 ^ bg_murmur3_second(bg_load64(bytes + at + 8)), 31) + h1) * 5 +
             0x38495ab5;
    }
    __uint128_t tail = bg_murmur3_tail(bytes, key.size);
    uint64_t first = (uint64_t)tail;
    uint64_t second = (uint64_t)(tail >> 64);
    h1 ^= bg_murmur3_first(signed_tail ? bg_extend_signs(first) : first) ^ key.size;
    h2 ^= bg_murmur3_second(signed_tail ? bg_extend_signs(second) : second) ^ key.size;
    h1 += h2;
    h2 = bg_murmur3_finish(h2 + h1);
    h1 = bg_murmur3_finish(h1) + h2;
    return (bg_hash){h1, h1 + h2};
}

BG_INLINE void bg_murmur3_many(const bg_key *keys, size_t count, bool signed_tail, uint64_t *h1,
                               uint64_t *h2) {
    for (size_t i = 0; i < count; i++) {
        bg_hash hash = bg_murmur3(keys[i], signed_tail);
        h1[i] = hash.low;
        h2[i] = hash.high;
    }
}
