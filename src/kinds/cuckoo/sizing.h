/* The sizes and the accuracy model of `cuckoo`. */
#pragma once

#include "kinds/kind.h"

/* filter->extra: each new table's buckets over the last's, a power of two; or 0. */
enum { BG_CUCKOO_GROWTH };

/* A growing filter gives each table this share of its rate, and so has no more tables. */
enum { BG_CUCKOO_MAX_TABLES = 32 };

/* The table that follows `last`. Its size is 0 if it would be too large. */
bg_shape bg_cuckoo_next_shape(const bg_filter *filter, const bg_shape *last);

/* The chance that an absent key matches one of a table's fingerprints. */
double bg_cuckoo_table_rate(const bg_shape *shape, double fingerprints);

/* As the operations in bg_kind. */
bg_status bg_cuckoo_plan(bg_filter *filter, const bg_options *options);
bool bg_cuckoo_is_valid(const bg_filter *filter);
double bg_cuckoo_rate_at(const bg_filter *filter, double keys);
