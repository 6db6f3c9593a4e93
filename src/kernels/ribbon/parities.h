/* The primitive of ribbon/loops.h in plain C, for the kernels that have no faster form. */
#pragma once

#include "core/bits.h"

BG_INLINE uint8_t parities(const uint8_t *first, uint64_t first_mask, const uint8_t *second,
                           uint64_t second_mask) {
    unsigned parities = 0;
    for (size_t i = 0; i < 8; i++)
        parities |= (unsigned)bg_parity((bg_load64(first + 8 * i) & first_mask) ^
                                        (bg_load64(second + 8 * i) & second_mask))
                    << i;
    return parities;
}
