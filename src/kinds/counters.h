/* What the kinds that count share. */
#pragma once

#include "kinds/kind.h"

static inline uint64_t bg_add_or_stick(uint64_t total, uint64_t more) {
    return total + bg_min(more, UINT64_MAX - total);
}
