/* A line is four vectors. A shift reads only the low byte of each lane, and by 64 or more gives
 * zero, which leaves a lane out. */
#include "core/bits.h"
#include "kernels/ribbon/parities.h"

#include <arm_neon.h>
#include <stdbool.h>

typedef uint64x2x4_t line_mask;

BG_INLINE line_mask mask_of(const uint64_t *pattern) {
    uint64x2_t numbers = vcombine_u64(vcreate_u64(*pattern), vcreate_u64(*pattern >> 8));
    line_mask mask;
    for (int pair = 0; pair < 4; pair++) {
        mask.val[pair] = vshlq_u64(vdupq_n_u64(1), vreinterpretq_s64_u64(numbers));
        numbers = vshrq_n_u64(numbers, 16);
    }
    return mask;
}

BG_INLINE uint64x2_t load(const uint8_t *pair) { return vreinterpretq_u64_u8(vld1q_u8(pair)); }

BG_INLINE bool line_has(const uint8_t *line, line_mask mask) {
    uint64x2_t missing = vdupq_n_u64(0);
    for (size_t pair = 0; pair < 4; pair++)
        missing |= vbicq_u64(mask.val[pair], load(line + pair * 16));
    return vmaxvq_u32(vreinterpretq_u32_u64(missing)) == 0;
}

BG_INLINE void line_set(uint8_t *line, line_mask mask) {
    for (size_t pair = 0; pair < 4; pair++)
        vst1q_u8(line + pair * 16, vreinterpretq_u8_u64(load(line + pair * 16) | mask.val[pair]));
}

#include "kernels/table.h"

const bg_kernel bg_neon_kernel = BG_KERNEL("neon");
