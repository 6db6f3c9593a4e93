/* A line is two vectors. A shift by 64 or more gives zero, which leaves a lane out. */
#include "core/bits.h"

#include <immintrin.h>
#include <stdbool.h>

typedef struct line_mask {
    __m256i first, second;
} line_mask;

BG_INLINE __m256i half_mask(const uint8_t *numbers) {
    return _mm256_sllv_epi64(_mm256_set1_epi64x(1), _mm256_cvtepu8_epi64(_mm_loadu_si32(numbers)));
}

BG_INLINE line_mask mask_of(const uint64_t *pattern) {
    const uint8_t *numbers = (const uint8_t *)pattern;
    return (line_mask){half_mask(numbers), half_mask(numbers + 4)};
}

BG_INLINE __m256i load(const uint8_t *half) { return _mm256_loadu_si256((const void *)half); }

BG_INLINE bool line_has(const uint8_t *line, line_mask mask) {
    __m256i missing = _mm256_andnot_si256(load(line), mask.first) |
                      _mm256_andnot_si256(load(line + 32), mask.second);
    return _mm256_testz_si256(missing, missing);
}

BG_INLINE void line_set(uint8_t *line, line_mask mask) {
    _mm256_storeu_si256((void *)line, load(line) | mask.first);
    _mm256_storeu_si256((void *)(line + 32), load(line + 32) | mask.second);
}

BG_INLINE __m256 pick(const uint8_t *words, uint64_t mask) {
    return (__m256)(load(words) & _mm256_set1_epi64x((long long)mask));
}

BG_INLINE uint8_t parities(const uint8_t *first, uint64_t first_mask, const uint8_t *second,
                           uint64_t second_mask) {
    __m256 front = _mm256_xor_ps(pick(first, first_mask), pick(second, second_mask));
    __m256 back = _mm256_xor_ps(pick(first + 32, first_mask), pick(second + 32, second_mask));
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

#include "kernels/table.h"

const bg_kernel bg_avx2_kernel = BG_KERNEL("avx2");
