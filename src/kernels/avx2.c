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
    __m256i missing = (mask.first & ~load(line)) | (mask.second & ~load(line + 32));
    return _mm256_testz_si256(missing, missing);
}

BG_INLINE void line_set(uint8_t *line, line_mask mask) {
    _mm256_storeu_si256((void *)line, load(line) | mask.first);
    _mm256_storeu_si256((void *)(line + 32), load(line + 32) | mask.second);
}

#include "kernels/table.h"

const bg_kernel bg_avx2_kernel = BG_KERNEL("avx2");
