/* Solving a `static` filter's shards. */
#pragma once

#include "kernels/ribbon/ribbon.h"
#include "kinds/kind.h"

/* How many blocks come before a shard that has `keys` keys and `shards` shards before it. Sizing by
 * running totals makes the table's size follow from the number of keys alone. */
static inline uint64_t bg_blocks_before(uint64_t keys, uint64_t shards, uint64_t keys_per_spare) {
    return bg_divide_up(keys + keys / keys_per_spare, BG_RIBBON_WIDTH) + shards;
}

/* Fills the filter's zeroed table, which was sized with `keys_per_spare`. BG_FULL if a shard is too
 * crowded to solve with so few spare slots. */
bg_status bg_fill_ribbon(const bg_filter *filter, const bg_key_set *keys, uint64_t keys_per_spare);
