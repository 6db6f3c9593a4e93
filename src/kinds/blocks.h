/* The table behind `bloom`, which other kinds use as a layer or a generation.
 *
 * It is one or more equal slices of whole cache lines. A slice is an array of blocks of 2, 4 or 8
 * 64-bit lanes. In each slice a key picks one block, and one bit in each of its lanes. The
 * shape's cells are the blocks, and its probes are the bits that a key sets in all. */
#pragma once

#include "kinds/kind.h"

bg_shape bg_blocks_shape(uint64_t size, unsigned lanes, unsigned slices);
bg_blocks bg_blocks_of(const bg_table *table);

/* The smallest shape for `capacity` keys at `rate`. */
bg_status bg_blocks_plan(const bg_filter *filter, uint64_t capacity, double rate, bg_shape *shape);
bool bg_blocks_is_valid(const bg_shape *shape);
double bg_blocks_rate_at(const bg_filter *filter, const bg_shape *shape, double keys);
bg_stats bg_blocks_measure(const bg_filter *filter, const bg_table *table);

/* As the operations in bg_kind. They leave shape.total to the caller. */
void bg_blocks_add(const bg_filter *filter, const bg_table *table, bg_hashes keys, bool *seen);
void bg_blocks_may_contain(const bg_filter *filter, const bg_table *table, bg_hashes keys,
                           bool *answers);

/* Adds any number of values, already drawn for this slice. */
void bg_blocks_add_values(const bg_kernel *kernel, bg_blocks blocks, unsigned slice,
                          const uint64_t *values, size_t count);
