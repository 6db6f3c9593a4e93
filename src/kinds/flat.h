/* k probes into a flat array of bits: `classic`, `partitioned` and the foreign formats.
 * The shape's cells are the bits, and its probes are k. Bit i is bit i % 8 of byte i / 8. */
#pragma once

#include "kinds/kind.h"

enum { BG_MAX_FLAT_PROBES = 1024 };

/* Writes the bit that each key tests at `probe`, which counts up from 0. `low` and `high` start as
 * the keys' hashes, and may be changed to carry state from one probe to the next. */
typedef void bg_locate(const bg_filter *filter, const bg_shape *shape, unsigned probe,
                       uint64_t *low, uint64_t *high, size_t count, uint64_t *bits);

/* As the operations in bg_kind. They are lock-free on a table of whole 64-bit words. */
void bg_flat_add(const bg_filter *filter, const bg_table *table, bg_locate *locate, bg_hashes keys,
                 bool *seen);
void bg_flat_may_contain(const bg_filter *filter, const bg_table *table, bg_locate *locate,
                         bg_hashes keys, bool *answers);

/* The textbook model, and the statistics that follow from it. */
double bg_flat_rate_at(const bg_shape *shape, double keys);
bg_stats bg_flat_measure(const bg_filter *filter, const bg_table *table);
