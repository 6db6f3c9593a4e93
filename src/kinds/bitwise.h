/* Whole-table work for the kinds whose tables are plain bits. */
#pragma once

#include "kinds/kind.h"

void bg_unite_table(bg_table *table, const bg_table *other);

/* bg_kind's unite and intersect, as OR and AND over every table. */
bg_status bg_unite_bits(bg_filter *filter, const bg_filter *other);
bg_status bg_intersect_bits(bg_filter *filter, const bg_filter *other);

/* Fill, keys and overload, from the share of a table's `bits` that are set. Each key sets
 * shape.probes of them. The rate is left to the kind's model. */
bg_stats bg_measure_bits(const bg_filter *filter, const bg_table *table, uint64_t bits);
