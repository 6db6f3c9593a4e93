/* Plain C. Every other kernel must match its bytes. */
#include "kernels/blocks/pattern.h"
#include "kernels/ribbon/parities.h"

#include <stdbool.h>

typedef uint64_t line_mask; /* the pattern itself */

BG_INLINE line_mask mask_of(const uint64_t *pattern) { return *pattern; }

BG_INLINE bool line_has(const uint8_t *line, line_mask mask) {
    uint64_t missing = 0;
    for (size_t lane = 0; lane < 8; lane++)
        missing |= bg_lane_bit(mask, lane) & ~bg_load64(line + lane * 8);
    return missing == 0;
}

BG_INLINE void line_set(uint8_t *line, line_mask mask) {
    for (size_t lane = 0; lane < 8; lane++)
        bg_store64(line + lane * 8, bg_load64(line + lane * 8) | bg_lane_bit(mask, lane));
}

#include "kernels/table.h"

const bg_kernel bg_portable_kernel = BG_KERNEL("portable");
