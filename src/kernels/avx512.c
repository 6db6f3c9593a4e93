/* A line is one vector. A shift by 64 or more gives zero, which leaves a lane out. */
#include "core/bits.h"

#include <immintrin.h>
#include <stdbool.h>

typedef __m512i line_mask;

BG_INLINE line_mask mask_of(const uint64_t *pattern) {
    return _mm512_sllv_epi64(_mm512_set1_epi64(1), _mm512_cvtepu8_epi64(_mm_loadu_si64(pattern)));
}

BG_INLINE bool line_has(const uint8_t *line, line_mask mask) {
    __mmask16 missing = _mm512_cmpneq_epi32_mask(mask & _mm512_loadu_si512(line), mask);
    return _mm512_kortestz(missing, missing);
}

BG_INLINE void line_set(uint8_t *line, line_mask mask) {
    _mm512_storeu_si512(line, _mm512_loadu_si512(line) | mask);
}

BG_INLINE uint8_t parities(const uint8_t *first, uint64_t first_mask, const uint8_t *second,
                           uint64_t second_mask) {
    __m512i picked = (_mm512_loadu_si512(first) & _mm512_set1_epi64((long long)first_mask)) ^
                     (_mm512_loadu_si512(second) & _mm512_set1_epi64((long long)second_mask));
    return _mm512_test_epi64_mask(_mm512_popcnt_epi64(picked), _mm512_set1_epi64(1));
}

#include "kernels/table.h"

const bg_kernel bg_avx512_kernel = BG_KERNEL("avx512");
