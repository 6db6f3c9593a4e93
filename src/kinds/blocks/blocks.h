/* Tables of blocks, which <bloomgate/detail/blocks.h> defines. `scalable` and `window` use the
 * lines of `bloom` for their layers and generations.
 *
 * In a shape, the cells are the groups of lanes or words that a key can pick, and the probes are
 * the bits that a key sets in all. */
#pragma once

#include "kinds/kind.h"

/* ---- model.c ---- */

bg_shape bg_blocks_shape(uint64_t size, unsigned lanes, unsigned slices);
bool bg_lines_are_valid(const bg_shape *shape);

/* The smallest shape for `capacity` keys at `rate`. */
bg_status bg_lines_plan(const bg_filter *filter, uint64_t capacity, double rate, bg_shape *shape);
bg_status bg_split_plan(const bg_filter *filter, uint64_t capacity, double rate, bg_shape *shape);

double bg_blocks_rate_at(const bg_filter *filter, bg_blocks blocks, double keys);
bg_stats bg_blocks_measure(const bg_filter *filter, const bg_table *table, bg_blocks blocks);

/* ---- blocks.c: as the operations in bg_kind. They leave shape.total to the caller. ---- */

void bg_blocks_add(const bg_filter *filter, bg_blocks blocks, bg_hashes keys, bool *seen);
void bg_blocks_may_contain(const bg_filter *filter, bg_blocks blocks, bg_hashes keys,
                           bool *answers);
bool bg_verify_blocks(const bg_filter *filter, bg_blocks blocks, uint64_t low, uint64_t high);

/* Adds any number of values, already drawn for this slice. */
void bg_blocks_add_values(const bg_kernel *kernel, bg_blocks blocks, unsigned slice,
                          const uint64_t *values, size_t count);
