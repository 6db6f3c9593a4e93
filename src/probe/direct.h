/* Choosing the way by which one key, or a few, goes straight from its digest to the kind. */
#pragma once

#include "core/filter.h"

/* Sets filter->direct. Call it again whenever the tables move. */
void bg_set_direct(bg_filter *filter);

/* One key, for a filter that has a direct way and the operation. */
bg_status bg_direct_test_and_add(bg_filter *filter, uint64_t digest, bool *seen);
bg_status bg_direct_remove(bg_filter *filter, uint64_t digest);
bg_status bg_direct_count(const bg_filter *filter, uint64_t digest, uint64_t *times);
