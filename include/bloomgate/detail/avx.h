/* The primitives in AVX2, or with BG_USE_AVX512 a whole line at once. A shift by 64 or more gives
 * zero, which leaves a lane alone. */
#pragma once

#include "blocks.h"

#include <immintrin.h>

BG_INLINE __m256i bg_load256(const void *bytes) {
    return _mm256_loadu_si256((const __m256i *)bytes);
}

BG_INLINE void bg_or256(void *bytes, __m256i bits) {
    _mm256_storeu_si256((__m256i *)bytes, _mm256_or_si256(bg_load256(bytes), bits));
}

BG_INLINE __m256i bg_split_mask(uint32_t pattern) {
    __m256i salted =
        _mm256_mullo_epi32(_mm256_set1_epi32((int)pattern), bg_load256(bg_split_salts));
    return _mm256_sllv_epi32(_mm256_set1_epi32(1), _mm256_srli_epi32(salted, 27));
}

BG_INLINE bool bg_split_has(const uint8_t *block, uint32_t pattern) {
    return _mm256_testc_si256(bg_load256(block), bg_split_mask(pattern));
}

BG_INLINE void bg_split_set(uint8_t *block, uint32_t pattern) {
    bg_or256(block, bg_split_mask(pattern));
}

#ifdef BG_USE_AVX512

BG_INLINE __m512i bg_line_mask(uint64_t pattern) {
    __m512i numbers = _mm512_maskz_cvtepu8_epi64(0xff, _mm_cvtsi64_si128((long long)pattern));
    return _mm512_maskz_sllv_epi64(0xff, _mm512_set1_epi64(1), numbers);
}

BG_INLINE bool bg_line_has(const uint8_t *line, uint64_t pattern) {
    __m512i mask = bg_line_mask(pattern), held = _mm512_and_si512(mask, _mm512_loadu_si512(line));
    __mmask16 missing = _mm512_cmpneq_epi32_mask(held, mask);
    return _mm512_kortestz(missing, missing);
}

BG_INLINE void bg_line_set(uint8_t *line, uint64_t pattern) {
    _mm512_storeu_si512(line, _mm512_or_si512(_mm512_loadu_si512(line), bg_line_mask(pattern)));
}

#else

/* The bits of four lanes, from `first` on. A shuffle index of 0xff clears its byte. */
BG_INLINE __m256i bg_half_mask(uint64_t pattern, long long first) {
    __m256i pick = _mm256_setr_epi64x(first - 256, first - 255, first - 254, first - 253);
    __m256i numbers = _mm256_shuffle_epi8(_mm256_set1_epi64x((long long)pattern), pick);
    return _mm256_sllv_epi64(_mm256_set1_epi64x(1), numbers);
}

BG_INLINE bool bg_line_has(const uint8_t *line, uint64_t pattern) {
    __m256i missing =
        _mm256_or_si256(_mm256_andnot_si256(bg_load256(line), bg_half_mask(pattern, 0)),
                        _mm256_andnot_si256(bg_load256(line + 32), bg_half_mask(pattern, 4)));
    return _mm256_testz_si256(missing, missing);
}

BG_INLINE void bg_line_set(uint8_t *line, uint64_t pattern) {
    bg_or256(line, bg_half_mask(pattern, 0));
    bg_or256(line + 32, bg_half_mask(pattern, 4));
}

#endif
