/* The one step of a `static` lookup that needs a form for each instruction set.
 *
 * Bit i of bg_parities() is the parity of (first[i] & first_mask) ^ (second[i] & second_mask), for
 * eight 64-bit words at any alignment. */
#pragma once

#include "core/bits.h"

#if defined(__AVX512VPOPCNTDQ__)
#include <immintrin.h>

BG_INLINE uint8_t bg_parities(const uint8_t *first, uint64_t first_mask, const uint8_t *second,
                              uint64_t second_mask) {
    __m512i picked = (_mm512_loadu_si512(first) & _mm512_set1_epi64((long long)first_mask)) ^
                     (_mm512_loadu_si512(second) & _mm512_set1_epi64((long long)second_mask));
    return _mm512_test_epi64_mask(_mm512_popcnt_epi64(picked), _mm512_set1_epi64(1));
}

#elif defined(__AVX2__)
#include <immintrin.h>

BG_INLINE __m256 bg_pick(const uint8_t *words, uint64_t mask) {
    return (__m256)(_mm256_loadu_si256((const __m256i *)words) &
                    _mm256_set1_epi64x((long long)mask));
}

BG_INLINE uint8_t bg_parities(const uint8_t *first, uint64_t first_mask, const uint8_t *second,
                              uint64_t second_mask) {
    __m256 front = _mm256_xor_ps(bg_pick(first, first_mask), bg_pick(second, second_mask));
    __m256 back = _mm256_xor_ps(bg_pick(first + 32, first_mask), bg_pick(second + 32, second_mask));
    /* Fold each word to 32 bits, put the eight back in order, and fold on into the sign bits. */
    __m256i folded = (__m256i)_mm256_xor_ps(_mm256_shuffle_ps(front, back, 0x88),
                                            _mm256_shuffle_ps(front, back, 0xdd));
    folded = _mm256_permute4x64_epi64(folded, 0xd8);
    folded ^= _mm256_slli_epi32(folded, 1);
    folded ^= _mm256_slli_epi32(folded, 2);
    /* The multiply sums every fourth bit into the sign bit. */
    folded = _mm256_mullo_epi32(folded & _mm256_set1_epi8((char)0x88), _mm256_set1_epi8(0x11));
    return (uint8_t)_mm256_movemask_ps((__m256)folded);
}

#else

BG_INLINE uint8_t bg_parities(const uint8_t *first, uint64_t first_mask, const uint8_t *second,
                              uint64_t second_mask) {
    unsigned parities = 0;
    for (size_t i = 0; i < 8; i++)
        parities |= (unsigned)__builtin_parityll((bg_load64(first + 8 * i) & first_mask) ^
                                                 (bg_load64(second + 8 * i) & second_mask))
                    << i;
    return parities;
}

#endif
